#include "boot/input.h"

#include "src/lib/text.h"

#include <string.h>

bool input_add_scenario(struct user_scenarios *scenarios, struct script_file source,
                        struct options_error *error)
{
    if (scenarios->count == SCRIPT_MAX_USER_FILES) {
        text_format(error->message, sizeof error->message, SCENARIO_FOLDER " holds more than %d scenarios",
                    SCRIPT_MAX_USER_FILES);
        return false;
    }
    size_t at = scenarios->count++;
    for (; at > 0 && strcmp(scenarios->sources[at - 1].path, source.path) > 0; at--)
        scenarios->sources[at] = scenarios->sources[at - 1];
    scenarios->sources[at] = source;
    return true;
}
