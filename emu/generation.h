/* One PMU generation as data. Each is a file in emu/generations/; its traits are in the catalogue. */
#ifndef EMU_GENERATION_H
#define EMU_GENERATION_H

#include <stdbool.h>
#include <stdint.h>

#include "emu/behaviour.h"

/* What a counter can count. */
enum source {
    SOURCE_NONE,
    SOURCE_INSTRUCTIONS,
    SOURCE_CYCLES,
    SOURCE_REFERENCE_CYCLES,
    SOURCE_SLOTS,
    SOURCE_BRANCHES,
    SOURCE_CONDITIONAL_BRANCHES,
    SOURCE_MISPREDICTS,
    SOURCE_SPECULATIVE_LOCKS,
};

/* Lists of events end with an entry whose source is SOURCE_NONE. An event not listed counts nothing. */
struct event {
    uint16_t code; /* Intel: unit mask << 8 | event. AMD: the 12-bit event, with any unit mask */
    enum source source;
    uint32_t counters; /* the general counters that can take it */
};

#define ANY_COUNTER UINT32_MAX

struct core {
    uint32_t general, fixed; /* bitmaps of the counters that exist */
    uint8_t hybrid_type;     /* CPUID leaf 0x1A; 0 on a part that is not hybrid */
};

struct generation {
    const char *name;
    const struct architecture *architecture;
    uint16_t family;
    uint8_t model, stepping;
    uint8_t version; /* Intel's, as in CPUID leaf 0xA */
    uint8_t width;   /* of every counter, in bits */
    struct core core;
    struct core odd_core;       /* of the odd-numbered CPUs, if its hybrid_type is set */
    bool announces_odd_core;    /* in leaf 0xA, on every CPU */
    const struct event *events; /* beyond the architecture's own, and looked up first */
    enum behaviour built_in[2];
};

extern const struct generation amd_k10, amd_15h, amd_zen2, amd_zen4, amd_zen5, intel_netburst, intel_v1,
    intel_core2, intel_nehalem, intel_haswell, intel_skylake, intel_icelake, intel_sapphire_rapids,
    intel_hybrid, intel_raptor_lake, intel_v6, intel_broadwell, intel_lunar_lake;

/* NULL for a name without a generation, which "none" is. */
const struct generation *generation_find(const char *name);

/* What general counter `n` counts for `code`; SOURCE_NONE if it cannot take the event. */
enum source generation_event(const struct generation *generation, uint32_t code, unsigned n);

#endif
