/* The bits of the registers that control one counter. Pure functions, safe anywhere. */
#ifndef SRC_PMU_CONTROL_H
#define SRC_PMU_CONTROL_H

#include "src/pmu/pmu.h"

/* The counter's part of its control register: all of a selector, four bits of the fixed counters' one. */
uint64_t pmu_control_field(unsigned counter);

/* The fields of a set of fixed counters. */
uint64_t pmu_fixed_fields(uint64_t counters);

uint64_t pmu_encode(const struct pmu *pmu, unsigned counter, struct pmu_config config);

/* The nearest period to a positive one that errata allow a counter which samples with PEBS. */
int64_t pmu_precise_period(const struct pmu *pmu, unsigned counter, int64_t period);

/* The bits that a raw event may have on this PMU. */
uint64_t pmu_event_bits(const struct pmu *pmu);

/* The bit of its control register that makes a counter's PEBS records adaptive. */
uint64_t pmu_adaptive_bit(unsigned counter);

/* The other register that must be written before the control, or 0 if there is none. */
pmu_reg pmu_encode_event(const struct pmu *pmu, struct pmu_config config, uint64_t *ret_value);

/* `registers` holds the value of each pmu_reg. */
struct pmu_config pmu_decode(const struct pmu *pmu, unsigned counter, const uint64_t *registers);

uint64_t pmu_enable_bits(const struct pmu *pmu, unsigned counter);

static inline uint64_t pmu_ibs_valid_bit(const struct pmu *pmu, unsigned unit)
{
    return pmu_enable_bits(pmu, unit) << 1;
}

/* The enable bits again, where the control register has no others for the rings. */
uint64_t pmu_ring_bits(const struct pmu *pmu, unsigned counter);

/* The bits of a control register that every implementation reads back as they were written. */
uint64_t pmu_kept_bits(const struct pmu *pmu, pmu_reg reg);

/* The bits of the global status that stand for a PMI which the run may have asked for. */
uint64_t pmu_pmi_flags(const struct pmu *pmu);

/* Whether a scenario may write the register. */
bool pmu_is_open(const struct pmu *pmu, pmu_reg reg);

/* The bits that a scenario may not change, because they are the firmware's or no part of the PMU. */
uint64_t pmu_protected_bits(const struct pmu *pmu, pmu_reg reg);

#endif
