/* The last records of one CPU, in the checker's order: for a finding's timeline, and to judge it again. */
#ifndef SRC_RESULT_TRACE_H
#define SRC_RESULT_TRACE_H

#include "src/pmu/pmu.h"
#include "src/result/record.h"

enum {
    TRACE_RECORDS = 8192,
    TRACE_AFTER_FINDING = 256 /* the most records that are added after a finding */
};

/* What the registers held, as far as records have shown it. */
struct traced_state {
    struct pmu_state registers;
    uint32_t lvt;
    uint32_t flagged, anonymous; /* the NMIs that were sent on purpose */
};

struct trace {
    const struct pmu *pmu;
    const struct pmu_state *clean;
    uint64_t count;                      /* entries so far, of which the last TRACE_RECORDS are kept */
    uint64_t end;                        /* the count at which the trace is frozen, and takes no more */
    uint64_t trial_entry, earlier_entry; /* the first of the latest run of a trial, and of the one before */
    uint64_t finding_end;                /* the count at the first finding, or 0 */
    struct traced_state before;          /* the oldest entry that is kept */
    struct record entries[TRACE_RECORDS];
};

/* Empties the trace. The PMU is clean, LVTPC is masked, and so many NMIs of each kind have been sent. */
void trace_begin(struct trace *trace, const struct pmu *pmu, const struct pmu_state *clean, uint32_t flagged,
                 uint32_t anonymous);
void trace_begin_trial(struct trace *trace);

/* The latest entry has shown a finding. The trace takes the rest of that trial, if it fits, and then freezes.
 */
void trace_note_finding(struct trace *trace);

/* Returns the record's entry, or NULL if the trace is frozen. */
struct record *trace_add(struct trace *trace, const struct record *record);

static inline void trace_freeze(struct trace *trace)
{
    trace->end = trace->count;
}

static inline void trace_thaw(struct trace *trace)
{
    trace->end = UINT64_MAX;
}

static inline bool trace_is_frozen(const struct trace *trace)
{
    return trace->count >= trace->end;
}

static inline uint64_t trace_oldest(const struct trace *trace)
{
    return trace->count > TRACE_RECORDS ? trace->count - TRACE_RECORDS : 0;
}

static inline const struct record *trace_entry(const struct trace *trace, uint64_t index)
{
    return &trace->entries[index % TRACE_RECORDS];
}

/* Just before an entry that is kept. */
struct traced_state trace_state_at(const struct trace *trace, uint64_t index);

/*
 * The last `room` events from entry `first` up to the finding, latest first, and how many there are. A long
 * wait is one event, or it would push out what led to it.
 */
unsigned trace_last_events(const struct trace *trace, uint64_t first, struct record *ret_events,
                           unsigned room);

#endif
