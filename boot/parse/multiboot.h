/* What a Multiboot loader hands over (Multiboot Specification 0.6.96). Plain C that is also built for the
 * host. */
#ifndef BOOT_PARSE_MULTIBOOT_H
#define BOOT_PARSE_MULTIBOOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The options in a command line. QEMU, iPXE and Syslinux put the image's path first, and GRUB 2 does not. */
const char *multiboot_options(const char *command_line, const char *loader);

/* The file name in a module's string, without its folder. It is empty if the string has none, as under
 * GRUB 2. */
void multiboot_module_name(char *ret_name, size_t size, const char *string);

struct address_range {
    uint64_t start, end;
};

struct address_ranges {
    const struct address_range *list;
    size_t count;
};

/* The lowest page-aligned address of `bytes` that lie within `bounds` and one range of `ram`, and in none of
 * `used`. Or 0. */
uint64_t multiboot_find_room(struct address_ranges ram, struct address_ranges used,
                             struct address_range bounds, uint64_t bytes);

#endif
