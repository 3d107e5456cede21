/*
 * Makes OVMF as awkward as real firmware, and then starts the image that is built into it:
 *   qemu -kernel rig-probe.efi -append "TWIST ... [the image's options]"
 */
#ifndef TESTS_BOOT_RIG_RIG_H
#define TESTS_BOOT_RIG_RIG_H

#include "boot/uefi/services.h"

struct twist {
    const char *name;
    void (*before_loading)(void);
    void (*before_starting)(void);
};

/* Ends with a NULL name. */
extern const struct twist rig_twists[];

/* Calls `visit` for each range of free memory. */
void rig_each_free_range(void (*visit)(uint64_t address, uint64_t pages));

/* In assembly. */
extern const char rig_payload[], rig_payload_end[], rig_ignore_nmi[];
void rig_enter_five_levels(uint64_t root);

#endif
