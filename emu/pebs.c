/*
 * Intel's processor event-based sampling (SDM volume 3, "PEBS"). A wrap arms it, and the counter's next event
 * brings the assist: a record in the debug store, the counter's reload, and at the threshold a PMI.
 */
#include "emu/audit.h"
#include "emu/counting.h"
#include "emu/deviations/hooks.h"
#include "emu/interrupts.h"
#include "emu/samplers.h"

#define MSR_PEBS_DATA_CFG 0x3F2U
#define MSR_DS_AREA 0x600U
#define CAPABILITY_TRAP_AND_REGISTERS (bit(6) | bit(7))
#define CAPABILITY_BASELINE bit(14)
#define STATUS_BUFFER bit(62)
#define GROUP_MEMORY 1U
#define GROUP_REGISTERS 2U
#define ADAPTIVE_FORMAT 4U
#define LONGEST_RECORD_WORDS 26

/* The debug store's words from offset 0x20. Eight reload values of general counters follow, then the fixed
 * ones'. */
#define DS_PEBS 0x20U
#define DS_RELOADS 0x40U
#define GENERAL_RELOADS 8U
struct buffer {
    uint64_t base, index, maximum, threshold;
};

bool pebs_is_adaptive(const struct pmu *pmu)
{
    return has_trait(pmu, TRAIT_PEBS) && has_trait(pmu, TRAIT_FOURTH_FIXED) &&
           !is_on(pmu, QUIRK_PEBS_NO_BASELINE);
}

static unsigned format(const struct pmu *pmu)
{
    if (has_trait(pmu, TRAIT_FOURTH_FIXED))
        return ADAPTIVE_FORMAT;
    return has_trait(pmu, TRAIT_SKYLAKE) ? 3 : has_trait(pmu, TRAIT_HASWELL | TRAIT_BROADWELL) ? 2 : 1;
}

uint64_t pebs_capabilities(const struct pmu *pmu)
{
    if (!has_trait(pmu, TRAIT_PEBS))
        return 0;
    return CAPABILITY_TRAP_AND_REGISTERS | format(pmu) << 8 |
           (pebs_is_adaptive(pmu) ? CAPABILITY_BASELINE : 0);
}

struct reg pebs_decode(const struct pmu *pmu, uint32_t msr)
{
    if (msr == MSR_DS_AREA && has_trait(pmu, TRAIT_PEBS))
        return (struct reg){REG_DS_AREA, .writable = UINT64_MAX};
    if (msr == MSR_PEBS_DATA_CFG && pebs_is_adaptive(pmu))
        return (struct reg){REG_PEBS_DATA, .writable = UINT64_MAX};
    return (struct reg){.kind = REG_FOREIGN};
}

void pebs_write_enable(struct pmu *pmu, uint64_t value)
{
    if (pmu->pebs.enable & ~value && strikes(pmu, FAULT_PEBS_STAYS_ON, NO_COUNTER))
        value |= pmu->pebs.enable;
    pmu->pebs.enable = value;
    pmu->pebs.armed &= value;
}

uint64_t pebs_counters(const struct pmu *pmu)
{
    uint64_t general = format(pmu) >= ADAPTIVE_FORMAT ? pmu->core.general : 0xF;

    return has_trait(pmu, TRAIT_PEBS) ? pmu->pebs.enable & (pebs_is_adaptive(pmu) ? pmu->present : general)
                                      : 0;
}

/* Since format 4, event 0xC0 is precise with unit mask 0, and no longer with unit mask 1. */
static uint64_t sampling(const struct pmu *pmu)
{
    uint64_t counters = pebs_counters(pmu) & ~(is_on(pmu, QUIRK_PEBS_DEAF_COUNTER) ? bit(2) : 0);

    for (uint64_t set = format(pmu) >= ADAPTIVE_FORMAT ? counters : 0; set;) {
        unsigned n = take_lowest(&set);

        counters &= (pmu->counters[n].selector & 0xFFFF) == 0x01C0 ? ~bit(n) : UINT64_MAX;
    }
    return counters;
}

static uint64_t events_to_assist(const struct pmu *pmu, unsigned n)
{
    uint64_t value = pmu->counters[n].value;

    return pmu->pebs.armed & bit(n) ? !value : pmu->value_mask - value + 2;
}

uint64_t pebs_next_assist(const struct pmu *pmu)
{
    uint64_t soonest = NEVER;

    for (uint64_t set = sampling(pmu) & (pmu->running | pmu->pebs.armed); set;) {
        unsigned n = take_lowest(&set);
        uint64_t events = events_to_assist(pmu, n);
        uint64_t at = !events ? pmu->now : pmu->running & bit(n) ? counting_time_of(pmu, n, events) : NEVER;
        soonest = at < soonest ? at : soonest;
    }
    return soonest;
}

/* Returns its size in bytes. Of the registers it has only RIP. */
static size_t make_record(const struct pmu *pmu, unsigned n, uint64_t words[LONGEST_RECORD_WORDS])
{
    static const size_t basic_words[] = {[1] = 22, [2] = 24, [3] = 25};
    bool has_groups = n < FIRST_FIXED ? pmu->counters[n].selector & SELECTOR_ADAPTIVE
                                      : pmu->fixed_ctrl & bit(32 + 4 * (n - FIRST_FIXED));
    uint64_t groups = has_groups ? pmu->pebs.groups & (GROUP_MEMORY | GROUP_REGISTERS) : 0;
    size_t size =
        sizeof *words * (4U + (groups & GROUP_MEMORY ? 4U : 0U) + (groups & GROUP_REGISTERS ? 18U : 0U));

    words[1] = pmu->host->rip(pmu->cpu);
    if (format(pmu) >= ADAPTIVE_FORMAT) {
        words[0] = (uint64_t)size << 48 | groups;
        words[2] = bit(n);
        return size;
    }
    words[18] = bit(n);
    words[22] = words[1];
    return sizeof *words * basic_words[format(pmu)];
}

static void reach_threshold(struct pmu *pmu, unsigned n)
{
    if (!strikes(pmu, FAULT_PEBS_NO_STATUS, n))
        pmu->status |= STATUS_BUFFER;
    if (!strikes(pmu, FAULT_PEBS_LOST_PMI, n))
        interrupts_raise(pmu, n, pmu->now);
}

/* With the buffer full there is no record and no reload, and the counter's status bit stays. */
static void assist(struct pmu *pmu, unsigned n)
{
    uint64_t area = pmu->pebs.area, words[LONGEST_RECORD_WORDS] = {0}, reload = 0;
    uint64_t slot = n < FIRST_FIXED ? n : GENERAL_RELOADS + n - FIRST_FIXED;
    size_t size = make_record(pmu, n, words);
    struct buffer buffer;

    pmu->pebs.armed &= ~bit(n);
    if (!area || !pmu->host->memory(pmu->cpu, area + DS_PEBS, &buffer, sizeof buffer, false))
        return;
    audit_record(pmu, n, (int64_t)(buffer.maximum - buffer.threshold) / (int64_t)size);
    if (buffer.index + size > buffer.maximum &&
        (buffer.index > buffer.maximum || !strikes(pmu, FAULT_PEBS_OVERRUN, n))) {
        if (is_on(pmu, QUIRK_PEBS_FULL_INTERRUPTS))
            interrupts_raise(pmu, n, pmu->now);
        return;
    }
    pmu->host->memory(pmu->cpu, buffer.index, words, size, true);
    buffer.index += size;
    pmu->host->memory(pmu->cpu, area + DS_PEBS, &buffer, sizeof buffer, true);
    pmu->host->memory(pmu->cpu, area + DS_RELOADS + slot * sizeof reload, &reload, sizeof reload, false);
    counting_load(pmu, n, reload);
    if (!is_on(pmu, QUIRK_PEBS_STATUS_STAYS))
        pmu->status &= ~bit(n);
    if (buffer.index >= buffer.threshold)
        reach_threshold(pmu, n);
}

void pebs_disturb(struct pmu *pmu, unsigned n)
{
    assist(pmu, n);
}

void pebs_service(struct pmu *pmu)
{
    for (uint64_t set = sampling(pmu) & pmu->pebs.armed; set;) {
        unsigned n = take_lowest(&set);
        bool doubles = is_on(pmu, QUIRK_PEBS_SHORT_PERIOD) && has_forbidden_pebs_period(pmu, n);

        for (unsigned records = pmu->counters[n].value ? 1U + doubles : 0; records; records--)
            assist(pmu, n);
    }
}
