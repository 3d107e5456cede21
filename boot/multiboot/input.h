#ifndef BOOT_MULTIBOOT_INPUT_H
#define BOOT_MULTIBOOT_INPUT_H

/* A copy of the first module whose name ends in .log, as platform_earlier_log() returns it. Or NULL. */
char *multiboot_earlier_log(void);

#endif
