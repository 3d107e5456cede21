/* Turns a counter's overflow into a cause, and accounts for that cause when it is taken or expires. */
#include "src/check/counters/counters.h"

enum tag {
    NO_OVERFLOW, /* the cause is an extra PMI, with no overflow of its own */
    SEEN,
    SEEN_AT_ZERO,
    UNSEEN
};

static bool may_interrupt(const struct counter *counter)
{
    return counter->history & (INTERRUPTING | BEHIND_MASK);
}

void may_set_status(struct counter *counter)
{
    if (counter->status.bit == STATUS_CLEAR)
        counter->status.bit = STATUS_MAY_BE_SET;
}

static struct cause cause_of(const struct counter *counter, enum tag tag)
{
    bool behind_mask = !(counter->history & INTERRUPTING);
    return (struct cause){
        .source = &counter_source,
        .counter = counter->number,
        .tolerance = behind_mask ? TOLERANCE_AFTER_UNMASK : NO_TOLERANCE,
        .tag = (uint8_t)tag,
        .expires_with_trial = !counter->present && counter->stop_dropped,
        .behind_mask = behind_mask,
        .unmasked = behind_mask && counter->history & UNMASKED,
        .lvtpc_mask_unreliable = counter->history & LVTPC_REWRITTEN_BY_MAIN,
    };
}

void allow_extra_pmi(struct checker *checker, const struct counter *counter, enum tolerance tolerance)
{
    raise_cause(checker,
                (struct cause){&counter_source, counter->number, .tolerance = (uint8_t)tolerance,
                               .unlikely = true,
                               .by_handler = tolerance == TOLERANCE_UNMASK_REPEATS && checker->nmi.running,
                               .behind_mask = checker_blocked(checker)},
                0);
}

/* The overflow may have come before an unmask, which may then have raised it a second time. */
static void allow_repeat_by_unmask(struct checker *checker, const struct counter *counter)
{
    if (counter->history & UNMASKED)
        allow_extra_pmi(checker, counter, TOLERANCE_UNMASK_REPEATS);
}

/* The way in which the counter is stopped. */
static unsigned stop_kind(const struct checker *checker, const struct counter *counter)
{
    const struct pmu_config *config = &counter->config;
    return (unsigned)config->enabled | (unsigned)config->interrupt << 1 | (config->rings ? 4U : 0) |
           (checker->counters.gate & BIT(counter->number) ? 8U : 0) |
           (counter->number < PMU_FIRST_FIXED ? 16U : 0);
}

/* If stops nearly always drop the PMI, the checker does not accept that PMI after the end of its trial. */
static bool always_drops(const struct stop_habit *habit)
{
    return habit->dropped >= DROPS_FOR_A_RULE + (uint64_t)DROPS_FOR_A_SURVIVOR * habit->survived;
}

/* The PMI was in flight at the stop. Such PMIs are grouped by the kind of stop and the events since the
 * overflow. */
static void weigh_stop(const struct checker *checker, const struct counter *counter, struct cause *cause,
                       uint64_t past_zero)
{
    unsigned age = 63 - (unsigned)__builtin_clzll(past_zero);
    cause->group = age < STOP_AGES ? (uint16_t)(1 + stop_kind(checker, counter) * STOP_AGES + age) : 0;
    cause->expires_with_trial |= cause->group && always_drops(&checker->counters.stops[cause->group]);
}

static void learn_of_stop(struct checker *checker, unsigned group, struct stop_habit outcome)
{
    if (!group)
        return;
    struct stop_habit *at_age = &checker->counters.stops[group];
    struct stop_habit *at_any_age = &checker->counters.stops_by_kind[(group - 1) / STOP_AGES];
    at_age->dropped += outcome.dropped;
    at_age->survived += outcome.survived;
    at_any_age->dropped += outcome.dropped;
    at_any_age->survived += outcome.survived;
}

/* A kind of stop that drops PMIs of every age also drops those that may have merged, or may never have been
 * raised. */
void note_stop(struct checker *checker, struct counter *counter)
{
    counter->stop_dropped = always_drops(&checker->counters.stops_by_kind[stop_kind(checker, counter)]);
    FOR_EACH_CAUSE (cause, checker)
        if (counter->stop_dropped && is_cause_of(cause, counter) && cause->tag != NO_OVERFLOW &&
            cause->duty == DUTY_MAY)
            cause->expires_with_trial = true;
}

static void raise_for_overflow(struct checker *checker, const struct counter *counter, int64_t past_zero)
{
    /* An NMI was owed if the counter could interrupt all the time, until now or until the write that stopped
     * it. */
    struct cause cause = cause_of(counter, past_zero == 0 ? SEEN_AT_ZERO : SEEN);
    bool could_interrupt = past_zero != 0 && !(counter->history & (BEHIND_MASK | SILENT));
    bool owed = could_interrupt && !(counter->history & RESUMED);
    cause.duty = owed ? DUTY_MUST : DUTY_MAY;
    cause.unlikely = past_zero == 0;
    if (could_interrupt && !owed)
        cause.if_absent = TOLERANCE_DROPPED_BY_WRITE;
    uint64_t age = past_zero > 0 && !(counter->history & UNSTEADY) ? (uint64_t)past_zero : 0;
    if (owed && age && !counter->present)
        weigh_stop(checker, counter, &cause, age);
    /* If the overflow can have happened inside a handler, its PMI had to wait, and is not late. */
    raise_cause(checker, cause, counter->last.in_handler ? 0 : age);
    allow_repeat_by_unmask(checker, counter);
    if (counter->history & DISTURBED)
        release_counter(checker, &counter_source, counter->number);
}

void certain_overflow(struct checker *checker, struct counter *counter, int64_t past_zero)
{
    count_overflow(checker);
    echo_overflowed(checker, counter);
    counter->zero = NOT_AT_ZERO;
    if (past_zero == 0)
        counter->zero = may_interrupt(counter) ? AT_ZERO : AT_ZERO_UNCLAIMED;
    if (past_zero == 0 || counter->history & CLEARED)
        may_set_status(counter);
    else
        counter->status.bit = STATUS_SET;

    if (may_interrupt(counter)) {
        raise_for_overflow(checker, counter, past_zero);
        return;
    }
    counter->no_overflow_ahead = true;
    checker->counters.silent_overflow.trial = checker->trial;
    checker->counters.silent_overflow.work = checker->work;
    checker->counters.silent_overflow.counter = counter->number;
}

void possible_overflow(struct checker *checker, struct counter *counter, bool improbable)
{
    may_set_status(counter);
    echo_overflowed(checker, counter);
    if (!may_interrupt(counter))
        return;
    struct cause cause = cause_of(counter, UNSEEN);
    cause.tolerance = TOLERANCE_UNSEEN_WRAP;
    cause.unlikely = improbable;
    cause.expires_with_trial |= improbable;
    counter->unconfirmed = true;
    raise_cause(checker, cause, 0);
    allow_repeat_by_unmask(checker, counter);
}

void confirm_overflow(struct checker *checker, struct counter *counter)
{
    if (counter->unconfirmed)
        count_overflow(checker);
    counter->unconfirmed = false;
}

/* The status has shown an overflow, but the counter stands at exactly 0. It owes no NMI until its next event.
 */
void stays_at_zero(struct checker *checker, struct counter *counter)
{
    FOR_EACH_CAUSE (cause, checker) {
        if (!is_cause_of(cause, counter) || cause->duty == DUTY_MAY)
            continue;
        decide_open_nmi(checker, cause, false);
        cause->duty = DUTY_MAY;
        renew_cause(checker, cause);
    }
    counter->zero = AT_ZERO_UNCLAIMED;
}

/* The counter has counted on from 0, so its PMI may have been raised only now. */
void leave_zero(struct checker *checker, struct counter *counter)
{
    if (counter->zero == AT_ZERO) {
        FOR_EACH_CAUSE (cause, checker)
            if (is_cause_of(cause, counter) && cause->trial == checker->trial)
                renew_cause(checker, cause);
    } else if (may_interrupt(counter)) {
        struct cause cause = cause_of(counter, NO_OVERFLOW);
        cause.tolerance = TOLERANCE_AFTER_ZERO;
        raise_cause(checker, cause, 0);
    }
    if (may_interrupt(counter))
        allow_repeat_by_unmask(checker, counter);
    counter->zero = NOT_AT_ZERO;
}

void counter_cause_taken(struct checker *checker, const struct cause *cause)
{
    /* An NMI that comes so late may be a stray, and must not teach the checker to wait for more of them. */
    learn_of_stop(checker, cause->group, (struct stop_habit){.survived = !is_overdue(checker, cause)});
    if (cause->tag == NO_OVERFLOW)
        return;
    struct counter *counter = &checker->counters.list[cause->counter];
    if (cause->tag == UNSEEN)
        confirm_overflow(checker, counter);
    check_nmi_not_early(checker, counter);
    add_total(checker, TOTAL_LATE, cause->tag == UNSEEN || !counter->present);
}

void counter_cause_expired(struct checker *checker, const struct cause *cause)
{
    learn_of_stop(checker, cause->group, (struct stop_habit){.dropped = cause->count});
    if (cause->tag != SEEN && cause->tag != SEEN_AT_ZERO)
        return;
    struct counter *counter = &checker->counters.list[cause->counter];
    if (cause->duty == DUTY_MUST)
        report(checker, HOW_NO_PMI, cause->counter, plain("an NMI"),
               words("none %lu events after the wrap", counter->last.value));
    else if (cause->duty == DUTY_MAY)
        count_missing_nmis(checker, cause);
    if (cause->tag == SEEN_AT_ZERO && counter->zero)
        counter->zero = AT_ZERO_UNCLAIMED;
}

bool counter_may_overflow_unseen(const struct checker *checker)
{
    FOR_EACH_COUNTER (counter, checker)
        if (may_interrupt(counter))
            return true;
    return false;
}

bool guess_from_counters(const struct checker *checker, struct likely_mechanism *ret_guess)
{
    const struct counters *counters = &checker->counters;
    if (counters->silent_overflow.trial == checker->trial &&
        checker->work <= counters->silent_overflow.work + NEAR_OVERFLOW) {
        *ret_guess = (struct likely_mechanism){HOW_INTERRUPT_OFF, counters->silent_overflow.counter};
        return true;
    }
    FOR_EACH_COUNTER (counter, checker) {
        int64_t value = pmu_signed(checker->pmu, counter->number, counter->last.value);
        if (counter->present && counter->config.interrupt && value < 0 && value >= -NEAR_OVERFLOW) {
            *ret_guess = (struct likely_mechanism){HOW_EARLY, counter->number};
            return true;
        }
    }
    return false;
}
