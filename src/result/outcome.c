#include "src/result/outcome.h"

#include <string.h>

void result_clear(struct result *result)
{
    memset(result, 0, offsetof(struct result, trace));
}

void outcome_clear(struct outcome *outcome, const struct scenario *scenario)
{
    memset(outcome, 0, offsetof(struct outcome, records) + scenario->record_count * sizeof(struct histogram));
}

/* At least as finely as a baseline tells findings apart. One that the log left out would pass there as known.
 */
static bool alike(const struct finding *a, const struct finding *b)
{
    return a->mechanism == b->mechanism && a->blames_driver == b->blames_driver && a->name == b->name;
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

static void widen(struct spread *all, const struct spread *more)
{
    if (!all->count) {
        *all = *more;
    } else if (more->count) {
        all->count += more->count;
        all->counters |= more->counters;
        all->cpus += more->first_cpu != all->first_cpu;
        all->line = all->line == more->line ? all->line : 0;
        all->least = more->least < all->least ? more->least : all->least;
        all->most = more->most > all->most ? more->most : all->most;
        all->followed += more->followed;
        all->after |= more->after;
    }
}

void outcome_add_finding(struct outcome *outcome, const struct placed_finding *finding)
{
    unsigned counter = finding->finding.counter;
    widen(&outcome->found[finding->finding.mechanism],
          &(struct spread){1, counter == PMU_NO_COUNTER ? 0 : BIT(counter), 1, finding->cpu,
                           finding->finding.line, finding->point[0], finding->point[0], finding->after != 0,
                           finding->after});
    outcome->totals.of[TOTAL_STRAY] += finding_is_stray(&finding->finding);
    outcome->totals.of[TOTAL_LOST] += finding->finding.kind == FOUND_LOST;
    keep_finding(outcome, finding);
}

void outcome_merge(struct outcome *all, const struct outcome *one, const struct scenario *scenario)
{
    totals_add(&all->totals, &one->totals);
    for (unsigned mechanism = 0; mechanism < MECHANISMS; mechanism++)
        widen(&all->found[mechanism], &one->found[mechanism]);
    for (unsigned i = 0; i < one->finding_count; i++)
        keep_finding(all, &one->findings[i]);
    for (unsigned i = 0; i < scenario->mark_count; i++) {
        all->marks[i].hits += one->marks[i].hits;
        all->marks[i].tries += one->marks[i].tries;
        if (one->marks[i].refusal.reg) {
            all->marks[i].refusal = one->marks[i].refusal;
            all->marks[i].cpu = one->marks[i].cpu;
        }
    }
    for (unsigned i = 0; i < scenario->record_count; i++)
        histogram_merge(&all->records[i], &one->records[i]);
    if (!all->clues.read)
        all->clues = one->clues;
    if (!all->error.kind)
        all->error = one->error;
}

uint64_t outcome_count(const struct outcome *outcome, enum finding_kind kind)
{
    uint64_t count = 0;
    for (unsigned mechanism = 0; mechanism < MECHANISMS; mechanism++)
        count += mechanism_types[mechanism].kind == kind ? outcome->found[mechanism].count : 0;
    return count;
}
