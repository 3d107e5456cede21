#include "src/result/trace.h"

#include "src/hal.h"

void trace_begin(struct trace *trace, const struct pmu *pmu, const struct pmu_state *clean, uint32_t flagged,
                 uint32_t anonymous)
{
    trace->pmu = pmu;
    trace->clean = clean;
    trace->count = trace->trial_entry = trace->earlier_entry = trace->finding_end = 0;
    trace->before = (struct traced_state){*clean, HAL_LVT_MASKED, flagged, anonymous};
}

void trace_begin_trial(struct trace *trace)
{
    if (trace->finding_end)
        trace_freeze(trace);
    if (trace_is_frozen(trace))
        return;
    trace->earlier_entry = trace->trial_entry;
    trace->trial_entry = trace->count;
}

void trace_note_finding(struct trace *trace)
{
    uint64_t after_finding = trace->count + TRACE_AFTER_FINDING;
    uint64_t full = trace->earlier_entry + TRACE_RECORDS;
    trace->finding_end = trace->count;
    if (!trace_is_frozen(trace))
        trace->end = after_finding < full ? after_finding : full;
}

static void follow_access(const struct pmu *pmu, struct pmu_state *state, const struct record *record)
{
    const struct pmu_register *r = &pmu->registers[record->reg];
    uint64_t value =
        record->kind == REC_WRITE ? pmu_written_value(pmu, record->reg, record->value) : record->value;
    if (r->role == ROLE_COUNTER || r->role == ROLE_NARROW)
        state->registers[pmu->counters[r->counter].value] = value & pmu->counters[r->counter].mask;
    else if (record->kind == REC_WRITE)
        state->registers[pmu_primary(pmu, record->reg)] = record->value;
}

/* The main line may record its counts after a handler has recorded newer ones. */
static void follow_sent(struct traced_state *state, uint32_t flagged, uint32_t anonymous)
{
    state->flagged = flagged > state->flagged ? flagged : state->flagged;
    state->anonymous = anonymous > state->anonymous ? anonymous : state->anonymous;
}

static void follow(const struct trace *trace, struct traced_state *state, const struct record *record)
{
    if (record_is_access(record))
        follow_access(trace->pmu, &state->registers, record);
    else if (record->kind == REC_LVT_WRITE || record->kind == REC_LVT_READ ||
             record->kind == REC_SNAPSHOT_END)
        state->lvt = (uint32_t)record->value;
    else if (record->kind == REC_RESET)
        *state = (struct traced_state){*trace->clean, HAL_LVT_MASKED, state->flagged, state->anonymous};
    else if (record->kind == REC_SENT)
        follow_sent(state, (uint32_t)record->value, record->extra);
    else if (record->kind == REC_ACKNOWLEDGED)
        follow_sent(state, (uint32_t)record->value, 0);
}

struct record *trace_add(struct trace *trace, const struct record *record)
{
    if (trace_is_frozen(trace))
        return NULL;
    struct record *entry = &trace->entries[trace->count % TRACE_RECORDS];
    if (trace->count++ >= TRACE_RECORDS)
        follow(trace, &trace->before, entry);
    *entry = *record;
    return entry;
}

struct traced_state trace_state_at(const struct trace *trace, uint64_t index)
{
    struct traced_state state = trace->before;
    for (uint64_t i = trace_oldest(trace); i < index; i++)
        follow(trace, &state, trace_entry(trace, i));
    return state;
}

static bool lengthen_wait(struct record *later, const struct record *record)
{
    uint64_t instructions = (uint64_t)(uint32_t)later->value + (uint32_t)record->value;
    bool both_wait = (record->kind == REC_WORK || record->kind == REC_EPOCH) &&
                     (later->kind == REC_WORK || later->kind == REC_EPOCH);
    if (!both_wait || later->line != record->line || instructions > UINT32_MAX)
        return false;
    if (record->kind == REC_WORK)
        *later = *record;
    later->value = instructions;
    return true;
}

unsigned trace_last_events(const struct trace *trace, uint64_t first, struct record *ret_events,
                           unsigned room)
{
    unsigned count = 0;
    for (uint64_t i = trace->finding_end ? trace->finding_end : trace->count;
         i > first && i > trace_oldest(trace); i--) {
        const struct record *record = trace_entry(trace, i - 1);
        if (count && lengthen_wait(&ret_events[count - 1], record))
            continue;
        if (count == room)
            break;
        ret_events[count++] = *record;
    }
    return count;
}
