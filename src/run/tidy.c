/* Between trials: the PMU is quiet and clean, whatever the last one did. */
#include "src/run/worker.h"

APART static void unmask(struct worker *w)
{
    w->driver.lvt = HAL_LVT_NMI;
    probe_lvt_write(&w->probe, HAL_LVT_NMI);
}

/* Writes behind the ledger's back, so the ledger must not judge what an NMI reads meanwhile. */
COLD void reset_pmu(struct worker *w)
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

void check_registers(struct worker *w)
{
    const struct pmu *pmu = &w->pmu;
    for (pmu_reg reg = 1; reg < pmu->register_count; reg++)
        if (pmu_holds_state(pmu, reg) && pmu_is_ours(pmu, reg))
            probe_read(&w->probe, reg);
    probe_lvt_read(&w->probe);
    judge(w);
}

/*
 * A scenario that counts NMIs must not see one of the trial before. Unmasking can bring one that was held
 * back, and with no handler to unmask after it, that one leaves LVTPC masked again.
 */
APART void wait_for_quiet(struct worker *w)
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

void tidy_up(struct worker *w)
{
    stop_counters(w);
    restore_shared_state(w);
    judge(w);
}
