/* What a user demands of a run beyond its verdict, and the proof that a log gives for it. */
#ifndef TOOLS_JUDGE_ASSERTIONS_H
#define TOOLS_JUDGE_ASSERTIONS_H

#include "tools/log/record.h"

struct bound {
    char *name; /* of a "# profile", "# tally", "# quirk" or "# differs" line; NULL for the verdict line */
    char *key;
    bool is_max;
    double limit;
};

typedef struct assertions {
    GStrv required; /* globs */
    GArray *bounds;
    uint64_t min_overflows;
    bool not_emulated;
    GPtrArray *baseline; /* runs whose scenarios, CPUs and counters must all be tested again; or NULL */
    bool allow_less_coverage;
} Assertions;

void assertions_init(Assertions *ret, GStrv required); /* takes over `required` */
void assertions_clear(Assertions *assertions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assertions, assertions_clear)

/* Each of `texts`, which may be NULL, is FIGURE=NUMBER. */
bool assertions_add_bounds(Assertions *assertions, char *const *texts, bool is_max, GError **error);

/*
 * What a log shows about the assertions. A proof is filled while a run is read. Those of shards are joined.
 */
struct proof;

struct proof *proof_new(const Assertions *assertions);
void proof_free(struct proof *proof);
void proof_take_line(struct proof *proof, const char *line);
void proof_take_point(struct proof *proof, const struct run *run, const struct point *point);
void proof_take_run(struct proof *proof, struct run *run);

/* `is_new` is false for a shard that has been joined before. Its overflows then do not count again. */
void proof_join(struct proof *whole, const struct proof *shard, bool is_new);

/* Called for each assertion that does not hold. A broken bound comes with VERDICT_FAIL, and any other
 * assertion with VERDICT_ERROR. A note that does not change the verdict comes with VERDICT_PASS. */
typedef void objection_handler(void *context, enum verdict verdict, const char *topic, const char *text);

/* With `is_partial`, some shards of the battery are missing. */
void proof_weigh(const struct proof *proof, bool is_partial, objection_handler *object, void *context);

#endif
