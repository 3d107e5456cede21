/* IRPERF, APERF and MPERF: counters that have no selector and never interrupt. Inside the model only. */
#ifndef EMU_FREE_COUNTERS_H
#define EMU_FREE_COUNTERS_H

#include "emu/architecture.h"

struct reg free_decode(const struct pmu *pmu, uint32_t msr); /* REG_FOREIGN for any other MSR */
void free_cpuid(const struct pmu *pmu, uint32_t leaf, uint32_t registers[4]);
uint64_t free_read(struct pmu *pmu, struct reg reg);
void free_write(struct pmu *pmu, struct reg reg, uint64_t value);

#endif
