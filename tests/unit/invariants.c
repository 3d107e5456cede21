#include "tests/unit/invariants.h"

#include <assert.h>

/* The numbers are those of the list in src/check/counters/state.h. */
static void assert_counter(const struct checker *checker, const struct counter *counter)
{
    bool allowed = checker->counters.gate & BIT(counter->number);
    uint32_t way = counter->present & (INTERRUPTING | BEHIND_MASK | SILENT);
    uint32_t due = checker_blocked(checker) ? BEHIND_MASK : INTERRUPTING;

    assert(!counter->present || (counter->config.enabled && allowed)); /* 1 */
    assert(!counter->leaks || (counter->config.enabled && !allowed));
    assert((counter->history & counter->present) == counter->present); /* 2 */
    assert(counter->history & RAN || !(counter->least | counter->most));
    assert(!counter->present ||
           (counter->present & RAN && way == (counter->config.interrupt ? due : SILENT))); /* 3 */
    assert(!counter->lent || (counter->history & WAS_LENT && counter->status.unjudged));   /* 4 */
    assert(counter->last.value <= counter->mask);                                          /* 5 */
    assert(!counter->present == !(checker->counters.running & BIT(counter->number)));      /* 6 */
    assert(checker->counters.in_use & BIT(counter->number) || counter_is_idle(counter));   /* 7 */
}

static void assert_cause(const struct checker *checker, const struct cause *cause)
{
    assert(cause->count && cause->trial <= checker->trial);
    assert(cause->deadline > checker->epoch && cause->deadline <= checker->epoch + OWED_NMI_EPOCHS + 1);
    assert(cause->duty == DUTY_MAY || (!cause->behind_mask && !cause->tolerance));
    assert(cause->behind_mask || !cause->unmasked);
}

void assert_invariants(const struct checker *checker)
{
    assert(!(checker->counters.in_use & ~checker->pmu->usable));
    for (uint64_t set = checker->pmu->usable; set;)
        assert_counter(checker, &checker->counters.list[take_bit(&set)]);
    for (unsigned i = 0; i < checker->causes.count; i++)
        assert_cause(checker, &checker->causes.list[i]);
}
