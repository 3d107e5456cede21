#include "boot/parse/multiboot.h"

#include "src/lib/text.h"

#include <string.h>

enum {
    PAGE_MASK = 4095
};

static const char *end_of_word(const char *text)
{
    while (*text && *text != ' ')
        text++;
    return text;
}

/* A path may have spaces, so its ending is the surest sign. */
const char *multiboot_options(const char *command_line, const char *loader)
{
    for (const char *at = command_line; *at; at++)
        if (strncmp(at, ".mb", 3) == 0 && end_of_word(at) == at + 3)
            return at + 3;
    bool is_path = strcmp(loader, "qemu") == 0;
    for (const char *at = command_line; *at && *at != ' ' && *at != '='; at++)
        is_path |= *at == '/';
    return is_path ? end_of_word(command_line) : command_line;
}

void multiboot_module_name(char *ret_name, size_t size, const char *string)
{
    const char *end = end_of_word(string);
    const char *name = end;
    while (name > string && name[-1] != '/')
        name--;
    text_format(ret_name, size, "%.*s", (int)(end - name), name);
}

static uint64_t round_up(uint64_t address)
{
    return (address + PAGE_MASK) & ~(uint64_t)PAGE_MASK;
}

static uint64_t step_over(struct address_ranges used, uint64_t start, uint64_t bytes)
{
    for (size_t i = 0; i < used.count;) {
        bool overlaps = used.list[i].start < start + bytes && start < used.list[i].end;
        start = overlaps ? round_up(used.list[i].end) : start;
        i = overlaps ? 0 : i + 1;
    }
    return start;
}

uint64_t multiboot_find_room(struct address_ranges ram, struct address_ranges used,
                             struct address_range bounds, uint64_t bytes)
{
    uint64_t lowest = 0;
    for (const struct address_range *range = ram.list; range < ram.list + ram.count; range++) {
        uint64_t end = range->end < bounds.end ? range->end : bounds.end;
        uint64_t start = range->start > bounds.start ? range->start : bounds.start;
        if (start >= end || bytes > end - start)
            continue;
        start = step_over(used, round_up(start), bytes);
        if (start + bytes <= end && (!lowest || start < lowest))
            lowest = start;
    }
    return lowest;
}
