#include <string.h>

#include "src/pmu/msr.h"
#include "src/unit/units.h"

enum {
    BASIC_RECORD = 32,
    FIRST_WIDE_FORMAT = 5,
    NARROW_RELOADS = 8
};

static unsigned format_of(const struct units *units)
{
    return PERF_CAPABILITIES_PEBS_FORMAT(units->pmu->capabilities);
}

static void lay_out(struct units *units, unsigned threshold, unsigned capacity, bool adaptive)
{
    static const unsigned sizes[PEBS_FIRST_ADAPTIVE_FORMAT] = {144, 176, 192, 200};
    struct debug_store *store = &units->store;
    store->adaptive = adaptive;
    if (format_of(units) < PEBS_FIRST_ADAPTIVE_FORMAT)
        store->record_bytes = sizes[format_of(units)];
    else
        store->record_bytes = adaptive ? STORE_LONGEST_RECORD : BASIC_RECORD;
    store->index = store->base = (uintptr_t)store->buffer;
    store->threshold = store->base + (uint64_t)threshold * store->record_bytes;
    store->maximum = store->base + (uint64_t)capacity * store->record_bytes;
}

void store_reset(struct units *units)
{
    memset(units->store.reloads, 0, sizeof units->store.reloads);
    lay_out(units, 1, STORE_MOST_RECORDS, false);
}

void store_prepare_trial_run(struct units *units, unsigned counter)
{
    lay_out(units, STORE_MOST_RECORDS / 2, STORE_MOST_RECORDS, false);
    store_set_reload(units, counter, -(1LL << 30));
}

void store_set_buffer(struct units *units, unsigned threshold, unsigned capacity, bool adaptive)
{
    store_look(units);
    lay_out(units, threshold, capacity, adaptive);
    units->probe->watched |= BIT(PMU_PEBS_BUFFER);
    store_look(units);
}

void store_set_reload(struct units *units, unsigned counter, int64_t value)
{
    bool follows_eight = counter >= PMU_FIRST_FIXED && format_of(units) < FIRST_WIDE_FORMAT;
    units->store.reloads[follows_eight ? counter - PMU_FIRST_FIXED + NARROW_RELOADS : counter] =
        (uint64_t)value & units->pmu->counters[counter].mask;
}

static unsigned note_index(struct units *units, uint64_t index, uint32_t nmi_head)
{
    const struct debug_store *store = &units->store;
    uint64_t used = index - store->base;
    struct buffer_look look = {used < UINT16_MAX ? (uint16_t)used : UINT16_MAX,
                               (uint16_t)(store->threshold - store->base),
                               (uint16_t)(store->maximum - store->base), (uint16_t)store->record_bytes};
    probe_note_look(units->probe, REC_BUFFER, buffer_look_pack(look), nmi_head);
    return look.used / store->record_bytes;
}

unsigned store_look(struct units *units)
{
    uint32_t nmi_head = units->probe->nmi.head.done;
    return pmu_has(units->pmu, PMU_PEBS) ? note_index(units, units->store.index, nmi_head) : 0;
}

/* One instruction both reads the index and resets it, so that no record can be written in between. */
unsigned store_drain(struct units *units)
{
    uint32_t nmi_head = units->probe->nmi.head.done;
    unsigned records = note_index(units, atomic_exchange(&units->store.index, units->store.base), nmi_head);
    note_index(units, units->store.base, nmi_head);
    return records;
}
