#ifndef BOOT_UEFI_MEMORY_H
#define BOOT_UEFI_MEMORY_H

/* Gives back all that memory_allocate() took. */
void uefi_release_memory(void);

#endif
