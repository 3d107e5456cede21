/* What follows a scenario's test point. */
#include "src/report/log.h"
#include "src/report/report.h"

#include <string.h>

enum {
    LIST_BYTES = 3000
};

static void report_stats(const struct report *report)
{
    const struct totals *totals = &report->result->all.totals;
    log_begin("# stats");
    report_totals(totals);
    log_number("late", totals->of[TOTAL_LATE]);
    log_number("merged", totals->of[TOTAL_MERGED]);
    log_number("dropped", totals->of[TOTAL_DROPPED]);
    log_number("repeated", totals->of[TOTAL_REPEATED]);
    if (report->programs)
        log_number("programs", report->programs);
    log_number("ms", report->span.ms);
    log_number("ambiguous", totals->of[TOTAL_AMBIGUOUS]);
    log_number("unsure", totals->of[TOTAL_UNSURE]);
    report_blind(totals, report->span);
    log_end();
}

/* Whole items only: a list that is too long is cut short. */
static bool has_room(const char *list)
{
    return strlen(list) < LIST_BYTES - 64;
}

static void report_sweep(const struct report *report)
{
    static const char *const names[] = {[OUTCOME_NONE] = "none",
                                        [OUTCOME_BEFORE] = "before",
                                        [OUTCOME_AT] = "at",
                                        [OUTCOME_AFTER] = "after",
                                        [OUTCOME_FINDING] = "finding"};
    const struct sweep *sweep = &report->scenario->sweeps[0];
    const uint8_t *outcomes = report->result->sweep;
    uint32_t points = sweep->points < RESULT_SWEEP ? sweep->points : RESULT_SWEEP;
    char list[LIST_BYTES] = "";
    for (uint32_t first = 0, last = 0; first < points && has_room(list); first = last + 1) {
        for (last = first; last + 1 < points && outcomes[last + 1] == outcomes[first];) {
            if (sweep_value(sweep, last + 1) <= sweep_value(sweep, last))
                break;
            last++;
        }
        if (outcomes[first] != OUTCOME_UNTRIED)
            text_append(list, sizeof list, "%s%ld..%ld:%s", *list ? "," : "", sweep_value(sweep, first),
                        sweep_value(sweep, last), names[outcomes[first]]);
    }
    if (*list)
        log_line("# sweep name=%s outcomes=%s", report->scenario->variables[sweep->variable].name, list);
}

static void report_profile(const char *name, const struct histogram *histogram)
{
    char list[LIST_BYTES] = "";
    /* Four bars for each doubling are enough to see the shape, and always fit on the line. */
    enum {
        GROUP = HISTOGRAM_STEPS / 4
    };
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS && has_room(list);) {
        unsigned first = bucket;
        uint64_t count = 0;
        for (unsigned end = bucket + (bucket < 2 * HISTOGRAM_STEPS ? 1 : GROUP); bucket < end; bucket++)
            count += histogram->buckets[bucket];
        if (count)
            text_append(list, sizeof list, "%s%lu:%lu", *list ? "," : "", histogram_bucket_start(first),
                        count);
    }
    log_line("# profile name=%s count=%lu min=%lu median=%lu p99=%lu max=%lu histogram=%s", name,
             histogram->count, histogram->min, histogram_percentile(histogram, 50),
             histogram_percentile(histogram, 99), histogram->max, list);
}

static void report_quirk(const char *name, uint64_t count)
{
    if (count)
        log_line("# quirk name=%s count=%lu", name, count);
}

static void report_marks(const struct report *report)
{
    const struct scenario *scenario = report->scenario;
    const struct outcome *all = &report->result->all;
    for (unsigned i = 0; i < scenario->mark_count; i++) {
        const struct mark *mark = &scenario->marks[i];
        const char *name = scenario->text + mark->name;
        if (mark->kind == MARK_RECORD && all->records[mark->record].count)
            report_profile(name, &all->records[mark->record]);
        else if (mark->kind == MARK_TALLY && all->marks[i].tries)
            log_line("# tally name=%s count=%lu of=%lu", name, all->marks[i].hits, all->marks[i].tries);
        else if (mark->kind == MARK_QUIRK && !all->finding_count)
            report_quirk(name, all->marks[i].hits);
    }
    report_quirk("paused", all->totals.of[TOTAL_PAUSES]);
    report_quirk("smi", all->totals.of[TOTAL_SMIS]);
    report_quirk("nested-nmi", all->finding_count ? 0 : all->totals.tolerances[TOLERANCE_NESTED]);
    report_quirk("status-comes-back",
                 all->finding_count ? 0 : all->totals.tolerances[TOLERANCE_STATUS_COMES_BACK]);
}

static void report_tolerances(const struct totals *totals)
{
    for (unsigned tolerance = 0; tolerance < TOLERANCES; tolerance++)
        if (totals->tolerances[tolerance] && tolerance != NO_TOLERANCE && !tolerance_types[tolerance].differs)
            log_line("# excuse name=%s count=%lu", tolerance_types[tolerance].name,
                     totals->tolerances[tolerance]);
}

void report_result(const struct report *report)
{
    const struct outcome *all = &report->result->all;
    if (all->finding_count)
        report_findings(report);
    if (all->error.kind)
        report_error(&all->error, all->error.text, report->path);
    if (report->drill)
        report_drill(report->drill);
    if (!all->totals.of[TOTAL_TRIALS])
        return;
    report_stats(report);
    if (report->scenario->sweep_count && all->totals.of[TOTAL_OVERFLOWS])
        report_sweep(report);
    report_marks(report);
    report_tolerances(&all->totals);
    report_errata(report);
}
