/*
 * AMD's instruction-based sampling (APM volume 2, 13.3). A unit counts up to its maximum, notes RIP, sets its
 * valid bit and interrupts. It then waits until software clears that bit.
 */
#include "emu/deviations/hooks.h"
#include "emu/interrupts.h"
#include "emu/pmu.h"
#include "emu/samplers.h"

#define MSR_FIRST 0xC0011030U
#define MSR_X2APIC 0x800U
#define APIC_FEATURES 0x400U
#define APIC_FIRST_LVT 0x500U
#define FOUR_LVTS 0x40007U
#define FEATURES (1U << 10 | 1U << 3) /* IBS, and the APIC's extended registers */
#define CAPABILITIES 0x17U            /* valid, fetch, op, and counting ops */
#define LVT_OFFSET_VALID 0x100U
#define MAX_COUNT 0xFFFFU
#define COUNTS_OPS bit(19)
#define INSTRUCTIONS_IN_A_FETCH 4
#define TAG_TO_RETIREMENT 16 /* instructions */
#define SLOWEST_RETIREMENT 20000
#define LEAST_OP_COUNT 9
#define SECOND_NMI_DELAY 20

/* From MSR_FIRST. */
enum {
    FETCH_CONTROL = 0,
    FETCH_ADDRESS = 1,
    OP_CONTROL = 3,
    OP_RIP = 4,
    IBS_CONTROL = 10,
};

static const struct {
    uint64_t enable, valid, writable;
} bits[] = {
    {UINT64_C(1) << 48, UINT64_C(1) << 49, UINT64_C(0x0203000000000000) | UINT32_MAX},
    {1U << 17, 1U << 18, 0xEFFFF},
};

void ibs_reset(struct pmu *pmu)
{
    pmu->ibs = (struct ibs){{{.sample_at = NEVER}, {.sample_at = NEVER}},
                            {LVT_MASKED, LVT_MASKED, LVT_MASKED, LVT_MASKED}};
}

struct reg ibs_decode(uint32_t msr)
{
    uint32_t offset = (msr - MSR_X2APIC) * 16;

    if (msr - MSR_X2APIC < 0x100 && offset - EXTENDED_APIC_FIRST < EXTENDED_APIC_BYTES)
        return (struct reg){REG_EXTENDED_APIC, offset, .writable = UINT32_MAX};
    if (msr - MSR_FIRST <= IBS_CONTROL)
        return (struct reg){REG_IBS, msr - MSR_FIRST, .writable = UINT64_MAX};
    return (struct reg){.kind = REG_FOREIGN};
}

void ibs_cpuid(uint32_t leaf, uint32_t registers[4])
{
    if (leaf == 0x80000001)
        registers[ECX] |= FEATURES;
    if (leaf == IBS_LEAF)
        registers[EAX] = CAPABILITIES;
}

uint32_t pmu_read_apic(const struct pmu *pmu, uint32_t offset)
{
    if (offset >= APIC_FIRST_LVT)
        return pmu->ibs.lvts[(offset - APIC_FIRST_LVT) / 16];
    return offset == APIC_FEATURES ? FOUR_LVTS : 0;
}

void pmu_write_apic(struct pmu *pmu, uint32_t offset, uint32_t value)
{
    if (offset >= APIC_FIRST_LVT)
        pmu->ibs.lvts[(offset - APIC_FIRST_LVT) / 16] = value & (LVT_MASKED | LVT_MODE | 0xFF);
}

uint64_t ibs_read(const struct pmu *pmu, struct reg reg)
{
    const struct ibs_unit *unit = &pmu->ibs.units[reg.n >= OP_CONTROL];

    if (reg.n == FETCH_CONTROL || reg.n == OP_CONTROL)
        return unit->control;
    if (reg.n == FETCH_ADDRESS || reg.n == OP_RIP)
        return unit->rip;
    return reg.n == IBS_CONTROL ? LVT_OFFSET_VALID : 0;
}

static uint64_t instructions_to_sample(const struct pmu *pmu, bool is_op, uint64_t control)
{
    uint64_t events = (control & MAX_COUNT) << 4;
    struct rate cycles = deviate_cycles(pmu);

    if (!is_op)
        return events * INSTRUCTIONS_IN_A_FETCH;
    return control & COUNTS_OPS ? events : events * cycles.every / cycles.events;
}

bool ibs_is_rearmed_in_one_write(const struct pmu *pmu, struct reg reg, uint64_t value)
{
    return reg.n == FETCH_CONTROL && is_on(pmu, QUIRK_IBS_FETCH_RELOAD) &&
           pmu->ibs.units[0].control & value & bits[0].enable;
}

bool ibs_has_short_period(struct reg reg, uint64_t value)
{
    return reg.n == OP_CONTROL && value & bits[1].enable && (value & MAX_COUNT) < LEAST_OP_COUNT;
}

void ibs_write(struct pmu *pmu, struct reg reg, uint64_t value)
{
    bool is_op = reg.n == OP_CONTROL;
    struct ibs_unit *unit = &pmu->ibs.units[is_op];

    if (reg.n != FETCH_CONTROL && !is_op)
        return;
    if (unit->control & ~value & bits[is_op].valid && strikes(pmu, FAULT_IBS_VALID_STUCK, NO_COUNTER))
        value |= bits[is_op].valid;

    bool goes_on_as_before = ibs_is_rearmed_in_one_write(pmu, reg, value);

    unit->control = value & bits[is_op].writable;
    if (goes_on_as_before)
        return;

    bool was_counting = unit->sample_at != NEVER;
    bool is_tagged = was_counting && unit->sample_at <= pmu->now + TAG_TO_RETIREMENT;
    bool starts =
        (value & (bits[is_op].enable | bits[is_op].valid)) == bits[is_op].enable && value & MAX_COUNT;

    if (starts) {
        unit->sample_at = pmu->now + instructions_to_sample(pmu, is_op, value);
        unit->is_late = false;
    } else if (is_tagged && !unit->is_late && is_on(pmu, QUIRK_IBS_LATE_SAMPLE)) {
        unit->sample_at += is_on(pmu, QUIRK_IBS_SLOW_SAMPLE) ? random_below(pmu, SLOWEST_RETIREMENT) : 0;
        unit->is_late = true;
    } else if (!unit->is_late && !(was_counting && strikes(pmu, FAULT_IBS_STOP_IGNORED, NO_COUNTER))) {
        unit->sample_at = NEVER;
    }
}

void ibs_lose_valid_bits(struct pmu *pmu)
{
    for (unsigned is_op = 0; is_op < 2; is_op++)
        pmu->ibs.units[is_op].control &= ~bits[is_op].valid;
}

void ibs_leave_running(struct pmu *pmu)
{
    pmu->ibs.lvts[0] = LVT_NMI;
    ibs_write(pmu, (struct reg){REG_IBS, .n = FETCH_CONTROL}, bits[0].valid | MAX_COUNT);
    ibs_write(pmu, (struct reg){REG_IBS, .n = OP_CONTROL}, bits[1].enable | MAX_COUNT);
}

static void take_sample(struct pmu *pmu, bool is_op)
{
    struct ibs_unit *unit = &pmu->ibs.units[is_op];
    struct pmi nmi = {unit->sample_at + deviate_skid(pmu), NO_COUNTER, .is_ibs = true};

    unit->sample_at = NEVER;
    unit->rip = pmu->host->rip(pmu->cpu);
    unit->control |= bits[is_op].valid;
    pmu->stats.overflows++;
    if (!strikes(pmu, FAULT_IBS_LOST_NMI, NO_COUNTER))
        interrupts_queue(pmu, nmi);
    nmi.due += SECOND_NMI_DELAY;
    if (strikes(pmu, FAULT_IBS_DOUBLE_NMI, NO_COUNTER))
        interrupts_queue(pmu, nmi);
}

void ibs_service(struct pmu *pmu)
{
    for (unsigned is_op = 0; is_op < 2; is_op++)
        if (pmu->ibs.units[is_op].sample_at <= pmu->now)
            take_sample(pmu, is_op);
}
