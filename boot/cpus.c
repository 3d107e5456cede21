#include "boot/cpus.h"

#include "arch/x86/lapic.h"
#include "arch/x86/paging.h"
#include "arch/x86/smp.h"
#include "boot/firmware.h"
#include "boot/memory.h"
#include "boot/notes.h"
#include "boot/tables.h"
#include "src/platform.h"

enum {
    XAPIC_BROADCAST_ID = 0xFF
};

static struct cpu_list list;
static bool has_started_others;
static char shortfall[NOTE_MAX_BYTES];

/* CPUs that the machine has, and that will not be tested although nobody asked for that. */
static PRINTF_LIKE(1, 2) void fall_short(const char *format, ...)
{
    char text[NOTE_MAX_BYTES];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    notes_warn("cpus", "%s", text);
    if (!*shortfall)
        text_format(shortfall, sizeof shortfall, "%s", text);
}

const char *platform_missing_cpus(void)
{
    return *shortfall ? shortfall : NULL;
}

static void drop_unreachable(unsigned limit)
{
    unsigned kept = 1;
    for (unsigned i = 1; i < list.count; i++)
        if (lapic_at_entry()->x2apic || list.apic_ids[i] < XAPIC_BROADCAST_ID)
            list.apic_ids[kept++] = list.apic_ids[i];
    if (kept < list.count && (!limit || limit > kept))
        fall_short("%u CPUs are left out: their APIC IDs need x2APIC mode, which the firmware has off.",
                   list.count - kept);
    list.count = kept;
}

static bool is_listed(uint64_t apic_id)
{
    for (unsigned i = 0; i < list.count; i++)
        if (list.apic_ids[i] == apic_id)
            return true;
    return false;
}

/* The firmware's own list makes up for a broken MADT. */
static bool make_list(void)
{
    struct acpi_table madt = tables_find("APIC");
    size_t firmware_count = firmware_cpu_count();
    list.apic_ids = paging_allocate((acpi_max_cpus(&madt) + firmware_count + 1) * sizeof *list.apic_ids,
                                    ANY_ADDRESS, MAP_WRITE);
    if (!list.apic_ids)
        return false;
    list.apic_ids[0] = lapic_at_entry()->id;
    list.count = madt.bytes ? (unsigned)acpi_add_cpus(&madt, list.apic_ids, 1) : 1;
    if (!madt.bytes && !madt.problem)
        madt.problem = "it is missing";
    tables_report(&madt, "MADT",
                  firmware_count ? "The firmware's list of CPUs stands in." : "CPUs may be left out.");
    if (madt.problem && !firmware_count)
        fall_short("Neither ACPI nor the firmware lists all CPUs.");
    uint32_t apic_id;
    for (size_t number = 0; madt.problem && number < firmware_count; number++)
        if (firmware_cpu(number, &apic_id) && !is_listed(apic_id))
            list.apic_ids[list.count++] = apic_id;
    return true;
}

static void note_not_started(uint32_t apic_id)
{
    unsigned cpu = 0;
    while (list.apic_ids[cpu] != apic_id)
        cpu++;
    fall_short("CPU %u (APIC ID %u) did not start within %d s.", cpu, apic_id, SMP_START_TIMEOUT_S);
}

bool cpus_start(unsigned limit)
{
    if (!make_list())
        return false;
    drop_unreachable(limit);
    if (limit > list.count)
        notes_warn("cpus", "%u CPUs were asked for, but the machine has %u.", limit, list.count);
    unsigned count = limit && limit < list.count ? limit : list.count;
    uint64_t low_page = count > 1 ? memory_low_page(SMP_HIGHEST_TRAMPOLINE_ADDRESS) : 0;
    if (count > 1 && !low_page) {
        fall_short("The other CPUs cannot start: the firmware has reserved all memory below 640 KiB.");
        count = 1;
    }
    if (!smp_prepare(list.apic_ids, count, low_page))
        return false;
    has_started_others = count > 1;
    smp_start(note_not_started);
    return true;
}

const struct cpu_list *cpus_list(void)
{
    return &list;
}

void cpus_stop(void)
{
    if (has_started_others)
        smp_stop();
}

bool cpus_has_taken(uint32_t apic_id)
{
    return has_started_others && apic_id != list.apic_ids[0] && is_listed(apic_id);
}
