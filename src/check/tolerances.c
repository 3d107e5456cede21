#include "src/result/tolerance.h"

static bool is_intel(const struct pmu *pmu)
{
    return pmu_has(pmu, PMU_INTEL);
}

/* Version 1 of Intel's PMU has no bit that flags an overflow. */
static bool is_intel_with_flags(const struct pmu *pmu)
{
    return is_intel(pmu) && (pmu_has(pmu, PMU_GLOBAL) || pmu->overflow_flag);
}

static bool is_emulated_by_qemu(const struct pmu *pmu)
{
    return pmu->is_emulated_by_qemu;
}

const struct tolerance_type tolerance_types[TOLERANCES] = {
#define TOLERANCE(id, ...) [TOLERANCE_##id] = {__VA_ARGS__},
#include "src/check/tolerances.def"
};
