/* What is counted as a scenario runs. */
#ifndef SRC_RESULT_TOTALS_H
#define SRC_RESULT_TOTALS_H

#include "src/result/tolerance.h"

enum total {
    TOTAL_TRIALS,
    TOTAL_REPEATED, /* further runs of a trial */
    TOTAL_UNSURE,   /* trials that could not be judged to their end */
    TOTAL_OVERFLOWS,
    TOTAL_NMIS,
    TOTAL_SENT,
    TOTAL_STRAY,
    TOTAL_LOST,
    TOTAL_LATE,        /* NMIs that came when their counter had been stopped or rewritten */
    TOTAL_MERGED,      /* overflows that shared another's NMI */
    TOTAL_DROPPED,     /* other overflows that owed no NMI and had none */
    TOTAL_REPORTED,    /* NMIs sent on purpose that the handler recognised as foreign */
    TOTAL_AMBIGUOUS,   /* NMIs that only an earlier trial's cause or an unproven habit explains */
    TOTAL_SLACK,       /* events that counts were allowed to lack */
    TOTAL_IDLE_EVENTS, /* readings at which a raw event had counted nothing of some work */
    TOTAL_SMIS,
    TOTAL_PAUSES,
    TOTAL_DIFFERS,   /* the log's "# differs" lines */
    TOTAL_BLIND_TSC, /* the time in which a stray NMI would not have been found */
    TOTALS,
};

struct totals {
    uint64_t of[TOTALS];
    uint64_t tolerances[TOLERANCES];
};

/* Adds what was counted between two readings. */
void totals_add_since(struct totals *into, const struct totals *now, const struct totals *before);
void totals_add(struct totals *into, const struct totals *from);

#endif
