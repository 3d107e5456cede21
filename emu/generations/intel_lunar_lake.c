/* Lunar Lake, as dumps show it: Lion Cove has ten general counters, and Skymont has the top-down fixed
 * counters. */
#include "emu/architecture.h"
#include "emu/generation.h"

const struct generation intel_lunar_lake = {
    .name = "intel-lunar-lake",
    .architecture = &intel_architecture,
    .family = 6,
    .model = 0xBD,
    .stepping = 1,
    .version = 6,
    .width = 48,
    .core = {.general = 0x3FF, .fixed = 0xF, .hybrid_type = 0x40},
    .odd_core = {.general = 0xFF, .fixed = 0x77, .hybrid_type = 0x20},
    .announces_odd_core = true,
};
