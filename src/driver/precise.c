/* Counters that sample through PEBS. The processor reloads them, and the handler only empties the buffer. */
#include "src/driver/internal.h"
#include "src/pmu/control.h"
#include "src/pmu/msr.h"

static uint64_t planned_precise(const struct driver *driver)
{
    return pmu_has(driver->pmu, PMU_PEBS) ? driver->shadow->registers[driver->pmu->shared[ROLE_PEBS_ENABLE]]
                                          : 0;
}

/* An adopted write waits for its turn in a window, so only the register knows whether it has happened. */
uint64_t precise_counters(const struct driver *driver)
{
    return driver->were_precise ? probe_read(driver->probe, driver->pmu->shared[ROLE_PEBS_ENABLE])
                                : planned_precise(driver);
}

void follow_precise_period(struct driver *driver, unsigned counter)
{
    if (planned_precise(driver) & BIT(counter))
        store_set_reload(driver->units, counter, -driver->slots[counter].period);
}

static void write_shared(struct driver *driver, enum pmu_role role, uint64_t value)
{
    pmu_reg reg = driver->pmu->shared[role];
    driver->shadow->registers[reg] = value;
    probe_write(driver->probe, reg, value);
}

/* These registers start nothing by themselves, so they need not wait for their turn in a window. */
uint64_t prepare_precise(struct driver *driver, unsigned counter, bool precise)
{
    uint64_t enabled = planned_precise(driver);
    bool is_left_on = counter >= PMU_FIRST_FIXED && chosen(driver, CHOICE_PEBS_BIT) == PEBS_LEFT_ON;
    if (!precise) {
        if (enabled & BIT(counter) && !is_left_on)
            write_shared(driver, ROLE_PEBS_ENABLE, enabled & ~BIT(counter));
        return 0;
    }
    store_set_reload(driver->units, counter, -driver->slots[counter].period);
    if (driver->units->store.adaptive)
        write_shared(driver, ROLE_PEBS_DATA, PEBS_MEMORY_AND_REGISTERS);
    write_shared(driver, ROLE_PEBS_ENABLE, enabled | BIT(counter));
    return driver->units->store.adaptive ? pmu_adaptive_bit(counter) : 0;
}

/*
 * PEBS is unpredictable if its counter or its selector is written while it counts (SDM volume 3, "Precise
 * Distribution of Instructions Retired"). The global control therefore holds such counters during the write.
 */
void write_beside_pebs(struct driver *driver, pmu_reg reg, uint64_t value)
{
    const struct pmu *pmu = driver->pmu;
    pmu_reg global = pmu->shared[ROLE_GLOBAL_CONTROL];
    uint64_t held = 0;
    for (uint64_t set = planned_precise(driver) & driver->view.active & driver->shadow->registers[global];
         set;) {
        unsigned counter = take_bit(&set);
        held |=
            pmu->counters[counter].value == reg || pmu->counters[counter].control == reg ? BIT(counter) : 0;
    }
    if (held)
        probe_write(driver->probe, global, driver->shadow->registers[global] & ~held);
    probe_write(driver->probe, reg, value);
    if (held)
        probe_write(driver->probe, global, driver->shadow->registers[global]);
}

void adopt_precise(struct driver *driver, uint64_t counters)
{
    driver->were_precise |= planned_precise(driver) | counters;
    if (counters && driver->units->store.adaptive)
        write_shared(driver, ROLE_PEBS_DATA, PEBS_MEMORY_AND_REGISTERS);
    while (counters) {
        unsigned counter = take_bit(&counters);
        own(driver, counter);
        store_set_reload(driver->units, counter, -driver->slots[counter].period);
    }
}

bool driver_set_buffer(struct driver *driver, unsigned threshold, unsigned capacity, bool adaptive)
{
    if (planned_precise(driver))
        return false;
    store_set_buffer(driver->units, threshold, capacity, adaptive);
    return true;
}

static unsigned pmis_for(const struct debug_store *store, unsigned records)
{
    unsigned threshold = (unsigned)(store->threshold - store->base) / store->record_bytes;
    return records >= threshold ? records - threshold + 1 : 0;
}

/* Whoever empties the buffer next may do so before the PMI has come. */
void release_precise(struct driver *driver, unsigned counter)
{
    if ((planned_precise(driver) | driver->were_precise) & BIT(counter))
        expect_nmis(driver, pmis_for(&driver->units->store, store_look(driver->units)));
}

unsigned driver_drain(struct driver *driver)
{
    if (!pmu_has(driver->pmu, PMU_PEBS))
        return 0;
    unsigned records = store_drain(driver->units);
    /* A PMI can come after PEBS_ENABLE was cleared. Its records are of the counters that were precise. */
    uint64_t counters = precise_counters(driver);
    for (uint64_t set = (counters ? counters : driver->were_precise) & driver->owned; set;) {
        unsigned counter = take_bit(&set);
        driver->slots[counter].reloads += records;
        if (driver->burst > THROTTLE_NMIS)
            store_set_reload(driver->units, counter, -DRIVER_LONG_PERIOD);
    }
    return pmis_for(&driver->units->store, records);
}
