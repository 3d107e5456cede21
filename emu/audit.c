#include "emu/audit.h"

#include "emu/samplers.h"

#define TSX_COUNTER 3
#define ATOM_CORE 0x20
#define LEAST_PEBS_PERIOD 128
#define PEBS_PERIOD_STEP 64
#define LEAST_SPARE_RECORDS 2
#define PEBS_FILTERS (SELECTOR_EDGE | SELECTOR_ANY_THREAD | SELECTOR_INV | 0xFF000000U)

static void forbid(struct pmu *pmu, bool happened, const char *what)
{
    if (happened && !pmu->stats.undefined++)
        pmu->stats.first_undefined = what;
}

/* SDM volume 3, "Precise Distribution of Instructions Retired". */
bool is_live_pebs_write(const struct pmu *pmu, struct reg reg, uint64_t value)
{
    uint64_t counting = pebs_counters(pmu) & pmu->enabled & pmu->global_ctrl;

    if (reg.kind == REG_SELECTOR)
        return counting & bit(reg.n) && value != pmu->counters[reg.n].selector;
    return (reg.kind == REG_COUNTER || reg.kind == REG_COUNTER_NARROW) && counting & bit(reg.n);
}

/* Errata HSW11, BDM11 and BDM55. Since Golden Cove, Linux keeps fixed counter 0 to the same least period. */
bool has_forbidden_pebs_period(const struct pmu *pmu, unsigned n)
{
    uint64_t period = pmu->value_mask - pmu->counters[n].written + 1;

    if (!has_trait(pmu, TRAIT_PEBS_PERIOD))
        return false;
    if (has_trait(pmu, TRAIT_FOURTH_FIXED))
        return n == FIRST_FIXED && pmu->core.hybrid_type != ATOM_CORE && period < LEAST_PEBS_PERIOD;
    return (pmu->counters[n].selector & 0xFFFF) == 0x01C0 &&
           (period < LEAST_PEBS_PERIOD || (has_trait(pmu, TRAIT_BROADWELL) && period % PEBS_PERIOD_STEP));
}

static void audit_selector(struct pmu *pmu, unsigned n, uint64_t value)
{
    const struct generation *generation = &pmu->settings->generation;
    uint32_t amd_event = (uint32_t)((value & 0xFF) | (value >> 24 & 0xF00));

    forbid(pmu, n == TSX_COUNTER && is_on(pmu, QUIRK_TSX_COUNTER) && !(pmu->tsx_force_abort & 1),
           "counter 3 started while the microcode uses it");
    forbid(pmu,
           has_trait(pmu, TRAIT_AMD) && generation_event(generation, amd_event, 0) &&
               !generation_event(generation, amd_event, n),
           "an event on a counter that cannot take it");
}

void audit_write(struct pmu *pmu, struct reg reg, uint64_t value)
{
    /* FreeBSD sets the upper bits of AMD's counters, and so every processor has to drop them. */
    forbid(pmu, reg.kind != REG_COUNTER && value & ~reg.writable, "a reserved bit that does not fault");
    forbid(pmu, is_live_pebs_write(pmu, reg, value),
           "a write to a counter or its selector while it counts with PEBS");
    if (reg.kind == REG_SELECTOR && value & SELECTOR_EN)
        audit_selector(pmu, reg.n, value);
    if (reg.kind == REG_IBS) {
        forbid(pmu, ibs_is_rearmed_in_one_write(pmu, reg, value),
               "IBS's fetch unit re-armed without clearing its enable bit");
        forbid(pmu, ibs_has_short_period(reg, value), "a period under 0x90 for IBS's op unit");
    }
}

void audit_record(struct pmu *pmu, unsigned n, int64_t spare)
{
    forbid(pmu, has_forbidden_pebs_period(pmu, n), "a PEBS period that an erratum forbids");
    forbid(pmu, spare < LEAST_SPARE_RECORDS,
           "a PEBS threshold that is not several records short of the buffer's end");
    forbid(pmu, !has_trait(pmu, TRAIT_FOURTH_FIXED) && pmu->counters[n].selector & PEBS_FILTERS,
           "PEBS with AnyThread, edge, invert or a count mask");
}
