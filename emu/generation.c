#include "emu/generation.h"

#include <string.h>

#include "emu/architecture.h"

const struct generation *generation_find(const char *name)
{
    static const struct generation *const all[] = {
        &amd_k10,           &amd_15h,         &amd_zen2,         &amd_zen4,      &intel_netburst,
        &intel_v1,          &intel_core2,     &intel_nehalem,    &intel_haswell, &intel_skylake,
        &intel_icelake,     &intel_hybrid,    &intel_v6,         &amd_zen5,      &intel_sapphire_rapids,
        &intel_raptor_lake, &intel_broadwell, &intel_lunar_lake, NULL,
    };

    for (const struct generation *const *generation = all; *generation; generation++)
        if (strcmp((*generation)->name, name) == 0)
            return *generation;
    return NULL;
}

static const struct event *find_event(const struct event *events, uint32_t code)
{
    for (; events && events->source != SOURCE_NONE; events++)
        if (events->code == code)
            return events;
    return NULL;
}

enum source generation_event(const struct generation *generation, uint32_t code, unsigned n)
{
    const struct event *event = find_event(generation->events, code);

    if (!event)
        event = find_event(generation->architecture->events, code);
    return event && (event->counters >> n & 1) ? event->source : SOURCE_NONE;
}
