/* The life of a trial, and its repetition while a finding is in doubt. */
#include "src/lib/random.h"
#include "src/run/worker.h"

/* A count that is too high is believed only if it is so this many times in a row. */
enum {
    REPETITIONS = 16
};

/* Fewer than it takes to begin, judge and end any trial. */
enum {
    TRIAL_INSTRUCTIONS = 160
};

static void note_start(struct ledger_totals *start, const struct ledger_totals *now)
{
    start->nmis = now->nmis;
    start->overflows = now->overflows;
    start->stray = now->stray;
    start->reported = now->reported;
    start->late = now->late;
}

APART static void begin_together(struct worker *w)
{
    team_sync(w);
    if (w->team->found && !w->trace.frozen)
        freeze_trace(w);
}

/* Out of step with any SMI that is periodic. */
COLD static void dither(struct worker *w)
{
    w->outcome.totals.repeated++;
    advance_clock(w, probe_spin(&w->probe, (uint32_t)random_below(&w->random, 16384)));
}

static void begin_trial(struct worker *w, bool repeats)
{
    const struct scenario *scenario = scenario_of(w);
    if (UNLIKELY(ledger_blocked(&w->ledger) | scenario->counts_nmis))
        wait_for_quiet(w);
    if (repeats)
        dither(w);

    w->trial = (struct trial){0};
    w->random = w->seed ^ w->trial_number;
    note_start(&w->trial_start, &w->ledger.totals);
    for (uint64_t set = w->numbers; set;)
        w->scope.variables[take_bit(&set)] = 0;
    note_time(w);
    if (UNLIKELY(scenario->event_count | scenario->task_count))
        make_objects(w);
    if (UNLIKELY(w->team->size > 1))
        begin_together(w);
    w->trace.trial_position = w->ledger.accesses;
}

COLD static void weigh_doubts(struct worker *w)
{
    struct ledger *ledger = &w->ledger;
    if (ledger->doubted && !w->trial.doubted) {
        w->trial.doubted = true;
        w->doubt = ledger->doubt;
    }
    if (!w->fused && (ledger->broken || ledger->unsure || ledger->freezing))
        reset_pmu(w);
    w->doubts = w->trial.doubted && !w->trial.failed ? w->doubts + 1 : 0;
    if (w->doubts == REPETITIONS) {
        worker_found(w, &w->doubt);
        note_slow_finding(w);
        w->doubts = 0;
    }
}

static void draw_outcome(struct worker *w)
{
    if (w->sweep_point >= RESULT_SWEEP)
        return;
    uint8_t *drawn = &w->sweep[w->sweep_point];
    if (UNLIKELY(w->trial.failed | (*drawn == OUTCOME_UNTRIED)))
        *drawn = (uint8_t)(w->trial.failed ? OUTCOME_FINDING : trial_outcome(w));
}

static void end_trial(struct worker *w)
{
    struct ledger *ledger = &w->ledger;
    w->trial.nest = 0;
    tidy_up(w);
    if (UNLIKELY(ledger->doubted | ledger->broken | ledger->unsure | ledger->freezing | w->trial.doubted |
                 w->doubts))
        weigh_doubts(w);
    w->probe.watched = 0;
    draw_outcome(w);
    ledger_end_trial(ledger);
    advance_clock(w, TRIAL_INSTRUCTIONS);
}

void run_trial(struct worker *w)
{
    w->trial_number++;
    w->outcome.totals.trials++;
    /* A team cannot go back, so there the trials that follow serve as repetitions. */
    for (bool repeats = false;; repeats = true) {
        begin_trial(w, repeats);
        run_statements(w, 0, scenario_of(w)->statement_count);
        end_trial(w);
        if (LIKELY(!w->doubts) || w->team->size > 1 || must_stop(w))
            break;
    }
    if (UNLIKELY(w->fused | w->machine->found))
        worker_stop(w);
}
