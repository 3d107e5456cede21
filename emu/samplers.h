/* The two kinds of hardware that take samples by themselves. Inside the model only. */
#ifndef EMU_SAMPLERS_H
#define EMU_SAMPLERS_H

#include "emu/architecture.h"

/* ibs.c. Each decode gives REG_FOREIGN for what is not its own. */
void ibs_reset(struct pmu *pmu);
struct reg ibs_decode(uint32_t msr);
void ibs_cpuid(uint32_t leaf, uint32_t registers[4]);
uint64_t ibs_read(const struct pmu *pmu, struct reg reg);
void ibs_write(struct pmu *pmu, struct reg reg, uint64_t value);
bool ibs_is_rearmed_in_one_write(const struct pmu *pmu, struct reg reg,
                                 uint64_t value); /* where that does not work */
bool ibs_has_short_period(struct reg reg, uint64_t value);
void ibs_lose_valid_bits(struct pmu *pmu);
void ibs_leave_running(struct pmu *pmu);
void ibs_service(struct pmu *pmu);

#define IBS_LEAF 0x8000001BU

static inline uint64_t ibs_next_sample(const struct pmu *pmu)
{
    const struct ibs_unit *units = pmu->ibs.units;

    return units[0].sample_at < units[1].sample_at ? units[0].sample_at : units[1].sample_at;
}

/* pebs.c */
struct reg pebs_decode(const struct pmu *pmu, uint32_t msr);
uint64_t pebs_capabilities(const struct pmu *pmu);
bool pebs_is_adaptive(const struct pmu *pmu);
uint64_t pebs_counters(const struct pmu *pmu); /* those for which it is enabled */
void pebs_write_enable(struct pmu *pmu, uint64_t value);
uint64_t pebs_next_assist(const struct pmu *pmu);
void pebs_disturb(struct pmu *pmu, unsigned n); /* writes a record without an overflow */
void pebs_service(struct pmu *pmu);

#endif
