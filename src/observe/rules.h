/* Between the ledger's files. Each judge_ function takes one kind of record. */
#ifndef SRC_OBSERVE_RULES_H
#define SRC_OBSERVE_RULES_H

#include "src/lib/speed.h"
#include "src/observe/ledger.h"

/* ledger.c. The formats take one uint64_t each, or none. */
struct finding ledger_finding(const struct ledger *ledger, enum finding_kind kind, unsigned counter,
                              const char *expected_format, uint64_t expected, const char *seen_format,
                              uint64_t seen);
void ledger_accuse(struct ledger *ledger, enum finding_kind kind, unsigned counter,
                   const char *expected_format, uint64_t expected, const char *seen_format, uint64_t seen);

/* counts.c: what the counters hold. */
void forget_counter(struct ledger *ledger, unsigned counter);
void judge_work(struct ledger *ledger, const struct record *record);
void judge_counter_read(struct ledger *ledger, unsigned counter, uint64_t value);
void judge_counter_write(struct ledger *ledger, unsigned counter, uint64_t value);
bool may_have_wrapped(const struct ledger *ledger, unsigned counter);

/* controls.c: what runs, and what may interrupt. */
void judge_control_write(struct ledger *ledger, pmu_reg reg, uint64_t value);
void judge_control_read(struct ledger *ledger, pmu_reg reg, uint64_t value);
void judge_lvt_write(struct ledger *ledger, uint32_t value);
void judge_lvt_read(struct ledger *ledger, uint32_t value);
void judge_promise(struct ledger *ledger, const struct record *record);
void watch_sampling(struct ledger *ledger, unsigned counter);

/* status.c */
void judge_status_read(struct ledger *ledger, uint64_t value);
void judge_status_clear(struct ledger *ledger, uint64_t value);
void judge_status_set(struct ledger *ledger, uint64_t value);

/* nmis.c: overflows and NMIs, and which accounts for which. */
void certain_overflow(struct ledger *ledger, unsigned counter, bool at_zero);
void possible_overflow(struct ledger *ledger, unsigned counter);
void confirm_overflow(struct ledger *ledger, unsigned counter);
void allow_nmi(struct ledger *ledger);
void judge_nmi(struct ledger *ledger, const struct record *record);
void judge_evidence(struct ledger *ledger, uint32_t lvt);
void judge_nmi_end(struct ledger *ledger, const struct record *record);
void judge_sent(struct ledger *ledger, unsigned flagged, unsigned anonymous);
void judge_epoch(struct ledger *ledger);

#endif
