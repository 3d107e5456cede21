/*
 * Intel's processor event-based sampling. When a counter overflows, the processor writes a record to the
 * buffer and reloads the counter. The record that takes the buffer to its threshold must set a status bit and
 * raise a PMI. Each later record may raise one more.
 */
#include "src/check/internal.h"
#include "src/pmu/msr.h"

/* What has happened since the buffer was last read. */
enum {
    WAS_ENABLED = 1,      /* PEBS_ENABLE had a bit set */
    WAS_OPEN = 2,         /* LVTPC was unmasked */
    MAY_HAVE_DROPPED = 4, /* while records could come, a register was written or LVTPC was masked */
    LVTPC_REWRITTEN = 8,  /* by the main line */
    FLAG_CLEARED = 16,
};

static uint64_t enabled_counters(const struct checker *checker)
{
    return checker->counters.controls.registers[checker->pmu->shared[ROLE_PEBS_ENABLE]];
}

static bool is_sampling(const struct checker *checker)
{
    for (uint64_t set = enabled_counters(checker) & checker->counters.gate & checker->pmu->usable; set;)
        if (checker->counters.list[take_bit(&set)].config.enabled)
            return true;
    return false;
}

/* Adds the state in which the last record has left the PMU. */
static void note_present(struct checker *checker, const struct record *record UNUSED)
{
    unsigned *history = &checker->pebs.history;
    *history |= enabled_counters(checker) ? WAS_ENABLED : 0U;
    if (!checker->counters.blocked)
        *history |= WAS_OPEN;
    else if (is_sampling(checker))
        *history |= MAY_HAVE_DROPPED;
}

static void raise_pmi(struct checker *checker, bool is_first)
{
    unsigned history = checker->pebs.history;
    struct cause cause = {&pebs_source, PMU_PEBS_BUFFER, .behind_mask = !(history & WAS_OPEN),
                          .lvtpc_mask_unreliable = history & LVTPC_REWRITTEN};
    if (cause.behind_mask)
        cause.tolerance = TOLERANCE_AFTER_UNMASK;
    else if (!is_first)
        cause.if_absent = TOLERANCE_MERGED;
    else if (history & MAY_HAVE_DROPPED)
        cause.if_absent = TOLERANCE_DROPPED_BY_WRITE;
    else
        cause.duty = DUTY_MUST;
    raise_cause(checker, cause, 0);
}

static void judge_buffer(struct checker *checker, const struct record *record)
{
    struct buffer_look look = buffer_look_unpack(record->value);
    struct pebs *pebs = &checker->pebs;
    note_present(checker, record);
    if (look.used > pebs->used && look.used > look.capacity)
        report(checker, HOW_OVERRUN, PMU_PEBS_BUFFER, words("at most %lu bytes", look.capacity),
               words("%lu bytes", look.used));
    else if (look.used > pebs->used && !(pebs->history & WAS_ENABLED))
        report(checker, HOW_SAMPLE_UNASKED, PMU_PEBS_BUFFER, words("%lu bytes", pebs->used),
               words("%lu bytes", look.used));

    /* The loop starts from the last record, because a raw selector can make a record shorter than the others.
     */
    unsigned most = look.used < look.capacity ? look.used : look.capacity;
    for (unsigned end = most; look.record && end > pebs->used; end -= end < look.record ? end : look.record) {
        bool is_first = pebs->used < look.threshold && end < (unsigned)look.threshold + look.record;
        count_overflow(checker);
        if (end < look.threshold)
            continue;
        pebs->is_flagged |= is_first && !(pebs->history & FLAG_CLEARED);
        raise_pmi(checker, is_first);
    }
    /* An overflow that finds the buffer full writes no record. No manual says whether it interrupts. */
    if (look.used + look.record > look.capacity && pebs->history & WAS_ENABLED)
        raise_cause(checker,
                    (struct cause){&pebs_source, PMU_NO_COUNTER, .tolerance = TOLERANCE_FULL_BUFFER,
                                   .unlikely = true, .behind_mask = !(pebs->history & WAS_OPEN)},
                    0);
    pebs->used = look.used;
    pebs->history = 0;
}

static void judge_write(struct checker *checker, const struct record *record)
{
    struct pebs *pebs = &checker->pebs;
    note_present(checker, record);
    if (is_sampling(checker))
        pebs->history |= MAY_HAVE_DROPPED;
    release_counter(checker, &pebs_source, PMU_PEBS_BUFFER);
    if (record->reg == checker->pmu->shared[ROLE_GLOBAL_CLEAR] && record->value & STATUS_PEBS_BUFFER) {
        pebs->history |= FLAG_CLEARED;
        pebs->is_flagged = false;
    }
}

static void judge_read(struct checker *checker, const struct record *record)
{
    const struct pmu *pmu = checker->pmu;
    uint64_t written = enabled_counters(checker);
    note_present(checker, record);
    if (record->reg == pmu->shared[ROLE_PEBS_ENABLE] && record->value != written)
        report_wrong_bits(checker, PMU_PEBS_BUFFER, written, record->value, written ^ record->value);
    if (record->reg == pmu->shared[ROLE_GLOBAL_STATUS])
        checker->pebs.lacks_flag =
            checker->pebs.is_flagged && !(record->value & (STATUS_PEBS_BUFFER | (pmu->usable & ~written)));
}

/* A hypervisor sets the status bit only as it injects the PMI, so the bit is judged only in that PMI's
 * handler. */
static void judge_flag(struct checker *checker, const struct record *snapshot_end)
{
    note_present(checker, snapshot_end);
    if (checker->pebs.lacks_flag && checker->nmi.counter == PMU_PEBS_BUFFER &&
        snapshot_end->value & HAL_LVT_MASKED)
        report(checker, HOW_FLAG_MISSING, PMU_PEBS_BUFFER, plain("bit 62 set"), plain("clear at its PMI"));
}

static void note_lvt_write(struct checker *checker, const struct record *record)
{
    note_present(checker, record);
    if (is_sampling(checker))
        checker->pebs.history |= MAY_HAVE_DROPPED | (checker->nmi.running ? 0U : LVTPC_REWRITTEN);
}

static void reset(struct checker *checker, const struct record *record UNUSED)
{
    checker->pebs = (struct pebs){0};
}

static void expired(struct checker *checker, const struct cause *cause)
{
    if (cause->duty == DUTY_MUST)
        report(checker, HOW_NO_PMI, PMU_PEBS_BUFFER, plain("an NMI"),
               plain("none at the buffer's threshold"));
    else if (cause->duty == DUTY_MAY && cause->counter == PMU_PEBS_BUFFER)
        count_missing_nmis(checker, cause);
}

static bool may_fill_unseen(const struct checker *checker)
{
    return checker->pebs.history & WAS_ENABLED || enabled_counters(checker);
}

const struct source pebs_source = {
    .through_lvtpc = true,
    .is_pmus = true,
    .features = BIT(PMU_PEBS),
    .rules = {[REC_READ] = judge_read,
              [REC_WRITE] = judge_write,
              [REC_BUFFER] = judge_buffer,
              [REC_LVT_READ] = note_present,
              [REC_LVT_WRITE] = note_lvt_write,
              [REC_SNAPSHOT_END] = judge_flag,
              [REC_RESET] = reset},
    .expired = expired,
    .may_have_unseen_cause = may_fill_unseen,
};
