/* Memory is handed out upwards from 1 MiB, around what the loader has loaded, and is never given back. */
#include "boot/memory.h"

#include "arch/x86/paging.h"
#include "boot/multiboot/info.h"
#include "boot/multiboot/memory.h"
#include "boot/parse/multiboot.h"
#include "src/script/file.h"

#include <string.h>

#define MIB 0x100000UL
#define MAPPED_BYTES 0x100000000UL /* by start.asm */

enum {
    TYPE_AVAILABLE = 1,
    MOST_RAM_RANGES = 128,
    MOST_USED_RANGES = 4 * SCRIPT_MAX_USER_FILES,
    LOWEST_FREE_ADDRESS = 0x10000 /* some BIOSes write below this in their SMI handlers */
};

struct __attribute__((packed)) map_entry {
    uint32_t size; /* of the rest of the entry */
    uint64_t start, bytes;
    uint32_t type;
};

extern const char image_code[], image_end[];

static struct address_range ram[MOST_RAM_RANGES], used[MOST_USED_RANGES];
static size_t ram_count, used_count;
static uint64_t next_address = MIB;

/* If the list is full, its last range grows to cover the new one too. */
static void note_used(uint64_t start, uint64_t bytes)
{
    if (used_count < MOST_USED_RANGES) {
        used[used_count++] = (struct address_range){start, start + bytes};
        return;
    }
    struct address_range *last = &used[used_count - 1];
    last->start = start < last->start ? start : last->start;
    last->end = start + bytes > last->end ? start + bytes : last->end;
}

static void note_text(const char *text)
{
    note_used((uintptr_t)text, strlen(text) + 1);
}

static void note_ram(uint64_t start, uint64_t bytes)
{
    if (ram_count < MOST_RAM_RANGES)
        ram[ram_count++] = (struct address_range){start, start + bytes};
}

/* A BIOS may list a reserved range inside an available one. */
static void read_map(const struct multiboot_info *info)
{
    for (uint64_t at = 0; at + sizeof(struct map_entry) <= info->map_bytes;) {
        const struct map_entry *entry = (const void *)(info->map + at);
        (entry->type == TYPE_AVAILABLE ? note_ram : note_used)(entry->start, entry->bytes);
        at += sizeof entry->size + entry->size;
    }
}

void multiboot_read_memory_map(void)
{
    const struct multiboot_info *info = multiboot_info();
    if (info->flags & HAS_MEMORY_MAP) {
        read_map(info);
    } else if (info->flags & HAS_MEMORY_SIZES) {
        note_ram(0, info->lower_kib * 1024UL);
        note_ram(MIB, info->upper_kib * 1024UL);
    }
    note_used((uintptr_t)image_code, (uintptr_t)image_end - (uintptr_t)image_code);
    note_used((uintptr_t)info, sizeof *info);
    note_text(multiboot_command_line());
    note_text(multiboot_loader_name());
    note_used(info->modules, multiboot_module_count() * sizeof(struct multiboot_module));
    for (size_t i = 0; i < multiboot_module_count(); i++) {
        note_used(multiboot_module(i)->start, multiboot_module(i)->end - multiboot_module(i)->start);
        note_text(multiboot_module_string(i));
    }
}

static uint64_t find_room(uint64_t lowest, uint64_t highest, uint64_t bytes)
{
    return multiboot_find_room(
        (struct address_ranges){ram, ram_count}, (struct address_ranges){used, used_count},
        (struct address_range){lowest, highest < MAPPED_BYTES ? highest + 1 : MAPPED_BYTES}, bytes);
}

void *memory_allocate(size_t bytes, uint64_t highest_address)
{
    uint64_t whole = (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    uint64_t address = whole < bytes ? 0 : find_room(next_address, highest_address, whole);
    if (!address)
        return NULL;
    next_address = address + whole;
    return memset((void *)address, 0, whole);
}

bool memory_is_ram(uint64_t address)
{
    for (size_t i = 0; i < ram_count; i++)
        if (ram[i].start <= address && address < ram[i].end)
            return true;
    return false;
}

uint64_t memory_low_page(uint64_t highest_address)
{
    return find_room(LOWEST_FREE_ADDRESS, highest_address, PAGE_BYTES);
}
