/*
 * The driver under test: a small PMU driver, one for each CPU. It reaches the PMU only through the probe, and
 * is told nothing that the checker knows. Functions are for the main line unless their comment says
 * otherwise.
 */
#ifndef SRC_DRIVER_DRIVER_H
#define SRC_DRIVER_DRIVER_H

#include "src/driver/policy.h"
#include "src/unit/units.h"

/* The reload of a counter that is to interrupt only once. A 32-bit write can hold it. */
#define DRIVER_LONG_PERIOD (1LL << 30)

enum {
    DRIVER_MAX_EVENTS = 16
};

enum driver_stop {
    DRIVER_STOP_ENABLE,
    DRIVER_STOP_ZERO,
    DRIVER_STOP_RINGS
};

/* What the handler needs to know of the main line's last writes. Both are sets of counters. */
struct driver_view {
    uint64_t active;
    uint64_t armed; /* loaded with a negative value */
};

/* A write that the driver has decided on. A window makes it later, at an exact instruction. */
struct driver_write {
    pmu_reg reg;
    uint64_t value;
    struct driver_view after;
};

/* A counter that the driver has in use. The handler changes it. */
struct driver_slot {
    int64_t period;
    bool keeps_phase;        /* a reload makes up for the skid */
    volatile int64_t loaded; /* the last value written */
    volatile int64_t used;   /* events up to the last reload */
    volatile int64_t served; /* how far past zero the last reload found it */
    volatile uint64_t samples;
    volatile uint32_t reloads;
};

/* Something to count or sample. Threads on several CPUs may share it. */
struct driver_event {
    struct pmu_config config;
    bool software;    /* it needs no counter, like a breakpoint */
    uint64_t allowed; /* its constraint: a set of counters */
    int64_t period;   /* 0 counts without sampling */
    _Atomic int64_t left, total, samples;
};

struct driver_placement {
    struct driver_event *event;
    uint8_t assigned; /* the counter that the scheduler wants it on */
    uint8_t counter;  /* the one that it runs on, or PMU_NO_COUNTER */
};

/* What the policies remember from one NMI to the next. */
struct driver_memory {
    uint64_t number, marked, rip, rsp, handled_tsc;
    unsigned marked_count, spare;
    bool swallow;
};

/* Tells a handler that is written in the language what the main line does. Both functions may be NULL. */
struct driver_listener {
    void (*stopped)(void *context, unsigned counter);
    void (*overwrites)(void *context, unsigned counter); /* before a write that can erase an overflow */
    void *context;
};

struct driver {
    const struct pmu *pmu;
    const struct policy *policy;
    struct units *units;
    struct probe *probe;
    struct pmu_state *shadow; /* the control registers, as planned */

    struct driver_listener listener;
    volatile struct driver_view view;
    struct driver_view planned;
    volatile uint64_t owned;
    uint64_t direct;            /* owned for a scenario's own use, and not for an event */
    uint64_t ran;               /* started since the last load */
    _Atomic uint64_t started;   /* the bits of the running-bit switch */
    uint64_t paired;            /* even counters that have the next one merged into them */
    volatile uint64_t starting; /* IBS units whose start the present statement has planned */
    volatile uint64_t finished; /* and those that the handler has stopped since */
    uint64_t were_precise;   /* the bits of PEBS_ENABLE before and after each adopted write of this trial */
    volatile uint32_t lvt;   /* what LVTPC is to hold outside a PMI */
    volatile unsigned burst; /* NMIs since the main line last got anywhere */
    struct driver_slot slots[PMU_COUNTERS];

    /* Overflows whose NMI has not come, by the generation in which they were seen. */
    atomic_int credits[2];
    atomic_int skipped_waits; /* see driver_would_have_waited() */
    volatile unsigned generation;
    unsigned ticks;
    struct driver_memory memory;

    struct driver_placement placements[DRIVER_MAX_EVENTS];
    unsigned event_count, new_events, disabled;
};

void driver_init(struct driver *driver, struct units *units, const struct policy *policy);

/* Before a trial: the workarounds that must come before a counter is programmed. */
void driver_prepare(struct driver *driver);

/* Gives up every counter and event, ready for the next trial. The caller stops what still runs. */
void driver_let_go(struct driver *driver);

/* The main line has got to its next statement. */
static inline void driver_go_on(struct driver *driver)
{
    driver->burst = 0;
    driver->starting = 0;
}

/* The driver's timer. It ticks once in each epoch. */
void driver_tick(struct driver *driver);

/* counters.c: one counter, used directly. */
struct driver_write driver_plan_load(struct driver *driver, unsigned counter, int64_t value, int64_t period);
struct driver_write driver_plan_start(struct driver *driver, unsigned counter, struct pmu_config config);
struct driver_write driver_plan_stop(struct driver *driver, unsigned counter, enum driver_stop way);
struct driver_write driver_plan_global(struct driver *driver, uint64_t counters, bool run);
void driver_apply(struct driver *driver, struct driver_write write);
void driver_tell_stopped(struct driver *driver, uint64_t counters); /* after a window has stopped them */
void driver_release(struct driver *driver, unsigned counter);

/* Forgets the writes that were planned and did not happen. Only driver_let_go() may follow. */
void driver_drop_plans(struct driver *driver);

/* adopt.c. Plans a write that a scenario has spelt out, as if the driver had chosen it. Returns the value
 * with which that loads a counter, or 0. */
int64_t driver_adopt(struct driver *driver, pmu_reg reg, uint64_t value);

/* events.c. Changes take effect at the driver_enable() that ends the outermost driver_disable(). */
void driver_disable(struct driver *driver);
void driver_enable(struct driver *driver);
bool driver_add_group(struct driver *driver, struct driver_event *const *events, unsigned count);
void driver_remove(struct driver *driver, struct driver_event *event);
int driver_counter_of(const struct driver *driver, const struct driver_event *event); /* -1 if none */

/*
 * A scenario's own `stop` or `load` cannot wait for an NMI as the switch stop-waits does. On AMD, each
 * therefore forgives one empty NMI. Returns whether one such is left, and spends it.
 */
bool driver_would_have_waited(struct driver *driver);

/* handler.c */
enum disposition driver_handle_nmi(struct driver *driver, const struct hal_nmi_frame *frame, bool masked);

/* A scenario's own handler can leave these to the driver: a counter's next period, and emptying the PEBS
 * buffer. */
void driver_reload(struct driver *driver, unsigned counter);
unsigned driver_drain(struct driver *driver); /* returns how many of the records could have raised a PMI */

/* Sets the size of the PEBS buffer, in records. Returns false if a counter already samples into it. */
bool driver_set_buffer(struct driver *driver, unsigned threshold, unsigned capacity, bool adaptive);

#endif
