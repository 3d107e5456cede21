/* Reads ACPI tables. Plain C that is also built for the host. It reads only within each table's length. */
#ifndef BOOT_PARSE_ACPI_H
#define BOOT_PARSE_ACPI_H

#include "arch/x86/uart.h"

#include <stddef.h>

struct acpi_table {
    const uint8_t *bytes; /* NULL if it is missing or broken */
    size_t size;
    const char *problem; /* NULL unless it, or a table on the way to it, is broken */
    bool bad_checksum;   /* its own or the root table's. Kernels use such a table all the same */
};

/* `rsdp` may be NULL. */
struct acpi_table acpi_find(const void *rsdp, const char *signature);

/* The same, for tables of which there can be several. `index` counts from 0. */
struct acpi_table acpi_find_nth(const void *rsdp, const char *signature, unsigned index);

/* For a table that the root table does not list. */
struct acpi_table acpi_table_at(uint64_t address, const char *signature);

/* The functions below set table->problem if the content is broken. */

/* No MADT lists more CPUs. */
size_t acpi_max_cpus(const struct acpi_table *madt);

/* Appends the APIC ID of each enabled CPU that is not among the first `count`. Returns the new count. */
size_t acpi_add_cpus(struct acpi_table *madt, uint32_t *apic_ids, size_t count);

/* False if the table names no 16550. */
bool acpi_spcr_uart(struct acpi_table *spcr, struct uart *ret_uart);
bool acpi_dbg2_uart(struct acpi_table *dbg2, struct uart *ret_uart);

#endif
