/* Trial runs of the hardware whose use depends on the processor's model, and not on the architecture alone.
 */
#include "src/unit/qualify.h"

#include "src/hal/access.h"
#include "src/pmu/control.h"
#include "src/pmu/msr.h"
#include "src/unit/entry.h"

enum {
    TURNS = 64,
    INSTRUCTIONS = TURNS * ACCESS_SPIN_INSTRUCTIONS,
    /* A fault that strikes now and then must get a finding, and not disqualify the counter. */
    ATTEMPTS = 4,
    RETIRING_COUNTER = PMU_FIRST_FIXED + 6,
    PRECISE_PERIOD = 1024
};

static void write(const struct pmu *pmu, pmu_reg reg, uint64_t value)
{
    hal_wrmsr_safe(pmu->registers[reg].msr, value);
}

/* Runs one counter over INSTRUCTIONS, and returns its value. Only the global control starts and stops it. */
static uint64_t run(const struct units *units, unsigned counter, int64_t from, struct pmu_config config)
{
    const struct pmu *pmu = units->pmu;
    const struct pmu_counter *registers = &pmu->counters[counter];
    pmu_reg global = pmu->shared[ROLE_GLOBAL_CONTROL];
    uint64_t firmwares = units->clean->registers[global] & pmu->owned;
    uint64_t value = 0;
    config.rings = PMU_ALL_RINGS;
    config.enabled = true;
    write(pmu, global, firmwares);
    write(pmu, registers->value, (uint64_t)from & registers->mask);
    if (config.precise)
        write(pmu, pmu->shared[ROLE_PEBS_ENABLE], BIT(counter));
    write(pmu, registers->control,
          units->clean->registers[registers->control] | pmu_encode(pmu, counter, config));
    write(pmu, global, firmwares | BIT(counter));
    access_spin(TURNS);
    write(pmu, global, firmwares);
    hal_rdmsr_safe(pmu->registers[registers->value].msr, &value);
    pmu_write_state(pmu, units->clean);
    return value;
}

/*
 * Of the three top-down counters, only the one for retiring slots must count any work. The others count bad
 * speculation and a starved front end, of which a row of NOPs may have none (Linux
 * arch/x86/events/intel/core.c).
 */
static void qualify_top_down(const struct units *units, struct pmu *pmu)
{
    if (pmu->idle & pmu->usable & BIT(RETIRING_COUNTER) &&
        run(units, RETIRING_COUNTER, 0, (struct pmu_config){.event = PMU_SLOT_SHARE}) >= INSTRUCTIONS / 4)
        pmu->idle &= ~BIT(RETIRING_COUNTER);
}

static bool gives_one_record(struct units *units, unsigned counter)
{
    bool has_instructions = units->pmu->able[PMU_INSTRUCTIONS] & BIT(counter);
    struct pmu_config config = {has_instructions ? PMU_INSTRUCTIONS : PMU_CYCLES, .precise = true};
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        store_prepare_trial_run(units, counter);
        run(units, counter, -PRECISE_PERIOD, config);
        bool has_one = units->store.index - units->store.base == units->store.record_bytes;
        store_reset(units);
        if (has_one)
            return true;
    }
    return false;
}

uint64_t units_qualify(struct units *units, struct pmu *pmu)
{
    uint64_t failed = 0;
    qualify_top_down(units, pmu);
    for (uint64_t set = pmu->strict ? 0 : pmu->precise & pmu->usable; set;) {
        unsigned counter = take_bit(&set);
        put_bit(&failed, counter, !gives_one_record(units, counter));
    }
    pmu->precise &= ~failed;
    return failed;
}
