/* ACPI 6: 5.2.9 for the FADT, 8.4 for _CST, and chapter 20 for the bytes of AML. */
#include "boot/parse/power.h"

#include "boot/parse/bytes.h"

#include <string.h>

enum {
    FADT_DSDT = 40,
    FADT_CONTROL_PORT = 64,
    FADT_TIMER_PORT = 76,
    FADT_WIDE_DSDT = 140
};

enum {
    AML_ONE = 0x01,
    AML_BYTE = 0x0A,
    AML_PACKAGE = 0x12
};

/* One state of _CST is a package of four: a register, the state's type, its latency and its power. */
static const uint8_t state_start[] = {4, 0x11, 0x14, AML_BYTE, 0x11, 0x82, 0x0C, 0};

/* From the end of `state_start`. */
enum {
    STATE_SPACE = 0,
    STATE_ADDRESS = 4,
    STATE_TYPE = 14,
    STATE_BYTES = 16
};

enum {
    SPACE_IO = 1,
    FIRST_CHIPSET_PORT = 0x400,
    PORT_PCI_ADDRESS = 0xCF8
};

static uint64_t field(const struct acpi_table *table, size_t offset, size_t size)
{
    return table->bytes && offset + size <= table->size ? bytes_number(table->bytes + offset, size) : 0;
}

static uint16_t port_at(const struct acpi_table *fadt, size_t offset)
{
    uint64_t port = field(fadt, offset, 4);
    return port <= UINT16_MAX ? (uint16_t)port : 0;
}

struct acpi_power acpi_fadt_power(const struct acpi_table *fadt)
{
    uint64_t wide = field(fadt, FADT_WIDE_DSDT, 8);
    return (struct acpi_power){port_at(fadt, FADT_TIMER_PORT), port_at(fadt, FADT_CONTROL_PORT),
                               wide ? wide : field(fadt, FADT_DSDT, 4)};
}

/* An integer that fits in a byte, or -1. It reads up to two bytes. */
static int small_integer(const uint8_t *at)
{
    return at[0] == AML_BYTE ? at[1] : at[0] <= AML_ONE ? at[0] : -1;
}

/* After the name come the package's opcode, its length, the number of its elements, and the first of them. */
int acpi_soft_off_type(const struct acpi_table *table)
{
    for (size_t at = 0; at + 9 <= table->size; at++)
        if (memcmp(table->bytes + at, "_S5_", 4) == 0 && table->bytes[at + 4] == AML_PACKAGE &&
            table->bytes[at + 5] < 0x40)
            return small_integer(table->bytes + at + 7);
    return -1;
}

/* A broken table must not make the image read a keyboard's or a UART's port, which would take its data away.
 */
static bool is_idle_port(uint64_t port)
{
    return port >= FIRST_CHIPSET_PORT && port <= UINT16_MAX && port - PORT_PCI_ADDRESS >= 8;
}

size_t acpi_add_idle_ports(const struct acpi_table *table, uint16_t *ports, size_t count, size_t most)
{
    for (size_t at = 2; at + sizeof state_start + STATE_BYTES <= table->size && count < most; at++) {
        const uint8_t *state = table->bytes + at + sizeof state_start;
        if (table->bytes[at - 2] != AML_PACKAGE ||
            memcmp(table->bytes + at, state_start, sizeof state_start) != 0)
            continue;
        uint64_t port = bytes_number(state + STATE_ADDRESS, 8);
        int type = small_integer(state + STATE_TYPE);
        size_t known = 0;
        while (known < count && ports[known] != port)
            known++;
        if (state[STATE_SPACE] == SPACE_IO && (type == 2 || type == 3) && is_idle_port(port) &&
            known == count)
            ports[count++] = (uint16_t)port;
    }
    return count;
}
