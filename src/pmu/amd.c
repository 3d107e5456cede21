/* AMD and Hygon: four legacy counters, six with PERFCTR_CORE, and global registers with PerfMonV2. */
#include "src/pmu/discover.h"
#include "src/pmu/msr.h"

enum {
    LEGACY_COUNTERS = 4,
    CORE_COUNTERS = 6,
    WIDTH = 48
};

static void add_counter(struct pmu *pmu, unsigned n, bool core)
{
    struct pmu_counter *counter = pmu_add_counter(pmu, n, WIDTH, n);
    uint32_t legacy_control = AMD_LEGACY_PERF_CTL0 + n;
    uint32_t legacy_value = AMD_LEGACY_PERF_CTR0 + n;
    counter->control = pmu_add_register(pmu, core ? AMD_PERF_CTL0 + 2 * n : legacy_control, ROLE_SELECTOR, n);
    counter->value = pmu_add_register(pmu, core ? AMD_PERF_CTR0 + 2 * n : legacy_value, ROLE_COUNTER, n);
    if (core && n < LEGACY_COUNTERS) {
        counter->alias_control = pmu_add_alias(pmu, legacy_control, ROLE_SELECTOR, n);
        counter->alias_value = pmu_add_alias(pmu, legacy_value, ROLE_COUNTER, n);
        pmu_add_feature(pmu, PMU_ALIASES);
    }
}

static void add_global_registers(struct pmu *pmu)
{
    pmu_add_shared(pmu, AMD_PERF_CNTR_GLOBAL_CTL, ROLE_GLOBAL_CONTROL);
    pmu_add_shared(pmu, AMD_PERF_CNTR_GLOBAL_STATUS, ROLE_GLOBAL_STATUS);
    pmu_add_shared(pmu, AMD_PERF_CNTR_GLOBAL_STATUS_CLR, ROLE_GLOBAL_CLEAR);
    pmu_add_shared(pmu, AMD_PERF_CNTR_GLOBAL_STATUS_SET, ROLE_GLOBAL_SET);
    pmu->status_flags = AMD_STATUS_FLAGS;
    pmu_add_feature(pmu, PMU_GLOBAL);
    pmu_add_feature(pmu, PMU_STATUS_SET);
}

static bool has_svm(void)
{
    uint64_t control;

    return pmu_leaf(0x80000001, 0).ecx & CPUID_SVM && hal_rdmsr_safe(AMD_VM_CR, &control) &&
           !(control & VM_CR_SVMDIS);
}

void amd_discover(struct pmu *pmu, const struct cpu_identity *cpu)
{
    struct hal_cpuid monitoring = pmu_leaf(0x80000022, 0);
    bool v2 = monitoring.eax & 1;
    bool core = v2 || pmu_leaf(0x80000001, 0).ecx >> 23 & 1;

    /* The legacy counters have no CPUID bit: only writing to them shows whether they are there. */
    unsigned count = core ? CORE_COUNTERS : LEGACY_COUNTERS;
    pmu->generation = core ? "amd-core" : "amd-legacy";
    pmu->version = 1;
    if (v2) {
        count = monitoring.ebx & 0xF;
        pmu->generation = "amd-v2";
        pmu->version = 2;
        add_global_registers(pmu);
    }
    for (unsigned n = 0; n < count; n++)
        add_counter(pmu, n, core);
    pmu_add_feature(pmu, PMU_AMD);
    pmu_add_feature(pmu, PMU_SELECTORS);

    if (core && cpu->family >= 0x17)
        pmu_add_feature(pmu, PMU_PAIRS);
    if (has_svm())
        pmu_add_feature(pmu, PMU_SVM);
    if (pmu_leaf(0x80000008, 0).ebx & CPUID_IRPERF) {
        pmu_add_shared(pmu, AMD_HWCR, ROLE_HWCR);
        pmu_add_feature(pmu, PMU_IRPERF);
    }
    ibs_discover(pmu, cpu);
    for (unsigned event = 0; event < PMU_GENERAL_EVENTS; event++)
        pmu->codes[event] = pmu_event_codes[event].amd;
    pmu->able[PMU_INSTRUCTIONS] = pmu->able[PMU_BRANCHES] = pmu->present;
    /* Family 15h counts events 0x60 to 0x9F on its first three counters only. */
    pmu->able[PMU_CYCLES] = pmu->present & (cpu->family == 0x15 && core ? 0x7 : ~0ULL);
}
