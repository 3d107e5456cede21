/* One trial, which is run as often as the checker needs to decide it. */
#include "src/lib/random.h"
#include "src/run/internal.h"

#include <string.h>

enum {
    MOST_DITHER = 16384
};

static void begin_run(struct runner *r)
{
    /* A repetition starts after a random delay, so that it cannot stay in step with a periodic SMI. */
    if (r->repeater.repeats)
        clock_advance(r, probe_spin(&r->probe, (uint32_t)random_below(&r->dither, MOST_DITHER)));
    unmask_lvtpc(r, false);

    r->trial = (struct trial){0};
    r->nmis = 0;
    r->random = r->seed ^ r->trials;
    repeat_begin_run(&r->repeater);
    memcpy(r->before_trial, r->checker.totals.of, sizeof r->before_trial);
    r->before_trial[TOTAL_STRAY] = r->outcome.totals.of[TOTAL_STRAY];
    for (uint64_t set = r->program.numbers; set;)
        r->variables[take_bit(&set)] = 0;
    clock_stamp(r);
    make_objects(r);
    team_vote(r, false);
    judge_records(r);
    trace_begin_trial(&r->trace);
    if (r->scenario->has_guest)
        put_record(r, REC_SVM);
    driver_prepare(&r->driver);
}

static enum sweep_outcome end_run(struct runner *r)
{
    r->nest = 0;
    note_stray_traps(r);
    quiesce(r);
    if (r->trial.user_rdpmc)
        hal_allow_user_rdpmc(false);
    if ((r->checker.unsure || r->checker.broken) && !r->storm) {
        r->outcome.totals.of[TOTAL_UNSURE] += r->checker.unsure;
        reset_pmu(r);
    }
    if (repeat_waits_out(&r->repeater))
        unmask_lvtpc(r, true);
    r->probe.watched = 0;
    /* A cause may end with the trial, and its blind time needs a time stamp then. */
    if (checker_has_causes(&r->checker))
        clock_stamp(r);
    put_record(r, REC_TRIAL_END);
    clock_advance(r, 0);
    return trial_outcome(r);
}

static bool wants_repeat(struct runner *r)
{
    struct repeat_decision decision = repeat_decide(&r->repeater, r->trial.failed || must_stop(r));
    if (decision.confirmed)
        add_finding(r, decision.confirmed);
    if (decision.confirmed && r->trial.failed && r->repeater.needs_repeat.raised)
        count_slow_finding(r);
    return decision.again;
}

enum sweep_outcome run_trial(struct runner *r)
{
    bool failed = false;
    r->trials++;
    r->outcome.totals.of[TOTAL_TRIALS]++;
    for (;; r->outcome.totals.of[TOTAL_REPEATED]++) {
        begin_run(r);
        run_program(r);
        enum sweep_outcome outcome = end_run(r);
        bool again = wants_repeat(r);
        failed |= r->trial.failed;
        if (r->trial.failed)
            r->team->found = true;
        if (r->storm || r->assignment->found)
            stop_scenario(r);
        again = !r->stopped && team_vote(r, again);
        if (r->team->found)
            trace_freeze(&r->trace);
        if (!again)
            return failed ? OUTCOME_FINDING : outcome;
    }
}
