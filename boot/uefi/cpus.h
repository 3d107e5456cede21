#ifndef BOOT_UEFI_CPUS_H
#define BOOT_UEFI_CPUS_H

/*
 * Has the firmware start the other CPUs again, before the image's memory is released. Only after run_image():
 * they get the boot CPU's GDTR, which EDK II loads with 32 bits, and the image's may lie above 4 GiB.
 */
void uefi_restart_cpus(void);

#endif
