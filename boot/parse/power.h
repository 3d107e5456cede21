/* What ACPI says of the power management timer, of soft-off and of C-states. Plain C that is also built for
 * the host. */
#ifndef BOOT_PARSE_POWER_H
#define BOOT_PARSE_POWER_H

#include "boot/parse/acpi.h"

/* Each is 0 if the FADT does not give it. */
struct acpi_power {
    uint16_t timer_port, control_port;
    uint64_t dsdt;
};

struct acpi_power acpi_fadt_power(const struct acpi_table *fadt);

/* The two below recognise constant packages in a DSDT or an SSDT by their bytes, and run no AML. */

/* The sleep type of \_S5, or -1. */
int acpi_soft_off_type(const struct acpi_table *table);

/* Appends the I/O ports that _CST names for C2 and C3, unless they are among the first `count`. Returns the
 * new count. */
size_t acpi_add_idle_ports(const struct acpi_table *table, uint16_t *ports, size_t count, size_t most);

#endif
