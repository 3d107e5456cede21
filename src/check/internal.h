/* What the checker's files share. */
#ifndef SRC_CHECK_INTERNAL_H
#define SRC_CHECK_INTERNAL_H

#include "src/check/checker.h"

#define UNUSED __attribute__((unused))

/* The best guess at where an NMI with no cause came from. */
struct likely_mechanism {
    enum mechanism mechanism;
    unsigned counter;
};

/* The rules for one source of NMIs. The rest of the checker knows no source by name. */
struct source {
    bool through_lvtpc; /* its NMIs are PMIs */
    bool is_pmus;       /* the PMU's driver has to claim its NMIs */
    uint32_t features;  /* that the PMU needs to have this source */
    /* These raise the causes that a record shows. A rule for REC_READ or REC_WRITE gets every such access. */
    rule *rules[TOPICS];
    /* A cause has met its deadline without an NMI. */
    void (*expired)(struct checker *checker, const struct cause *cause);

    /* The rest may be NULL. */
    void (*taken)(struct checker *checker, const struct cause *cause); /* by an NMI */
    bool (*may_have_unseen_cause)(const struct checker *checker);
    bool (*guess)(const struct checker *checker, struct likely_mechanism *ret_guess);
    bool (*awaits_handler)(const struct checker *checker); /* it has a finding unless one more handler runs */
};

extern const struct source counter_source, ibs_source, pebs_source, sent_source;

#define FOR_EACH_SOURCE(each, checker) \
    for (const struct source *const *next_ = (checker)->sources, *(each); ((each) = *next_++);)

/* The body must not add or remove a cause. */
#define FOR_EACH_CAUSE(each, checker)                    \
    for (__auto_type(each) = &(checker)->causes.list[0]; \
         (each) < (checker)->causes.list + (checker)->causes.count; (each)++)

/* What a finding expected or saw: a format, and the one number that it may take. */
struct words {
    const char *format;
    uint64_t value;
};

static inline struct words words(const char *format, uint64_t value)
{
    return (struct words){format, value};
}

static inline struct words plain(const char *text)
{
    return (struct words){text, 0};
}

static inline struct words hex(uint64_t value)
{
    return (struct words){"0x%lx", value};
}

/* findings.c */
struct finding make_finding(const struct checker *checker, enum mechanism mechanism, unsigned counter,
                            struct words expected, struct words seen);
void report_finding(struct checker *checker, const struct finding *finding, enum certainty certainty);
void report(struct checker *checker, enum mechanism mechanism, unsigned counter, struct words expected,
            struct words seen);
void report_if_repeated(struct checker *checker, enum mechanism mechanism, unsigned counter,
                        struct words expected, struct words seen);

/* Reports a register that reads as `value`, where the bits in `wrong` should be as in `due`. */
void report_wrong_bits(struct checker *checker, unsigned counter, uint64_t due, uint64_t value,
                       uint64_t wrong);

/* Counts one use of a tolerance. Returns false, and counts nothing, if it does not cover this processor. */
bool tolerate(struct checker *checker, enum tolerance tolerance);

static inline void add_total(struct checker *checker, enum total total, uint64_t count)
{
    checker->totals.of[total] += count;
}

/* The present record shows an overflow. */
static inline void count_overflow(struct checker *checker)
{
    add_total(checker, TOTAL_OVERFLOWS, 1);
    checker->remarks |= RECORD_OVERFLOW;
}

/*
 * causes.c. Enters a cause that began at least `age` instructions ago, unless its tolerance does not cover
 * this processor.
 */
void raise_cause(struct checker *checker, struct cause cause, uint64_t age);

/* A write may have dropped the NMI that was in flight, so the counter no longer owes one. */
void release_counter(struct checker *checker, const struct source *source, unsigned counter);
void release_cause(struct checker *checker, struct cause *cause, enum tolerance why);
void renew_cause(const struct checker *checker, struct cause *cause);
void drop_cause(struct checker *checker, struct cause *cause);
void take_cause(struct checker *checker, struct cause *cause);
bool is_overdue(const struct checker *checker, const struct cause *cause);
void count_missing_nmis(struct checker *checker, const struct cause *cause); /* as merged or dropped */
void count_blind_since(struct checker *checker, uint64_t exposure);
void expire_causes(struct checker *checker);
void gather_old_causes(struct checker *checker);

/* What an NMI was that fits a cause, except that it left LVTPC unmasked. */
enum open_nmi {
    OPEN_WAS_PMI,
    OPEN_WAS_FOREIGN,
    OPEN_UNDECIDED
};

/* lvtpc.c. `lvt` is LVTPC as the NMI's handler finds it. */
bool passes_lvtpc(const struct checker *checker, const struct cause *cause);
bool fits_mask_bit(const struct checker *checker, const struct cause *cause, uint32_t lvt);
bool is_no_pmi(const struct checker *checker, uint32_t lvt);
enum open_nmi judge_open_nmi(struct checker *checker, const struct cause *cause, uint32_t lvt);
/* Returns false if no undecided NMI depends on this cause. */
bool decide_open_nmi(struct checker *checker, const struct cause *cause, bool was_pmi);
rule judge_lvt_write, judge_lvt_read;
void set_lvtpc(struct checker *checker, uint32_t value);

/* nmis.c */
rule judge_nmi, judge_snapshot_end, judge_nmi_end;
bool would_explain_foreign_nmi(const struct checker *checker);

/* cpu.c */
rule judge_blocking, judge_shadow, judge_halt;

/* failures.c */
rule judge_unmet, judge_refused, judge_storm, judge_damage;

/* counters/least.c. Accounts for the code that ran just before a record, in the counters that run. */
rule count_code_before;

/* strays.c */
struct likely_mechanism guess_at_stray(const struct checker *checker, uint32_t lvt);

#endif
