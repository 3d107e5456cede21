/* Broadwell-EP. */
#include "emu/architecture.h"
#include "emu/generation.h"

const struct generation intel_broadwell = {
    .name = "intel-broadwell",
    .architecture = &intel_architecture,
    .family = 6,
    .model = 0x4F,
    .stepping = 1,
    .version = 3,
    .width = 48,
    .core = {.general = 0xF, .fixed = 0x7},
};
