#include "boot/tables.h"

#include "arch/x86/guard.h"
#include "boot/firmware.h"
#include "boot/notes.h"
#include "boot/parse/power.h"

struct search {
    const char *signature;
    unsigned index;
    uint64_t address; /* of a table that the root table does not list; else 0 */
    struct acpi_table found;
};

static void search_acpi(void *context)
{
    struct search *search = context;
    const void *rsdp = firmware_acpi_root();
    search->found = search->address ? acpi_table_at(search->address, search->signature)
                                    : acpi_find_nth(rsdp, search->signature, search->index);
}

static struct acpi_table find(struct search search)
{
    struct hal_fault fault;
    if (!guard_call(search_acpi, &search, &fault))
        return (struct acpi_table){.problem = "a pointer on the way to it leads outside memory"};
    return search.found;
}

struct acpi_table tables_find(const char *signature)
{
    return find((struct search){.signature = signature});
}

struct acpi_table tables_find_aml(unsigned index)
{
    if (index)
        return find((struct search){"SSDT", .index = index - 1});
    struct acpi_table fadt = tables_find("FACP");
    return find((struct search){"DSDT", .address = acpi_fadt_power(&fadt).dsdt});
}

void tables_report(const struct acpi_table *table, const char *signature, const char *loss)
{
    if (table->problem)
        notes_warn("acpi", "ACPI's %s cannot be used: %s. %s", signature, table->problem, loss);
    else if (table->bad_checksum)
        notes_warn("acpi", "ACPI's %s, or the root table, has a wrong checksum. It is used all the same.",
                   signature);
}

static void read_smbios(void *smbios)
{
    const void *entry_point = firmware_smbios_entry();
    if (!entry_point || !smbios_read(entry_point, smbios))
        notes_warn("smbios", "The SMBIOS tables are %s, so the board may go unnamed.",
                   entry_point ? "damaged" : "missing");
}

void tables_read_smbios(struct smbios *ret_smbios)
{
    struct hal_fault fault;
    if (!guard_call(read_smbios, ret_smbios, &fault))
        notes_warn("smbios", "The SMBIOS tables lie outside memory, so the board goes unnamed.");
}
