/* Which counters a scenario's words can stand for. */
#include "src/run/program.h"

struct common_counters counters_of(const struct pmu *pmu)
{
    struct common_counters common = {.kinds = {[KIND_GENERAL] = PMU_GENERAL_SET,
                                               [KIND_FIXED] = ~PMU_GENERAL_SET & ~PMU_IBS_SET,
                                               [KIND_PRECISE] = pmu->precise,
                                               [KIND_BUSY] = ~pmu->idle,
                                               [KIND_PAIR] = pmu_pairs(pmu),
                                               [KIND_IBS] = pmu->samplers & PMU_IBS_SET,
                                               [KIND_IBS_FETCH] = pmu->samplers & BIT(PMU_IBS_FETCH),
                                               [KIND_IBS_OP] = pmu->samplers & BIT(PMU_IBS_OP)}};
    for (unsigned event = 0; event < PMU_EVENTS; event++)
        common.able[event] = pmu->able[event] & pmu->usable;
    for (uint64_t set = pmu->usable; set;) {
        unsigned number = take_bit(&set);
        const struct pmu_counter *counter = &pmu->counters[number];
        put_bit(&common.kinds[KIND_NARROW], number, counter->narrow);
        put_bit(&common.kinds[KIND_WIDE], number, counter->value != counter->narrow);
        put_bit(&common.kinds[KIND_ALIASED], number, counter->alias_value);
    }
    return common;
}

void keep_common_counters(struct common_counters *common, const struct pmu *pmu)
{
    struct common_counters own = counters_of(pmu);
    for (unsigned event = 0; event < PMU_EVENTS; event++)
        common->able[event] &= own.able[event];
    for (unsigned kind = 0; kind < COUNTER_KINDS; kind++)
        common->kinds[kind] &= own.kinds[kind];
}

uint64_t all_common_counters(const struct common_counters *common)
{
    uint64_t counters = 0;
    for (unsigned event = 0; event < PMU_EVENTS; event++)
        counters |= common->able[event];
    return counters;
}

uint64_t counters_for(const struct common_counters *common, const struct variable *wanted)
{
    uint64_t counters = wanted->kinds & IBS_KINDS ? PMU_IBS_SET : all_common_counters(common);
    for (uint64_t set = wanted->kinds & IBS_KINDS ? 0 : wanted->events; set;)
        counters &= common->able[take_bit(&set)];
    for (uint64_t set = wanted->kinds; set;)
        counters &= common->kinds[take_bit(&set)];
    return counters;
}
