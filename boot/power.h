/* ACPI's timer, C-states and soft-off. Boot CPU only, while the firmware has it. */
#ifndef BOOT_POWER_H
#define BOOT_POWER_H

#include <stdbool.h>

/* Measures the TSC against ACPI's timer, or against the firmware's Stall() if there is none. False if the
 * rate is a guess. */
bool power_calibrate_tsc(void);

/* Lists the idle states that the processor and the firmware offer. */
void power_find_idle_states(void);

/* Returns only if the machine is still on. */
void power_off(void);

#endif
