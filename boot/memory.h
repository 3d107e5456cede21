/* Memory from the firmware. Boot CPU only, while the firmware has it. */
#ifndef BOOT_MEMORY_H
#define BOOT_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The page_allocator of arch/x86/paging.h. */
void *memory_allocate(size_t bytes, uint64_t highest_address);

/* Whether the memory map has RAM at the address, so that no device can be there. */
bool memory_is_ram(uint64_t address);

/* A free page up to there, or else one that is in use and can be borrowed while the firmware stands still. Or
 * 0. */
uint64_t memory_low_page(uint64_t highest_address);

#endif
