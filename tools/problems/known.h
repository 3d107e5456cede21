/* Bugs that others have met: known-bugs.ini, which is built in, and the user's own files. */
#ifndef TOOLS_PROBLEMS_KNOWN_H
#define TOOLS_PROBLEMS_KNOWN_H

#include "tools/problems/problem.h"

struct known_bug {
    char *name, *text, *source, *versions; /* the last may be NULL */
    GStrv mechanisms;
    GStrv scenarios, platforms, vendors, switches; /* NULL for any */
};

/* Where a problem showed. NULL is unknown. The model imitates any platform. */
struct setting {
    const char *platform, *vendor;
};

/* The files in `paths`, which may be NULL, then the one in the user's configuration, then our own. */
GPtrArray *known_bugs_load(char *const *paths, GError **error);
GPtrArray *known_bugs_builtin(void);

/* A bug of exactly this platform whose signature names the symptom's scenario. Or NULL. */
const struct known_bug *known_bug_naming(const GPtrArray *bugs, struct setting setting,
                                         const struct symptom *symptom);

/* Fills in problem->resembles. */
void known_bugs_compare(const GPtrArray *bugs, struct setting setting, Problem *problem);

#endif
