/* The life of a trial: it starts on a quiet PMU, and leaves one behind whatever it did. */
#include "arch/x86/pmu/msr.h"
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

APART static void unmask(struct worker *w)
{
    w->driver.lvt = HAL_LVT_NMI;
    probe_lvt_write(&w->probe, HAL_LVT_NMI);
}

/* Writes behind the ledger's back, so the ledger must not judge what an NMI reads meanwhile. */
COLD static void reset_pmu(struct worker *w)
{
    probe_note(&w->probe, REC_UNSURE, 0, 0, 0);
    probe_lvt_write(&w->probe, HAL_LVT_MASKED);
    w->driver.lvt = HAL_LVT_MASKED;
    w->probe.watched = 0;
    pmu_write_state(&w->pmu, &w->clean);
    judge(w);
    ledger_reset(&w->ledger, &w->clean, HAL_LVT_MASKED);
    w->driver.shadow = w->clean;
    unmask(w);
    judge(w);
}

static uint64_t smi_count(const struct worker *w)
{
    return w->pmu.counts_smis ? (uint32_t)hal_rdmsr(MSR_SMI_COUNT) : 0;
}

void worker_begin_scenario(struct worker *w)
{
    const struct scenario *scenario = scenario_of(w);
    w->stopped = w->fused = w->scope.divided_by_zero = false;
    w->fused_nmis = w->slow_findings = w->doubts = 0;
    w->trial = (struct trial){0};
    w->trial_number = w->numbers = w->covered = 0;
    w->seed = random_mix(random_mix(w->machine->seed, w->cpu), 0);
    w->scope.nodes = scenario->nodes;
    for (unsigned i = 0; i < scenario->variable_count; i++)
        w->numbers |= scenario->variables[i].kind == VARIABLE_NUMBER ? BIT(i) : 0;
    plan_windows(w);
    w->probe.line = 0;
    note_awake(w);
    w->ledger.totals = w->trial_start = (struct ledger_totals){0};
    w->outcome.totals.smis -= smi_count(w);
    w->mailbox.acknowledged = w->mailbox.flagged; /* what the last scenario's driver swallowed is forgotten */
    driver_init(&w->driver, &w->probe, &w->machine->policy, &w->clean);
    hal_set_nmi_handler(worker_nmi, w);
    reset_pmu(w);
    if (!w->trace.frozen)
        trace_restart(&w->trace, &w->probe);
}

void check_registers(struct worker *w)
{
    const struct pmu *pmu = &w->pmu;
    for (pmu_reg reg = 1; reg < pmu->register_count; reg++)
        if (pmu_holds_state(pmu, reg) && pmu_is_ours(pmu, reg))
            probe_read(&w->probe, reg);
    probe_lvt_read(&w->probe);
    judge(w);
}

static void report_storm(struct worker *w)
{
    struct finding finding = {
        .kind = FOUND_STORM, .counter = PMU_NO_COUNTER, .rip = w->ledger.nmi_rip, .tsc = hal_tsc()};
    text_format(finding.expected, sizeof finding.expected, "one NMI for each overflow");
    text_format(finding.seen, sizeof finding.seen, "%lu NMIs in one trial", w->trial.nmis + w->fused_nmis);
    worker_found(w, &finding);
    w->ledger.totals.nmis += w->fused_nmis;
    w->ledger.totals.stray += w->fused_nmis;
    ledger_cancel_allowances(&w->ledger);
}

void worker_end_scenario(struct worker *w)
{
    team_leave(w);
    check_registers(w);
    if (ledger_allowance(&w->ledger))
        drain(w);
    hal_lvtpc_write(HAL_LVT_MASKED);
    hal_set_nmi_handler(NULL, NULL);
    judge(w);
    if (w->fused) {
        report_storm(w);
        pmu_write_state(&w->pmu, &w->clean);
    }
    ledger_end_trial(&w->ledger);
    totals_add(&w->outcome.totals, &(struct run_totals){.ledger = w->ledger.totals, .smis = smi_count(w)});
}

/*
 * A scenario that counts NMIs must not see one of the trial before. Unmasking can bring one that was held
 * back, and with no handler to unmask after it, that one leaves LVTPC masked again.
 */
APART static void wait_for_quiet(struct worker *w)
{
    for (unsigned round = 0; round < 3; round++) {
        if (scenario_of(w)->counts_nmis && ledger_allowance(&w->ledger))
            drain(w);
        if (!ledger_blocked(&w->ledger))
            return;
        unmask(w);
        judge(w);
    }
}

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

static void write_clean(struct worker *w, pmu_reg reg)
{
    note_raw_write(w, reg, w->clean.registers[reg]);
    probe_write(&w->probe, reg, w->clean.registers[reg]);
}

APART static void stop_the_rest(struct worker *w)
{
    const struct ledger *ledger = &w->ledger;
    for (uint64_t set = ledger->sets.enabled; set;)
        write_clean(w, w->pmu.counters[take_bit(&set)].control);
    w->probe.watched |= ledger->sets.ran;
    if (ledger->sets.ran)
        probe_witness(&w->probe);
    wait_for_nmis(w);
}

/* The driver lets go first, so that its handler cannot start a counter again. */
static void stop_counters(struct worker *w)
{
    const struct ledger *ledger = &w->ledger;
    driver_let_go(&w->driver);
    ledger_judge(&w->ledger, &w->probe);
    if (UNLIKELY(ledger->sets.enabled | ledger->sets.ran | ledger_may_wait(ledger)))
        stop_the_rest(w);
}

static uint64_t flagged_counters(const struct worker *w)
{
    const struct ledger_sets *sets = &w->ledger.sets;
    return (sets->status_set | sets->status_maybe | sets->may_stick) & w->pmu.usable;
}

/* After a short period, a status bit may stay until its counter is written. */
APART static void restore_global_registers(struct worker *w)
{
    const struct pmu *pmu = &w->pmu;
    uint64_t flagged = flagged_counters(w);
    pmu_reg control = pmu->shared[ROLE_GLOBAL_CONTROL];
    for (uint64_t set = flagged & w->ledger.sets.short_period; set;)
        write_clean(w, pmu->counters[take_bit(&set)].value);
    if (flagged)
        probe_write(&w->probe, pmu->shared[ROLE_GLOBAL_CLEAR], flagged);
    if (w->ledger.state.registers[control] != w->clean.registers[control])
        write_clean(w, control);
}

APART static void clear_netburst_flags(struct worker *w)
{
    for (uint64_t set = flagged_counters(w); set;)
        write_clean(w, w->pmu.counters[take_bit(&set)].control);
}

static void restore_shared_state(struct worker *w)
{
    if (pmu_has(&w->pmu, PMU_GLOBAL))
        restore_global_registers(w);
    else if (UNLIKELY(w->pmu.netburst))
        clear_netburst_flags(w);
    if (UNLIKELY(ledger_blocked(&w->ledger)))
        unmask(w);
    if (UNLIKELY(w->trial.user_rdpmc))
        hal_allow_user_rdpmc(false);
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
    stop_counters(w);
    restore_shared_state(w);
    judge(w);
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
