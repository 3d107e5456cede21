/* Interrupts that come at another time, in another place, twice or not at all. */
#include "emu/deviations/hooks.h"
#include "emu/interrupts.h"

/* In instructions, unless named otherwise. */
#define DOUBLE_DELAY 20
#define EARLY_EVENTS 100         /* more than the default skid, which would hide it */
#define SLIGHTLY_EARLY_EVENTS 40 /* fewer than the way into a handler takes */
#define LATE_SKID 1500
#define JITTER 40
#define TAIL_SKID 50000
#define TAIL_ONE_IN 2000
#define EMPTY_NMI_DELAY 40
#define STORM_INTERVAL 100
#define STORM_TRIES 1000 /* in a row against a masked LVTPC, and the storm is over */
#define SHORTEST_REPEAT_EVENTS 1000
#define LVT_POLL_INTERVAL 64

uint64_t deviate_period(struct pmu *pmu, unsigned n, uint64_t until_pmi)
{
    const struct counter *counter = &pmu->counters[n];

    pmu->memory.stuck &= ~bit(n);
    pmu->memory.flag_waits &= ~bit(n);
    if (is_on(pmu, QUIRK_PMI_AFTER_ZERO))
        until_pmi++;
    if (!pmu->memory.entered)
        return until_pmi;
    if ((pmu->running & bit(n)) && strikes(pmu, FAULT_STALE_PERIOD, n))
        return counter->until_pmi;
    if (until_pmi > bit(32) && (uint32_t)counter->value && strikes(pmu, FAULT_NMI_AT_BIT_32, n))
        return bit(32) - (uint32_t)counter->value;
    if (counter->value && strikes(pmu, FAULT_EARLY_NMI, n))
        return until_pmi > EARLY_EVENTS ? until_pmi - EARLY_EVENTS : 1;
    if (until_pmi > SLIGHTLY_EARLY_EVENTS && counter->value && strikes(pmu, FAULT_NMI_BEFORE_WRAP, n))
        return until_pmi - SLIGHTLY_EARLY_EVENTS;
    if (!counter->value && strikes(pmu, FAULT_ZERO_OVERFLOWS, n))
        return 1;
    return until_pmi;
}

uint64_t deviate_next_period(struct pmu *pmu, unsigned n, uint64_t until_pmi)
{
    uint64_t period = pmu->value_mask - pmu->counters[n].written + 1;

    if (strikes(pmu, FAULT_REPEATING_PERIOD, n))
        return period < SHORTEST_REPEAT_EVENTS ? SHORTEST_REPEAT_EVENTS : period;
    return until_pmi;
}

uint64_t deviate_least_skid(const struct pmu *pmu)
{
    uint64_t skid = is_on(pmu, QUIRK_SKID_JITTER) ? pmu->settings->skid / 2 : pmu->settings->skid;
    if (is_on(pmu, FAULT_NMI_BEFORE_WRAP))
        return 0;

    return is_on(pmu, QUIRK_LATE_NMI) ? skid + LATE_SKID : skid;
}

uint64_t deviate_skid(struct pmu *pmu)
{
    uint64_t skid = deviate_least_skid(pmu);

    if (!is_on(pmu, QUIRK_SKID_JITTER) || is_on(pmu, FAULT_NMI_BEFORE_WRAP))
        return skid;
    if (random_below(pmu, TAIL_ONE_IN) == 0)
        return skid + TAIL_SKID + random_below(pmu, TAIL_SKID / 10);
    return skid + random_below(pmu, pmu->settings->skid + JITTER);
}

static void add_extra(struct pmu *pmu, uint64_t due)
{
    interrupts_queue(pmu, (struct pmi){due, NO_COUNTER, .forced = true});
}

bool deviate_raise(struct pmu *pmu, struct pmi pmi, uint64_t at)
{
    if (strikes(pmu, FAULT_LOST_NMI, pmi.counter))
        return false;
    if ((pmu->context & CONTEXT_USER) && strikes(pmu, FAULT_LOST_USER_NMI, pmi.counter))
        return false;
    if ((pmu->context & CONTEXT_GUEST) && strikes(pmu, FAULT_LOST_GUEST_NMI, pmi.counter))
        return false;
    if ((pmu->enabled & ~bit(pmi.counter)) && strikes(pmu, FAULT_LOST_SHARED_NMI, pmi.counter))
        return false;
    if (at == pmu->memory.trap_at && strikes(pmu, FAULT_EXIT_RESETS, pmi.counter))
        pmu->host->reset(pmu->cpu);
    if (strikes(pmu, FAULT_DOUBLE_NMI, pmi.counter))
        add_extra(pmu, pmi.due + DOUBLE_DELAY);
    if (at == pmu->memory.trap_at && strikes(pmu, FAULT_TRAP_DOUBLE_NMI, pmi.counter))
        add_extra(pmu, pmi.due + DOUBLE_DELAY);
    if (pmu->pebs.enable & bit(pmi.counter) && strikes(pmu, FAULT_PEBS_DOUBLE_PMI, pmi.counter))
        add_extra(pmu, pmi.due + DOUBLE_DELAY);
    if (strikes(pmu, FAULT_ECHO_NMI, pmi.counter))
        add_extra(pmu, pmi.due + ECHO_DELAY);
    return true;
}

/* A storm is one interrupt without a counter, which queues itself anew. */
static void feed_storm(struct pmu *pmu, struct pmi pmi, bool masked)
{
    struct memory *memory = &pmu->memory;

    if (pmi.counter != NO_COUNTER && (masked || memory->storm_tries))
        return;
    memory->storm_tries = masked ? memory->storm_tries - (memory->storm_tries > 0) : STORM_TRIES;
    if (memory->storm_tries && strikes(pmu, FAULT_STORM, NO_COUNTER))
        interrupts_queue(pmu, (struct pmi){.due = pmu->now + STORM_INTERVAL, .counter = NO_COUNTER});
}

static void send_to_neighbour(struct pmu *pmu)
{
    pmu->stats.pmis += pmu->host->send_to_neighbour(pmu->cpu);
}

/* A fault's extra NMI passes the mask that the real one set, but not an LVTPC that was put back to reset. */
static void deviate_lvt(struct pmu *pmu, struct pmi pmi, uint32_t *lvt)
{
    bool is_nmi = (*lvt & LVT_MODE) == LVT_NMI;

    if (pmi.forced)
        *lvt = is_nmi ? LVT_NMI : LVT_MASKED;
    if ((*lvt & LVT_MASKED) && is_nmi && strikes(pmu, FAULT_MASK_IGNORED, pmi.counter))
        *lvt &= ~LVT_MASKED;
    if (!(*lvt & LVT_MASKED) && !is_nmi && strikes(pmu, FAULT_MODE_IGNORED, pmi.counter))
        *lvt = LVT_NMI;
}

bool deviate_delivery(struct pmu *pmu, struct pmi pmi, uint32_t *lvt)
{
    deviate_lvt(pmu, pmi, lvt);
    if (is_on(pmu, FAULT_STORM) && !pmi.forced)
        feed_storm(pmu, pmi, *lvt & LVT_MASKED);
    if (*lvt & LVT_MASKED) {
        pmu->memory.pmi_held |= is_on(pmu, QUIRK_MASKED_PMI_HELD);
        return true;
    }
    if (pmi.counter == NO_COUNTER)
        return true;
    if (is_on(pmu, QUIRK_EMPTY_NMI) && pmu->host->nmi_busy(pmu->cpu) &&
        !(interrupts_senders(pmu) & bit(pmi.counter))) {
        pmi.due = pmu->now + EMPTY_NMI_DELAY;
        interrupts_queue(pmu, pmi);
        return false;
    }
    if (strikes(pmu, FAULT_NMI_SHARED, pmi.counter))
        send_to_neighbour(pmu);
    if (!strikes(pmu, FAULT_WRONG_CPU, pmi.counter))
        return true;
    send_to_neighbour(pmu);
    return false;
}

bool deviate_auto_mask(struct pmu *pmu, bool masks)
{
    return masks != strikes(pmu, masks ? FAULT_NO_AUTO_MASK : FAULT_AMD_AUTO_MASK, NO_COUNTER);
}

/* Whether unmasking LVTPC would interrupt. A wrap whose own interrupt is yet to come does not. */
static bool request_stands(const struct pmu *pmu)
{
    if (pmu->memory.pmi_held)
        return true;
    for (uint64_t set = pmu->status & pmu->interrupting & ~interrupts_senders(pmu); set;) {
        unsigned n = take_lowest(&set);
        const struct counter *counter = &pmu->counters[n];
        if ((is_on(pmu, QUIRK_EARLY_UNMASK) || is_held_at_zero(pmu, n)) &&
            (counter->value != 0 || counter->until_pmi != 1))
            return true;
    }
    return false;
}

/* Writes to the APIC do not reach the model, so it looks: before each access, and every few instructions. */
void deviate_watch_lvt(struct pmu *pmu)
{
    if (!is_on(pmu, QUIRK_EARLY_UNMASK) && !is_on(pmu, QUIRK_MASKED_PMI_HELD) &&
        !is_on(pmu, QUIRK_STATUS_AT_ZERO))
        return;

    bool masked = pmu->host->read_lvt(pmu->cpu) & LVT_MASKED;
    if (pmu->memory.lvt_was_masked && !masked && request_stands(pmu)) {
        pmu->memory.pmi_held = false;
        interrupts_queue(pmu, (struct pmi){.due = pmu->now, .counter = NO_COUNTER});
    }
    pmu->memory.lvt_was_masked = masked;
}

uint64_t deviate_next_look(const struct pmu *pmu)
{
    uint64_t poll_at =
        pmu->memory.lvt_was_masked && request_stands(pmu) ? pmu->now + LVT_POLL_INTERVAL : NEVER;
    uint64_t event_at = pmu->memory.echo_at < pmu->memory.tick_at ? pmu->memory.echo_at : pmu->memory.tick_at;

    return poll_at < event_at ? poll_at : event_at;
}
