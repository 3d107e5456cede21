/* What the user gives a run: options and scenarios. Boot CPU only, while the firmware has it. */
#ifndef BOOT_INPUT_H
#define BOOT_INPUT_H

#include "src/options/options.h"
#include "src/script/file.h"

/* The log cites a scenario by this path, wherever its file came from. */
#define SCENARIO_FOLDER "pmudrill/scenarios/"

/* Call the first one first. Each applies what it can, and returns false with a message if something was
 * wrong. */
bool input_read_conf(struct options *options, struct options_error *error);
bool input_read_load_options(struct options *options, struct options_error *error);

struct user_scenarios {
    struct script_file sources[SCRIPT_MAX_USER_FILES]; /* sorted by path */
    size_t count;
};

bool input_read_scenarios(struct user_scenarios *scenarios, struct options_error *error);

/* For that function. False if there are too many. */
bool input_add_scenario(struct user_scenarios *scenarios, struct script_file source,
                        struct options_error *error);

#endif
