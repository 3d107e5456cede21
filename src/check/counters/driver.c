/* The driver records the period of each event that it starts. These rules check that samples keep coming. */
#include "src/check/counters/counters.h"

static bool owes_nmi(const struct checker *checker, const struct counter *counter)
{
    FOR_EACH_CAUSE (cause, checker)
        if (is_cause_of(cause, counter) && cause->duty != DUTY_MAY)
            return true;
    return false;
}

void check_sampling(struct checker *checker, struct counter *counter)
{
    if (!counter->period || !counter->config.enabled || !counter->config.interrupt)
        return;
    int64_t value = pmu_signed(checker->pmu, counter->number, counter->last.value);
    uint64_t to_go = -counter->last.value & counter->mask;
    bool too_far = counter->no_overflow_ahead || (value < 0 && to_go > counter->period);
    bool left_behind = value >= 0 && (uint64_t)value > counter->period + LATE_EVENTS && !checker->nmi.running;
    /* While the platform owes an NMI, the driver has had no chance to reload the counter. */
    if (!(too_far || left_behind) || owes_nmi(checker, counter))
        return;
    /* One long SMI can also leave a counter far behind, but not in every repetition. */
    (too_far ? report : report_if_repeated)(checker, HOW_FAR_FROM_WRAP, counter->number,
                                            words("a sample within %lu events", counter->period),
                                            words("%lu events to go", to_go ? to_go : counter->mask + 1));
    counter->period = 0;
}

/* A driver may mask LVTPC for a while. It must not end a trial with a counter a whole period past zero. */
void judge_left_masked(struct checker *checker, const struct record *record UNUSED)
{
    FOR_EACH_COUNTER (counter, checker) {
        uint64_t period = counter->period ? counter->period : counter->reload;
        int64_t value = pmu_signed(checker->pmu, counter->number, counter->last.value);
        if (period && counter->present & BEHIND_MASK && value > (int64_t)period)
            report_if_repeated(checker, HOW_LEFT_MASKED, counter->number,
                               words("a sample within %lu events", period),
                               words("%lu past the wrap, masked", (uint64_t)value));
    }
}

void judge_driver_note(struct checker *checker, const struct record *record)
{
    struct counter *counter = use_counter(checker, record->reg);
    counter->reload = record->kind == REC_PERIOD ? record->value : 0;
    if (record->kind == REC_PERIOD)
        return;
    if (record->kind == REC_START && counter->started)
        report(checker, HOW_STARTED_TWICE, counter->number, plain("a stop before the start"),
               plain("a second start"));
    counter->period = record->kind == REC_START ? record->value : 0;
    if (record->kind != REC_THROTTLE)
        counter->started = record->kind == REC_START;
}
