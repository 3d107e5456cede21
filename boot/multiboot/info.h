/* The loader's information (Multiboot Specification 0.6.96, "Boot information format"). */
#ifndef BOOT_MULTIBOOT_INFO_H
#define BOOT_MULTIBOOT_INFO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HAS_MEMORY_SIZES = 1 << 0,
    HAS_COMMAND_LINE = 1 << 2,
    HAS_MODULES = 1 << 3,
    HAS_MEMORY_MAP = 1 << 6,
    HAS_LOADER_NAME = 1 << 9
};

struct multiboot_info {
    uint32_t flags, lower_kib, upper_kib, boot_device, command_line, module_count, modules, symbols[4];
    uint32_t map_bytes, map, drives_bytes, drives, configuration, loader_name;
};

struct multiboot_module {
    uint32_t start, end, string, reserved;
};

void multiboot_keep_info(const struct multiboot_info *given);
const struct multiboot_info *multiboot_info(void);

/* What the loader has left out is empty. */
const char *multiboot_command_line(void);
const char *multiboot_loader_name(void);
size_t multiboot_module_count(void);
const struct multiboot_module *multiboot_module(size_t index);
const char *multiboot_module_string(size_t index);

/* A word of the BIOS's data area. */
uint16_t bios_word(uintptr_t address);

#endif
