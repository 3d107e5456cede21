/* Offsets: ACPI 6, chapter 5.2; for SPCR and DBG2, EDK II's MdePkg/Include/IndustryStandard. */
#include "boot/parse/acpi.h"

#include "boot/parse/bytes.h"

#include <string.h>

enum {
    RSDP_REVISION = 15,
    RSDP_RSDT = 16,
    RSDP_V1_BYTES = 20,
    RSDP_XSDT = 24
};
enum {
    TABLE_LENGTH = 4,
    TABLE_REVISION = 8,
    TABLE_HEADER_BYTES = 36,
    TABLE_MAX_BYTES = 1024 * 1024
};
enum {
    MADT_ENTRIES = 44,
    MADT_APIC = 0,
    MADT_APIC_BYTES = 8,
    MADT_X2APIC = 9,
    MADT_X2APIC_BYTES = 16
};
enum {
    GAS_SPACE = 0,
    GAS_BIT_WIDTH = 1,
    GAS_ACCESS_SIZE = 3,
    GAS_ADDRESS = 4,
    GAS_BYTES = 12
};
enum {
    SPACE_MEMORY = 0,
    SPACE_IO = 1
};
enum {
    SPCR_TYPE = 36,
    SPCR_GAS = 40,
    SPCR_BAUD = 58,
    SPCR_CLOCK = 76,
    SPCR_BYTES = 80,
    SPCR_EXACT_BAUD = 80
};
enum {
    DBG2_DEVICES = 36,
    DBG2_COUNT = 40,
    DBG2_BYTES = 44
};
enum {
    DEVICE_LENGTH = 1,
    DEVICE_TYPE = 12,
    DEVICE_SUBTYPE = 14,
    DEVICE_GAS = 18,
    DEVICE_BYTES = 22
};
enum {
    TYPE_SERIAL = 0x8000,
    UART_16550 = 0,
    UART_16450 = 1,
    UART_16550_WITH_GAS = 0x12
};

static struct acpi_table broken(const char *problem)
{
    return (struct acpi_table){.problem = problem};
}

static struct acpi_table check_table(const uint8_t *bytes)
{
    size_t size = bytes_number(bytes + TABLE_LENGTH, 4);
    if (size < TABLE_HEADER_BYTES || size > TABLE_MAX_BYTES)
        return broken("its length is impossible");
    return (struct acpi_table){.bytes = bytes, .size = size, .bad_checksum = bytes_sum(bytes, size) != 0};
}

static struct acpi_table with_root(struct acpi_table table, struct acpi_table root)
{
    table.bad_checksum |= root.bad_checksum;
    return table;
}

struct acpi_table acpi_table_at(uint64_t address, const char *signature)
{
    const uint8_t *bytes = (const uint8_t *)address;
    return bytes && memcmp(bytes, signature, 4) == 0 ? check_table(bytes)
                                                     : broken("it is not at its address");
}

struct acpi_table acpi_find(const void *rsdp, const char *signature)
{
    return acpi_find_nth(rsdp, signature, 0);
}

struct acpi_table acpi_find_nth(const void *rsdp, const char *signature, unsigned index)
{
    const uint8_t *pointer = rsdp;
    if (!pointer)
        return (struct acpi_table){0};
    if (memcmp(pointer, "RSD PTR ", 8) != 0 || bytes_sum(pointer, RSDP_V1_BYTES) != 0)
        return broken("the RSDP is damaged");

    bool extended = pointer[RSDP_REVISION] >= 2 && bytes_number(pointer + RSDP_XSDT, 8) != 0;
    size_t step = extended ? 8 : 4;
    const uint8_t *list = (const uint8_t *)bytes_number(pointer + (extended ? RSDP_XSDT : RSDP_RSDT), step);
    if (!list || memcmp(list, extended ? "XSDT" : "RSDT", 4) != 0 || check_table(list).problem)
        return broken("the root table is damaged");

    size_t size = bytes_number(list + TABLE_LENGTH, 4);
    for (size_t offset = TABLE_HEADER_BYTES; offset + step <= size; offset += step) {
        const uint8_t *table = (const uint8_t *)bytes_number(list + offset, step);
        if (table && memcmp(table, signature, 4) == 0 && index-- == 0)
            return with_root(check_table(table), check_table(list));
    }
    return (struct acpi_table){0};
}

size_t acpi_max_cpus(const struct acpi_table *madt)
{
    return madt->size / MADT_APIC_BYTES;
}

static bool is_enabled_cpu(const uint8_t *entry, uint32_t *ret_id)
{
    if (entry[0] == MADT_APIC) {
        *ret_id = entry[3];
        return entry[4] & 1 && *ret_id != UINT8_MAX;
    }
    if (entry[0] == MADT_X2APIC) {
        *ret_id = (uint32_t)bytes_number(entry + 4, 4);
        return entry[8] & 1 && *ret_id != UINT32_MAX;
    }
    return false;
}

static bool is_whole_entry(const uint8_t *entry, size_t room)
{
    size_t least = entry[0] == MADT_APIC ? MADT_APIC_BYTES : entry[0] == MADT_X2APIC ? MADT_X2APIC_BYTES : 2;
    return room >= least && entry[1] >= least && entry[1] <= room;
}

static bool contains(const uint32_t *ids, size_t count, uint32_t id)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}

size_t acpi_add_cpus(struct acpi_table *madt, uint32_t *apic_ids, size_t count)
{
    if (madt->size <= MADT_ENTRIES)
        madt->problem = "it has no entries";
    for (size_t offset = MADT_ENTRIES; offset < madt->size; offset += madt->bytes[offset + 1]) {
        if (!is_whole_entry(madt->bytes + offset, madt->size - offset)) {
            madt->problem = "an entry has an impossible length";
            break;
        }
        uint32_t id;
        if (is_enabled_cpu(madt->bytes + offset, &id) && !contains(apic_ids, count, id))
            apic_ids[count++] = id;
    }
    return count;
}

static bool is_16550(uint64_t type)
{
    return type == UART_16550 || type == UART_16450 || type == UART_16550_WITH_GAS;
}

static bool reject(struct acpi_table *table, const char *problem)
{
    table->problem = problem;
    return false;
}

/* From a Generic Address Structure. Address 0 is how firmware says that redirection is off. */
static bool read_address(struct acpi_table *table, const uint8_t *gas, struct uart *ret_uart)
{
    *ret_uart = (struct uart){.address = bytes_number(gas + GAS_ADDRESS, 8), .stride = 1, .access_bytes = 1};
    if (ret_uart->address == 0)
        return false;
    if (gas[GAS_SPACE] == SPACE_IO && ret_uart->address <= UINT16_MAX - 7)
        return true;
    if (gas[GAS_SPACE] != SPACE_MEMORY || gas[GAS_ACCESS_SIZE] > 3 || ret_uart->address >> 47)
        return reject(table, "its address is not one that a UART can have");

    unsigned width = gas[GAS_BIT_WIDTH] == 32 ? 4 : gas[GAS_BIT_WIDTH] == 16 ? 2 : 1;
    ret_uart->mmio = true;
    ret_uart->access_bytes = gas[GAS_ACCESS_SIZE] ? 1U << (gas[GAS_ACCESS_SIZE] - 1) : width;
    ret_uart->stride = width > ret_uart->access_bytes ? width : ret_uart->access_bytes;
    return true;
}

bool acpi_spcr_uart(struct acpi_table *spcr, struct uart *ret_uart)
{
    static const unsigned bauds[8] = {[3] = 9600, [4] = 19200, [6] = 57600, [7] = 115200};
    const uint8_t *bytes = spcr->bytes;
    if (spcr->size < SPCR_BYTES)
        return reject(spcr, "it is too short");
    if (!read_address(spcr, bytes + SPCR_GAS, ret_uart))
        return false;
    if (!is_16550(bytes[SPCR_TYPE]))
        return reject(spcr, "its port is not a 16550");

    ret_uart->default_baud = bytes[SPCR_BAUD] < 8 ? bauds[bytes[SPCR_BAUD]] : 0;
    if (bytes[TABLE_REVISION] >= 3)
        ret_uart->clock_hz = (uint32_t)bytes_number(bytes + SPCR_CLOCK, 4);
    if (bytes[TABLE_REVISION] >= 4 && spcr->size >= SPCR_EXACT_BAUD + 4 &&
        bytes_number(bytes + SPCR_EXACT_BAUD, 4))
        ret_uart->default_baud = (unsigned)bytes_number(bytes + SPCR_EXACT_BAUD, 4);
    return true;
}

bool acpi_dbg2_uart(struct acpi_table *dbg2, struct uart *ret_uart)
{
    if (dbg2->size < DBG2_BYTES)
        return reject(dbg2, "it is too short");
    size_t offset = bytes_number(dbg2->bytes + DBG2_DEVICES, 4);
    for (size_t left = bytes_number(dbg2->bytes + DBG2_COUNT, 4); left > 0; left--) {
        if (offset + DEVICE_BYTES > dbg2->size)
            return reject(dbg2, "a device lies outside it");
        const uint8_t *device = dbg2->bytes + offset;
        size_t length = bytes_number(device + DEVICE_LENGTH, 2), gas = bytes_number(device + DEVICE_GAS, 2);
        if (length < DEVICE_BYTES || offset + length > dbg2->size || gas + GAS_BYTES > length)
            return reject(dbg2, "a device has an impossible length");
        if (bytes_number(device + DEVICE_TYPE, 2) == TYPE_SERIAL &&
            is_16550(bytes_number(device + DEVICE_SUBTYPE, 2)) && read_address(dbg2, device + gas, ret_uart))
            return true;
        offset += length;
    }
    return false;
}
