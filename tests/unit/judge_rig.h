/*
 * Made-up logs for the tests of tools/judge. A log is described by runs with '|' between them. A run is rows
 * with ';' between them:
 *
 *     NAME TRIALS[,KEYS] WORD...   a scenario that ran. KEYS go on its "# stats" line
 *     NAME - REASON                a scenario that was skipped
 *     #...                         a comment line, as it stands
 *     @KEYS                        keys for the header
 *     $KEYS                        keys for the verdict line
 *     CUT                          the run has no verdict line
 *     TAIL                         the run has no start
 *
 * A WORD is one of these, in which KEYS have commas for spaces:
 *
 *     MECHANISM=COUNT[,KEYS]       findings. With a kind for MECHANISM, the lines lack `mechanism=`
 *     !ERROR[,KEYS]                an error
 *     !                            nothing, but the test point is "not ok"
 */
#ifndef TESTS_UNIT_JUDGE_RIG_H
#define TESTS_UNIT_JUDGE_RIG_H

#include "tests/unit/core_test.h"
#include "tools/judge/judge.h"

GString *made_up_log(const char *description);
GPtrArray *made_up_runs(const char *description); /* as if from a file named "old" */

/* The logs go into files named "new" and "second". */
struct job {
    const char *log, *second_log, *baseline;
    char *require, *max, *min;
    uint64_t min_overflows;
    bool not_emulated, allow_less_coverage;
    bool from_memory, keeps_nothing, is_silent;
    struct judge_settings settings;
};

/* These hold the results of the last job. */
extern Judgement judgement;
extern char *narration;

/* Returns the verdict, then "; VERDICT TOPIC: TEXT" for each objection and "; note: TEXT" for each note. */
const char *judge_job(const struct job *job);
#define JUDGE(...) judge_job(&(struct job){.log = __VA_ARGS__})

/* The sentences with "; " between them. The text is good until the next call. */
const char *joined(const GPtrArray *sentences);

int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

#endif
