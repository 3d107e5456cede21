/* start.asm calls this in long mode, with maskable interrupts off. They stay off whenever the CPU is lent. */
#include "arch/x86/instructions.h"
#include "boot/multiboot/info.h"
#include "boot/multiboot/memory.h"
#include "boot/run.h"

enum {
    FIRST_8259 = 0x20,
    SECOND_8259 = 0xA0,
    ICW1_INITIALISE = 0x11,
    ICW4_8086 = 1
};

_Noreturn void multiboot_main(const struct multiboot_info *info);

/* Even a masked 8259 can deliver its spurious vector. A BIOS leaves that among the exceptions' vectors. */
static void silence_8259(uint16_t port, uint8_t first_vector, uint8_t cascade)
{
    const uint8_t words[] = {first_vector, cascade, ICW4_8086, 0xFF};
    outb(port, ICW1_INITIALISE);
    for (size_t i = 0; i < sizeof words; i++)
        outb(port + 1, words[i]);
}

void multiboot_main(const struct multiboot_info *info)
{
    silence_8259(FIRST_8259, 0x20, 1 << 2);
    silence_8259(SECOND_8259, 0x28, 2);
    multiboot_keep_info(info);
    multiboot_read_memory_map();
    run_image();
    for (;;)
        __asm__ volatile("hlt");
}
