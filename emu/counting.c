#include "emu/counting.h"

#include "emu/architecture.h"
#include "emu/deviations/hooks.h"
#include "emu/interrupts.h"
#include "emu/pmu.h"
#include "emu/samplers.h"

#define SLOTS_PER_CYCLE 4
#define BRANCHES_PER_MISPREDICT 16

static struct rate rate_of(const struct pmu *pmu, enum source source)
{
    struct rate cycles = deviate_cycles(pmu);

    switch (source) {
    case SOURCE_INSTRUCTIONS:
        return (struct rate){1, 1};
    case SOURCE_CYCLES:
        return cycles;
    case SOURCE_REFERENCE_CYCLES:
        return deviate_reference_cycles(pmu);
    case SOURCE_SLOTS:
        return (struct rate){SLOTS_PER_CYCLE * cycles.events, cycles.every};
    default:
        return (struct rate){0, 1};
    }
}

/* The events that a rate has made by that time. */
static uint64_t events_by(struct rate rate, uint64_t instructions)
{
    return (rate.every == 1 ? instructions : instructions / rate.every) * rate.events;
}

/* The time by which it has made so many. */
static uint64_t time_of(struct rate rate, uint64_t events)
{
    return (rate.events == 1 ? events : (events + rate.events - 1) / rate.events) * rate.every;
}

/*
 * With a cmask, a counter counts the cycles that have at least so many events; inverted, the other cycles;
 * with edge, the times that this begins. An event either comes in every cycle, or singly.
 */
static enum source filtered_source(const struct pmu *pmu, const struct program *program)
{
    if (program->source == SOURCE_NONE || (!program->cmask && !program->edge))
        return program->source;

    uint32_t per_cycle = program->source == SOURCE_SLOTS ? SLOTS_PER_CYCLE : 1;
    bool never = program->cmask > per_cycle;
    bool always = !never && rate_of(pmu, program->source).events >= rate_of(pmu, SOURCE_CYCLES).events;

    if (!never && !always)
        return program->invert && !program->edge ? SOURCE_CYCLES : program->source;
    return !program->edge && always != program->invert ? SOURCE_CYCLES : SOURCE_NONE;
}

static void assign(uint64_t *set, unsigned n, bool member)
{
    *set = member ? *set | bit(n) : *set & ~bit(n);
}

static void reprogram_one(struct pmu *pmu, unsigned n)
{
    struct counter *counter = &pmu->counters[n];
    struct program program = architecture_of(pmu)->program(pmu, n);

    deviate_program(pmu, n, &program);
    counter->program = program;
    counter->source = filtered_source(pmu, &program);
    counter->rate = deviate_rate(pmu, n, rate_of(pmu, counter->source));

    assign(&pmu->enabled, n, program.enabled);
    assign(&pmu->interrupting, n, program.interrupts);
    for (unsigned context = 0; context < CONTEXT_COUNT; context++) {
        bool ring = context & CONTEXT_USER ? program.user : program.kernel;
        bool mode = context & CONTEXT_GUEST ? program.guest : program.host;
        assign(&pmu->armed[context], n, program.enabled && ring && mode && counter->source != SOURCE_NONE);
    }
}

void counting_reprogram(struct pmu *pmu, uint64_t counters)
{
    while (counters)
        reprogram_one(pmu, take_lowest(&counters));
    counting_update(pmu);
}

uint64_t counting_gate(const struct pmu *pmu)
{
    return has_trait(pmu, TRAIT_GLOBAL) ? pmu->global_ctrl : pmu->present;
}

void counting_update(struct pmu *pmu)
{
    uint64_t gate = pmu->status & STATUS_FROZEN ? 0 : counting_gate(pmu);

    pmu->running = deviate_running(pmu, pmu->armed[pmu->context] & gate);
}

void pmu_set_context(struct pmu *pmu, unsigned context)
{
    bool changes_ring = (pmu->context ^ context) & CONTEXT_USER;

    pmu->context = context;
    counting_update(pmu);
    if (changes_ring)
        errata_ring_changed(pmu);
}

void counting_load(struct pmu *pmu, unsigned n, uint64_t value)
{
    struct counter *counter = &pmu->counters[n];

    pmu->pebs.armed &= ~bit(n);
    counter->value = counter->written = value & pmu->value_mask;
    counter->until_pmi = deviate_period(pmu, n, pmu->value_mask - counter->value + 1);
}

/* Before version 4 a freeze clears the global control; since then it sets a status bit. */
static void freeze(struct pmu *pmu)
{
    if (pmu->settings->generation.version >= 4)
        pmu->status |= STATUS_FROZEN;
    else
        pmu->global_ctrl = 0;
    counting_update(pmu);
}

static void wrap(struct pmu *pmu, unsigned n)
{
    uint64_t status = pmu->status | bit(n);

    pmu->stats.overflows++;
    pmu->pebs.armed |= pmu->pebs.enable & bit(n);
    if (!pmu->counters[n].value && is_on(pmu, QUIRK_STATUS_AFTER_ZERO))
        pmu->memory.flag_waits |= bit(n);
    else
        pmu->status = deviate_wrap(pmu, n, status);
}

static void request_pmi(struct pmu *pmu, unsigned n, uint64_t at)
{
    if (!(pmu->interrupting & bit(n)))
        return;
    if (pmu->debugctl & DEBUGCTL_FREEZE_ON_PMI)
        freeze(pmu);
    interrupts_raise(pmu, n, at);
}

/* `rate` spreads the events over the instructions just retired; with none, the one that matters is the last.
 */
static void count(struct pmu *pmu, unsigned n, uint64_t offered, struct rate rate)
{
    struct counter *counter = &pmu->counters[n];
    uint64_t events = deviate_events(pmu, n, offered);
    uint64_t sum = deviate_sum(pmu, n, counter->value + events);

    counter->value = sum & pmu->value_mask;
    if (sum > pmu->value_mask)
        wrap(pmu, n);
    if (events < counter->until_pmi) {
        counter->until_pmi -= events;
        return;
    }

    uint64_t beyond = events - counter->until_pmi;
    counter->until_pmi = deviate_next_period(pmu, n, pmu->value_mask + 1 - beyond);
    request_pmi(pmu, n, rate.events ? time_of(rate, events_by(rate, pmu->now) - beyond) : pmu->now);
}

void counting_add(struct pmu *pmu, unsigned n, uint64_t events)
{
    count(pmu, n, events, (struct rate){0, 1});
}

uint64_t counting_events_since(const struct pmu *pmu, unsigned n, uint64_t instructions, uint64_t branches)
{
    const struct counter *counter = &pmu->counters[n];

    if (counter->source == SOURCE_BRANCHES)
        return pmu->branches - branches;
    if (counter->source == SOURCE_MISPREDICTS)
        return pmu->branches / BRANCHES_PER_MISPREDICT - branches / BRANCHES_PER_MISPREDICT;
    return events_by(counter->rate, pmu->now) - events_by(counter->rate, instructions);
}

void pmu_advance_all(struct pmu *pmu, uint64_t instructions, uint64_t branches, uint64_t conditionals)
{
    uint64_t from = pmu->now, from_branches = pmu->branches,
             new_conditionals = conditionals - pmu->conditionals;

    if (instructions <= from)
        return;
    pmu->now = instructions;
    pmu->branches = branches;
    pmu->conditionals = conditionals;
    for (uint64_t set = pmu->running; set;) {
        unsigned n = take_lowest(&set);
        bool is_conditional = pmu->counters[n].source == SOURCE_CONDITIONAL_BRANCHES;
        count(pmu, n, is_conditional ? new_conditionals : counting_events_since(pmu, n, from, from_branches),
              pmu->counters[n].rate);
    }
}

void pmu_advance(struct pmu *pmu, uint64_t instructions, uint64_t branches)
{
    pmu_advance_all(pmu, instructions, branches, pmu->conditionals);
}

uint64_t counting_time_of(const struct pmu *pmu, unsigned n, uint64_t events)
{
    struct rate rate = pmu->counters[n].rate;

    return rate.events ? time_of(rate, events_by(rate, pmu->now) + events) : pmu->now + events;
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

struct horizon pmu_horizon(const struct pmu *pmu)
{
    /* A freeze acts on the other counters at the overflow itself, so that instant must be met too. */
    uint64_t skid = pmu->debugctl & DEBUGCTL_FREEZE_ON_PMI ? 0 : deviate_least_skid(pmu);
    uint64_t interrupt_at = earlier(interrupts_next_due(pmu), pmu->memory.unblock_at);
    uint64_t look_at = deviate_next_look(pmu);

    for (uint64_t set = pmu->running & pmu->interrupting; set;) {
        unsigned n = take_lowest(&set);
        uint64_t request_at = counting_time_of(pmu, n, pmu->counters[n].until_pmi);
        if (pmu->counters[n].rate.events)
            interrupt_at = earlier(interrupt_at, request_at + skid);
        else
            look_at = earlier(look_at, request_at);
    }
    if (pmu->pebs.enable)
        interrupt_at = earlier(interrupt_at, pebs_next_assist(pmu));
    interrupt_at = earlier(interrupt_at, ibs_next_sample(pmu));
    return (struct horizon){interrupt_at, earlier(look_at, interrupt_at)};
}

bool pmu_at_rest(const struct pmu *pmu)
{
    uint64_t armed = pmu->running;

    for (unsigned context = 0; context < CONTEXT_COUNT; context++)
        armed |= pmu->armed[context];
    return !armed && pmu->now >= pmu->free.watched_until && !pmu->in_flight_count &&
           ibs_next_sample(pmu) == NEVER && earlier(deviate_next_look(pmu), pmu->memory.unblock_at) == NEVER;
}
