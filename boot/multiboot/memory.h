#ifndef BOOT_MULTIBOOT_MEMORY_H
#define BOOT_MULTIBOOT_MEMORY_H

/* Comes before any function of boot/memory.h. */
void multiboot_read_memory_map(void);

#endif
