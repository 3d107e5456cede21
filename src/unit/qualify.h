/* Tries the hardware out before any scenario uses it. */
#ifndef SRC_UNIT_QUALIFY_H
#define SRC_UNIT_QUALIFY_H

#include "src/unit/units.h"

/*
 * The PMU is clean before and after, and nothing interrupts. Takes the counters that count the image's work
 * out of pmu->idle. Takes those that do not give one PEBS record for one overflow out of pmu->precise, and
 * returns them. With strict=yes they stay, and their scenarios fail.
 */
uint64_t units_qualify(struct units *units, struct pmu *pmu);

#endif
