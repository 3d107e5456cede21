/* CPUID: the vendor, the signature and the PMU's leaves come from the model, and the rest from the emulator.
 */
#include <string.h>

#include "emu/architecture.h"
#include "emu/deviations/hooks.h"
#include "emu/free_counters.h"
#include "emu/pmu.h"

#define EXTENDED 0x80000000U

static uint32_t signature(const struct generation *generation)
{
    uint32_t family = generation->family < 0xF ? generation->family : 0xF, model = generation->model;

    return generation->stepping | (model & 0xF) << 4 | family << 8 | (model >> 4) << 16 |
           (generation->family - family) << 20;
}

static void name_vendor(const char *vendor, uint32_t registers[4])
{
    memcpy(&registers[EBX], vendor, 4);
    memcpy(&registers[EDX], vendor + 4, 4);
    memcpy(&registers[ECX], vendor + 8, 4);
}

/* The emulator answers for a leaf above its own last one as Intel does: with that last one. */
static void widen_range(const struct pmu *pmu, uint32_t leaf, uint32_t registers[4])
{
    uint32_t needed = architecture_of(pmu)->last_leaf(pmu, leaf & EXTENDED);

    if (leaf == (leaf & EXTENDED) && registers[EAX] < needed)
        registers[EAX] = needed;
    else if (leaf <= needed && leaf > pmu->host->last_leaf(pmu->cpu, leaf & EXTENDED))
        memset(registers, 0, 4 * sizeof *registers);
}

bool pmu_cpuid(struct pmu *pmu, uint32_t leaf, uint32_t subleaf, uint32_t registers[4])
{
    bool is_amd =
        has_trait(pmu, TRAIT_AMD); /* which repeats its vendor and signature in the extended range */
    uint32_t before[4];

    memcpy(before, registers, sizeof before);
    widen_range(pmu, leaf, registers);
    if (leaf == 0 || (is_amd && leaf == EXTENDED))
        name_vendor(pmu->settings->vendor, registers);
    if (leaf == 1 || (is_amd && leaf == EXTENDED + 1))
        registers[EAX] = signature(&pmu->settings->generation);
    architecture_of(pmu)->cpuid(pmu, leaf, subleaf, registers);
    free_cpuid(pmu, leaf, registers);
    deviate_power_states(pmu, leaf, registers);
    deviate_cpuid(pmu, leaf, registers);
    return memcmp(before, registers, sizeof before) != 0;
}
