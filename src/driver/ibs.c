/* The two units of AMD's IBS. One register holds a unit's period, its enable bit and its valid bit. */
#include "src/driver/internal.h"
#include "src/pmu/control.h"
#include "src/pmu/msr.h"

/* Linux gives the op unit no period under 0x90 (arch/x86/events/amd/ibs.c). */
static uint64_t max_count(unsigned unit, int64_t events)
{
    uint64_t least = unit == PMU_IBS_OP ? 0x90 / IBS_COUNT_UNIT : 1;
    uint64_t count = events > 0 ? ((uint64_t)events + IBS_COUNT_UNIT - 1) / IBS_COUNT_UNIT : IBS_MAX_COUNT;
    return count < least ? least : count < IBS_MAX_COUNT ? count : IBS_MAX_COUNT;
}

static bool needs_disabling(const struct driver *driver, unsigned unit)
{
    return unit == PMU_IBS_FETCH && pmu_avoids(driver->pmu, ERRATUM_FETCH_RELOAD);
}

static struct driver_write plan(struct driver *driver, unsigned unit, uint64_t value)
{
    pmu_reg control = driver->pmu->counters[unit].control;
    driver->shadow->registers[control] = value;
    return (struct driver_write){control, value, driver->planned};
}

/* The write may erase the valid bit of a sample whose NMI is on its way, or come just before one more. */
static void expect_late_nmi(struct driver *driver, unsigned unit)
{
    if (!(driver->planned.active & ~driver->finished & BIT(unit)))
        return;
    expect_erased_nmi(driver, unit);
    if (chosen(driver, CHOICE_FORGIVE) != FORGIVE_COUNTED)
        driver->started |= BIT(unit);
}

static struct driver_write plan_load(struct driver *driver, unsigned unit, int64_t value, int64_t period)
{
    uint64_t enable = driver->planned.active & BIT(unit) ? pmu_enable_bits(driver->pmu, unit) : 0;
    uint64_t mode = driver->shadow->registers[driver->pmu->counters[unit].control] & IBS_OP_COUNTS_OPS;
    own(driver, unit);
    driver->slots[unit].period = period ? period : DRIVER_LONG_PERIOD;
    driver->slots[unit].loaded = value;
    expect_late_nmi(driver, unit);
    if (driver->view.active & BIT(unit) && needs_disabling(driver, unit))
        probe_write(driver->probe, driver->pmu->counters[unit].control, 0);
    driver->finished &= ~BIT(unit);
    return plan(driver, unit, mode | enable | max_count(unit, -value));
}

static struct driver_write plan_start(struct driver *driver, unsigned unit, struct pmu_config config)
{
    bool counts_ops = unit == PMU_IBS_OP && config.event != PMU_CYCLES && driver->pmu->ibs_counts_ops;
    own(driver, unit);
    expect_late_nmi(driver, unit);
    if (driver->view.active & BIT(unit) ? needs_disabling(driver, unit)
                                        : chosen(driver, CHOICE_IBS_START) == START_CLEARS)
        probe_write(driver->probe, driver->pmu->counters[unit].control, 0);
    driver->finished &= ~BIT(unit);
    driver->starting |= BIT(unit);
    driver->planned.active |= BIT(unit);
    driver->planned.armed |= BIT(unit);
    return plan(driver, unit,
                pmu_enable_bits(driver->pmu, unit) | (counts_ops ? IBS_OP_COUNTS_OPS : 0) |
                    max_count(unit, -driver->slots[unit].loaded));
}

static struct driver_write plan_stop(struct driver *driver, unsigned unit, enum driver_stop way)
{
    (void)way;
    expect_late_nmi(driver, unit);
    driver->planned.active &= ~BIT(unit);
    return plan(driver, unit, 0);
}

/* One register holds the count and the enable bit, so a scenario's write is a load and a start or a stop. */
void adopt_ibs(struct driver *driver, unsigned unit, uint64_t value)
{
    own(driver, unit);
    if (value & IBS_MAX_COUNT)
        driver->slots[unit].loaded = -(int64_t)(value & IBS_MAX_COUNT) * IBS_COUNT_UNIT;
    if (value & pmu_enable_bits(driver->pmu, unit))
        plan_start(driver, unit, (struct pmu_config){0});
    else
        plan_stop(driver, unit, DRIVER_STOP_ZERO);
}

/* Even the longest period of IBS is short, so a unit that is to sample only once is stopped here. */
static void reload(struct driver *driver, unsigned unit, uint64_t control)
{
    struct driver_slot *slot = &driver->slots[unit];
    uint64_t enable = control & pmu_enable_bits(driver->pmu, unit);
    bool goes_on = enable && driver->owned & BIT(unit) && slot->period != DRIVER_LONG_PERIOD &&
                   driver->burst <= THROTTLE_NMIS;
    uint64_t mode = unit == PMU_IBS_OP ? control & IBS_OP_COUNTS_OPS : 0;
    slot->samples++;
    slot->reloads++;
    if (goes_on && needs_disabling(driver, unit))
        probe_write(driver->probe, driver->pmu->counters[unit].control, 0);
    probe_write(driver->probe, driver->pmu->counters[unit].control,
                goes_on ? enable | mode | max_count(unit, slot->period) : 0);
    driver->finished |= goes_on ? 0 : BIT(unit);
}

unsigned ibs_serve(struct driver *driver)
{
    uint64_t started = (driver->view.active | driver->starting) & ~driver->finished;
    uint64_t units = chosen(driver, CHOICE_STOPPED) == SERVE_STOPPED ? driver->owned : started;
    unsigned found = 0;
    for (units &= PMU_IBS_SET; units;) {
        unsigned unit = take_bit(&units);
        uint64_t control = probe_read(driver->probe, driver->pmu->counters[unit].control);
        if (!(control & pmu_ibs_valid_bit(driver->pmu, unit)))
            continue;
        reload(driver, unit, control);
        found++;
    }
    return found;
}

const struct unit_driver ibs_driver = {plan_load, plan_start, plan_stop, reload};
