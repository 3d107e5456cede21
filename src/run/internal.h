/* What the runner's files share. Functions are for the main line unless their comment says otherwise. */
#ifndef SRC_RUN_INTERNAL_H
#define SRC_RUN_INTERNAL_H

#include "src/lib/text.h"
#include "src/run/runner.h"

/* A ring with this many records that are not judged yet is due to be emptied. */
enum {
    BACKLOG_RECORDS = 512
};

static inline bool in_handler(const struct runner *r)
{
    return r->context == &r->handler;
}

static inline bool must_stop(const struct runner *r)
{
    return r->stopped || r->storm;
}

static inline unsigned counter_of(const struct runner *r, uint8_t variable)
{
    return (unsigned)r->context->scope.variables[variable];
}

static inline void put_record(struct runner *r, enum record_kind kind)
{
    probe_note(&r->probe, kind, 0, 0, 0);
}

/* judge.c */
void judge_records(struct runner *r);
void judge_snapshot(struct runner *r); /* takes a snapshot of the units, and then judges */
void runner_found(void *runner, const struct finding *finding, enum certainty certainty);
void add_finding(struct runner *r, const struct finding *finding);
void count_slow_finding(struct runner *r);
void stop_scenario(struct runner *r);
void skip_scenario(struct runner *r, const char *reason);

/* Ends the scenario with an error. In a handler it ends only the handler, as one that has faulted. */
void scenario_error(struct runner *r, const char *kind, const char *format, ...) PRINTF_LIKE(3, 4);

/* Keeps the rings from filling. Between two calls come at most a window's records, or a read of all
 * registers. */
static inline void keep_up(struct runner *r)
{
    if ((ring_backlog(&r->probe.main) | ring_backlog(&r->probe.nmi)) >= BACKLOG_RECORDS)
        judge_records(r);
}

/* clock.c */
void clock_stamp(struct runner *r); /* sets the time of the records that follow */
void clock_wake(struct runner *r);  /* does so after a wait, and does not count the gap as a pause */
void clock_advance(struct runner *r, uint64_t instructions); /* at least so many have run */
void begin_epoch(struct runner *r);
bool is_out_of_time(struct runner *r); /* if so, that is the scenario's error */

/* waits.c */
void wait_for_nmis(
    struct runner *r); /* briefly for an NMI that may come, to its deadline for one that must */
void wait_out_causes(struct runner *r); /* until no NMI can come, or one has come and left LVTPC masked */
void run_wait(struct runner *r, const struct op *op);
void settle(struct runner *r);

/* quiesce.c */
void quiesce(struct runner *r);   /* stops every unit, waits for its NMIs, and clears what is left */
void reset_pmu(struct runner *r); /* for when the checker no longer knows the state of the PMU */
void unmask_lvtpc(struct runner *r, bool patiently); /* `patiently` also waits until no NMI can come */

/* team.c */
void team_send(struct runner *r, unsigned rank, bool anonymous); /* an NMI */
void team_leave(
    struct runner *r); /* waits even for a team that has given up, since that may still send NMIs */

/* interpret.c. run_op() is for a handler too, and returns the operation that comes next. */
const struct op *run_op(struct runner *r, const struct op *op);
void run_program(struct runner *r);

/*
 * terms.c, for a handler too. A division by zero or a value out of range is the scenario's error. In the
 * second case the result is `least`.
 */
int64_t value_of(struct runner *r, expr_id id);
int64_t bounded_value(struct runner *r, expr_id id, int64_t least, int64_t most, const char *what);
int64_t term_value(void *runner, enum term term, int64_t argument);
uint64_t total_in_trial(struct runner *r, enum total total);
enum sweep_outcome trial_outcome(struct runner *r);

/* The register that an access means in this trial. */
struct target {
    pmu_reg reg; /* or 0 */
    uint64_t msr;
    bool exists;  /* it has an address on this PMU */
    bool is_open; /* a scenario may write it, and the checker follows it */
};

/* steps.c. The first two are for a handler too. A value to write keeps the bits that a scenario may not
 * change. */
struct target target_of(struct runner *r, const struct op_access *access);
uint64_t value_to_write(struct runner *r, const struct op_access *access, pmu_reg reg);
void run_drive(struct runner *r, const struct op_drive *drive);
void prepare_step(struct runner *r, const struct window *window, const struct op *op, unsigned step);

/* How far the main line had come when an NMI landed. */
struct place {
    uint32_t records; /* that have happened */
    uint32_t worked;  /* instructions of the step under way, if that is work and the number is known */
    uint8_t flags;    /* for the NMI's record */
};

/* windows.c. The second is for an NMI, and also brings the driver's view and the line number up to date. */
void run_window(struct runner *r, const struct op *op);
struct place place_of_nmi(struct runner *r, const struct hal_nmi_frame *frame);

/* damage.c: what an NMI has done to the code that it interrupted. */
void prepare_hold(struct runner *r);
void note_held_state(struct runner *r);
void note_traps(struct runner *r, const struct window *window, unsigned traps);
void note_stray_traps(struct runner *r);

/* expectations.c */
void run_expectation(struct runner *r, const struct statement *statement);
void run_mark(struct runner *r, const struct statement *statement);

/* tasks.c */
void make_objects(struct runner *r);
uint64_t event_code_of(struct runner *r, expr_id id); /* skips the scenario if the selectors lack its bits */
void run_events(struct runner *r, const struct op_events *events);

/* nmi.c: a hal_nmi_handler. */
bool handle_nmi(void *runner, const struct hal_nmi_frame *frame);

/* handler.c: a handler that is written in the language. All but the first run in the NMI. */
void prepare_handler(struct runner *r);
enum disposition run_handler(struct runner *r, const struct hal_nmi_frame *frame);
void run_access(struct runner *r, const struct op_access *access);
void run_service(struct runner *r, const struct op *op);

#endif
