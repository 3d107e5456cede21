#include "src/pmu/control.h"

#include "src/pmu/msr.h"
#include "src/pmu/netburst.h"

static unsigned fixed_shift(unsigned counter)
{
    return 4 * (counter % 16);
}

uint64_t pmu_control_field(unsigned counter)
{
    return counter < PMU_FIRST_FIXED ? ~0ULL : 0xFULL << fixed_shift(counter);
}

uint64_t pmu_fixed_fields(uint64_t counters)
{
    uint64_t fields = 0;
    for (uint64_t set = counters & ~PMU_GENERAL_SET; set;)
        fields |= pmu_control_field(take_bit(&set));
    return fields;
}

uint64_t pmu_adaptive_bit(unsigned counter)
{
    return counter < PMU_FIRST_FIXED ? EVTSEL_ADAPTIVE : BIT(32 + fixed_shift(counter) % 32);
}

uint64_t pmu_enable_bits(const struct pmu *pmu, unsigned counter)
{
    if (pmu_is_ibs(counter))
        return counter == PMU_IBS_FETCH ? IBS_FETCH_ENABLE : IBS_OP_ENABLE;
    if (counter >= PMU_FIRST_FIXED)
        return (FIXED_OS | FIXED_USR) << fixed_shift(counter);
    return pmu->netburst ? CCCR_ENABLE : EVTSEL_EN;
}

uint64_t pmu_ring_bits(const struct pmu *pmu, unsigned counter)
{
    return counter >= PMU_FIRST_FIXED || pmu->netburst ? pmu_enable_bits(pmu, counter)
                                                       : EVTSEL_OS | EVTSEL_USR;
}

static uint64_t event_code(const struct pmu *pmu, struct pmu_config config)
{
    if (config.event == PMU_OTHER_EVENT)
        return config.code & ~EVTSEL_DRIVERS_BITS;
    if (config.precise && config.event == PMU_INSTRUCTIONS &&
        PERF_CAPABILITIES_PEBS_FORMAT(pmu->capabilities) < PEBS_FIRST_ADAPTIVE_FORMAT)
        return EVTSEL_PRECISE_INSTRUCTIONS;
    return pmu->codes[config.event];
}

int64_t pmu_precise_period(const struct pmu *pmu, unsigned counter, int64_t period)
{
    enum {
        LEAST = 128,
        STEP = 64
    };
    bool has_least = pmu_has_erratum(pmu, ERRATUM_PRECISE_PERIOD) ||
                     (pmu_has_erratum(pmu, ERRATUM_PRECISE_FIXED) && counter == PMU_FIRST_FIXED);
    if (has_least && period < LEAST)
        return LEAST;
    return pmu_has_erratum(pmu, ERRATUM_PRECISE_STEP) ? period - period % STEP : period;
}

uint64_t pmu_event_bits(const struct pmu *pmu)
{
    uint64_t common = EVTSEL_CODE | EVTSEL_EDGE | EVTSEL_INV | EVTSEL_CMASK | EVTSEL_DRIVERS_BITS;

    if (pmu_has(pmu, PMU_AMD))
        return common | EVTSEL_AMD_EVENT_HIGH;
    return common | (pmu_has(pmu, PMU_ANY_THREAD) ? EVTSEL_ANY_THREAD : 0) |
           (pmu_has(pmu, PMU_TSX) ? EVTSEL_TRANSACTIONS : 0) |
           (pmu->version >= 6 ? EVTSEL_SECOND_UNIT_MASK : 0);
}

uint64_t pmu_encode(const struct pmu *pmu, unsigned counter, struct pmu_config config)
{
    bool kernel = config.rings & PMU_KERNEL;
    bool user = config.rings & PMU_USER;
    if (counter >= PMU_FIRST_FIXED) {
        uint64_t rings = (kernel ? FIXED_OS : 0) | (user ? FIXED_USR : 0);
        return ((config.enabled ? rings : 0) | (config.interrupt ? FIXED_PMI : 0)) << fixed_shift(counter);
    }
    if (pmu->netburst)
        return netburst_cccr(pmu, config);
    return event_code(pmu, config) | (uint64_t)config.sides << EVTSEL_AMD_SIDES_SHIFT |
           (kernel ? EVTSEL_OS : 0) | (user ? EVTSEL_USR : 0) | (config.interrupt ? EVTSEL_INT : 0) |
           (config.enabled ? EVTSEL_EN : 0);
}

pmu_reg pmu_encode_event(const struct pmu *pmu, struct pmu_config config, uint64_t *ret_value)
{
    if (!pmu->netburst)
        return 0;
    *ret_value = netburst_escr(pmu, config);
    return pmu->escr[config.event];
}

static struct pmu_config decode_fixed(const struct pmu *pmu, unsigned counter, uint64_t control)
{
    uint64_t field = control >> fixed_shift(counter);
    struct pmu_config config = {
        .event = PMU_OTHER_EVENT,
        .rings = (field & FIXED_OS ? PMU_KERNEL : 0) | (field & FIXED_USR ? PMU_USER : 0),
        .interrupt = field & FIXED_PMI,
        .enabled = field & (FIXED_OS | FIXED_USR),
    };
    for (unsigned event = 0; event < PMU_OTHER_EVENT; event++)
        if (pmu->able[event] & BIT(counter) && !(field & FIXED_ANY_THREAD))
            config.event = (uint8_t)event;
    return config;
}

struct pmu_config pmu_decode(const struct pmu *pmu, unsigned counter, const uint64_t *registers)
{
    uint64_t control = registers[pmu->counters[counter].control];
    if (counter >= PMU_FIRST_FIXED)
        return decode_fixed(pmu, counter, control);
    if (pmu->netburst)
        return netburst_decode(pmu, counter, registers);

    struct pmu_config config = {
        .event = PMU_OTHER_EVENT,
        .rings = (control & EVTSEL_OS ? PMU_KERNEL : 0) | (control & EVTSEL_USR ? PMU_USER : 0),
        .interrupt = control & EVTSEL_INT,
        .enabled = control & EVTSEL_EN,
    };
    /* Any other bit, such as edge or a count mask, makes it an event whose rate nobody promises. */
    uint64_t sides = pmu_has(pmu, PMU_AMD) ? control & EVTSEL_AMD_SIDES : 0;
    config.sides = (uint8_t)(sides >> EVTSEL_AMD_SIDES_SHIFT);
    config.code = control & ~(EVTSEL_DRIVERS_BITS | sides);
    for (unsigned event = 0; event < PMU_GENERAL_EVENTS; event++) {
        if (config.code == pmu->codes[event] && pmu->able[event] & BIT(counter)) {
            config.event = (uint8_t)event;
            break;
        }
    }
    return config;
}

uint64_t pmu_kept_bits(const struct pmu *pmu, pmu_reg reg)
{
    switch (pmu->registers[reg].role) {
    case ROLE_SELECTOR:
        /* KVM drops pin control and AnyThread, and the upper half differs from model to model. */
        return 0xFFFFFFFFULL & ~(pmu->netburst ? CCCR_OVF : EVTSEL_PIN | EVTSEL_ANY_THREAD);
    case ROLE_FIXED_CONTROL:
        return pmu_fixed_fields(pmu->usable) & ~(0x1111111111111111ULL * FIXED_ANY_THREAD);
    case ROLE_GLOBAL_CONTROL:
        return pmu->usable;
    case ROLE_PEBS_ENABLE:
        return pmu->precise & pmu->usable;
    case ROLE_ESCR:
        return low_bits(31);
    default:
        return 0;
    }
}

uint64_t pmu_pmi_flags(const struct pmu *pmu)
{
    return pmu->usable | (pmu_has(pmu, PMU_PEBS) ? STATUS_PEBS_BUFFER : 0);
}

bool pmu_is_open(const struct pmu *pmu, pmu_reg reg)
{
    /* The last two say where the processor writes to memory, and how much. */
    uint64_t closed = BIT(ROLE_SPARE) | BIT(ROLE_TSX_ABORT) | BIT(ROLE_DS_AREA) | BIT(ROLE_PEBS_DATA);
    return reg && !(closed & BIT(pmu->registers[reg].role)) && pmu_is_ours(pmu, reg);
}

uint64_t pmu_protected_bits(const struct pmu *pmu, pmu_reg reg)
{
    switch (pmu->registers[reg].role) {
    case ROLE_GLOBAL_CONTROL:
        return pmu->owned;
    case ROLE_FIXED_CONTROL:
        return pmu_fixed_fields(pmu->owned);
    case ROLE_DEBUG_CONTROL:
        return ~DEBUGCTL_FREEZE_ON_PMI;
    case ROLE_HWCR:
        return ~HWCR_IRPERF_ENABLE;
    case ROLE_PEBS_ENABLE: /* Its other bits send records to other places. */
        return ~(pmu->precise & pmu->usable);
    default:
        return 0;
    }
}
