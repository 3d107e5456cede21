/* What the controls have measured on this machine. Tolerances and waits are scaled by these values. */
#ifndef SRC_RESULT_CALIBRATION_H
#define SRC_RESULT_CALIBRATION_H

#include "src/result/tolerance.h"

enum calibration_value {
    CALIBRATED_SKID,
    CALIBRATED_IPI_NS,
    CALIBRATED_START_LOSS,   /* events that a counter misses as it is given a new event */
    CALIBRATED_RESTART_LOSS, /* as it starts in any other way */
    CALIBRATED_RING_LOSS,    /* on the way to ring 3 and back */
    CALIBRATED_UNSEEN_CODE,  /* events too many in CALIBRATION_WORK instructions */
    CALIBRATION_VALUES,
};

enum {
    CALIBRATION_WORK = 100000 /* the instructions of the control that measures unseen code */
};

struct calibration_type {
    const char *name; /* under which a control records it */
    unsigned percentile;
    uint64_t unmeasured;
    uint64_t ceiling; /* so that a broken machine cannot calibrate its fault away */
};

extern const struct calibration_type calibration_types[CALIBRATION_VALUES];

struct calibration {
    uint64_t of[CALIBRATION_VALUES];
};

struct calibration calibration_unmeasured(void);
uint64_t calibration_believed(enum calibration_value which, uint64_t measured);

/* What a checker has learnt of its CPU from earlier trials. */
struct learnt {
    uint64_t timely_nmis, longest_skid, masking_pmis, open_pmis, nested_in_a_row;
    uint64_t tolerances[TOLERANCES];
};

#endif
