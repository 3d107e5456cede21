#include "emu/settings.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emu/architecture.h"
#include "emu/deviations/hooks.h"

#define SKID_UNSET UINT32_MAX

#define REFUSE(settings, ...) (snprintf((settings)->error, sizeof(settings)->error, __VA_ARGS__), false)

static bool parse_number(struct settings *settings, const char *key, const char *text, uint64_t max,
                         uint64_t *number)
{
    char *end;

    errno = 0;
    *number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || *number > max)
        return REFUSE(settings, "%s must be a number from 0 to %" PRIu64 ", not '%s'", key, max, text);
    return true;
}

static bool add_switch(struct settings *settings, const char *kind, const char *name,
                       const struct catalog_switch *found)
{
    if (!found)
        return REFUSE(settings, "unknown %s '%s'", kind, name);
    for (size_t i = 0; i < settings->switch_count; i++)
        if (settings->switches[i] == found)
            return true;
    if (settings->switch_count == SETTINGS_MAX_SWITCHES)
        return REFUSE(settings, "more than %d faults and quirks", SETTINGS_MAX_SWITCHES);
    settings->switches[settings->switch_count++] = found;
    settings->on[found->behaviour] = true;
    return true;
}

/* The text after "key=", or NULL if the argument has another key. */
static const char *value_of(const char *argument, const char *key)
{
    size_t length = strlen(key);

    return strncmp(argument, key, length) == 0 && argument[length] == '=' ? argument + length + 1 : NULL;
}

static bool parse_argument(struct settings *settings, const char *argument)
{
    const char *value;

    if ((value = value_of(argument, "pmu"))) {
        settings->pmu = catalog_find_pmu(value);
        return settings->pmu || REFUSE(settings, "unknown PMU '%s'", value);
    }
    if ((value = value_of(argument, "skid"))) {
        uint64_t skid;
        bool valid = parse_number(settings, "skid", value, CATALOG_MAX_SKID, &skid);
        settings->skid = (uint32_t)skid;
        return valid;
    }
    if ((value = value_of(argument, "seed")))
        return parse_number(settings, "seed", value, UINT64_MAX, &settings->seed);
    if ((value = value_of(argument, "fault")))
        return add_switch(settings, "fault", value, catalog_find_fault(value));
    if ((value = value_of(argument, "quirk")))
        return add_switch(settings, "quirk", value, catalog_find_quirk(value));
    if ((value = value_of(argument, "stats"))) {
        settings->stats_path = value;
        return true;
    }
    return REFUSE(settings, "unknown argument '%s'; there are pmu, skid, seed, fault, quirk and stats",
                  argument);
}

static bool add_choices(struct settings *settings)
{
    uint64_t coins = (settings->seed * UINT64_C(0x9E3779B97F4A7C15)) >> 32;

    for (const char *const *name = catalog_choices; *name; name++, coins >>= 1) {
        const struct catalog_switch *choice = catalog_find_quirk(*name);

        if (coins & 1 && catalog_applies(choice, settings->pmu) &&
            !add_switch(settings, "quirk", *name, choice))
            return false;
    }
    return true;
}

static void adopt_generation(struct settings *settings, const struct generation *generation)
{
    settings->generation = *generation;
    settings->traits = settings->pmu->traits;
    settings->vendor = generation->architecture->vendor;
    for (size_t i = 0; i < sizeof generation->built_in / sizeof *generation->built_in; i++)
        settings->on[generation->built_in[i]] = true;
    deviate_identity(settings);
}

/* Goes by the traits that are left after the quirks, one of which may take away what a fault needs. */
static bool check_switches(struct settings *settings)
{
    struct catalog_pmu effective = {.traits = settings->traits};

    for (size_t i = 0; i < settings->switch_count; i++) {
        const struct catalog_switch *one = settings->switches[i];
        if (!catalog_applies(one, settings->pmu))
            return REFUSE(settings, "the PMU %s cannot have '%s'", settings->pmu->name, one->name);
        if (!catalog_applies(one, &effective))
            return REFUSE(settings, "a quirk takes away the register that '%s' needs", one->name);
    }
    return true;
}

bool settings_parse(struct settings *settings, int argc, const char *const *argv)
{
    *settings = (struct settings){.skid = SKID_UNSET, .seed = 1};
    for (int i = 0; i < argc; i++)
        if (!parse_argument(settings, argv[i]))
            return false;
    if (!settings->pmu)
        return REFUSE(settings, "pmu=NAME is required");
    if (settings->skid == SKID_UNSET)
        settings->skid = settings->pmu->default_skid;

    for (const char *const *habit = settings->pmu->habits; habit && *habit; habit++)
        if (!add_switch(settings, "quirk", *habit, catalog_find_quirk(*habit)))
            return false;

    if (settings->pmu->habits && !add_choices(settings))
        return false;

    const struct generation *generation =
        generation_find(settings->pmu->generation ? settings->pmu->generation : settings->pmu->name);
    if (generation)
        adopt_generation(settings, generation);
    return check_switches(settings);
}
