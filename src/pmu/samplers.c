/* AMD's instruction-based sampling and Intel's processor event-based sampling: whether a PMU has them. */
#include "src/pmu/discover.h"
#include "src/pmu/msr.h"

#define CPUID_IBS_AND_EXTENDED_APIC (1U << 10 | 1U << 3) /* leaf 0x80000001's ECX */
#define CPUID_IBS_BOTH_UNITS 0x7U                        /* leaf 0x8000001B's EAX, as is the next */
#define CPUID_IBS_COUNTS_OPS (1U << 4)
#define CPUID_DEBUG_STORE (1U << 21) /* leaf 1's EDX */
#define MISC_ENABLE_NO_PEBS (1ULL << 12)
#define PERF_CAPABILITIES_PEBS_BASELINE (1ULL << 14)

/* Earlier families cannot stop IBS safely (erratum 420), and leave its LVT entry to the kernel. */
enum {
    FIRST_IBS_FAMILY = 0x15,
    EXTENDED_LVTS = 4,
    LAST_PEBS_FORMAT = 6
};

static void add_unit(struct pmu *pmu, unsigned unit, uint32_t msr)
{
    pmu_reg control = pmu_add_register(pmu, msr, ROLE_IBS_CONTROL, unit);

    pmu->counters[unit] = (struct pmu_counter){.mask = ~0ULL, .value = control, .control = control};
    pmu->samplers |= BIT(unit);
}

void ibs_discover(struct pmu *pmu, const struct cpu_identity *cpu)
{
    uint32_t capabilities = pmu_leaf(0x8000001B, 0).eax;
    uint64_t control;

    if (cpu->family < FIRST_IBS_FAMILY || ~pmu_leaf(0x80000001, 0).ecx & CPUID_IBS_AND_EXTENDED_APIC ||
        ~capabilities & CPUID_IBS_BOTH_UNITS || !hal_rdmsr_safe(AMD_IBS_CONTROL, &control) ||
        !(control & IBS_LVT_IS_VALID) || (control & 0xF) >= EXTENDED_LVTS)
        return;
    pmu->ibs_lvt = control & 0xF;
    pmu->ibs_counts_ops = capabilities & CPUID_IBS_COUNTS_OPS;
    add_unit(pmu, PMU_IBS_FETCH, AMD_IBS_FETCH_CTL);
    add_unit(pmu, PMU_IBS_OP, AMD_IBS_OP_CTL);
    pmu_add_feature(pmu, PMU_IBS);
}

static void add_pebs_register(struct pmu *pmu, uint32_t msr, enum pmu_role role)
{
    pmu->shared[role] = pmu_add_register(pmu, msr, role, PMU_PEBS_BUFFER);
}

/*
 * Before record format 4, big cores sample instructions on counter 1 alone, and Atoms by rules that differ
 * from model to model. Since then all general counters but the first do, and with the baseline the fixed ones
 * too (Linux arch/x86/events/intel/ds.c). KVM keeps the format and clears the baseline.
 */
void pebs_discover(struct pmu *pmu, const struct cpu_identity *cpu)
{
    unsigned format = PERF_CAPABILITIES_PEBS_FORMAT(pmu->capabilities);
    bool is_baseline =
        format >= PEBS_FIRST_ADAPTIVE_FORMAT && pmu->capabilities & PERF_CAPABILITIES_PEBS_BASELINE;
    uint64_t misc;

    if (!format || format > LAST_PEBS_FORMAT || !pmu_has(pmu, PMU_GLOBAL) || cpu->zhaoxin ||
        (!is_baseline && is_atom(cpu)) || !(hal_cpuid(1, 0).edx & CPUID_DEBUG_STORE) ||
        !hal_rdmsr_safe(IA32_MISC_ENABLE, &misc) || misc & MISC_ENABLE_NO_PEBS)
        return;
    pmu->precise = pmu->present & ((format < PEBS_FIRST_ADAPTIVE_FORMAT ? BIT(1) : 0xFE) |
                                   (is_baseline ? 3ULL << PMU_FIRST_FIXED : 0));
    pmu->samplers |= BIT(PMU_PEBS_BUFFER);
    add_pebs_register(pmu, IA32_PEBS_ENABLE, ROLE_PEBS_ENABLE);
    add_pebs_register(pmu, IA32_DS_AREA, ROLE_DS_AREA);
    pmu_add_feature(pmu, PMU_PEBS);
    if (!is_baseline)
        return;
    add_pebs_register(pmu, MSR_PEBS_DATA_CFG, ROLE_PEBS_DATA);
    pmu_add_feature(pmu, PMU_ADAPTIVE_PEBS);
}
