/* The firmware's ACPI and SMBIOS tables, with a warning for each broken one. While the firmware has the CPU.
 */
#ifndef BOOT_TABLES_H
#define BOOT_TABLES_H

#include "boot/parse/acpi.h"
#include "boot/parse/smbios.h"

/* Its bytes are NULL if the table is missing or broken. */
struct acpi_table tables_find(const char *signature);

/* The DSDT for index 0, and then each SSDT. Its bytes are NULL if there is no such table. */
struct acpi_table tables_find_aml(unsigned index);

/* Warns if the table has a problem. `loss` says what that costs. */
void tables_report(const struct acpi_table *table, const char *signature, const char *loss);

/* Fields that the firmware does not give are empty. */
void tables_read_smbios(struct smbios *ret_smbios);

#endif
