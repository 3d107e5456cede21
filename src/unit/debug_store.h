/* Intel's debug store, where PEBS leaves its records. The image chooses its address, and no scenario can. */
#ifndef SRC_UNIT_DEBUG_STORE_H
#define SRC_UNIT_DEBUG_STORE_H

#include "src/pmu/pmu.h"

enum {
    STORE_MOST_RECORDS = 64,
    STORE_LONGEST_RECORD = 208
};

/* SDM volume 3, "Debug Store (DS) Mechanism". The processor reads all up to `reloads`. */
struct debug_store {
    _Alignas(64) uint64_t branch_trace[4];
    uint64_t base;
    _Atomic uint64_t index;
    uint64_t maximum, threshold;
    uint64_t reloads[PMU_FIRST_SAMPLER];
    /* The buffer has room for a broken PMU to overrun it by two records. */
    _Alignas(64) uint8_t buffer[(STORE_MOST_RECORDS + 2) * STORE_LONGEST_RECORD];
    unsigned record_bytes;
    bool adaptive;
};

struct units;

/* Empties the buffer, clears the reload values, and sets the threshold to one record. The checker is not
 * told. */
void store_reset(struct units *units);

/* The same, but a few records raise no PMI, and the counter overflows only once. */
void store_prepare_trial_run(struct units *units, unsigned counter);

/* The threshold and the capacity are numbers of records. PEBS must be off. */
void store_set_buffer(struct units *units, unsigned threshold, unsigned capacity, bool adaptive);
void store_set_reload(struct units *units, unsigned counter, int64_t value);

/* Each returns how many records the buffer held. Only a handler may drain it while PEBS is on. */
unsigned store_look(struct units *units);
unsigned store_drain(struct units *units);

#endif
