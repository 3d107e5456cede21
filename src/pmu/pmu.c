#include "src/lib/text.h"
#include "src/pmu/discover.h"
#include "src/pmu/msr.h"

#include <string.h>

const struct pmu_leaf_name pmu_leaves[PMU_LEAVES] = {
    {0, 0},          {1, 0},    {4, 0},          {7, 0},          {7, 1},          {0xA, 0},
    {0x1A, 0},       {0x23, 0}, {0x23, 1},       {0x80000000, 0}, {0x80000001, 0}, {0x80000022, 0},
    {0x8000001B, 0}, {6, 0},    {0x40000000, 0}, {0x80000008, 0},
};

struct hal_cpuid pmu_leaf(uint32_t leaf, uint32_t subleaf)
{
    if (hal_cpuid(leaf & 0x80000000U, 0).eax < leaf)
        return (struct hal_cpuid){0};
    return hal_cpuid(leaf, subleaf);
}

const char *pmu_vendor(void)
{
    static const struct {
        const char *id, *name;
    } vendors[] = {
        {"AuthenticAMD", "amd"},     {"HygonGenuine", "hygon"},   {"GenuineIntel", "intel"},
        {"CentaurHauls", "zhaoxin"}, {"  Shanghai  ", "zhaoxin"},
    };
    struct hal_cpuid leaf = hal_cpuid(0, 0);
    const uint32_t id[] = {leaf.ebx, leaf.edx, leaf.ecx};
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (memcmp(id, vendors[i].id, sizeof id) == 0)
            return vendors[i].name;
    return "unknown";
}

unsigned pmu_core_type(void)
{
    return pmu_leaf(0x1A, 0).eax >> 24;
}

static struct cpu_identity identify(const char *vendor)
{
    struct hal_cpuid leaf = hal_cpuid(1, 0);
    unsigned family = leaf.eax >> 8 & 0xF;
    bool amd = strcmp(vendor, "amd") == 0 || strcmp(vendor, "hygon") == 0;
    uint64_t microcode = 0;
    return (struct cpu_identity){
        .family = family == 0xF ? family + (leaf.eax >> 20 & 0xFF) : family,
        .model = (leaf.eax >> 4 & 0xF) | (leaf.eax >> 12 & 0xF0),
        .stepping = leaf.eax & 0xF,
        .microcode = amd && hal_rdmsr_safe(MSR_MICROCODE, &microcode) ? (uint32_t)microcode : 0,
        .amd = amd,
        .hypervisor = leaf.ecx >> 31,
        .zhaoxin = strcmp(vendor, "zhaoxin") == 0,
    };
}

static void add_raw_events(struct pmu *pmu, const struct cpu_identity *cpu)
{
    pmu->able[PMU_OTHER_EVENT] = pmu->usable & PMU_GENERAL_SET;
    pmu->codes[PMU_CONDITIONAL_BRANCHES] = conditional_branch_code(cpu);
    if (pmu->codes[PMU_CONDITIONAL_BRANCHES])
        pmu->able[PMU_CONDITIONAL_BRANCHES] = pmu->able[PMU_OTHER_EVENT];
}

void pmu_discover(struct pmu *pmu)
{
    *pmu =
        (struct pmu){.vendor = pmu_vendor(), .generation = "none", .shortest_period = 2, .register_count = 1};
    struct cpu_identity cpu = identify(pmu->vendor);
    pmu->is_virtual = cpu.hypervisor;
    pmu->is_emulated_by_qemu =
        cpu.hypervisor && memcmp(&(uint32_t){hal_cpuid(0x40000000, 0).ebx}, "TCGT", 4) == 0;
    if (pmu_leaf(6, 0).ecx & CPUID_APERF_MPERF)
        pmu_add_feature(pmu, PMU_APERF);
    pmu->errata = errata_of(&cpu);
    for (uint64_t set = pmu->errata; set;) {
        uint32_t period = erratum_types[take_bit(&set)].shortest_period;
        pmu->shortest_period = period > pmu->shortest_period ? period : pmu->shortest_period;
    }
    if (cpu.amd)
        amd_discover(pmu, &cpu);
    else if (pmu_leaf(0xA, 0).eax & 0xFF)
        intel_discover(pmu, &cpu);
    else if (strcmp(pmu->vendor, "intel") == 0 && cpu.family == 15)
        netburst_discover(pmu);
    for (unsigned event = 0; event < PMU_EVENTS; event++)
        pmu->usable |= pmu->able[event];
    if (pmu_has(pmu, PMU_SELECTORS))
        add_raw_events(pmu, &cpu);
}

pmu_reg pmu_add_register(struct pmu *pmu, uint32_t msr, enum pmu_role role, unsigned counter)
{
    pmu->registers[pmu->register_count] =
        (struct pmu_register){.msr = msr, .role = (uint8_t)role, .counter = (uint8_t)counter};
    return pmu->register_count++;
}

pmu_reg pmu_add_alias(struct pmu *pmu, uint32_t msr, enum pmu_role role, unsigned counter)
{
    pmu_reg reg = pmu_add_register(pmu, msr, role, counter);
    pmu->registers[reg].alias = true;
    return reg;
}

void pmu_add_shared(struct pmu *pmu, uint32_t msr, enum pmu_role role)
{
    pmu->shared[role] = pmu_add_register(pmu, msr, role, PMU_NO_COUNTER);
}

struct pmu_counter *pmu_add_counter(struct pmu *pmu, unsigned counter, unsigned width, uint32_t rdpmc)
{
    pmu->present |= BIT(counter);
    pmu->counters[counter] = (struct pmu_counter){.mask = low_bits(width), .rdpmc = rdpmc};
    return &pmu->counters[counter];
}

void pmu_add_feature(struct pmu *pmu, enum pmu_feature feature)
{
    pmu->features |= 1U << feature;
}

bool pmu_holds_state(const struct pmu *pmu, pmu_reg reg)
{
    const struct pmu_register *r = &pmu->registers[reg];
    return !r->alias && r->role != ROLE_GLOBAL_CLEAR && r->role != ROLE_GLOBAL_SET && r->role != ROLE_IN_USE;
}

pmu_reg pmu_find_register(const struct pmu *pmu, uint64_t msr)
{
    for (unsigned reg = 1; reg < pmu->register_count; reg++)
        if (pmu->registers[reg].msr == msr)
            return (pmu_reg)reg;
    return 0;
}

bool pmu_is_pmu_address(uint64_t msr)
{
    static const struct {
        uint32_t first, count;
    } ranges[] = {
        {IA32_PMC0, 8},
        {IA32_PERFEVTSEL0, 8},
        {IA32_DEBUGCTL, 1},
        {NETBURST_COUNTER0, IA32_FIXED_CTR0 + 16 - NETBURST_COUNTER0},
        {NETBURST_CCCR0, 18},
        {IA32_FIXED_CTR_CTRL, 6},
        {NETBURST_FSB_ESCR0, 2},
        {NETBURST_CRU_ESCR0, 2},
        {NETBURST_CRU_ESCR2, 2},
        {IA32_A_PMC0, 8},
        {IA32_PMC_V6_GP0_CTR, 4 * PMU_FIRST_SAMPLER},
        {AMD_LEGACY_PERF_CTL0, 8},
        {AMD_PERF_CTL0, 30},
        {AMD_PERF_CNTR_GLOBAL_STATUS, 4},
        {IA32_PEBS_ENABLE, 1},
        {AMD_IBS_FETCH_CTL, 1},
        {AMD_IBS_OP_CTL, 1},
        {AMD_HWCR, 1},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (msr - ranges[i].first < ranges[i].count)
            return true;
    return false;
}
