#include "src/observe/trace.h"

#include "src/lib/speed.h"

void trace_restart(struct trace *trace, const struct probe *probe)
{
    trace->main = probe->main.tail;
    trace->nmi = probe->nmi.tail;
    trace->count = trace->trial_entry = 0;
}

/* A long wait is one entry, or it would push out what led to it. */
static void add_entry(struct trace *trace, const struct record *record)
{
    if ((record->kind == REC_WORK || record->kind == REC_EPOCH) && trace->count) {
        struct record *last = &trace->entries[(trace->count - 1) % TRACE_RECORDS];
        uint64_t instructions = (uint64_t)(uint32_t)last->value + (uint32_t)record->value;
        if (last->kind == REC_WORK && last->line == record->line && instructions <= UINT32_MAX) {
            last->value = instructions;
            return;
        }
    }
    trace->entries[trace->count++ % TRACE_RECORDS] = *record;
}

static void skip_what_is_gone(struct trace *trace, const struct probe *probe)
{
    bool main_gone = probe->main.tail - trace->main > PROBE_KEPT_RECORDS;
    bool nmi_gone = probe->nmi.tail - trace->nmi > PROBE_KEPT_RECORDS;
    if (main_gone)
        trace->main = probe->main.tail - PROBE_KEPT_RECORDS;
    if (nmi_gone)
        trace->nmi = probe->nmi.tail - PROBE_KEPT_RECORDS;
    if (main_gone || nmi_gone)
        trace->count = trace->trial_entry = 0;
}

static bool nmi_is_next(const struct trace *trace, const struct probe *probe)
{
    if (trace->nmi == probe->nmi.head.done)
        return false;
    return ring_record(&probe->nmi, trace->nmi)->kind != REC_NMI ||
           !probe_records_before(probe, trace->main, trace->nmi);
}

APART void trace_fetch(struct trace *trace, const struct probe *probe, uint32_t position)
{
    if (trace->frozen)
        return;
    skip_what_is_gone(trace, probe);
    while (trace->main + trace->nmi != position) {
        if (trace->main + trace->nmi == trace->trial_position)
            trace->trial_entry = trace->count;
        add_entry(trace, nmi_is_next(trace, probe) ? ring_record(&probe->nmi, trace->nmi++)
                                                   : ring_record(&probe->main, trace->main++));
    }
}
