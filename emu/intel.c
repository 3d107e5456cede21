/* Intel's architectural performance monitoring, versions 1 to 6. */
#include "emu/samplers.h"

#define MSR_SMI_COUNT 0x34U
#define MSR_PMC 0xC1U
#define MSR_TSX_FORCE_ABORT 0x10FU
#define MSR_PERFEVTSEL 0x186U
#define MSR_MISC_ENABLE 0x1A0U
#define MSR_DEBUGCTL 0x1D9U
#define MSR_FIXED_CTR 0x309U
#define MSR_PERF_CAPABILITIES 0x345U
#define MSR_FIXED_CTR_CTRL 0x38DU
#define MSR_GLOBAL_STATUS 0x38EU
#define MSR_GLOBAL_CTRL 0x38FU
#define MSR_GLOBAL_STATUS_RESET 0x390U
#define MSR_GLOBAL_STATUS_SET 0x391U
#define MSR_GLOBAL_INUSE 0x392U
#define MSR_PEBS_ENABLE 0x3F1U
#define MSR_A_PMC 0x4C1U
#define MSR_V6_GENERAL 0x1900U /* four MSRs a counter, general ones first and fixed ones from 0x1980 */

#define LEGACY_SLOTS 8 /* MSRs in each of the blocks that are older than version 6 */
#define FEATURE_DTES64 (1U << 2)
#define FEATURE_DEBUG_STORE (1U << 21)
#define FEATURE_PDCM (1U << 15)
#define FEATURE_HYBRID (1U << 15)
#define FEATURE_TSX_FORCE_ABORT (1U << 13)
#define FEATURE_LEAF_23 (1U << 8)
#define LEAF_PERFMON 0xAU
#define LEAF_HYBRID 0x1AU
#define LEAF_PERFMON_EXTENDED 0x23U

static const struct reg foreign = {.kind = REG_FOREIGN};

static unsigned version(const struct pmu *pmu)
{
    return pmu->settings->generation.version;
}

/* A register that faults on every bit that it does not have. */
static struct reg strict(enum reg_kind kind, unsigned n, uint64_t writable)
{
    return (struct reg){kind, n, .writable = writable, .faulting = ~writable};
}

static struct reg read_only(enum reg_kind kind)
{
    return (struct reg){kind, .read_only = true};
}

static struct reg selector(const struct pmu *pmu, unsigned n)
{
    uint64_t bits = version(pmu) >= 3 ? UINT32_MAX : UINT32_MAX & ~SELECTOR_ANY_THREAD;

    return strict(REG_SELECTOR, n, bits | (pebs_is_adaptive(pmu) ? SELECTOR_ADAPTIVE : 0));
}

static uint64_t fixed_ctrl_bits(const struct pmu *pmu)
{
    uint64_t nibble = (version(pmu) >= 3 ? 0xF : 0xB) | (pebs_is_adaptive(pmu) ? bit(32) : 0), bits = 0;

    for (uint64_t set = pmu->core.fixed; set;)
        bits |= nibble << 4 * take_lowest(&set);
    return bits;
}

/* Beside the counters: 63 CondChgd and 62 PEBS; from version 3, 61 uncore; from 4, 55 trace and 58 to 60. */
static uint64_t status_bits(const struct pmu *pmu)
{
    uint64_t bits = pmu->present | STATUS_COND_CHANGED | bit(62);

    if (version(pmu) >= 3)
        bits |= bit(61);
    if (version(pmu) >= 4)
        bits |= bit(60) | STATUS_FROZEN | bit(58) | bit(55);
    return bits;
}

static bool exists(const struct pmu *pmu, uint32_t n)
{
    return n < COUNTER_SLOTS && (pmu->present & bit(n));
}

static bool in_block(const struct pmu *pmu, uint32_t msr, uint32_t base, unsigned first_counter)
{
    return msr - base < LEGACY_SLOTS && exists(pmu, first_counter + msr - base);
}

static struct reg decode_counters(const struct pmu *pmu, uint32_t msr)
{
    if (in_block(pmu, msr, MSR_PERFEVTSEL, 0))
        return selector(pmu, msr - MSR_PERFEVTSEL);
    if (in_block(pmu, msr, MSR_PMC, 0))
        return (struct reg){REG_COUNTER_NARROW, msr - MSR_PMC, .writable = UINT64_MAX};
    if (in_block(pmu, msr, MSR_A_PMC, 0) && has_trait(pmu, TRAIT_FULL_WIDTH))
        return strict(REG_COUNTER, msr - MSR_A_PMC, pmu->value_mask);
    if (in_block(pmu, msr, MSR_FIXED_CTR, FIRST_FIXED))
        return strict(REG_COUNTER, FIRST_FIXED + msr - MSR_FIXED_CTR, pmu->value_mask);

    uint32_t n = (msr - MSR_V6_GENERAL) / 4;
    if (version(pmu) < 6 || !exists(pmu, n))
        return foreign;
    if (msr % 4 == 0)
        return strict(REG_COUNTER, n, pmu->value_mask);
    return msr % 4 == 1 && n < FIRST_FIXED ? selector(pmu, n) : foreign;
}

static struct reg decode(const struct pmu *pmu, uint32_t msr)
{
    if (msr == MSR_MISC_ENABLE)
        return (struct reg){REG_MISC_ENABLE, .writable = UINT64_MAX};
    if (version(pmu) < 2)
        return decode_counters(pmu, msr);

    switch (msr) {
    case MSR_FIXED_CTR_CTRL:
        return strict(REG_FIXED_CTRL, 0, fixed_ctrl_bits(pmu));
    case MSR_GLOBAL_STATUS:
        return read_only(REG_STATUS);
    case MSR_GLOBAL_CTRL:
        return strict(REG_GLOBAL_CTRL, 0, pmu->present);
    case MSR_GLOBAL_STATUS_RESET:
        return strict(REG_STATUS_CLEAR, 0, status_bits(pmu));
    case MSR_GLOBAL_STATUS_SET:
        return version(pmu) >= 4 ? strict(REG_STATUS_SET, 0, status_bits(pmu) & ~STATUS_COND_CHANGED)
                                 : foreign;
    case MSR_GLOBAL_INUSE:
        return version(pmu) >= 4 ? read_only(REG_IN_USE) : foreign;
    case MSR_PERF_CAPABILITIES:
        return read_only(REG_CAPABILITIES);
    case MSR_DEBUGCTL:
        return strict(REG_DEBUGCTL, 0, has_trait(pmu, TRAIT_SMI_COUNT) ? 0x7FC3 : 0x1FC3);
    case MSR_PEBS_ENABLE:
        return (struct reg){REG_PEBS_ENABLE, .writable = UINT64_MAX};
    case MSR_TSX_FORCE_ABORT:
        return is_on(pmu, QUIRK_TSX_COUNTER) ? strict(REG_TSX_FORCE_ABORT, 0, 1) : foreign;
    case MSR_SMI_COUNT:
        return has_trait(pmu, TRAIT_SMI_COUNT) ? read_only(REG_SMI_COUNT) : foreign;
    default:
        return pebs_decode(pmu, msr).kind == REG_FOREIGN ? decode_counters(pmu, msr) : pebs_decode(pmu, msr);
    }
}

static struct program fixed_program(const struct pmu *pmu, unsigned i)
{
    /* The top-down counters 4 to 6 count bad speculation, a starved front end, and retiring. */
    static const enum source sources[COUNTER_SLOTS - FIRST_FIXED] = {
        SOURCE_INSTRUCTIONS, SOURCE_CYCLES,      SOURCE_REFERENCE_CYCLES, SOURCE_SLOTS,
        SOURCE_MISPREDICTS,  SOURCE_MISPREDICTS, SOURCE_INSTRUCTIONS,
    };
    uint64_t nibble = pmu->fixed_ctrl >> 4 * i;

    return (struct program){
        .source = sources[i],
        .enabled = nibble & 3,
        .interrupts = nibble & 8,
        .kernel = nibble & 1,
        .user = nibble & 2,
        .host = true,
        .guest = true,
    };
}

static struct program program(const struct pmu *pmu, unsigned n)
{
    if (n >= FIRST_FIXED)
        return fixed_program(pmu, n - FIRST_FIXED);

    uint64_t bits = pmu->counters[n].selector;
    uint32_t code = bits & 0xFFFF;
    /* From Ice Lake on, unit mask 1 has the taken ones only. */
    bool is_conditional = version(pmu) >= 3 && code == (version(pmu) >= 5 ? 0x11C4U : 0x01C4U);
    return selector_program(bits, is_conditional ? SOURCE_CONDITIONAL_BRANCHES
                                                 : generation_event(&pmu->settings->generation, code, n));
}

static uint32_t last_leaf(const struct pmu *pmu, bool extended)
{
    if (extended)
        return 0;
    if (version(pmu) >= 6)
        return LEAF_PERFMON_EXTENDED;
    return pmu->core.hybrid_type ? LEAF_HYBRID : LEAF_PERFMON;
}

/* Counts in leaf 0xA stop at the first hole. */
static uint32_t contiguous(uint32_t bitmap)
{
    return (uint32_t)__builtin_ctz(~bitmap);
}

/* Bit for bit as in leaf 0xA, but 1 is present. The cache events are not modelled. */
static uint32_t architectural_events(const struct pmu *pmu)
{
    static const uint16_t codes[] = {0x003C, 0x00C0, 0x013C, 0x4F2E, 0x412E, 0x00C4, 0x00C5, 0x01A4};
    uint32_t present = 0;

    for (unsigned i = 0; i < sizeof codes / sizeof *codes; i++)
        if (generation_event(&pmu->settings->generation, codes[i], 0) != SOURCE_NONE)
            present |= 1U << i;
    return present;
}

static void perfmon_leaf(const struct pmu *pmu, uint32_t registers[4])
{
    const struct generation *generation = &pmu->settings->generation;
    struct core core = generation->announces_odd_core ? generation->odd_core : pmu->core;
    uint32_t width = generation->width;
    uint32_t event_bits = version(pmu) >= 5 ? 8 : 7;
    uint32_t any_thread_deprecated = version(pmu) >= 5 ? 1U << 15 : 0;

    registers[EAX] = version(pmu) | contiguous(core.general) << 8 | width << 16 | event_bits << 24;
    registers[EBX] = ~architectural_events(pmu) & ((1U << event_bits) - 1);
    registers[ECX] = version(pmu) >= 5 ? core.fixed : 0;
    registers[EDX] = version(pmu) >= 2 ? contiguous(core.fixed) | width << 5 | any_thread_deprecated : 0;
}

static void extended_perfmon_leaf(const struct pmu *pmu, uint32_t subleaf, uint32_t registers[4])
{
    if (subleaf == 0)
        registers[EAX] = 0xB; /* subleaves 0, 1 and 3 */
    if (subleaf == 1) {
        registers[EAX] = pmu->core.general;
        registers[EBX] = pmu->core.fixed;
    }
    if (subleaf == 3)
        registers[EAX] = architectural_events(pmu);
}

static void cpuid(const struct pmu *pmu, uint32_t leaf, uint32_t subleaf, uint32_t registers[4])
{
    if (leaf == 1 && version(pmu) >= 2)
        registers[ECX] |= FEATURE_PDCM;
    if (leaf == 1 && has_trait(pmu, TRAIT_PEBS)) {
        registers[ECX] |= FEATURE_DTES64;
        registers[EDX] |= FEATURE_DEBUG_STORE;
    }
    if (leaf == 7 && subleaf == 0 && pmu->core.hybrid_type)
        registers[EDX] |= FEATURE_HYBRID;
    if (leaf == 7 && subleaf == 0 && is_on(pmu, QUIRK_TSX_COUNTER))
        registers[EDX] |= FEATURE_TSX_FORCE_ABORT;
    if (leaf == 7 && subleaf == 0 && version(pmu) >= 6 && registers[EAX] == 0)
        registers[EAX] = 1;
    if (leaf == 7 && subleaf == 1 && version(pmu) >= 6)
        registers[EAX] |= FEATURE_LEAF_23;
    if (leaf == LEAF_PERFMON)
        perfmon_leaf(pmu, registers);
    if (leaf == LEAF_HYBRID && pmu->core.hybrid_type)
        registers[EAX] = (uint32_t)pmu->core.hybrid_type << 24 | 1;
    if (leaf == LEAF_PERFMON_EXTENDED && version(pmu) >= 6)
        extended_perfmon_leaf(pmu, subleaf, registers);
}

static const struct event events[] = {
    {0x00C0, SOURCE_INSTRUCTIONS, ANY_COUNTER},
    {0x003C, SOURCE_CYCLES, ANY_COUNTER},
    {0x00C4, SOURCE_BRANCHES, ANY_COUNTER},
    {0x00C5, SOURCE_MISPREDICTS, ANY_COUNTER},
    {0x013C, SOURCE_REFERENCE_CYCLES, ANY_COUNTER},
    {0x01C0, SOURCE_INSTRUCTIONS, ANY_COUNTER},
    {0},
};

const struct architecture intel_architecture = {
    .vendor = "GenuineIntel",
    .masks_lvt = true,
    .events = events,
    .decode = decode,
    .program = program,
    .last_leaf = last_leaf,
    .cpuid = cpuid,
};
