/* What the CPU does with an NMI, wherever that came from, and with its time stamp counter. */
#include "emu/deviations/hooks.h"
#include "emu/interrupts.h"
#include "emu/pmu.h"

/* In instructions. */
#define IPI_DELAY 20000
#define LONGEST_HANDLER 2500
#define LATCH_DELAY 50

#define RFLAGS_AF bit(4)
#define RFLAGS_TF bit(8)

#define TSC_OFFSET bit(44) /* about two hours */

bool pmu_nmi_arrives(struct pmu *pmu)
{
    if (!is_on(pmu, QUIRK_SLOW_IPI) || pmu->pmi_pending || pmu->memory.ipi_pending)
        return true;
    interrupts_queue(pmu, (struct pmi){pmu->now + IPI_DELAY, NO_COUNTER, .is_ipi = true});
    return false;
}

bool pmu_nmi_wakes(struct pmu *pmu)
{
    return !strikes(pmu, FAULT_NO_WAKE, NO_COUNTER);
}

bool pmu_nmi_latched(struct pmu *pmu)
{
    if (pmu->memory.nmi_was_latched)
        return true;
    if (strikes(pmu, FAULT_LATCH_LATE, NO_COUNTER)) {
        pmu->memory.nmi_is_deferred = true;
        return false;
    }
    pmu->memory.nmi_was_latched = !strikes(pmu, FAULT_LATCH_LOST, NO_COUNTER);
    return pmu->memory.nmi_was_latched;
}

void deviate_nmi_taken(struct pmu *pmu)
{
    struct memory *memory = &pmu->memory;

    if (memory->nmi_was_latched && strikes(pmu, FAULT_LATCH_DOUBLED, NO_COUNTER))
        interrupts_queue(pmu, (struct pmi){pmu->now + ECHO_DELAY, NO_COUNTER, .forced = true});
    memory->nmi_was_latched = memory->ipi_pending = false;
    for (uint64_t set = pmu->pmi_pending ? 0 : pmu->running & pmu->interrupting; set;) {
        unsigned n = take_lowest(&set);
        if (strikes(pmu, FAULT_FOREIGN_SILENCES, n))
            pmu->counters[n].until_pmi += pmu->value_mask;
    }
    if (strikes(pmu, FAULT_NMI_UNBLOCKED, NO_COUNTER))
        memory->unblock_at = pmu->now + 1;
    else if (strikes(pmu, QUIRK_SMI_UNBLOCKS, NO_COUNTER))
        memory->unblock_at = pmu->now + 1 + random_below(pmu, 1 + random_below(pmu, LONGEST_HANDLER));
}

bool deviate_unblock(struct pmu *pmu)
{
    if (pmu->now < pmu->memory.unblock_at)
        return false;
    pmu->memory.unblock_at = NEVER;
    pmu->host->unblock_nmis(pmu->cpu);
    return true;
}

bool pmu_watches_iret(const struct pmu *pmu)
{
    for (enum behaviour fault = FAULT_NMI_BEFORE_IRET; fault <= FAULT_STACK_CLOBBERED; fault++)
        if (is_on(pmu, fault))
            return true;
    return false;
}

bool pmu_nmi_returns(struct pmu *pmu, struct interrupted *code)
{
    struct memory *memory = &pmu->memory;

    if (memory->nmi_is_deferred) {
        memory->nmi_is_deferred = false;
        interrupts_queue(pmu, (struct pmi){pmu->now + LATCH_DELAY, NO_COUNTER, .is_ipi = true});
        return true;
    }
    if (memory->nmi_was_latched && strikes(pmu, FAULT_NMI_BEFORE_IRET, NO_COUNTER)) {
        pmu->host->unblock_nmis(pmu->cpu);
        return true;
    }
    if (memory->nmi_was_latched && strikes(pmu, FAULT_TRAP_FLAG_SET, NO_COUNTER))
        code->rflags |= RFLAGS_TF;
    if (strikes(pmu, FAULT_FLAGS_CLOBBERED, NO_COUNTER))
        code->rflags ^= RFLAGS_AF;
    if (code->in_ring_3 && strikes(pmu, FAULT_REGISTER_CLOBBERED, NO_COUNTER))
        code->r11 = code->rflags;
    if (code->in_ring_3 && strikes(pmu, FAULT_STACK_CLOBBERED, NO_COUNTER))
        code->top_of_stack = code->rflags;
    return false;
}

uint64_t pmu_tsc_offset(const struct pmu *pmu)
{
    return is_on(pmu, QUIRK_UNEQUAL_TSCS) ? pmu->cpu_index * TSC_OFFSET : 0;
}
