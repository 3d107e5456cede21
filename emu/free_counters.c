#include "emu/free_counters.h"

#define MSR_MPERF 0xE7U
#define MSR_APERF 0xE8U
#define MSR_IRPERF 0xC00000E9U
#define MSR_HWCR 0xC0010015U
#define HWCR_IRPERF bit(30)

/* The clock slows the emulator down, and Linux enables IRPERF at boot. So it runs only this long after a
 * read. */
#define WATCHED_INSTRUCTIONS 10000000

struct reg free_decode(const struct pmu *pmu, uint32_t msr)
{
    if ((msr == MSR_HWCR || msr == MSR_IRPERF) && has_trait(pmu, TRAIT_ZEN))
        return (struct reg){msr == MSR_HWCR ? REG_HWCR : REG_IRPERF, .writable = UINT64_MAX};
    if ((msr == MSR_APERF || msr == MSR_MPERF) && is_on(pmu, QUIRK_POWER_STATES))
        return (struct reg){REG_APERF_OR_MPERF, .writable = UINT64_MAX};
    return (struct reg){.kind = REG_FOREIGN};
}

void free_cpuid(const struct pmu *pmu, uint32_t leaf, uint32_t registers[4])
{
    if (leaf == 0x80000008 && has_trait(pmu, TRAIT_ZEN))
        registers[EBX] |= 1U << 1;
    if (leaf == 6 && is_on(pmu, QUIRK_POWER_STATES))
        registers[ECX] |= 1U;
}

static void update_irperf(struct pmu *pmu)
{
    struct free_counters *free = &pmu->free;

    free->irperf += free->hwcr & HWCR_IRPERF ? pmu->now - free->irperf_at : 0;
    free->irperf_at = pmu->now;
}

uint64_t free_read(struct pmu *pmu, struct reg reg)
{
    if (reg.kind == REG_HWCR)
        return pmu->free.hwcr;
    update_irperf(pmu);
    pmu->free.watched_until = pmu->now + WATCHED_INSTRUCTIONS;
    return reg.kind == REG_IRPERF ? pmu->free.irperf : pmu->now;
}

void free_write(struct pmu *pmu, struct reg reg, uint64_t value)
{
    update_irperf(pmu);
    if (reg.kind == REG_HWCR)
        pmu->free.hwcr = value;
    else if (reg.kind == REG_IRPERF)
        pmu->free.irperf = value;
}
