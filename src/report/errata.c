/* The errata that were worked around, that showed, or that a finding may be. */
#include "src/report/log.h"
#include "src/report/report.h"

enum {
    FIRST_UPPER_COUNTER = 4
};

static void report_erratum(enum erratum erratum, uint64_t count, const char *action)
{
    const struct erratum_type *type = &erratum_types[erratum];
    if (!count)
        return;
    log_begin("# erratum name=%s count=%lu action=%s", type->name, count, action);
    log_text("text", type->effect);
    log_text("source", type->source);
    log_end();
}

void report_workarounds(const struct pmu_facts *cpus, unsigned cpu_count)
{
    for (unsigned erratum = 0; erratum < ERRATA; erratum++) {
        unsigned count = 0;
        for (unsigned cpu = 0; cpu < cpu_count; cpu++)
            count += pmu_avoids(&cpus[cpu].pmu, erratum);
        report_erratum(erratum, count, "avoided");
    }
}

static bool fits(enum erratum erratum, const struct finding *finding)
{
    switch (erratum) {
    case ERRATUM_UPPER_COUNTERS:
        return finding->mechanism == HOW_DEAD && finding->counter >= FIRST_UPPER_COUNTER &&
               finding->counter < PMU_FIRST_FIXED;
    case ERRATUM_SHARED_PMI_LOST:
        return finding->mechanism == HOW_NO_PMI || finding->mechanism == HOW_OVERDUE;
    case ERRATUM_RESERVED_STATUS:
        return finding->mechanism == HOW_RESERVED_BIT;
    case ERRATUM_IBS_IDLE:
        return finding->kind == FOUND_UNEXPLAINED && pmu_is_ibs(finding->counter);
    case ERRATUM_RETIRE_OVERCOUNT:
        return finding->mechanism == HOW_SURPLUS;
    default:
        return false;
    }
}

void report_errata(const struct report *report)
{
    const struct outcome *all = &report->result->all;
    for (unsigned tolerance = 0; tolerance < TOLERANCES; tolerance++)
        if (tolerance_types[tolerance].erratum)
            report_erratum(tolerance_types[tolerance].erratum, all->totals.tolerances[tolerance], "excused");
    for (unsigned erratum = 0; erratum < ERRATA; erratum++) {
        uint64_t count = 0;
        for (const struct placed_finding *placed = all->findings; placed < all->findings + all->finding_count;
             placed++)
            count +=
                pmu_has_erratum(&report->cpus[placed->cpu].pmu, erratum) && fits(erratum, &placed->finding);
        report_erratum(erratum, count, "suspected");
    }
}
