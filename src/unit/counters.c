/* The performance counters of AMD and Intel, and those of NetBurst, which differ in how they flag an
 * overflow. */
#include "src/unit/unit.h"

static void snapshot(struct units *units, struct snapshot *snapshot)
{
    const struct pmu *pmu = units->pmu;
    for (uint64_t set = units->probe->watched & pmu->present; set;) {
        unsigned counter = take_bit(&set);
        int64_t value =
            pmu_signed(pmu, counter, probe_snapshot_read(units->probe, pmu->counters[counter].value));
        put_bit(&snapshot->due, counter, value >= 0);
        if (value > snapshot->past_zero)
            snapshot->past_zero = value;
    }
    if (pmu_has(pmu, PMU_GLOBAL))
        snapshot->status = probe_snapshot_read(units->probe, pmu->shared[ROLE_GLOBAL_STATUS]);
}

/* A status bit can stay set while its counter stands at 0, or has a short period. The value 1 cures both. */
static void clean_values(struct units *units, uint64_t counters)
{
    while (counters)
        probe_write(units->probe, units->pmu->counters[take_bit(&counters)].value, 1);
}

static void acknowledge(struct units *units, const struct snapshot *snapshot)
{
    const struct pmu *pmu = units->pmu;
    uint64_t status = snapshot->status & pmu->usable;
    if (!status)
        return;
    probe_write(units->probe, pmu->shared[ROLE_GLOBAL_CLEAR], status);
    uint64_t stuck = probe_read(units->probe, pmu->shared[ROLE_GLOBAL_STATUS]) & status;
    clean_values(units, stuck);
    if (stuck)
        probe_write(units->probe, pmu->shared[ROLE_GLOBAL_CLEAR], stuck);
}

static void clean_controls(struct units *units, uint64_t counters)
{
    while (counters)
        clean_register(units, units->pmu->counters[take_bit(&counters)].control);
}

static void stop(struct units *units, const struct leftovers *left)
{
    clean_controls(units, left->enabled);
    units->probe->watched |= left->unread;
    if (left->unread)
        snapshot(units, &(struct snapshot){0});
}

static void clear(struct units *units, const struct leftovers *left)
{
    const struct pmu *pmu = units->pmu;
    clean_values(units, left->at_zero);
    if (!pmu_has(pmu, PMU_GLOBAL))
        return;
    if (left->freezing) {
        units_reset(units);
        return;
    }
    clean_values(units, left->flagged & left->short_period);
    if (left->flagged)
        probe_write(units->probe, pmu->shared[ROLE_GLOBAL_CLEAR], left->flagged);
    if (left->global_control_changed)
        clean_register(units, pmu->shared[ROLE_GLOBAL_CONTROL]);
}

const struct unit counters_unit = {snapshot, acknowledge, stop, clear};

/* A NetBurst counter keeps requesting its interrupt for as long as OVF is set in its CCCR. */
static void acknowledge_netburst(struct units *units, const struct snapshot *snapshot)
{
    (void)snapshot;
    for (uint64_t set = units->pmu->usable; set;) {
        pmu_reg control = units->pmu->counters[take_bit(&set)].control;
        uint64_t cccr = probe_read(units->probe, control);
        if (cccr & units->pmu->overflow_flag)
            probe_write(units->probe, control, cccr & ~units->pmu->overflow_flag);
    }
}

static void clear_netburst(struct units *units, const struct leftovers *left)
{
    clean_values(units, left->at_zero);
    clean_controls(units, left->flagged);
}

const struct unit netburst_unit = {snapshot, acknowledge_netburst, stop, clear_netburst};
