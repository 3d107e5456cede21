/* The command line holds the options. A module is a scenario, unless its name ends in .conf or .log. */
#include "boot/input.h"

#include "arch/x86/paging.h"
#include "boot/multiboot/info.h"
#include "boot/multiboot/input.h"
#include "boot/notes.h"
#include "boot/parse/multiboot.h"
#include "boot/parse/ucs2.h"

#include <string.h>

enum {
    MAX_NAME = 256,
    MAX_PATH = sizeof SCENARIO_FOLDER + MAX_NAME
};

static bool has_ending(size_t module, const char *ending)
{
    char name[MAX_NAME];
    multiboot_module_name(name, sizeof name, multiboot_module_string(module));
    return name_ends_with(name, ending);
}

static struct script_file contents_of(size_t index)
{
    const struct multiboot_module *module = multiboot_module(index);
    return (struct script_file){.text = (const char *)(uintptr_t)module->start,
                                .size = module->end - module->start};
}

bool input_read_conf(struct options *options, struct options_error *error)
{
    for (size_t i = 0; i < multiboot_module_count(); i++)
        if (has_ending(i, ".conf") &&
            !options_parse_file(options, contents_of(i).text, contents_of(i).size, error))
            return false;
    return true;
}

bool input_read_load_options(struct options *options, struct options_error *error)
{
    bool is_good = options_parse_words(
        options, multiboot_options(multiboot_command_line(), multiboot_loader_name()), error);
    if (options->end == END_RETURN) {
        notes_warn("options", "A Multiboot kernel has no loader to return to, so end=return waits instead.");
        options->end = END_WAIT;
    }
    return is_good;
}

static bool add_scenario(struct user_scenarios *scenarios, size_t module, struct options_error *error)
{
    struct script_file source = contents_of(module);
    char name[MAX_NAME];
    char *path = paging_allocate(MAX_PATH, ANY_ADDRESS, MAP_WRITE);
    if (!path || !paging_map((uintptr_t)source.text, source.size, 0)) {
        text_format(error->message, sizeof error->message, "no memory is left for module %lu", module + 1);
        return false;
    }
    multiboot_module_name(name, sizeof name, multiboot_module_string(module));
    if (!*name)
        text_format(name, sizeof name, "module-%03lu.drill", module + 1);
    text_format(path, MAX_PATH, SCENARIO_FOLDER "%s", name);
    source.path = path;
    return input_add_scenario(scenarios, source, error);
}

bool input_read_scenarios(struct user_scenarios *scenarios, struct options_error *error)
{
    for (size_t i = 0; i < multiboot_module_count(); i++)
        if (!has_ending(i, ".conf") && !has_ending(i, ".log") && !add_scenario(scenarios, i, error))
            return false;
    return true;
}

char *multiboot_earlier_log(void)
{
    for (size_t i = 0; i < multiboot_module_count(); i++) {
        struct script_file log = contents_of(i);
        char *copy = has_ending(i, ".log") ? paging_allocate(log.size + 1, ANY_ADDRESS, MAP_WRITE) : NULL;
        if (!copy)
            continue;
        for (size_t at = 0; at < log.size; at++)
            copy[at] = (char)(log.text[at] ? log.text[at] : '\x7F');
        return copy;
    }
    return NULL;
}
