/* Judges the value of a counter, by the value that it held before and by what ran in between. */
#include "src/check/counters/counters.h"
#include "src/hal/window.h"

static bool is_negative(const struct counter *counter, uint64_t value)
{
    return (value & counter->mask) > counter->mask / 2;
}

static uint64_t events_until(const struct counter *counter, uint64_t value)
{
    return (value - counter->last.value) & counter->mask;
}

/* The most events that can have happened since the last access, whatever else the CPU did. */
static uint64_t reach(const struct checker *checker, const struct counter *counter)
{
    return (checker->record->until_tsc - counter->last.tsc) * EVENTS_PER_TSC +
           (counter->most + counter->waited) * EVENTS_PER_INSTRUCTION + EVENTS_AT_ONCE;
}

bool may_have_overflowed(const struct checker *checker, const struct counter *counter)
{
    if (!may_have_counted(counter))
        return false;
    return counter->history & WAS_LENT ||
           (is_negative(counter, counter->last.value) && !(counter->history & CREDITED) &&
            events_until(counter, 0) <= reach(checker, counter));
}

/* The most events that the recorded work and the image's own code can have caused. */
static uint64_t own_events(const struct checker *checker, const struct counter *counter)
{
    uint64_t records = checker->records - counter->last.records;
    uint32_t overhead_units = checker->record->overhead_units - counter->last.overhead_units;
    if (counter->history & (UNBOUNDED | WAS_LENT | UNSTEADY))
        return UINT64_MAX;
    if (counter->history & OVERHEAD)
        return counter->most + (records + overhead_units) * OVERHEAD_UNIT_EVENTS;
    /* A read takes effect in the middle of its instructions, so the rest of the last read counts too. */
    return counter->most + (records + 1) * WINDOW_ACCESS_INSTRUCTIONS;
}

static uint64_t exit_events(const struct checker *checker, const struct counter *counter)
{
    return (checker->records - counter->last.records) * EXIT_EVENTS;
}

/*
 * The events that SMIs and a host's interrupts may add. The controls' measurement holds only for trials as
 * short as theirs, because a longer trial may meet an SMI in every repetition.
 */
static uint64_t unseen_code(const struct checker *checker, const struct counter *counter)
{
    uint64_t ceiling = (checker->work - counter->last.work) / UNSEEN_CODE_SHARE;
    uint64_t measured = 2 * checker->calibration->of[CALIBRATED_UNSEEN_CODE];
    bool is_short = checker->work - checker->this_trial.work_before <= CALIBRATION_WORK;
    return is_short && measured < ceiling ? measured : ceiling;
}

static enum mechanism how_it_overcounted(const struct counter *counter)
{
    if (counter->most)
        return HOW_SURPLUS;
    if (counter->config.sides == PMU_GUEST || counter->config.sides == PMU_HOST)
        return HOW_WRONG_SIDE;
    return counter->config.rings == PMU_ALL_RINGS ? HOW_SURPLUS : HOW_WRONG_RING;
}

static void check_most(struct checker *checker, const struct counter *counter, uint64_t events)
{
    uint64_t own = own_events(checker, counter);
    if (events <= own)
        return;
    uint64_t with_exits = own + exit_events(checker, counter);
    uint64_t with_smis = with_exits + unseen_code(checker, counter);
    if (events <= with_smis &&
        tolerate(checker, events <= with_exits ? TOLERANCE_EXIT_EVENTS : TOLERANCE_UNSEEN_CODE))
        return;
    /* A long SMI adds even more events, but not in every repetition. */
    report_if_repeated(checker, how_it_overcounted(counter), counter->number,
                       words("at most %lu events", checker->pmu->strict ? own : with_smis),
                       words("%lu events", events));
}

static enum mechanism how_it_jumped(const struct checker *checker, const struct counter *counter,
                                    uint64_t value)
{
    if (counter->history & WRITTEN &&
        ((value - counter->overwritten) & counter->mask) <= reach(checker, counter))
        return HOW_RAN_ON;
    return is_negative(counter, events_until(counter, value)) ? HOW_BACKWARDS : HOW_LEAP;
}

static void check_running(struct checker *checker, struct counter *counter, uint64_t value)
{
    uint64_t events = events_until(counter, value);
    if (events > reach(checker, counter) || is_negative(counter, events)) {
        report(checker, how_it_jumped(checker, counter, value), counter->number,
               words("a little past 0x%lx", counter->last.value), hex(value));
        return;
    }
    add_total(checker, TOTAL_IDLE_EVENTS, counter->history & RAW && counter->most && !events);
    check_least(checker, counter, events);
    check_most(checker, counter, events);
}

static void check_at_rest(struct checker *checker, struct counter *counter, uint64_t value)
{
    if (value == counter->last.value || tolerate_leak(checker, counter, events_until(counter, value)))
        return;
    enum mechanism mechanism = HOW_CHANGED_AT_REST;
    if (counter->history & WRITTEN)
        mechanism = value == counter->overwritten ? HOW_WRITE_LOST : HOW_WRONG_VALUE;
    report(checker, mechanism, counter->number, hex(counter->last.value), hex(value));
}

static void check_overflow(struct checker *checker, struct counter *counter, uint64_t value)
{
    if (is_negative(counter, value)) {
        if (counter->history & CREDITED)
            report(checker, HOW_FLAG_WITHOUT_WRAP, counter->number, plain("a wrap before the status bit"),
                   words("%ld events to go", -value & counter->mask));
    } else if (!is_negative(counter, counter->last.value)) {
        if (value && counter->zero)
            leave_zero(checker, counter);
    } else if (!(counter->history & CREDITED)) {
        certain_overflow(checker, counter, (int64_t)value);
    } else if (!value) {
        stays_at_zero(checker, counter);
    }
}

/* The counter's value is known again, so its history starts afresh. */
static void note_access(const struct checker *checker, struct counter *counter, uint64_t value)
{
    counter->last = (struct last_access){
        value & counter->mask,           checker->record->tsc, checker->work, checker->records,
        checker->record->overhead_units, checker->nmi.running};
    counter->history = counter->present | (counter->lent ? WAS_LENT : 0);
    counter->waited = 0;
    note_leaking(checker, counter);
    if (!counter->leaks)
        counter->leak = 0;
}

void judge_counter_read(struct checker *checker, const struct record *record)
{
    struct counter *counter = accessed_counter(checker, record);
    uint64_t value = record->value;
    uint64_t events = events_until(counter, value);
    if (counter->history & WAS_LENT) {
        if (may_have_counted(counter))
            possible_overflow(checker, counter, false);
        counter->least = 0;
        counter->no_overflow_ahead = false;
    } else if (may_have_counted(counter) || value != counter->last.value) {
        if (value > counter->mask)
            report(checker, HOW_TOO_WIDE, counter->number, words("no bit outside 0x%lx", counter->mask),
                   hex(value));
        else if (counter->history & RAN)
            check_running(checker, counter, value);
        else
            check_at_rest(checker, counter, value);
        check_overflow(checker, counter, value & counter->mask);
    }

    carry_least(counter, events);
    counter->most = counter->present && counter->most > events ? counter->most - events : 0;
    note_access(checker, counter, value);
    check_sampling(checker, counter);
}

/* The events that it still has to go, unless an SMI or the like has added some. VM exits count, if this CPU's
 * are known to. */
static uint64_t least_to_go(const struct checker *checker, const struct counter *counter)
{
    uint64_t to_go = events_until(counter, 0);
    uint64_t own = own_events(checker, counter);
    uint64_t exits = checker->totals.tolerances[TOLERANCE_EXIT_EVENTS] ? exit_events(checker, counter) : 0;
    return to_go > own && to_go - own > exits ? to_go - own - exits : 0;
}

void note_nmi_landing(const struct checker *checker, struct counter *counter)
{
    bool is_known = checker->record->flags & RECORD_TIGHT && is_negative(counter, counter->last.value) &&
                    !(counter->history & LEAKED);
    counter->short_of_wrap = is_known ? least_to_go(checker, counter) : 0;
}

/* The way into the handler counts too, so a counter that the handler finds past zero may have wrapped after
 * its NMI. */
void check_nmi_not_early(struct checker *checker, const struct counter *counter)
{
    uint64_t worked = checker->record->extra;
    if (checker->nmi.has_one_cause && counter->present && !is_negative(counter, counter->last.value) &&
        counter->short_of_wrap > worked)
        report_if_repeated(checker, HOW_EARLY, counter->number, plain(EXPECTED_AFTER_WRAP),
                           words("%lu events before it", counter->short_of_wrap - worked));
}

void judge_counter_write(struct checker *checker, const struct record *record)
{
    struct counter *counter = accessed_counter(checker, record);
    uint64_t value = pmu_written_value(checker->pmu, record->reg, record->value);
    release_counter(checker, &counter_source, counter->number);
    if (may_have_overflowed(checker, counter))
        possible_overflow(checker, counter, least_to_go(checker, counter) > 0);
    if (counter->zero && may_have_counted(counter))
        leave_zero(checker, counter);
    counter->zero = NOT_AT_ZERO;
    counter->short_period = (~value & counter->mask) < SHORT_PERIOD - 1;
    counter->no_overflow_ahead = !is_negative(counter, value);
    counter->overwritten = counter->last.value;
    counter->least = counter->most = 0;
    carry_least(counter, 0);
    echo_reloaded(checker, counter);
    note_access(checker, counter, value);
    counter->history |= WRITTEN;
}
