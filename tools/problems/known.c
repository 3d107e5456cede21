#include "tools/problems/known.h"

#include "tools/embedded.h"
#include "tools/files.h"
#include "tools/message.h"

#include <string.h>

enum {
    MAX_FILE_BYTES = 1024 * 1024,
    MOST_RESEMBLANCES = 3
};

static void bug_free(void *pointer)
{
    struct known_bug *bug = pointer;

    g_free(bug->name);
    g_free(bug->text);
    g_free(bug->source);
    g_free(bug->versions);
    g_strfreev(bug->mechanisms);
    g_strfreev(bug->scenarios);
    g_strfreev(bug->platforms);
    g_strfreev(bug->vendors);
    g_strfreev(bug->switches);
    g_free(bug);
}

static GStrv words_of(const char *value)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);
    g_auto(GStrv) parts = g_strsplit_set(lower, ", \t;", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    for (char **part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(words, *part);
    return g_strv_builder_end(words);
}

static bool take_key(struct known_bug *bug, const char *key, const char *value, GError **error)
{
    const struct {
        const char *name;
        char **text;
        GStrv *list;
    } keys[] = {
        {"text", &bug->text, NULL},           {"source", &bug->source, NULL},
        {"versions", &bug->versions, NULL},   {"mechanisms", NULL, &bug->mechanisms},
        {"scenarios", NULL, &bug->scenarios}, {"platforms", NULL, &bug->platforms},
        {"vendors", NULL, &bug->vendors},     {"switches", NULL, &bug->switches},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (g_ascii_strcasecmp(key, keys[i].name) != 0)
            continue;
        if (keys[i].text && !*keys[i].text)
            *keys[i].text = printable_text(value, -1);
        if (keys[i].list && !*keys[i].list)
            *keys[i].list = words_of(value);
        return true;
    }
    return fail(error,
                "[%s] has the unknown key '%s'; the keys are text, source, versions, mechanisms, scenarios, "
                "platforms, vendors and switches",
                bug->name, key);
}

static bool take_bug(GPtrArray *bugs, GKeyFile *file, const char *name, GError **error)
{
    struct known_bug *bug = g_new0(struct known_bug, 1);
    g_auto(GStrv) keys = g_key_file_get_keys(file, name, NULL, NULL);

    g_ptr_array_add(bugs, bug);
    bug->name = printable_text(name, -1);
    for (char **key = keys; *key; key++) {
        g_autofree char *value = g_key_file_get_value(file, name, *key, NULL);

        if (!take_key(bug, *key, g_strstrip(value), error))
            return false;
    }
    if (!bug->text || !bug->source || !bug->mechanisms)
        return fail(error, "[%s] needs text, source and mechanisms", bug->name);
    for (char **mechanism = bug->mechanisms; *mechanism; mechanism++)
        if (!mechanism_named(*mechanism))
            return fail(error, "[%s] has the unknown mechanism '%s'", bug->name, *mechanism);
    return true;
}

static bool take_text(GPtrArray *bugs, const char *text, size_t size, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    size_t mark = g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0;

    if (size > MAX_FILE_BYTES)
        return fail(error, "it is larger than the limit of %d bytes", MAX_FILE_BYTES);
    if (memchr(text, '\0', size))
        return fail(error, "it is not UTF-8 text");
    if (!g_key_file_load_from_data(file, text + mark, size - mark, G_KEY_FILE_NONE, error))
        return false;

    g_auto(GStrv) names = g_key_file_get_groups(file, NULL);
    for (char **name = names; *name; name++)
        if (!take_bug(bugs, file, *name, error))
            return false;
    return true;
}

static bool take_file(GPtrArray *bugs, const char *path, GError **error)
{
    size_t size;
    g_autofree char *text = files_read_start(path, MAX_FILE_BYTES + 1, &size, error);

    if (!text)
        return false;
    if (take_text(bugs, text, size, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

GPtrArray *known_bugs_builtin(void)
{
    GPtrArray *bugs = g_ptr_array_new_with_free_func(bug_free);
    g_autoptr(GError) error = NULL;

    if (!take_text(bugs, embedded_known_bugs, strlen(embedded_known_bugs), &error))
        g_error("known-bugs.ini: %s", error->message);
    return bugs;
}

GPtrArray *known_bugs_load(char *const *paths, GError **error)
{
    g_autoptr(GPtrArray) bugs = g_ptr_array_new_with_free_func(bug_free);
    g_autofree char *own = g_build_filename(g_get_user_config_dir(), "pmudrill", "known-bugs.ini", NULL);

    for (; paths && *paths; paths++)
        if (!take_file(bugs, *paths, error))
            return NULL;
    if (g_file_test(own, G_FILE_TEST_EXISTS) && !take_file(bugs, own, error))
        return NULL;
    g_ptr_array_extend_and_steal(bugs, known_bugs_builtin());
    return g_steal_pointer(&bugs);
}

static bool allows(GStrv list, const char *word)
{
    return !list || !word || g_strv_contains((const char *const *)list, word);
}

static bool has_mechanism(const struct known_bug *bug, const char *mechanism, bool lacks_mechanism)
{
    for (char **name = bug->mechanisms; *name; name++)
        if (g_str_equal(lacks_mechanism ? finding_types[mechanism_named(*name)->kind].name : *name,
                        mechanism))
            return true;
    return false;
}

static bool names_scenario(const struct known_bug *bug, const char *scenario)
{
    for (char **glob = bug->scenarios; glob && *glob; glob++)
        if (g_pattern_match_simple(*glob, scenario))
            return true;
    return false;
}

const struct known_bug *known_bug_naming(const GPtrArray *bugs, struct setting setting,
                                         const struct symptom *symptom)
{
    for (guint i = 0; i < bugs->len; i++) {
        const struct known_bug *bug = bugs->pdata[i];

        if (bug->platforms && allows(bug->platforms, setting.platform) &&
            allows(bug->vendors, setting.vendor) &&
            has_mechanism(bug, symptom->mechanism, symptom->lacks_mechanism) &&
            names_scenario(bug, symptom->scenario))
            return bug;
    }
    return NULL;
}

/* If the log says which switches explain the problem, a bug that needs some other switch is fixed in this
 * policy. */
static bool fits_policy(const struct known_bug *bug, const Problem *problem)
{
    g_auto(GStrv) switches = problem_expected_of(problem);
    bool fits = !*switches;

    for (char **name = switches; *name; name++)
        fits |= allows(bug->switches, *name);
    return fits;
}

/*
 * How well the bug fits the problem, from 0 to 1. A bug that lists scenarios must list at least a third of
 * the problem's, and scores that share. A bug without a list scores just under two thirds, or 0 if the log
 * gives no mechanism.
 */
static double likeness(const struct known_bug *bug, struct setting setting, const Problem *problem)
{
    unsigned named = 0;

    if (!has_mechanism(bug, problem->mechanism, problem->lacks_mechanism) ||
        !allows(bug->vendors, setting.vendor) || !fits_policy(bug, problem) ||
        (g_strcmp0(setting.platform, "emulated") != 0 && !allows(bug->platforms, setting.platform)))
        return 0;
    if (!bug->scenarios)
        return problem->lacks_mechanism ? 0 : 0.65;
    for (guint i = 0; i < problem->scenarios->len; i++)
        named += names_scenario(bug, problem->scenarios->pdata[i]);
    return named && 3 * named >= problem->scenarios->len ? (double)named / problem->scenarios->len : 0;
}

void known_bugs_compare(const GPtrArray *bugs, struct setting setting, Problem *problem)
{
    double *scores = g_new(double, bugs->len);

    for (guint i = 0; i < bugs->len; i++)
        scores[i] = likeness(bugs->pdata[i], setting, problem);
    for (unsigned place = 0; bugs->len && place < MOST_RESEMBLANCES; place++) {
        guint best = 0;

        for (guint i = 1; i < bugs->len; i++)
            best = scores[i] > scores[best] ? i : best;
        if (scores[best] <= 0)
            break;
        scores[best] = 0;

        const struct known_bug *bug = bugs->pdata[best];
        names_add(problem->resembles, "%s: %s%s%s%s", bug->source, bug->text, bug->versions ? " (" : "",
                  bug->versions ? bug->versions : "", bug->versions ? ")" : "");
    }
    g_free(scores);
}
