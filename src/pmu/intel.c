/* Intel's architectural PMU, versions 1 to 6, and Zhaoxin's copy of version 2. */
#include "src/lib/text.h"
#include "src/pmu/discover.h"
#include "src/pmu/msr.h"

enum {
    LEGACY_ADDRESSES = 8,
    ALIASED_FIXED = 4
};

struct layout {
    uint64_t general, fixed;
    unsigned general_width, fixed_width;
    uint32_t absent_events;
};

/* The bit of CPUID 0xA EBX that denies each event. */
static const unsigned event_bits[] = {
    [PMU_INSTRUCTIONS] = 1,
    [PMU_CYCLES] = 0,
    [PMU_BRANCHES] = 5,
    [PMU_REFERENCE_CYCLES] = 2,
};

/*
 * With small cores enabled, Alder Lake's and Raptor Lake's leaf 0xA gives only the counters that both kinds
 * have. The big ones have two general counters and a fixed one more (Linux, intel_pmu_init()).
 */
static void add_unannounced(struct layout *layout, const struct cpu_identity *cpu)
{
    uint64_t unused;
    if (cpu->family != 6 || pmu_core_type() != BIG_CORE || layout->general != low_bits(6))
        return;
    if (hal_rdmsr_safe(IA32_PERFEVTSEL0 + 7, &unused) && hal_rdmsr_safe(IA32_FIXED_CTR0 + 3, &unused)) {
        layout->general = low_bits(8);
        layout->fixed |= BIT(3);
    }
}

static struct layout read_layout(unsigned version, const struct cpu_identity *cpu)
{
    struct hal_cpuid leaf = pmu_leaf(0xA, 0);
    struct layout layout = {
        .general = low_bits(leaf.eax >> 8 & 0xFF),
        .general_width = leaf.eax >> 16 & 0xFF,
        .fixed = version >= 2 ? low_bits(leaf.edx & 0x1F) : 0,
        .fixed_width = leaf.edx >> 5 & 0xFF,
        .absent_events = leaf.ebx | (uint32_t)~low_bits(leaf.eax >> 24),
    };
    if (version >= 5)
        layout.fixed |= leaf.ecx;
    /* Early Core 2 leaves EDX empty. */
    uint64_t unused;
    if (version == 2 && !leaf.edx && cpu->family == 6 && (cpu->model == 0xF || cpu->model == 0x16) &&
        hal_rdmsr_safe(IA32_FIXED_CTR0, &unused)) {
        layout.fixed = low_bits(3);
        layout.fixed_width = layout.general_width;
    }
    if (pmu_leaf(7, 1).eax >> 8 & 1 && pmu_leaf(0x23, 0).eax & 2) {
        struct hal_cpuid bitmaps = pmu_leaf(0x23, 1);
        layout.general = bitmaps.eax;
        layout.fixed = bitmaps.ebx;
    } else {
        add_unannounced(&layout, cpu);
    }
    /* Past these the old addresses would run into registers that are not the PMU's. */
    layout.general &= low_bits(version >= 6 ? PMU_FIRST_FIXED : LEGACY_ADDRESSES);
    layout.fixed &= low_bits(PMU_FIRST_SAMPLER - PMU_FIRST_FIXED);
    if (layout.general_width < 32)
        layout.general = 0;
    if (layout.fixed_width < 32 || version < 2)
        layout.fixed = 0;
    return layout;
}

static void add_general(struct pmu *pmu, unsigned n, unsigned width)
{
    struct pmu_counter *counter = pmu_add_counter(pmu, n, width, n);
    bool full_width = pmu_has(pmu, PMU_FULL_WIDTH);
    if (pmu->version >= 6) {
        counter->control = pmu_add_register(pmu, IA32_PMC_V6_GP0_CFG_A + 4 * n, ROLE_SELECTOR, n);
        counter->value = pmu_add_register(pmu, IA32_PMC_V6_GP0_CTR + 4 * n, ROLE_COUNTER, n);
        if (n >= LEGACY_ADDRESSES)
            return;
        counter->alias_control = pmu_add_alias(pmu, IA32_PERFEVTSEL0 + n, ROLE_SELECTOR, n);
        counter->narrow = pmu_add_alias(pmu, IA32_PMC0 + n, ROLE_NARROW, n);
        counter->alias_value =
            full_width ? pmu_add_alias(pmu, IA32_A_PMC0 + n, ROLE_COUNTER, n) : counter->narrow;
        return;
    }
    counter->control = pmu_add_register(pmu, IA32_PERFEVTSEL0 + n, ROLE_SELECTOR, n);
    if (full_width) {
        counter->value = pmu_add_register(pmu, IA32_A_PMC0 + n, ROLE_COUNTER, n);
        counter->narrow = pmu_add_alias(pmu, IA32_PMC0 + n, ROLE_NARROW, n);
    } else {
        counter->value = counter->narrow = pmu_add_register(pmu, IA32_PMC0 + n, ROLE_NARROW, n);
    }
}

static void add_fixed(struct pmu *pmu, unsigned n, unsigned width)
{
    unsigned id = PMU_FIRST_FIXED + n;
    struct pmu_counter *counter = pmu_add_counter(pmu, id, width, RDPMC_FIXED | n);
    uint32_t msr = pmu->version >= 6 ? IA32_PMC_V6_FX0_CTR + 4 * n : IA32_FIXED_CTR0 + n;
    counter->control = pmu->shared[ROLE_FIXED_CONTROL];
    counter->value = pmu_add_register(pmu, msr, ROLE_COUNTER, id);
    if (pmu->version >= 6 && n < ALIASED_FIXED)
        counter->alias_value = pmu_add_alias(pmu, IA32_FIXED_CTR0 + n, ROLE_COUNTER, id);
}

static void add_shared_registers(struct pmu *pmu, const struct layout *layout)
{
    uint64_t value;
    bool has_capabilities = hal_cpuid(1, 0).ecx >> 15 & 1;
    if (has_capabilities && hal_rdmsr_safe(IA32_PERF_CAPABILITIES, &value))
        pmu->capabilities = value;
    if (pmu->capabilities & PERF_CAPABILITIES_FW_WRITE)
        pmu_add_feature(pmu, PMU_FULL_WIDTH);
    if (pmu->version < 2)
        return;
    pmu->status_flags = INTEL_STATUS_FLAGS;
    pmu_add_feature(pmu, PMU_GLOBAL);
    pmu_add_shared(pmu, IA32_PERF_GLOBAL_CTRL, ROLE_GLOBAL_CONTROL);
    pmu_add_shared(pmu, IA32_PERF_GLOBAL_STATUS, ROLE_GLOBAL_STATUS);
    pmu_add_shared(pmu, IA32_PERF_GLOBAL_STATUS_RESET, ROLE_GLOBAL_CLEAR);
    if (layout->fixed) {
        pmu_add_feature(pmu, PMU_FIXED);
        pmu_add_shared(pmu, IA32_FIXED_CTR_CTRL, ROLE_FIXED_CONTROL);
    }
    if (has_capabilities && hal_rdmsr_safe(IA32_DEBUGCTL, &value))
        pmu_add_shared(pmu, IA32_DEBUGCTL, ROLE_DEBUG_CONTROL);
    if (pmu->version >= 4 && hal_rdmsr_safe(IA32_PERF_GLOBAL_INUSE, &value)) {
        pmu_add_feature(pmu, PMU_STATUS_SET);
        pmu_add_feature(pmu, PMU_IN_USE);
        pmu_add_shared(pmu, IA32_PERF_GLOBAL_STATUS_SET, ROLE_GLOBAL_SET);
        pmu_add_shared(pmu, IA32_PERF_GLOBAL_INUSE, ROLE_IN_USE);
    }
    if (pmu->version >= 6)
        pmu_add_feature(pmu, PMU_ALIASES);
    if (pmu->version >= 3 && !(pmu_leaf(0xA, 0).edx & CPUID_NO_ANY_THREAD))
        pmu_add_feature(pmu, PMU_ANY_THREAD);
    if (pmu_leaf(7, 0).ebx & CPUID_HLE_OR_RTM)
        pmu_add_feature(pmu, PMU_TSX);
}

static void add_events(struct pmu *pmu, const struct layout *layout, const struct cpu_identity *cpu)
{
    static const enum pmu_event fixed_events[] = {PMU_INSTRUCTIONS, PMU_CYCLES,     PMU_REFERENCE_CYCLES,
                                                  PMU_SLOTS,        PMU_SLOT_SHARE, PMU_SLOT_SHARE,
                                                  PMU_SLOT_SHARE};
    pmu->announced = cpu->zhaoxin ? 0 : ~layout->absent_events;
    for (unsigned event = 0; event < PMU_GENERAL_EVENTS; event++) {
        pmu->codes[event] = pmu_event_codes[event].intel;
        pmu->able[event] = layout->general;
    }
    if (cpu->zhaoxin)
        pmu->codes[PMU_CYCLES] = 0x82;
    for (unsigned n = 0; n < COUNT_OF(fixed_events); n++)
        pmu->able[fixed_events[n]] |= pmu->present & BIT(PMU_FIRST_FIXED + n);
    pmu->idle = pmu->able[PMU_SLOT_SHARE];
    /* A hypervisor that denies an event may also keep its fixed counter from counting. */
    for (unsigned event = 0; event < COUNT_OF(event_bits); event++)
        if (layout->absent_events >> event_bits[event] & 1)
            pmu->able[event] &= cpu->hypervisor ? 0 : ~PMU_GENERAL_SET;
    if (cpu->zhaoxin)
        pmu->able[PMU_BRANCHES] = 0; /* its code differs from model to model */
}

static void add_workarounds(struct pmu *pmu)
{
    uint64_t unused;
    if (pmu_has_erratum(pmu, ERRATUM_PULSE) && pmu_has(pmu, PMU_GLOBAL))
        pmu_add_feature(pmu, PMU_PULSE_ERRATUM);
    if (pmu_has_erratum(pmu, ERRATUM_TSX_COUNTER) && hal_rdmsr_safe(MSR_TSX_FORCE_ABORT, &unused))
        pmu_add_shared(pmu, MSR_TSX_FORCE_ABORT, ROLE_TSX_ABORT);
    /* Linux unmasks LVTPC last on big cores, but before it restarts the counters on small ones. */
    pmu->unmask_while_stopped = pmu_core_type() == ATOM_CORE;
}

void intel_discover(struct pmu *pmu, const struct cpu_identity *cpu)
{
    pmu->generation = "intel-architectural";
    pmu->version = pmu_leaf(0xA, 0).eax & 0xFF;
    pmu_add_feature(pmu, PMU_INTEL);
    pmu_add_feature(pmu, PMU_SELECTORS);
    pmu_add_feature(pmu, PMU_NARROW);
    pmu_add_feature(pmu, PMU_AUTO_MASK);

    struct layout layout = read_layout(pmu->version, cpu);
    add_shared_registers(pmu, &layout);
    for (uint64_t set = layout.general; set;)
        add_general(pmu, take_bit(&set), layout.general_width);
    for (uint64_t set = layout.fixed; set;)
        add_fixed(pmu, take_bit(&set), layout.fixed_width);
    add_events(pmu, &layout, cpu);
    add_workarounds(pmu);
    pebs_discover(pmu, cpu);

    uint64_t smis;
    pmu->counts_smis = hal_rdmsr_safe(MSR_SMI_COUNT, &smis);
}
