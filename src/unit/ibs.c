/* AMD's instruction-based sampling. The fetch unit and the op unit each have one control register. */
#include "src/pmu/control.h"
#include "src/result/tolerance.h"
#include "src/unit/unit.h"

/* FreeBSD waits this long for an op that was tagged before a stop (sys/dev/hwpmc/hwpmc_ibs.c). */
enum {
    LATE_SAMPLE_US = 50
};

static void snapshot(struct units *units, struct snapshot *snapshot)
{
    for (uint64_t set = units->probe->watched & PMU_IBS_SET; set;) {
        unsigned number = take_bit(&set);
        uint64_t control = probe_snapshot_read(units->probe, units->pmu->counters[number].control);
        put_bit(&snapshot->due, number, control & pmu_ibs_valid_bit(units->pmu, number));
    }
}

static void acknowledge(struct units *units, const struct snapshot *snapshot)
{
    for (uint64_t set = snapshot->due & PMU_IBS_SET; set;)
        probe_write(units->probe, units->pmu->counters[take_bit(&set)].control, 0);
}

/* The write erases the valid bit, so a read comes just before it. */
static void stop(struct units *units, const struct leftovers *left)
{
    (void)left;
    snapshot(units, &(struct snapshot){0});
    for (uint64_t set = units->probe->watched & PMU_IBS_SET; set;)
        clean_register(units, units->pmu->counters[take_bit(&set)].control);
}

/* A sample may finish just after the stop, and must not be left for the next trial. */
static void clear(struct units *units, const struct leftovers *left)
{
    struct snapshot late = {0};
    (void)left;
    if (!(units->probe->watched & PMU_IBS_SET))
        return;
    uint32_t instructions = 0;
    for (uint64_t end = hal_tsc() + LATE_SAMPLE_US * hal_tsc_per_ms() / 1000; hal_tsc() < end;)
        instructions += probe_spin(units->probe, instructions);
    snapshot(units, &late);
    acknowledge(units, &late);
}

const struct unit ibs_unit = {snapshot, acknowledge, stop, clear};
