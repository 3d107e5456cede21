/* pmudrill replay: says of each finding in a log whether today's rules still make it. */
#include "src/lib/bits.h"
#include "src/result/record.h"
#include "tools/commands/commands.h"
#include "tools/commands/flags.h"
#include "tools/log/fields.h"
#include "tools/log/input.h"
#include "tools/message.h"
#include "tools/replay/trial.h"

#include <stdio.h>

struct tally {
    unsigned remaining, gone, unjudged;
};

static uint64_t bit_of(const struct symptom *symptom)
{
    const struct mechanism_type *type = mechanism_named(symptom->mechanism);

    return type ? BIT(type - mechanism_types) : 0;
}

/*
 * Some findings do not come from the records of one trial. The line in the log is then all the evidence, and
 * no rule can take it back. Earlier releases did not record a failed `expect` or a refused write either.
 */
static bool stands_by_itself(const struct point *point, const struct symptom *symptom,
                             const struct replayed *trial)
{
    return !point_is_scenario(point) || symptom_is(symptom, HOW_DIED) || symptom_is(symptom, HOW_NO_HABIT) ||
           (symptom_is(symptom, HOW_EXPECTATION) && !(trial->record_kinds & BIT(REC_UNMET))) ||
           (symptom_is(symptom, HOW_WRITE_FAULTS) && !(trial->record_kinds & BIT(REC_REFUSED)));
}

static void print_values(const struct finding *finding)
{
    printf(" expected=\"%s\" seen=\"%s\"\n", *finding->expected ? finding->expected : "it to hold",
           finding->seen);
}

/* Prints what has become of one symptom. `gap` says why its trial cannot be judged, or is NULL. */
static void judge_symptom(const struct point *point, const struct symptom *symptom,
                          const struct replayed *trial, const char *gap, struct tally *tally)
{
    /* If the checker asks for repetitions, the run has already made them. */
    uint64_t again = (trial->certain | trial->if_repeated) & bit_of(symptom);
    bool is_renamed = !again && !gap && symptom == point->symptoms->pdata[0] && trial->certain;
    g_autofree char *what = g_strdup_printf("finding=%s mechanism=%s", symptom->kind, symptom->mechanism);

    if (again || is_renamed || stands_by_itself(point, symptom, trial)) {
        tally->remaining++;
        printf("%s: remains: %s", point->name, what);
        if (is_renamed)
            printf(", which the replay names %s:", mechanism_types[lowest_bit(trial->certain)].name);
        if (again || is_renamed)
            print_values(&trial->findings[lowest_bit(again ? again : trial->certain)]);
        else
            puts(", as logged");
    } else if (gap) {
        tally->unjudged++;
        printf("%s: not judged: %s: %s\n", point->name, what, gap);
    } else {
        tally->gone++;
        printf("%s: gone: %s, in the one trial on record (the log counts %" G_GUINT64_FORMAT ")\n",
               point->name, what, symptom->count);
    }
}

static bool share_a_trial(const struct symptom *a, const struct symptom *b)
{
    return b->finding && field_number_or_zero(a->finding, "cpu") == field_number_or_zero(b->finding, "cpu") &&
           field_number_or_zero(a->finding, "trial") == field_number_or_zero(b->finding, "trial");
}

static void replay_point(const struct point *point, const struct replay_settings *settings,
                         struct tally *tally)
{
    g_autofree struct replayed *trial = g_new(struct replayed, 1);
    g_autoptr(GError) error = NULL;

    if (trial_replay(point, settings, trial, &error) && !trial->is_whole)
        fail(&error, "the log has only a part of its trial");
    for (guint i = 0; i < point->symptoms->len; i++) {
        bool is_recorded = i == 0 || (trial->is_ended &&
                                      share_a_trial(point->symptoms->pdata[0], point->symptoms->pdata[i]));
        const char *gap = is_recorded ? NULL : "the log has records only for the scenario's first finding";

        judge_symptom(point, point->symptoms->pdata[i], trial, error ? error->message : gap, tally);
    }
}

static void replay_run(const struct run *run, const char *strict, struct tally *tally)
{
    struct replay_settings settings = {
        .strict = strict ? g_ascii_strcasecmp(strict, "strict=yes") == 0
                         : field_equals(run->header, "strict", "yes"),
        .microcode = field_number_or_zero(lines_find(run->comments.lines, "machine"), "microcode"),
    };

    for (guint i = 0; i < run->points->len; i++) {
        const struct point *point = run->points->pdata[i];
        const char *calibration = lines_find(point->comments.lines, "calibration");

        if (point->symptoms->len)
            replay_point(point, &settings, tally);
        if (point->has_error) {
            printf("%s: not judged: it ended in an error, which pmudrill check shows\n", point->name);
            tally->unjudged++;
        }
        settings.calibration = calibration ? calibration : settings.calibration;
    }
}

enum verdict command_replay(char **argv)
{
    static const struct usage usage = {"LOG [strict=yes|no]",
                                       "Judges the trials that a log recorded again, with today's rules. The "
                                       "exit status is 1 if a finding remains.",
                                       1, 2};
    const GOptionEntry entries[] = {G_OPTION_ENTRY_NULL};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = flags_parse(argv, &usage, entries, &error);

    if (operands && operands[1] &&
        !g_regex_match_simple("^strict=(yes|no)$", operands[1], G_REGEX_CASELESS, 0))
        fail(&error, "replay takes one log, and after it only strict=yes or strict=no");
    g_autoptr(GPtrArray) runs = operands && !error ? input_load_whole(operands[0], &error) : NULL;
    if (!runs)
        return give_up(error);

    struct tally tally = {0};
    for (guint i = 0; i < runs->len; i++)
        replay_run(runs->pdata[i], operands[1], &tally);
    printf("%u remaining, %u gone, %u not judged\n", tally.remaining, tally.gone, tally.unjudged);
    if (tally.remaining)
        return VERDICT_FAIL;
    return tally.unjudged ? VERDICT_ERROR : VERDICT_PASS;
}
