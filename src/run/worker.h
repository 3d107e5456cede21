/* What a worker does during a scenario. All of it runs on the worker's own CPU, in the main line. */
#ifndef SRC_RUN_WORKER_H
#define SRC_RUN_WORKER_H

#include "src/lib/speed.h"
#include "src/lib/text.h"
#include "src/run/machine.h"

static inline const struct scenario *scenario_of(const struct worker *w)
{
    return w->scenario;
}

static inline struct objects *objects_of(const struct worker *w)
{
    return &w->team->objects[w->trial_number & 1];
}

static inline unsigned counter_of(const struct worker *w, uint8_t variable)
{
    return (unsigned)w->scope.variables[variable];
}

static inline bool must_stop(const struct worker *w)
{
    return w->stopped || w->fused;
}

/* verdicts.c: findings, errors, expectations and marks. */
void worker_found(void *worker, const struct finding *finding);
void worker_error(struct worker *w, const char *kind, const char *format, ...) PRINTF_LIKE(3, 4);
void worker_skip(struct worker *w, const char *reason);
void worker_stop(struct worker *w);
void note_slow_finding(struct worker *w);
void run_expect(struct worker *w, const struct statement *statement);
void run_mark(struct worker *w, const struct statement *statement);

void worker_fuse(struct worker *w); /* also in an NMI */
void freeze_trace(struct worker *w);

/* sweep.c: all of the scenario's trials on this CPU. */
void run_trials(struct worker *w);
uint64_t counters_for(const struct worker *w, uint8_t variable);

/* worker.c */
void worker_begin_scenario(struct worker *w);
void worker_end_scenario(struct worker *w);

/* trial.c */
void run_trial(struct worker *w);

/* tidy.c */
void tidy_up(struct worker *w);
void reset_pmu(struct worker *w);
void wait_for_quiet(struct worker *w);
void check_registers(struct worker *w);

/* interpret.c */
void run_statements(struct worker *w, unsigned first, unsigned end);

/* steps.c: a step's operands. False after an error. */
bool plan_driver_step(struct worker *w, const struct statement *step, struct driver_write *ret_write);
bool plan_raw_access(struct worker *w, const struct statement *step, struct record *ret_record,
                     uint32_t *ret_msr);
void note_raw_write(struct worker *w, pmu_reg reg, uint64_t value);

/* compile.c. The first is for the boot CPU, between jobs. */
void compile_windows(struct machine *machine);
void plan_windows(struct worker *w);
void set_work(struct worker *w, const struct window *window, unsigned index, struct record *record,
              uint32_t amount);
int64_t distance_to_edge(const struct record *steps, unsigned count);

/* windows.c */
void run_window(struct worker *w, const struct statement *block);

/* terms.c. A division by zero, or a value out of range, is the scenario's error. The latter gives `least`. */
int64_t value_of(struct worker *w, expr_id id);
int64_t bounded_value(struct worker *w, expr_id id, int64_t least, int64_t most, const char *what);
int64_t term_value(struct worker *w, enum term term, int64_t argument);
int64_t worker_term(void *worker, enum term term, int64_t argument);
enum sweep_outcome trial_outcome(struct worker *w);

/* wait.c. Every wait is bounded by work done and by time passed, so that a paused CPU misses no deadline. */
void note_time(struct worker *w);
void note_awake(struct worker *w); /* after a wait for another CPU, or a halt */
void advance_clock(struct worker *w, uint64_t instructions);
bool out_of_time(struct worker *w);
void wait_for_nmis(struct worker *w);
void settle(struct worker *w);
void await_nmis(struct worker *w, unsigned count);
void drain(struct worker *w);

static inline void judge(struct worker *w)
{
    if (UNLIKELY(probe_has_news(&w->probe)))
        ledger_judge(&w->ledger, &w->probe);
}

/* With more records than this in a ring, it is time to judge. */
enum {
    BACKLOG_RECORDS = 512
};

/*
 * Judges before a ring can fill. Between two calls come at most a window, or a run of statements that make
 * three records each. The handler raises `alerted` for its own ring.
 */
static inline void keep_up(struct worker *w)
{
    if (UNLIKELY((ring_backlog(&w->probe.main) | ring_backlog(&w->probe.nmi)) >= BACKLOG_RECORDS))
        ledger_judge(&w->ledger, &w->probe);
}

_Static_assert(BACKLOG_RECORDS + 3 * SCRIPT_MAX_STATEMENTS + PROBE_KEPT_RECORDS < PROBE_MAIN_RECORDS,
               "the main line's ring can fill");

/* team.c. Forming teams is for the boot CPU, between jobs: false if the round has none. */
bool form_teams(struct machine *machine, unsigned round);
struct worker *team_member(const struct worker *w, unsigned rank);
void team_sync(struct worker *w);
void team_leave(struct worker *w); /* waits even for a team that has given up, since it may still send NMIs */

/* tasks.c */
void make_objects(struct worker *w);
void switch_task(struct worker *w, uint8_t task);
void add_events(struct worker *w, const struct variable_list *group);
void remove_events(struct worker *w, const struct variable_list *group);

/* nmi.c: the handler. */
bool worker_nmi(void *worker, const struct hal_nmi_frame *frame);

#endif
