/* A BIOS cannot be called from long mode, so this reads what it has left in memory, and uses the PC's own
 * devices. */
#include "boot/firmware.h"

#include "arch/x86/instructions.h"
#include "boot/multiboot/info.h"
#include "boot/serial.h"
#include "src/lib/text.h"

#include <string.h>

/* Addresses in the first megabyte. */
enum {
    BIOS_SERIAL_PORTS = 0x400,
    BIOS_EXTENDED_SEGMENT = 0x40E,
    EXTENDED_AREA_SEARCHED = 1024,
    ROM_START = 0xE0000,
    SMBIOS_START = 0xF0000,
    ROM_END = 0x100000
};

enum {
    RSDP_SUMMED_BYTES = 20,
    BIOS_SERIAL_PORT_COUNT = 4,
    PCI_FUNCTIONS = 1 << 16,
    FUNCTIONS_OF_A_DEVICE = 8
};

/* The 8254's channel 2, whose gate is a bit of port 0x61. */
enum {
    PIT_HZ = 1193182,
    PIT_CHANNEL_2 = 0x42,
    PIT_COMMAND = 0x43,
    PIT_LATCH_2 = 0x80,
    PIT_RATE_GENERATOR_2 = 0xB4,
    PORT_SYSTEM_CONTROL = 0x61,
    CONTROL_NMI_MASKS = 0x0C,
    CONTROL_GATE_2 = 0x01,
    MOST_EQUAL_READS = 1000
};

enum {
    PORT_RESET_CONTROL = 0xCF9,
    RESET_HARD = 0x02,
    RESET_NOW = 0x04,
    PORT_KEYBOARD_COMMAND = 0x64,
    KEYBOARD_PULSE_RESET = 0xFE,
    RESET_US = 50 * 1000
};

void firmware_describe(struct firmware_facts *ret_facts)
{
    *ret_facts = (struct firmware_facts){.boot = "multiboot"};
    text_format(ret_facts->name, sizeof ret_facts->name, "%s", multiboot_loader_name());
}

/* A signature counts only on a 16-byte boundary, and only if the first `summed` bytes add up to 0. */
static const void *search(uintptr_t start, uintptr_t end, const char *signature, size_t summed)
{
    for (const uint8_t *at = (const void *)start; (uintptr_t)at < end; at += 16) {
        if (memcmp(at, signature, strlen(signature)) != 0)
            continue;
        uint8_t sum = 0;
        for (size_t i = 0; i < summed; i++)
            sum += at[i];
        if (!sum)
            return at;
    }
    return NULL;
}

/* ACPI 6, "Finding the RSDP on IA-PC Systems". */
const void *firmware_acpi_root(void)
{
    static const void *root;
    uintptr_t extended = (uintptr_t)bios_word(BIOS_EXTENDED_SEGMENT) << 4;
    if (!root && extended)
        root = search(extended, extended + EXTENDED_AREA_SEARCHED, "RSD PTR ", RSDP_SUMMED_BYTES);
    if (!root)
        root = search(ROM_START, ROM_END, "RSD PTR ", RSDP_SUMMED_BYTES);
    return root;
}

/* The parser of SMBIOS checks the entry point. */
const void *firmware_smbios_entry(void)
{
    const void *newer = search(SMBIOS_START, ROM_END, "_SM3_", 0);
    return newer ? newer : search(SMBIOS_START, ROM_END, "_SM_", 0);
}

/* Every BIOS of a 64-bit processor has ACPI, so the older MP table is not read. */
size_t firmware_cpu_count(void)
{
    return 0;
}

bool firmware_cpu(size_t number, uint32_t *ret_apic_id)
{
    (void)number;
    *ret_apic_id = 0;
    return false;
}

bool firmware_offer_own_ports(void)
{
    for (uintptr_t i = 0; i < BIOS_SERIAL_PORT_COUNT; i++)
        if (serial_try_port(bios_word(BIOS_SERIAL_PORTS + 2 * i), "firmware"))
            return true;
    return false;
}

static bool offer_card(unsigned function)
{
    uint32_t bars[PCI_BARS];
    if (!serial_is_card(pci_read(function, PCI_REVISION_AND_CLASS) >> 8))
        return false;
    for (unsigned i = 0; i < PCI_BARS; i++)
        bars[i] = pci_read(function, PCI_FIRST_BAR + 4 * i);
    return serial_try_card(bars, "pci");
}

bool firmware_offer_serial_cards(void)
{
    for (unsigned device = 0; device < PCI_FUNCTIONS; device += FUNCTIONS_OF_A_DEVICE) {
        unsigned functions = pci_read(device, PCI_ID) == UINT32_MAX ? 0 : FUNCTIONS_OF_A_DEVICE;
        for (unsigned i = 0; i < functions; i++)
            if (offer_card(device + i))
                return true;
    }
    return false;
}

static uint16_t read_pit(void)
{
    outb(PIT_COMMAND, PIT_LATCH_2);
    uint8_t low = inb(PIT_CHANNEL_2);
    return (uint16_t)(low | inb(PIT_CHANNEL_2) << 8);
}

/* Some chipsets stop the 8254's clock, and the wait then ends early. */
void firmware_stall(unsigned us)
{
    outb(PORT_SYSTEM_CONTROL, (inb(PORT_SYSTEM_CONTROL) & CONTROL_NMI_MASKS) | CONTROL_GATE_2);
    outb(PIT_COMMAND, PIT_RATE_GENERATOR_2);
    outb(PIT_CHANNEL_2, 0);
    outb(PIT_CHANNEL_2, 0);
    uint16_t last = 0;
    unsigned equal_reads = 0;
    for (int64_t left = (int64_t)us * PIT_HZ / 1000000; left > 0 && equal_reads < MOST_EQUAL_READS;) {
        uint16_t now = read_pit();
        equal_reads = now == last ? equal_reads + 1 : 0;
        left -= (uint16_t)(last - now);
        last = now;
    }
}

/* Only ACPI can do that, which the shared code tries next. */
void firmware_power_off(void)
{
}

/* The chipset's register, the keyboard controller, and last a triple fault. */
void firmware_reset(void)
{
    outb(PORT_RESET_CONTROL, RESET_HARD);
    outb(PORT_RESET_CONTROL, RESET_HARD | RESET_NOW);
    firmware_stall(RESET_US);
    outb(PORT_KEYBOARD_COMMAND, KEYBOARD_PULSE_RESET);
    firmware_stall(RESET_US);
    lidt((struct table_register){0});
    __asm__ volatile("int3");
}
