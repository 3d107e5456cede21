/* What a trial has left in the counters. Each number is a set of counters. */
#ifndef SRC_RESULT_LEFTOVERS_H
#define SRC_RESULT_LEFTOVERS_H

#include <stdbool.h>
#include <stdint.h>

struct leftovers {
    uint64_t enabled;
    uint64_t unread;  /* they have run since their value was last read or written */
    uint64_t at_zero; /* they stand at exactly 0, where their next event may complete an overflow, or their
                         status bit may come back */
    uint64_t flagged; /* their status bit is set, or may be */
    uint64_t short_period; /* their status bit may stay set until they are written */
    bool global_control_changed, freezing;
};

#endif
