/* What a CPU does before a scenario's first trial, and after its last. */
#include "src/lib/random.h"
#include "src/run/internal.h"

void runner_init(struct runner *r, unsigned cpu, const struct pmu_facts *facts, struct assignment *assignment)
{
    r->cpu = cpu;
    r->facts = facts;
    r->pmu = &facts->pmu;
    r->assignment = assignment;
    r->tsc_per_ms = hal_tsc_per_ms();
    r->context = &r->main;
    r->main.ops = r->program.ops;
    probe_init(&r->probe, r->pmu);
    units_init(&r->units, &r->probe, &facts->clean);
    checker_init(&r->checker, r->pmu, &facts->clean, &assignment->calibration,
                 (struct checker_listener){runner_found, r});
}

void runner_begin_scenario(struct runner *r)
{
    r->scenario = r->assignment->scenario;
    r->stopped = r->storm = false;
    r->trials = r->storm_nmis = r->slow_findings = 0;
    r->before_scenario = r->checker.totals;
    r->seed = random_mix(random_mix(r->assignment->seed, r->cpu), 0);
    r->main.scope = (struct expr_scope){r->scenario->nodes, r->variables, term_value, .context = r};
    repeat_begin_scenario(&r->repeater, &r->checker, r->tsc_per_ms, r->scenario->moves);
    lower(r->scenario, &r->team->counters, &r->program);
    if (r->scenario->has_guest)
        hal_enable_svm(true);

    r->probe.line = 0;
    r->deadline_tsc = hal_tsc() + r->assignment->time_limit_ms * r->tsc_per_ms;
    clock_wake(r);
    r->outcome.totals.of[TOTAL_SMIS] -= probe_count_smis(&r->probe);
    /* The last scenario's driver may have ignored a sent NMI. This one's must not find that flag. */
    mailbox_acknowledge(&r->probe.mailbox);
    driver_init(&r->driver, &r->units, r->assignment->policy);
    prepare_handler(r);
    hal_set_nmi_handler(handle_nmi, r);
    if (!trace_is_frozen(&r->trace))
        trace_begin(&r->trace, r->pmu, &r->facts->clean, r->checker.sent.flagged, r->checker.sent.anonymous);
    reset_pmu(r);
}

static void end_storm(struct runner *r)
{
    uint64_t nmis = r->nmis + r->storm_nmis;
    r->outcome.totals.of[TOTAL_NMIS] += r->storm_nmis;
    /* If every NMI that was judged had a cause, the machine is not to blame. The image was too slow. */
    if (outcome_count(&r->outcome, FOUND_UNEXPLAINED)) {
        probe_note(&r->probe, REC_STORM, 0, nmis, 0);
        r->outcome.totals.of[TOTAL_STRAY] += r->storm_nmis;
    } else {
        scenario_error(r, "limit", "%lu NMIs came faster than they could be judged", nmis);
    }
    /* No cause from before the storm may explain an NMI of the next scenario. */
    for (judge_records(r); checker_has_causes(&r->checker); judge_records(r))
        put_record(r, REC_EPOCH);
    units_reset(&r->units);
}

void runner_end_scenario(struct runner *r)
{
    team_leave(r);
    units_read_all(&r->units);
    judge_records(r);
    unmask_lvtpc(r, true);
    probe_lvt_write(&r->probe, HAL_LVT_MASKED);
    hal_set_nmi_handler(NULL, NULL);
    if (r->scenario->has_guest)
        hal_enable_svm(false);
    judge_records(r);
    if (r->storm)
        end_storm(r);
    r->outcome.totals.of[TOTAL_SMIS] += probe_count_smis(&r->probe);
    put_record(r, REC_TRIAL_END);
    judge_records(r);
    if (r->outcome.finding_count)
        trace_freeze(&r->trace);
    totals_add_since(&r->outcome.totals, &r->checker.totals, &r->before_scenario);
    if (r->team->skip)
        text_format(r->outcome.skip, sizeof r->outcome.skip, "%s", r->team->skip);
}
