/* What the CPU says it is, what earlier software left behind, and what firmware and hypervisors add. */
#include "emu/counting.h"
#include "emu/deviations/hooks.h"
#include "emu/interrupts.h"
#include "emu/pmu.h"
#include "emu/samplers.h"

#define TICK_INSTRUCTIONS 100000 /* on average, between chances for what comes of itself */
#define SMI_INSTRUCTIONS 2000
#define SMI_US 50
#define LONG_SMI_INSTRUCTIONS 2000000
#define LONG_SMI_US 2000
#define SMI_BRANCHES_PERCENT 15
#define PAUSE_US 100000
#define LEFTOVER_PERIOD 50000

void deviate_identity(struct settings *settings)
{
    struct generation *generation = &settings->generation;

    if (settings->on[QUIRK_HYGON]) {
        settings->vendor = "HygonGenuine";
        generation->family = 0x18;
        generation->model = 0;
    }
    if (settings->on[QUIRK_FUTURE_CPU]) {
        generation->family = 0x2A;
        generation->model = 0x77;
        settings->on[QUIRK_MISSED_INSTRUCTIONS] = settings->on[QUIRK_IBS_FETCH_RELOAD] = false;
        if (settings->traits & TRAIT_INTEL)
            generation->width = 52;
        else if (settings->traits & TRAIT_GLOBAL)
            generation->core.general = 0xFF;
    }
    settings->on[QUIRK_PMI_AFTER_ZERO] |= settings->on[QUIRK_STATUS_AFTER_ZERO];
    settings->on[QUIRK_POWER_STATES] |= settings->on[FAULT_DEEP_IDLE_CLEARS];
    settings->on[QUIRK_IBS_LATE_SAMPLE] |= settings->on[QUIRK_IBS_SLOW_SAMPLE];
    if (settings->on[QUIRK_KVM_GUEST]) {
        generation->version = 2;
        settings->traits &= ~(uint32_t)(TRAIT_STATUS_SET | TRAIT_PEBS);
        settings->on[QUIRK_HYPERVISOR_ORDER] = true;
    }
}

void deviate_reset(struct pmu *pmu)
{
    pmu->memory.random = pmu->settings->seed;
    pmu->memory.random = random_below(pmu, UINT64_MAX) + pmu->cpu_index;
    pmu->memory.tick_at = pmu->memory.echo_at = pmu->memory.unblock_at = NEVER;
}

static void leave_counter_armed(struct pmu *pmu)
{
    pmu->counters[0].selector = has_trait(pmu, TRAIT_AMD) ? 0x530076 : 0x53003C;
    pmu->global_ctrl |= bit(0);
    counting_load(pmu, 0, -(uint64_t)LEFTOVER_PERIOD);
}

/* Leftovers appear at software's first look, so that an armed counter is then still about to wrap. */
void deviate_entry(struct pmu *pmu)
{
    pmu->memory.entered = true;
    if (is_on(pmu, QUIRK_GLOBAL_CTRL_ZERO))
        pmu->global_ctrl = 0;
    if (is_on(pmu, QUIRK_ARMED_AT_ENTRY))
        leave_counter_armed(pmu);
    if (is_on(pmu, QUIRK_FIRMWARE_COUNTERS)) {
        pmu->fixed_ctrl = 0x330;
        pmu->global_ctrl |= bit(FIRST_FIXED + 1) | bit(FIRST_FIXED + 2);
    }
    if (is_on(pmu, QUIRK_STATUS_AT_ENTRY))
        pmu->status |= bit(0) | bit(last_general(pmu));
    if (is_on(pmu, QUIRK_COND_CHANGED_AT_ENTRY))
        pmu->status |= STATUS_COND_CHANGED;
    if (is_on(pmu, QUIRK_IBS_AT_ENTRY))
        ibs_leave_running(pmu);
    if (is_on(pmu, QUIRK_PEBS_AT_ENTRY))
        pmu->pebs.enable = 0xF;
    if (is_on(pmu, QUIRK_FREEZE_ON_PMI))
        pmu->debugctl |= DEBUGCTL_FREEZE_ON_PMI;
    if (is_on(pmu, FAULT_SPURIOUS_NMI) || is_on(pmu, QUIRK_SMI) || is_on(pmu, QUIRK_HOST_PAUSE) ||
        is_on(pmu, QUIRK_EXIT_OVERCOUNT) || is_on(pmu, QUIRK_LONG_SMI) || is_on(pmu, QUIRK_TSX_COUNTER) ||
        is_on(pmu, QUIRK_MISSED_INSTRUCTIONS))
        pmu->memory.tick_at = pmu->now + TICK_INSTRUCTIONS;
    counting_reprogram(pmu, pmu->present);
}

/* Counts code that the program cannot see. */
static void overcount(struct pmu *pmu, uint64_t counters, uint64_t instructions, uint64_t branches)
{
    while (counters) {
        unsigned n = take_lowest(&counters);
        const struct counter *counter = &pmu->counters[n];
        counting_add(pmu, n,
                     counter->source == SOURCE_BRANCHES
                         ? branches
                         : instructions * counter->rate.events / counter->rate.every);
    }
}

void deviate_exit(struct pmu *pmu)
{
    if (is_on(pmu, QUIRK_EXIT_OVERCOUNT))
        overcount(pmu, pmu->running, 1, 1);
}

/* SMM is outside the ring filter: its events reach user-only counters too. */
static void take_smi(struct pmu *pmu, uint64_t instructions, unsigned duration_us)
{
    uint64_t counters = (pmu->armed[0] | pmu->armed[CONTEXT_USER]) & counting_gate(pmu);

    pmu->smi_count++;
    pmu->host->stall(pmu->cpu, duration_us);
    if (!(pmu->debugctl & DEBUGCTL_FREEZE_IN_SMM) && !(pmu->status & STATUS_FROZEN))
        overcount(pmu, counters, instructions, instructions * SMI_BRANCHES_PERCENT / 100);
}

void deviate_tick(struct pmu *pmu)
{
    errata_echo(pmu);
    if (pmu->now < pmu->memory.tick_at)
        return;
    pmu->memory.tick_at = pmu->now + 1 + random_below(pmu, 2 * (uint64_t)TICK_INSTRUCTIONS);

    /* Only where software is ready for NMIs: firmware dies of one. */
    bool open = (pmu->host->read_lvt(pmu->cpu) & (LVT_MASKED | LVT_MODE)) == LVT_NMI;
    if (open && strikes(pmu, FAULT_SPURIOUS_NMI, NO_COUNTER))
        interrupts_queue(pmu, (struct pmi){pmu->now, NO_COUNTER, .forced = true});
    if (strikes(pmu, QUIRK_SMI, NO_COUNTER))
        take_smi(pmu, SMI_INSTRUCTIONS, SMI_US);
    if (strikes(pmu, QUIRK_LONG_SMI, NO_COUNTER))
        take_smi(pmu, LONG_SMI_INSTRUCTIONS, LONG_SMI_US);
    errata_tick(pmu);
    if (strikes(pmu, QUIRK_HOST_PAUSE, NO_COUNTER))
        pmu->host->stall(pmu->cpu, PAUSE_US);
    deviate_exit(pmu);
}

void pmu_interrupt_taken(struct pmu *pmu, bool is_nmi)
{
    if (is_on(pmu, QUIRK_INTERRUPT_OVERCOUNT))
        overcount(pmu, pmu->running, 1, 1);
    if (!is_nmi)
        return;
    pmu->stats.nmis++;
    deviate_nmi_taken(pmu);
    pmu->pmi_pending = false;
}

/* A lock that was taken speculatively is sometimes rolled back, but stays counted. */
void pmu_locked_instruction(struct pmu *pmu)
{
    if (!is_on(pmu, QUIRK_SPEC_LOCK_MAP) || (pmu->ls_cfg & LS_CFG_NO_SPEC_LOCK_MAP))
        return;
    for (uint64_t set = pmu->running; set;) {
        unsigned n = take_lowest(&set);
        if (pmu->counters[n].source == SOURCE_SPECULATIVE_LOCKS)
            counting_add(pmu, n, 1);
    }
    if (strikes(pmu, QUIRK_SPEC_LOCK_MAP, NO_COUNTER))
        overcount(pmu, pmu->running, 3, 1);
}
