/* The fewest events that a running counter must have counted, and how many of those it may lack. */
#include "src/check/counters/counters.h"
#include "src/hal/window.h"

static uint32_t least_events(enum pmu_event event, uint32_t instructions, uint32_t branches)
{
    switch (event) {
    case PMU_INSTRUCTIONS:
        return instructions;
    case PMU_BRANCHES:
        return branches;
    case PMU_CYCLES:
    case PMU_SLOTS:
        return instructions / INSTRUCTIONS_PER_CYCLE;
    case PMU_REFERENCE_CYCLES:
        return instructions / INSTRUCTIONS_PER_REFERENCE_CYCLE;
    default: /* No manual promises that work causes any other event. */
        return 0;
    }
}

static void allow(struct checker *checker, uint64_t *loss, uint64_t events)
{
    if (checker->pmu->strict)
        return;
    *loss += events;
    add_total(checker, TOTAL_SLACK, events);
}

void allow_loss(struct checker *checker, struct counter *counter, enum calibration_value loss)
{
    allow(checker, &counter->edge_loss, checker->calibration->of[loss]);
}

static bool misses_instructions(const struct checker *checker, const struct counter *counter)
{
    return counter->config.event == PMU_INSTRUCTIONS &&
           pmu_has_erratum(checker->pmu, ERRATUM_MISSED_INSTRUCTIONS);
}

/* Of work that an NMI interrupted, an unknown part ran before the handler read the counter. */
static bool is_sure_to_count(const struct checker *checker)
{
    return !checker->interrupted && !checker->counters.freezing;
}

void judge_work(struct checker *checker, const struct record *record)
{
    uint32_t branches = (uint32_t)(record->value >> 32);
    unsigned ring = record->flags & RECORD_USER ? PMU_USER : PMU_KERNEL;
    unsigned other_side = record->flags & RECORD_GUEST ? PMU_HOST : PMU_GUEST;
    FOR_EACH_RUNNING (counter, checker) {
        if (!(counter->config.rings & ring) || counter->config.sides == other_side)
            continue;
        counter->most += counter->config.event == PMU_BRANCHES ? branches : (uint32_t)record->value;
        if (is_sure_to_count(checker))
            counter->least += least_events(counter->config.event, record->extra, branches);
        if (misses_instructions(checker, counter))
            allow(checker, &counter->rate_loss, record->extra / MISSED_SHARE);
    }
}

/* Whether it counts ring 0 of the guest, or of the host. */
static bool counts_kernel(const struct counter *counter, bool in_guest)
{
    return counter->config.rings & PMU_KERNEL && counter->config.sides != (in_guest ? PMU_HOST : PMU_GUEST);
}

/*
 * In a window, a write takes effect with its last instruction and a read after its first. A platform need not
 * count the WRMSR itself.
 */
static void count_tight_access(struct checker *checker, struct counter *counter, const struct record *record)
{
    bool writes = record->kind == REC_WRITE;
    if (record->flags & RECORD_USER || !is_sure_to_count(checker) ||
        counter->config.event != PMU_INSTRUCTIONS || !counts_kernel(counter, record->flags & RECORD_GUEST))
        return;
    counter->least += writes ? WINDOW_ACCESS_INSTRUCTIONS : 1;
    allow(checker, &counter->edge_loss, writes);
}

void count_code_before(struct checker *checker, const struct record *record)
{
    bool is_tight = record->flags & RECORD_TIGHT;
    bool is_nmi = record->kind == REC_NMI;
    bool is_wait = record->kind == REC_UNTIMED || record->kind == REC_HALT;
    /* A handler runs in the guest, unless its NMI was intercepted. */
    bool touches_guest = (record->flags | checker->earlier_flags) & RECORD_GUEST ||
                         (checker->counters.has_svm && (is_nmi || checker->nmi.running));
    FOR_EACH_RUNNING (counter, checker) {
        if (is_nmi)
            note_nmi_landing(checker, counter);
        if (!is_tight && (counts_kernel(counter, false) || (touches_guest && counts_kernel(counter, true))))
            counter->history |= OVERHEAD;
        if (is_tight && record_is_access(record))
            count_tight_access(checker, counter, record);
        if ((!is_tight && record->flags & (RECORD_USER | RECORD_GUEST)) || is_nmi)
            allow_loss(checker, counter, CALIBRATED_RING_LOSS);
        /* The work that an NMI interrupts is recorded only after the NMI. */
        if (is_nmi || (is_wait && counts_kernel(counter, false)))
            counter->history |= UNBOUNDED;
        if (record->kind == REC_UNTIMED)
            counter->waited += record->value;
    }
}

/* The counter has stopped and has counted only recorded work, so no other code hides what it lacks. */
static bool is_exact(const struct counter *counter)
{
    return counter->least && !counter->present && !(counter->history & OVERHEAD);
}

static bool tolerate_rare_shortfall(struct checker *checker, struct counter *counter, uint64_t lacking)
{
    bool by_erratum = misses_instructions(checker, counter);
    bool is_rule = is_exact(counter) && ++counter->past.shortfalls >= SHORTFALLS_FOR_A_RULE;
    if (lacking > (by_erratum ? MISSED_AT_ONCE : MOST_EDGE_LOSS) || is_rule ||
        !tolerate(checker, by_erratum ? TOLERANCE_MISSED_INSTRUCTIONS : TOLERANCE_RARE_SHORTFALL))
        return false;
    add_total(checker, TOTAL_SLACK, lacking);
    return true;
}

void check_least(struct checker *checker, struct counter *counter, uint64_t events)
{
    uint64_t loss = counter->edge_loss + counter->rate_loss + (counter->present ? READ_LAG_EVENTS : 0);
    uint64_t lacking = counter->least > events ? counter->least - events : 0;
    if (is_exact(counter) && lacking <= counter->edge_loss)
        counter->past.shortfalls = 0;
    if (counter->history & UNPULSED && (lacking || !events) && tolerate(checker, TOLERANCE_UNPULSED))
        return;
    if (!lacking)
        return;

    if (lacking <= counter->edge_loss)
        tolerate(checker, TOLERANCE_INEXACT_EDGE);
    else if (lacking <= loss)
        tolerate(checker, counter->present ? TOLERANCE_READ_LAG : TOLERANCE_MISSED_INSTRUCTIONS);
    else if (!tolerate_rare_shortfall(checker, counter, lacking - loss))
        report(checker, events ? HOW_SHORT : HOW_DEAD, counter->number,
               words("at least %lu events", counter->least - loss), words("%lu events", events));
}

/*
 * The events that a read of a running counter has missed must show in the next read. The allowance for a
 * recent start also carries over, as far as this read has not used it.
 */
void carry_least(struct counter *counter, uint64_t events)
{
    uint64_t lacking = counter->least > events ? counter->least - events : 0;
    bool is_behind = counter->present && lacking && !(counter->history & UNPULSED);
    counter->least = is_behind ? lacking : 0;
    if (is_behind)
        return;
    uint64_t unspent =
        counter->config.enabled && counter->edge_loss > lacking ? counter->edge_loss - lacking : 0;
    counter->edge_loss = unspent < MOST_EDGE_LOSS ? unspent : MOST_EDGE_LOSS;
    counter->rate_loss = 0;
}
