#include "tests/boot/rig/rig.h"

#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "boot/parse/acpi.h"
#include "boot/parse/bytes.h"

#include <string.h>

#define FOUR_GIB (1UL << 32)
#define PTE_ADDRESS 0x000FFFFFFFFFF000UL
#define PTE_NO_EXECUTE (1UL << 63)

enum {
    CHECKSUM = 9,
    HEADER_BYTES = 36,
    MADT_ENTRIES = 44,
    RSDP_XSDT = 24
};

static const uint8_t *rsdp(void)
{
    return uefi_table(GUID(ACPI_20_TABLE_GUID));
}

static void mend_checksum(uint8_t *table)
{
    table[CHECKSUM] = (uint8_t)(table[CHECKSUM] - bytes_sum(table, bytes_number(table + 4, 4)));
}

/* With -smp N,maxcpus=M the MADT lists the empty sockets as disabled. */
static void enable_absent_cpus(void)
{
    struct acpi_table madt = acpi_find(rsdp(), "APIC");
    uint8_t *bytes = (uint8_t *)madt.bytes;
    for (size_t offset = MADT_ENTRIES; offset < madt.size; offset += bytes[offset + 1])
        if (bytes[offset] == 0)
            bytes[offset + 4] |= 1;
    mend_checksum(bytes);
}

static void damage_madt(void)
{
    ((uint8_t *)acpi_find(rsdp(), "APIC").bytes)[CHECKSUM]++;
}

static void point_xsdt_nowhere(void)
{
    uint8_t *xsdt = (uint8_t *)bytes_number(rsdp() + RSDP_XSDT, 8);
    memset(xsdt + HEADER_BYTES, 0x55, 8);
    mend_checksum(xsdt);
}

static void remove_tables(void)
{
    EFI_GUID guids[] = {ACPI_20_TABLE_GUID, ACPI_TABLE_GUID, SMBIOS_TABLE_GUID, SMBIOS3_TABLE_GUID};
    for (size_t i = 0; i < sizeof guids / sizeof guids[0]; i++)
        uefi_services()->InstallConfigurationTable(&guids[i], NULL);
}

static void take_if_low(uint64_t address, uint64_t pages)
{
    if (address >= 1024UL * 1024 && address < FOUR_GIB)
        uefi_services()->AllocatePages(AllocateAddress, EfiLoaderData, pages, &address);
}

static void fill_low_memory(void)
{
    rig_each_free_range(take_if_low);
}

static void take_if_real_mode(uint64_t address, uint64_t pages)
{
    if (address < 1024UL * 1024)
        uefi_services()->AllocatePages(AllocateAddress, EfiLoaderData, pages, &address);
}

static void fill_real_mode_memory(void)
{
    rig_each_free_range(take_if_real_mode);
}

static void enter_x2apic(void)
{
    wrmsr(MSR_APIC_BASE, rdmsr(MSR_APIC_BASE) | 1 << 10);
}

static void enter_five_levels(void)
{
    EFI_PHYSICAL_ADDRESS root = UINT32_MAX;
    uefi_services()->AllocatePages(AllocateMaxAddress, EfiLoaderData, 1, &root);
    memset((void *)root, 0, PAGE_BYTES);
    *(uint64_t *)root = (read_cr3() & PTE_ADDRESS) | 3;
    rig_enter_five_levels(root);
}

/* Sets the bit in each whole 2 MiB of the range. */
static void forbid_execution(uint64_t address, uint64_t pages)
{
    const uint64_t step = 2UL << 20, end = address + pages * PAGE_BYTES;
    for (address = (address + step - 1) & -step; address + step <= end; address += step) {
        uint64_t *table = (uint64_t *)(read_cr3() & PTE_ADDRESS);
        table = (uint64_t *)(table[address >> 39 & 511] & PTE_ADDRESS);
        table = (uint64_t *)(table[address >> 30 & 511] & PTE_ADDRESS);
        table[address >> 21 & 511] |= PTE_NO_EXECUTE;
    }
}

/* OVMF's page tables are read-only, so CR0.WP is off for a moment. */
static void protect_memory(void)
{
    const uint64_t write_protect = 1 << 16;
    uint64_t cr0;
    wrmsr(MSR_EFER, rdmsr(MSR_EFER) | EFER_NXE);
    __asm__ volatile("mov %%cr0, %0" : "=r"(cr0));
    __asm__ volatile("mov %0, %%cr0" : : "r"(cr0 & ~write_protect) : "memory");
    rig_each_free_range(forbid_execution);
    __asm__ volatile("mov %0, %%cr0" : : "r"(cr0) : "memory");
    write_cr3(read_cr3());
    write_cr4(read_cr4() | CR4_SMEP | CR4_SMAP);
}

static void write_io_apic(uint32_t index, uint32_t value)
{
    *(volatile uint32_t *)0xFEC00000 = index;
    *(volatile uint32_t *)0xFEC00010 = value;
}

/* The PIT sends every CPU 2,000 NMIs a second through pin 2 of the I/O APIC, from now to the power-off. */
static void start_nmi_rain(void)
{
    const uint16_t period = 1193182 / 2000;
    uint16_t *gate = (uint16_t *)sidt().base + 2UL * 8;
    gate[0] = (uint16_t)(uintptr_t)rig_ignore_nmi;
    gate[3] = (uint16_t)((uintptr_t)rig_ignore_nmi >> 16);
    outb(0x43, 0x34);
    outb(0x40, (uint8_t)period);
    outb(0x40, (uint8_t)(period >> 8));
    write_io_apic(0x15, 0xFF000000);
    write_io_apic(0x14, 0x400);
}

const struct twist rig_twists[] = {
    {"absent-cpus", enable_absent_cpus, NULL},
    {"bad-madt", damage_madt, NULL},
    {"wild-xsdt", point_xsdt_nowhere, NULL},
    {"no-tables", remove_tables, NULL},
    {"above-4g", fill_low_memory, NULL},
    {"no-low-page", fill_real_mode_memory, NULL},
    {"x2apic", enter_x2apic, NULL},
    {"no-execute", NULL, protect_memory},
    {"five-levels", NULL, enter_five_levels},
    {"nmi-rain", NULL, start_nmi_rain},
    {NULL, NULL, NULL},
};
