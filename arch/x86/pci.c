#include "arch/x86/pci.h"

#include "arch/x86/entry.h"
#include "arch/x86/instructions.h"

#define PORT_ADDRESS 0xCF8
#define PORT_DATA 0xCFC
#define ADDRESS_ENABLED 0x80000000U

/* The firmware uses the same two ports in its interrupt handlers. */
uint32_t pci_read(unsigned function, unsigned offset)
{
    bool interrupts_were_on = read_rflags() & RFLAGS_IF;
    cli();
    uint32_t before = inl(PORT_ADDRESS);
    outl(PORT_ADDRESS, ADDRESS_ENABLED | function << 8 | offset);
    uint32_t value = inl(PORT_DATA);
    outl(PORT_ADDRESS, before);
    if (interrupts_were_on)
        sti();
    return value;
}
