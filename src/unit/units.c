#include "src/pmu/control.h"
#include "src/unit/entry.h"
#include "src/unit/unit.h"

#include <string.h>

#define FOR_EACH_UNIT(each, units) \
    for (const struct unit *const *next_ = (units)->list, *(each); ((each) = *next_++);)

void units_init(struct units *units, struct probe *probe, const struct pmu_state *clean)
{
    /* This also marks the debug store's pages accessed and dirty, which PEBS requires. */
    memset(units, 0, sizeof *units);
    units->probe = probe;
    units->pmu = probe->pmu;
    units->clean = clean;
    units->shadow = *clean;
    store_reset(units);

    /* PEBS comes first, so that a snapshot reads the status after the buffer that the status is about. */
    const struct unit **next = units->list;
    if (pmu_has(units->pmu, PMU_PEBS))
        *next++ = &pebs_unit;
    *next++ = units->pmu->netburst ? &netburst_unit : &counters_unit;
    if (pmu_has(units->pmu, PMU_IBS))
        *next = &ibs_unit;
}

void clean_register(struct units *units, pmu_reg reg)
{
    units->shadow.registers[reg] = units->clean->registers[reg];
    probe_write(units->probe, reg, units->clean->registers[reg]);
}

struct snapshot units_snapshot(struct units *units)
{
    struct snapshot snapshot = {.tsc = units->probe->ring->tsc, .past_zero = -1};
    FOR_EACH_UNIT (unit, units)
        unit->snapshot(units, &snapshot);
    probe_check_mail(units->probe);
    return snapshot;
}

void units_acknowledge(struct units *units, const struct snapshot *snapshot)
{
    FOR_EACH_UNIT (unit, units)
        unit->acknowledge(units, snapshot);
    probe_acknowledge_mail(units->probe);
}

void units_stop(struct units *units, const struct leftovers *left)
{
    FOR_EACH_UNIT (unit, units)
        unit->stop(units, left);
}

void units_clear(struct units *units, const struct leftovers *left)
{
    FOR_EACH_UNIT (unit, units)
        unit->clear(units, left);
    pmu_reg hwcr = units->pmu->shared[ROLE_HWCR];
    if (hwcr && units->shadow.registers[hwcr] != units->clean->registers[hwcr])
        clean_register(units, hwcr);
}

static uint64_t read_shared(struct units *units, enum pmu_role role, uint64_t if_absent)
{
    return units->pmu->shared[role] ? probe_read(units->probe, units->pmu->shared[role]) : if_absent;
}

bool unit_is_running(struct units *units, unsigned counter)
{
    const struct pmu *pmu = units->pmu;
    uint64_t control = probe_read(units->probe, pmu->counters[counter].control);
    return control & pmu_enable_bits(pmu, counter) && control & pmu_ring_bits(pmu, counter) &&
           (pmu_is_ibs(counter) || read_shared(units, ROLE_GLOBAL_CONTROL, ~0ULL) & BIT(counter));
}

bool unit_is_flagged(struct units *units, unsigned counter)
{
    const struct pmu *pmu = units->pmu;
    if (pmu_is_ibs(counter))
        return probe_read(units->probe, pmu->counters[counter].control) & pmu_ibs_valid_bit(pmu, counter);
    return read_shared(units, ROLE_GLOBAL_STATUS, 0) & BIT(counter);
}

void units_silence(struct units *units)
{
    const struct pmu *pmu = units->pmu;
    hal_lvtpc_write(HAL_LVT_MASKED);
    for (uint64_t set = pmu->usable | (pmu->samplers & PMU_IBS_SET); set;) {
        pmu_reg control = pmu->counters[take_bit(&set)].control;
        hal_wrmsr(pmu->registers[control].msr, units->clean->registers[control]);
    }
}

/* One record stands for all the writes, because the checker knows the state that they lead to. */
void units_reset(struct units *units)
{
    struct probe *probe = units->probe;
    probe_note(probe, REC_UNSURE, 0, 0, 0);
    probe_lvt_write(probe, HAL_LVT_MASKED);
    probe->watched = 0;
    pmu_write_state(units->pmu, units->clean);
    store_reset(units);
    probe_note(probe, REC_RESET, 0, 0, 0);
    units->shadow = *units->clean;
}

void units_read_all(struct units *units)
{
    for (pmu_reg reg = 1; reg < units->pmu->register_count; reg++)
        if (pmu_holds_state(units->pmu, reg) && pmu_is_ours(units->pmu, reg))
            probe_read(units->probe, reg);
    probe_lvt_read(units->probe);
}

void units_dump(struct units *units, struct pmu_state *ret_state)
{
    pmu_read_state(units->pmu, ret_state);
    for (pmu_reg reg = 1; reg < units->pmu->register_count; reg++)
        if (pmu_holds_state(units->pmu, reg))
            probe_note(units->probe, REC_OTHER, reg, ret_state->registers[reg], 0);
}
