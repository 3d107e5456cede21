/* NMIs that a CPU sends on purpose. Each must arrive, and the handler must recognise it as not the PMU's. */
#include "src/check/internal.h"

enum tag {
    FROM_OUTSIDE,
    FROM_HANDLER /* The NMI was sent while a handler ran, so the CPU has to keep it pending. */
};

/* Returns by how much a count has grown. The main line may record a count later than a handler does a newer
 * one. */
static unsigned catch_up(unsigned *known, unsigned now)
{
    unsigned fresh = (int)(now - *known) > 0 ? now - *known : 0;
    *known += fresh;
    return fresh;
}

static void note_sent(struct checker *checker, unsigned count)
{
    uint8_t tag = checker->nmi.running ? FROM_HANDLER : FROM_OUTSIDE;
    add_total(checker, TOTAL_SENT, count);
    for (; count; count--)
        raise_cause(checker, (struct cause){&sent_source, PMU_NO_COUNTER, DUTY_MUST, .tag = tag}, 0);
}

static bool awaits_handler(const struct checker *checker)
{
    const struct sent *sent = &checker->sent;
    return sent->flagged != sent->acknowledged || sent->anonymous != sent->recognised;
}

static void forget_unreported(struct checker *checker, const struct record *record UNUSED)
{
    checker->sent.acknowledged = checker->sent.flagged;
    checker->sent.recognised = checker->sent.anonymous;
}

/* While any NMI can still come, its handler may yet report the ones that were sent. */
static void check_reported(struct checker *checker, const struct record *record)
{
    struct sent *sent = &checker->sent;
    if (!awaits_handler(checker) || checker_has_causes(checker))
        return;
    unsigned flagged = sent->flagged - sent->acknowledged;
    report(checker, flagged ? HOW_FLAG_IGNORED : HOW_CLAIMED_BLINDLY, PMU_NO_COUNTER,
           words("%lu foreign NMIs reported", flagged + sent->anonymous - sent->recognised), plain("none"));
    forget_unreported(checker, record);
}

/* An anonymous NMI has no flag to read, so a handler reports it by not claiming it. */
static void judge_claim(struct checker *checker, const struct record *end)
{
    struct sent *sent = &checker->sent;
    bool disowned = end->extra == NMI_UNKNOWN || end->extra == NMI_OBSERVED;
    if (disowned && checker->nmi.explained && sent->anonymous != sent->recognised) {
        sent->recognised++;
        add_total(checker, TOTAL_REPORTED, 1);
    }
    check_reported(checker, end);
}

static void judge_sent(struct checker *checker, const struct record *record)
{
    note_sent(checker, catch_up(&checker->sent.flagged, (unsigned)record->value));
    note_sent(checker, catch_up(&checker->sent.anonymous, record->extra));
}

/* A handler can see the flag of an NMI before any record says that the NMI was sent. */
static void judge_acknowledged(struct checker *checker, const struct record *record)
{
    note_sent(checker, catch_up(&checker->sent.flagged, (unsigned)record->value));
    add_total(checker, TOTAL_REPORTED, catch_up(&checker->sent.acknowledged, (unsigned)record->value));
}

static void note_wait(struct checker *checker, const struct record *record UNUSED)
{
    FOR_EACH_CAUSE (cause, checker)
        if (checker->nmi.running && cause->source == &sent_source && cause->tag == FROM_HANDLER &&
            cause->duty == DUTY_MUST)
            cause->is_latched = true;
}

/* Linux takes two NMIs for a pair only if they have the same RIP. An NMI can be slow, but not in every
 * repetition. */
static void taken(struct checker *checker, const struct cause *cause)
{
    if (cause->is_latched && cause->duty == DUTY_MUST && !checker->nmi.back_to_back)
        report_if_repeated(checker, HOW_LATCHED_LATE, PMU_NO_COUNTER,
                           words("the NMI at 0x%lx", checker->nmi_before.rip),
                           words("the NMI at 0x%lx", checker->nmi.rip));
}

static void expired(struct checker *checker, const struct cause *cause)
{
    if (cause->duty != DUTY_MUST)
        return;
    report(checker, cause->tag == FROM_OUTSIDE ? HOW_NO_IPI : HOW_NOT_LATCHED, PMU_NO_COUNTER,
           plain("the NMI that was sent"), plain("none"));
    forget_unreported(checker, NULL);
}

const struct source sent_source = {
    .rules = {[REC_SENT] = judge_sent,
              [REC_ACKNOWLEDGED] = judge_acknowledged,
              [REC_NMI_END] = judge_claim,
              [REC_UNTIMED] = note_wait,
              [REC_EPOCH] = check_reported,
              [REC_RESET] = forget_unreported},
    .taken = taken,
    .expired = expired,
    .awaits_handler = awaits_handler,
};
