/* Which CPUs the machine has, and how they leave the firmware and come back to it. Boot CPU only. */
#ifndef BOOT_CPUS_H
#define BOOT_CPUS_H

#include <stdbool.h>
#include <stdint.h>

struct cpu_list {
    uint32_t *apic_ids; /* the boot CPU's, then the MADT's order */
    unsigned count;
};

/* While the firmware has the CPU: lists the CPUs, and starts `limit` of them or for 0 all. False for lack
 * of memory. */
bool cpus_start(unsigned limit);

const struct cpu_list *cpus_list(void);

void cpus_stop(void);

/* Whether the image may have taken this CPU, which is not the boot CPU, away from the firmware. */
bool cpus_has_taken(uint32_t apic_id);

#endif
