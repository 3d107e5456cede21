/* Makes one result of what each CPU saw. */
#include "src/run/worker.h"

#include <string.h>

/* How much of the trial before the failing one a timeline shows. */
enum {
    TRACE_LEAD_IN = 4
};

void totals_add(struct run_totals *into, const struct run_totals *from)
{
    into->trials += from->trials;
    into->repeated += from->repeated;
    into->smis += from->smis;
    into->pauses += from->pauses;
    into->ledger.overflows += from->ledger.overflows;
    into->ledger.nmis += from->ledger.nmis;
    into->ledger.sent += from->ledger.sent;
    into->ledger.stray += from->ledger.stray;
    into->ledger.lost += from->ledger.lost;
    into->ledger.late += from->ledger.late;
    into->ledger.merged += from->ledger.merged;
    into->ledger.dropped += from->ledger.dropped;
    into->ledger.reported += from->ledger.reported;
    into->ledger.stuck += from->ledger.stuck;
}

/* As a baseline tells findings apart. One that the log left out would pass there as known. */
static bool alike(const struct finding *a, const struct finding *b)
{
    return a->kind == b->kind && a->blames_driver == b->blames_driver &&
           (a->kind != FOUND_EXPECTATION || a->line == b->line);
}

static unsigned count_alike(const struct outcome *outcome, const struct placed_finding *finding)
{
    unsigned count = 0;
    for (unsigned i = 0; i < outcome->finding_count; i++)
        count += alike(&outcome->findings[i].finding, &finding->finding);
    return count;
}

/* When there is no room left, a finding unlike all the others takes the place of a repeat. */
static void keep_finding(struct outcome *outcome, const struct placed_finding *finding)
{
    unsigned kept = count_alike(outcome, finding);
    if (kept < RESULT_FINDINGS_ALIKE && outcome->finding_count < RESULT_FINDINGS) {
        outcome->findings[outcome->finding_count++] = *finding;
        return;
    }
    for (unsigned i = RESULT_FINDINGS - 1; !kept && i > 0; i--) {
        if (count_alike(outcome, &outcome->findings[i]) > 1) {
            outcome->findings[i] = *finding;
            return;
        }
    }
}

void outcome_add_finding(struct outcome *outcome, const struct placed_finding *finding)
{
    outcome->found[finding->finding.kind]++;
    keep_finding(outcome, finding);
}

static void merge_outcome(const struct scenario *scenario, struct outcome *all, const struct outcome *one)
{
    totals_add(&all->totals, &one->totals);
    for (unsigned kind = 0; kind < FINDING_KINDS; kind++)
        all->found[kind] += one->found[kind];
    for (unsigned i = 0; i < one->finding_count; i++)
        keep_finding(all, &one->findings[i]);
    for (unsigned i = 0; i < scenario->mark_count; i++) {
        all->marks[i].hits += one->marks[i].hits;
        all->marks[i].tries += one->marks[i].tries;
    }
    for (unsigned i = 0; i < scenario->record_count; i++)
        histogram_merge(&all->records[i], &one->records[i]);
    if (!all->error.kind)
        all->error = one->error;
}

/* The platform's findings come before the driver's, which they may have caused; then the lowest CPU's. */
static const struct worker *first_finder(const struct machine *machine)
{
    const struct worker *first = NULL;
    for (unsigned cpu = 0; cpu < machine->cpu_count; cpu++) {
        const struct worker *w = machine->workers[cpu];
        if (w->outcome.finding_count && (!first || first->outcome.findings[0].finding.blames_driver >
                                                       w->outcome.findings[0].finding.blames_driver))
            first = w;
    }
    return first;
}

/* Each CPU's records stay in their order, although a main line's time stamp can be older than an NMI before
 * it. */
static void add_trace(struct result *result, const struct worker *w, unsigned room)
{
    uint32_t count = w->trace.count - w->trace.trial_entry + TRACE_LEAD_IN;
    if (count > w->trace.count)
        count = w->trace.count;
    if (count > room)
        count = room;
    uint64_t tsc = 0;
    for (uint32_t i = w->trace.count - count; i != w->trace.count && result->timeline_count < RESULT_TIMELINE;
         i++) {
        struct timeline_entry entry = {w->trace.entries[i % TRACE_RECORDS], w->cpu};
        tsc = entry.record.tsc = entry.record.tsc > tsc ? entry.record.tsc : tsc;
        unsigned at = result->timeline_count++;
        for (; at > 0 && result->timeline[at - 1].record.tsc > tsc; at--)
            result->timeline[at] = result->timeline[at - 1];
        result->timeline[at] = entry;
    }
}

static void make_timeline(const struct machine *machine, const struct worker *finder, struct result *result)
{
    result->dump = finder->dump;
    add_trace(result, finder, TRACE_RECORDS * 3 / 4);
    unsigned room = RESULT_TIMELINE - result->timeline_count;
    for (unsigned cpu = 0; cpu < machine->cpu_count; cpu++) {
        const struct worker *w = machine->workers[cpu];
        if (w != finder && w->first_team == finder->first_team)
            add_trace(result, w, room / (finder->first_team->size - 1) + 1);
    }
}

static void note_unmet(const struct scenario *scenario, const struct mark *mark, unsigned cpu,
                       struct outcome *all)
{
    const char *name = scenario->text + mark->name;
    if (mark->kind == MARK_COVER && !all->error.kind) {
        all->error = (struct run_error){.kind = "inconclusive", .cpu = cpu, .line = mark->line};
        text_format(all->error.text, sizeof all->error.text,
                    "no trial covered '%s', so a pass would mean nothing", name);
    } else if (mark->kind == MARK_SOMETIMES) {
        struct placed_finding never = {.cpu = cpu,
                                       .finding = {.kind = FOUND_EXPECTATION,
                                                   .counter = PMU_NO_COUNTER,
                                                   .blames_driver = mark->blames_driver,
                                                   .line = mark->line,
                                                   .text = mark->name,
                                                   .expected = "sometimes",
                                                   .seen = "never"}};
        outcome_add_finding(all, &never);
    }
}

/* Each CPU that reached a mark must have met it, and some CPU must have reached it. */
static void check_marks(const struct machine *machine, struct outcome *all)
{
    const struct scenario *scenario = machine->scenario;
    for (unsigned i = 0; i < scenario->mark_count; i++) {
        if (!all->marks[i].tries)
            note_unmet(scenario, &scenario->marks[i], 0, all);
        for (unsigned cpu = 0; cpu < machine->cpu_count; cpu++) {
            const struct outcome *one = &machine->workers[cpu]->outcome;
            if (one->marks[i].tries && !one->marks[i].hits && !*one->skip)
                note_unmet(scenario, &scenario->marks[i], cpu, all);
        }
    }
}

void machine_merge(const struct machine *machine, struct result *result)
{
    struct outcome *all = &result->all;
    const struct worker *finder = first_finder(machine);
    const char *skip = NULL;
    bool ran = false;
    if (finder) {
        merge_outcome(machine->scenario, all, &finder->outcome);
        make_timeline(machine, finder, result);
    }
    for (unsigned cpu = 0; cpu < machine->cpu_count; cpu++) {
        const struct worker *w = machine->workers[cpu];
        if (!finder || cpu != finder->cpu)
            merge_outcome(machine->scenario, all, &w->outcome);
        if (*w->outcome.skip && !skip)
            skip = w->outcome.skip;
        ran |= !*w->outcome.skip && w->outcome.totals.trials;
    }
    memcpy(result->sweep, machine->workers[0]->sweep, sizeof result->sweep);
    if (finder || all->error.kind)
        return;
    if (ran)
        check_marks(machine, all);
    else
        text_format(all->skip, sizeof all->skip, "%s",
                    skip ? skip : "too few counters of the kinds that it needs");
}
