#include "boot/multiboot/info.h"

static const struct multiboot_info *info;

void multiboot_keep_info(const struct multiboot_info *given)
{
    info = given;
}

const struct multiboot_info *multiboot_info(void)
{
    return info;
}

static const char *text_at(uintptr_t address)
{
    return address ? (const char *)address : "";
}

const char *multiboot_command_line(void)
{
    return text_at(info->flags & HAS_COMMAND_LINE ? info->command_line : 0);
}

const char *multiboot_loader_name(void)
{
    return text_at(info->flags & HAS_LOADER_NAME ? info->loader_name : 0);
}

size_t multiboot_module_count(void)
{
    return info->flags & HAS_MODULES ? info->module_count : 0;
}

const struct multiboot_module *multiboot_module(size_t index)
{
    return (const struct multiboot_module *)(uintptr_t)info->modules + index;
}

const char *multiboot_module_string(size_t index)
{
    return text_at(multiboot_module(index)->string);
}

uint16_t bios_word(uintptr_t address)
{
    return *(const volatile uint16_t *)address;
}
