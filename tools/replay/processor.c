#include "tools/replay/processor.h"

#include "src/hal.h"
#include "src/pmu/msr.h"
#include "tools/log/fields.h"

/* The image's discovery code runs here on the host. These values from the log answer its CPUIDs and RDMSRs.
 */
static struct {
    GStrv leaves; /* each is "LEAF.SUBLEAF:EAX-EBX-ECX-EDX" */
    const char *ledger;
    uint64_t microcode;
} logged;

struct hal_cpuid hal_cpuid(uint32_t leaf, uint32_t subleaf)
{
    g_autofree char *name = g_strdup_printf("%x.%x:", leaf, subleaf);
    uint32_t values[4] = {0};

    for (char **entry = logged.leaves; *entry; entry++) {
        g_auto(GStrv) words =
            g_str_has_prefix(*entry, name) ? g_strsplit(*entry + strlen(name), "-", 4) : NULL;

        for (size_t i = 0; words && words[i]; i++)
            values[i] = (uint32_t)g_ascii_strtoull(words[i], NULL, 16);
    }
    return (struct hal_cpuid){values[0], values[1], values[2], values[3]};
}

/* No read faults here. The counters that faulted on the machine are left out afterwards, by usable= in the
 * log. */
bool hal_rdmsr_safe(uint32_t msr, uint64_t *ret_value)
{
    *ret_value = 0;
    if (msr == IA32_PERF_CAPABILITIES)
        *ret_value = field_number_or_zero(logged.ledger, "capabilities") |
                     (field_equals(logged.ledger, "full_width", "1") ? PERF_CAPABILITIES_FW_WRITE : 0);
    else if (msr == AMD_IBS_CONTROL && field_number_or_zero(logged.ledger, "samplers"))
        *ret_value = IBS_LVT_IS_VALID;
    else if (msr == IA32_MISC_ENABLE)
        *ret_value = MISC_ENABLE_PERFMON;
    else if (msr == MSR_MICROCODE)
        *ret_value = logged.microcode;
    return true;
}

bool processor_rebuild(const char *cpuid, const char *ledger, uint64_t microcode, struct pmu *ret_pmu)
{
    g_autofree char *list = field_text(cpuid, "leaves");
    g_auto(GStrv) leaves = g_strsplit(list, ",", 0);

    logged.leaves = leaves;
    logged.ledger = ledger;
    logged.microcode = microcode;
    pmu_discover(ret_pmu);
    ret_pmu->usable = field_number_or_zero(ledger, "usable");
    ret_pmu->owned = field_number_or_zero(ledger, "owned");
    return ret_pmu->usable && !(ret_pmu->usable & ~ret_pmu->present);
}
