#include "src/result/calibration.h"

enum {
    MOST_UNSEEN_CODE = CALIBRATION_WORK / UNSEEN_CODE_SHARE
};

const struct calibration_type calibration_types[CALIBRATION_VALUES] = {
    [CALIBRATED_SKID] = {"skid", 50, 0, UINT32_MAX},
    [CALIBRATED_IPI_NS] = {"ipi-ns", 50, MOST_IPI_NS, MOST_IPI_NS},
    [CALIBRATED_START_LOSS] = {"start-loss", 90, MOST_EDGE_LOSS, MOST_EDGE_LOSS},
    [CALIBRATED_RESTART_LOSS] = {"restart-loss", 90, MOST_EDGE_LOSS, MOST_EDGE_LOSS},
    [CALIBRATED_RING_LOSS] = {"ring-loss", 90, MOST_EDGE_LOSS, MOST_EDGE_LOSS},
    [CALIBRATED_UNSEEN_CODE] = {"unseen-code", 90, MOST_UNSEEN_CODE, MOST_UNSEEN_CODE},
};

struct calibration calibration_unmeasured(void)
{
    struct calibration calibration;
    for (unsigned which = 0; which < CALIBRATION_VALUES; which++)
        calibration.of[which] = calibration_types[which].unmeasured;
    return calibration;
}

uint64_t calibration_believed(enum calibration_value which, uint64_t measured)
{
    return measured < calibration_types[which].ceiling ? measured : calibration_types[which].ceiling;
}
