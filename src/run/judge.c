/* Gives the probe's records to the checker, and enters findings and errors in the scenario's outcome. */
#include "src/probe/clues.h"
#include "src/run/internal.h"

enum {
    /* More than both rings hold. If one call judges so many, NMIs come faster than they can be judged. */
    ENDLESS_RECORDS = 8 * PROBE_RECORDS,
    /* A scenario ends after so many findings that each took a long wait or many repetitions. */
    MOST_SLOW_FINDINGS = 4
};

static void begin_storm(struct runner *r)
{
    if (!r->storm)
        put_record(r, REC_UNSURE);
    r->storm = true;
}

void judge_records(struct runner *r)
{
    unsigned judged = 0;
    probe_check_mail(&r->probe);
    for (const struct record *record; (record = probe_take(&r->probe));) {
        if (++judged == ENDLESS_RECORDS)
            begin_storm(r);
        /* The trace gets the record first, because a finding refers to the latest entry. */
        struct record *entry = trace_add(&r->trace, record);
        uint8_t remarks = checker_judge(&r->checker, record);
        if (entry)
            entry->flags |= remarks;
    }
}

void judge_snapshot(struct runner *r)
{
    units_snapshot(&r->units);
    judge_records(r);
}

void stop_scenario(struct runner *r)
{
    r->stopped = true;
    r->team->abandoned = true;
}

void skip_scenario(struct runner *r, const char *reason)
{
    r->team->skip = reason;
    stop_scenario(r);
}

void scenario_error(struct runner *r, const char *kind, const char *format, ...)
{
    struct run_error *error = &r->outcome.error;
    if (in_handler(r)) {
        r->handling.faulted = true;
        return;
    }
    stop_scenario(r);
    if (error->kind)
        return;
    *error = (struct run_error){.kind = kind, .cpu = r->cpu, .line = r->probe.line};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

void count_slow_finding(struct runner *r)
{
    if (++r->slow_findings >= MOST_SLOW_FINDINGS)
        stop_scenario(r);
}

static struct placed_finding place(const struct runner *r, const struct finding *finding)
{
    const struct scenario *scenario = r->scenario;
    struct placed_finding placed = {.finding = *finding, .cpu = r->cpu, .trial = r->trials};
    if (!finding->line)
        placed.finding.line = r->probe.line;
    if (finding->counter == PMU_NO_COUNTER && scenario->counter_count)
        placed.finding.counter = (uint8_t)r->variables[scenario->counters[0].variable];
    for (unsigned i = 0; i < scenario->sweep_count; i++)
        placed.point[i] = r->variables[scenario->sweeps[i].variable];
    return placed;
}

/*
 * Returns the bit of the mechanism that a finding follows in this run of the trial, or 0. The checker learns
 * of a wrong count only when the counter is next read, so an expectation can notice the same fault sooner.
 * Expectations that failed earlier in the run therefore count as following the checker's first finding.
 */
static uint64_t note_order(struct runner *r, enum mechanism mechanism)
{
    struct trial *trial = &r->trial;
    if (trial->first_mechanism)
        return trial->first_mechanism & ~BIT(mechanism);
    if (mechanism == HOW_EXPECTATION) {
        trial->unmet_before++;
        return 0;
    }
    struct spread *unmet = &r->outcome.found[HOW_EXPECTATION];
    trial->first_mechanism = BIT(mechanism);
    unmet->followed += trial->unmet_before;
    unmet->after |= trial->unmet_before ? BIT(mechanism) : 0;
    return 0;
}

void add_finding(struct runner *r, const struct finding *finding)
{
    if (finding->difference) {
        struct mark_count *count = &r->outcome.marks[finding->difference - 1];
        *count = (struct mark_count){count->hits + 1, .refusal = finding->refusal, .cpu = r->cpu};
        return;
    }
    struct placed_finding placed = place(r, finding);
    if (!r->outcome.finding_count) {
        trace_note_finding(&r->trace);
        units_dump(&r->units, &r->dump);
        r->learnt = checker_learnt(&r->checker);
    }
    if (finding->kind == FOUND_UNEXPLAINED && !r->outcome.clues.read) {
        r->outcome.clues = read_nmi_clues(r->cpu);
        put_record(r, REC_UNTIMED);
    }
    placed.after = note_order(r, finding->mechanism);
    outcome_add_finding(&r->outcome, &placed);
    r->trial.failed = true;
    if (r->assignment->stop_at_finding)
        r->assignment->found = true;

    if (checker_sees_storm(&r->checker))
        begin_storm(r);
    if (finding->kind == FOUND_HANDLER || finding->kind == FOUND_FAULT)
        stop_scenario(r);
    if (finding->kind == FOUND_LOST || finding->kind == FOUND_UNDERCOUNT)
        count_slow_finding(r);
}

void runner_found(void *runner, const struct finding *finding, enum certainty certainty)
{
    struct runner *r = runner;
    struct finding whole = *finding;
    if (finding->kind == FOUND_EXPECTATION) {
        whole.text = r->unmet.text;
        whole.name = r->unmet.name;
        whole.difference = finding->difference ? r->unmet.difference : 0;
        text_format(whole.expected, sizeof whole.expected, "%s", r->unmet.expected);
    }
    if (finding->kind == FOUND_EXPECTATION || finding->kind == FOUND_FAULT)
        whole.refusal = r->trial.refusal;
    if (certainty == CERTAIN)
        add_finding(r, &whole);
    else
        repeat_note(&r->repeater, &whole, certainty);
}
