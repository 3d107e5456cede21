#include "boot/memory.h"

#include "arch/x86/paging.h"
#include "boot/uefi/memory.h"
#include "boot/uefi/services.h"

#include <string.h>

/* Allocating the buffer for the memory map adds entries to the map. */
enum {
    SPARE_MAP_BYTES = 1024
};

struct allocation {
    struct allocation *next;
    EFI_PHYSICAL_ADDRESS address;
    size_t pages;
};

static struct allocation *allocations;

void *memory_allocate(size_t bytes, uint64_t highest_address)
{
    EFI_BOOT_SERVICES *services = uefi_services();
    struct allocation *record;
    if (EFI_ERROR(services->AllocatePool(EfiLoaderData, sizeof *record, (void **)&record)))
        return NULL;
    *record =
        (struct allocation){allocations, highest_address, bytes / PAGE_BYTES + (bytes % PAGE_BYTES != 0)};
    EFI_ALLOCATE_TYPE type = highest_address == ANY_ADDRESS ? AllocateAnyPages : AllocateMaxAddress;
    if (EFI_ERROR(services->AllocatePages(type, EfiLoaderData, record->pages, &record->address))) {
        services->FreePool(record);
        return NULL;
    }
    allocations = record;
    return memset((void *)record->address, 0, record->pages * PAGE_BYTES);
}

void uefi_release_memory(void)
{
    while (allocations) {
        struct allocation *record = allocations;
        allocations = record->next;
        uefi_services()->FreePages(record->address, record->pages);
        uefi_services()->FreePool(record);
    }
}

static uint64_t holds_ram_at(const EFI_MEMORY_DESCRIPTOR *range, uint64_t address)
{
    return (address - range->PhysicalStart) / PAGE_BYTES < range->NumberOfPages &&
           range->Type != EfiMemoryMappedIO && range->Type != EfiReservedMemoryType;
}

/* The highest value that `rate` gives to a range of the memory map. */
static uint64_t best_of_map(uint64_t (*rate)(const EFI_MEMORY_DESCRIPTOR *range, uint64_t address),
                            uint64_t address)
{
    EFI_BOOT_SERVICES *services = uefi_services();
    UINTN size = 0, key, step;
    UINT32 version;
    char *map;
    services->GetMemoryMap(&size, NULL, &key, &step, &version);
    size += SPARE_MAP_BYTES;
    if (EFI_ERROR(services->AllocatePool(EfiLoaderData, size, (void **)&map)))
        return 0;
    uint64_t best = 0;
    if (!EFI_ERROR(services->GetMemoryMap(&size, (void *)map, &key, &step, &version))) {
        for (size_t offset = 0; offset < size; offset += step) {
            uint64_t value = rate((void *)(map + offset), address);
            best = value > best ? value : best;
        }
    }
    services->FreePool(map);
    return best;
}

bool memory_is_ram(uint64_t address)
{
    return best_of_map(holds_ram_at, address);
}

/* Only what an operating system may overwrite, so that nothing of SMM's or of a device's is there. */
static uint64_t last_page_to_borrow(const EFI_MEMORY_DESCRIPTOR *range, uint64_t highest_address)
{
    uint64_t end = range->PhysicalStart + range->NumberOfPages * PAGE_BYTES;
    bool is_loose = range->Type == EfiLoaderCode || range->Type == EfiLoaderData ||
                    range->Type == EfiBootServicesCode || range->Type == EfiBootServicesData ||
                    range->Type == EfiConventionalMemory;
    if (!is_loose || !range->NumberOfPages || range->PhysicalStart > highest_address)
        return 0;
    return (end > highest_address ? highest_address + 1 : end) - PAGE_BYTES;
}

uint64_t memory_low_page(uint64_t highest_address)
{
    void *own = memory_allocate(PAGE_BYTES, highest_address);
    return own ? (uintptr_t)own : best_of_map(last_page_to_borrow, highest_address);
}
