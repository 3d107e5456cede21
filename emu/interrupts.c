#include "emu/interrupts.h"

#include "emu/architecture.h"
#include "emu/deviations/hooks.h"
#include "emu/pmu.h"
#include "emu/samplers.h"

void interrupts_queue(struct pmu *pmu, struct pmi pmi)
{
    if (pmu->in_flight_count == MAX_IN_FLIGHT)
        pmu->stats.merged++;
    else
        pmu->in_flight[pmu->in_flight_count++] = pmi;
}

void interrupts_raise(struct pmu *pmu, unsigned n, uint64_t at)
{
    struct pmi pmi = {.due = at + deviate_skid(pmu), .counter = n};

    if (deviate_raise(pmu, pmi, at))
        interrupts_queue(pmu, pmi);
}

static struct pmi dequeue(struct pmu *pmu, unsigned i)
{
    struct pmi pmi = pmu->in_flight[i];

    pmu->in_flight[i] = pmu->in_flight[--pmu->in_flight_count];
    return pmi;
}

void interrupts_cancel(struct pmu *pmu, uint64_t counters)
{
    for (unsigned i = pmu->in_flight_count; i-- > 0;)
        if (counters & bit(pmu->in_flight[i].counter))
            dequeue(pmu, i);
}

uint64_t interrupts_next_due(const struct pmu *pmu)
{
    uint64_t due = NEVER;

    for (unsigned i = 0; i < pmu->in_flight_count; i++)
        if (pmu->in_flight[i].due < due)
            due = pmu->in_flight[i].due;
    return due;
}

uint64_t interrupts_senders(const struct pmu *pmu)
{
    uint64_t counters = 0;

    for (unsigned i = 0; i < pmu->in_flight_count; i++)
        counters |= bit(pmu->in_flight[i].counter);
    return counters & pmu->present;
}

/* An interrupt that meets a masked LVTPC is gone. */
static bool deliver(struct pmu *pmu, struct pmi pmi)
{
    uint32_t lvt = pmi.is_ibs ? pmu->ibs.lvts[0] : pmu->host->read_lvt(pmu->cpu);

    if (pmi.is_ipi) {
        pmu->memory.ipi_pending = true;
        pmu->host->send(pmu->cpu, LVT_NMI);
        return true;
    }
    if (!pmi.is_ibs && !deviate_delivery(pmu, pmi, &lvt))
        return false;
    if (lvt & LVT_MASKED) {
        pmu->stats.masked++;
        return false;
    }
    if (!pmi.is_ibs && deviate_auto_mask(pmu, architecture_of(pmu)->masks_lvt))
        pmu->host->mask_lvt(pmu->cpu);
    if (pmu->host->send(pmu->cpu, lvt)) {
        pmu->stats.pmis++;
    } else {
        pmu->stats.merged++;
        pmu->stats.absorbed += !pmu->pmi_pending;
    }
    pmu->pmi_pending = (lvt & LVT_MODE) == LVT_NMI;
    return true;
}

/* Goes from the top, so that what a delivery queues is not met again in this pass. */
static bool deliver_due(struct pmu *pmu, uint64_t time)
{
    bool sent = false;

    for (unsigned i = pmu->in_flight_count; i-- > 0;)
        if (pmu->in_flight[i].due <= time)
            sent |= deliver(pmu, dequeue(pmu, i));
    deviate_watch_lvt(pmu);
    return sent;
}

bool pmu_service(struct pmu *pmu)
{
    bool sent = deviate_unblock(pmu);

    deviate_tick(pmu);
    ibs_service(pmu);
    pebs_service(pmu);
    deviate_watch_lvt(pmu);
    while (interrupts_next_due(pmu) <= pmu->now)
        sent |= deliver_due(pmu, pmu->now);
    return sent;
}

void pmu_halt(struct pmu *pmu)
{
    deviate_watch_lvt(pmu);
    deviate_halt(pmu);
    deliver_due(pmu, NEVER);
}
