#include "tools/replay/trial.h"

#include "src/check/checker.h"
#include "src/unit/entry.h"
#include "tools/log/fields.h"
#include "tools/message.h"
#include "tools/replay/processor.h"

enum {
    RECORD_WORDS = 8,
    MOST_SENT_AT_ONCE = 1 << 20
};

/* A log's times count from the first record. The checker takes a time of 0 for "none yet". */
#define FIRST_TSC (1ULL << 40)

static void note_finding(void *context, const struct finding *finding, enum certainty certainty)
{
    struct replayed *replayed = context;
    if (finding->difference)
        return;

    if (!((replayed->certain | replayed->if_repeated) & BIT(finding->mechanism)))
        replayed->findings[finding->mechanism] = *finding;
    *(certainty == CERTAIN ? &replayed->certain : &replayed->if_repeated) |= BIT(finding->mechanism);
}

static struct learnt read_learnt(const char *ledger)
{
    struct learnt learnt = {
        .timely_nmis = field_number_or_zero(ledger, "timely"),
        .longest_skid = field_number_or_zero(ledger, "longest_skid"),
        .masking_pmis = field_number_or_zero(ledger, "masking"),
        .open_pmis = field_number_or_zero(ledger, "open"),
        .nested_in_a_row = field_number_or_zero(ledger, "nested"),
    };
    g_autofree char *uses = field_text(ledger, "excuses");

    g_strdelimit(g_strdelimit(uses, ",", ' '), ":", '=');
    for (unsigned i = NO_TOLERANCE + 1; i < TOLERANCES; i++)
        learnt.tolerances[i] = field_number_or_zero(uses, tolerance_types[i].name);
    return learnt;
}

/* A record is KIND:REGISTER:VALUE:EXTRA:FLAGS:TSC:DURATION:OVERHEAD, as src/report/records.c writes it. */
static bool read_record(const struct checker *checker, const char *text, struct record *ret)
{
    g_auto(GStrv) words = g_strsplit(text, ":", 0);
    uint64_t numbers[RECORD_WORDS];
    uint8_t kind = 0;

    if (g_strv_length(words) != RECORD_WORDS)
        return false;
    while (kind < RECORD_KINDS && !g_str_equal(words[0], record_names[kind]))
        kind++;
    for (size_t i = 1; i < RECORD_WORDS; i++)
        numbers[i] = g_ascii_strtoull(words[i], NULL, i <= 4 ? 16 : 10);
    *ret = (struct record){.kind = kind,
                           .value = numbers[2],
                           .extra = (uint32_t)numbers[3],
                           .flags = (uint8_t)numbers[4],
                           .tsc = FIRST_TSC + numbers[5],
                           .until_tsc = FIRST_TSC + numbers[5] + numbers[6],
                           .overhead_units = (uint32_t)numbers[7]};
    if (kind == REC_READ || kind == REC_WRITE)
        return (ret->reg = pmu_find_register(checker->pmu, numbers[1]));
    if (kind == REC_START || kind == REC_PERIOD || kind == REC_SAVE || kind == REC_THROTTLE)
        return (ret->reg = (uint8_t)numbers[1]) < PMU_COUNTERS && checker->pmu->usable & BIT(ret->reg);
    if (kind == REC_SENT || kind == REC_ACKNOWLEDGED)
        return (int32_t)(ret->value - checker->sent.flagged) < MOST_SENT_AT_ONCE &&
               (int32_t)(ret->extra - checker->sent.anonymous) < MOST_SENT_AT_ONCE;
    return kind < RECORD_KINDS;
}

static bool judge_line(struct checker *checker, const struct learnt *learnt, const char *line,
                       struct replayed *replayed, GError **error)
{
    g_autofree char *list = field_text(line, "list");
    g_auto(GStrv) texts = g_strsplit(list, ",", 0);

    if (!*texts)
        return fail(error, "a line of its records is empty");
    for (char **text = texts; *text; text++) {
        struct record record;

        if (!read_record(checker, *text, &record))
            return fail(error, "this version cannot read the record '%s'", *text);
        replayed->record_kinds |= 1U << record.kind;
        replayed->is_ended = record.kind == REC_TRIAL_END;
        checker_judge(checker, &record);
        /* The log has what the checker had learnt by the time of the finding. That includes the trial
         * before, so what the replay has just learnt from that trial is dropped. */
        if (record.kind == REC_TRIAL_END)
            checker_recall(checker, learnt);
    }
    return true;
}

bool trial_replay(const struct point *point, const struct replay_settings *settings, struct replayed *ret,
                  GError **error)
{
    const char *ledger = lines_find(point->comments.lines, "ledger");
    g_autoptr(GPtrArray) lines = comments_of_kind(&point->comments, "records");
    struct calibration calibration = calibration_unmeasured();
    struct pmu pmu;
    struct pmu_state clean = {0};

    *ret = (struct replayed){.is_whole = field_equals(ledger, "whole", "yes")};
    if (!lines->len)
        return fail(error, "the log does not have the records of its trial. Only the first eight failed "
                           "scenarios have them");
    if (!processor_rebuild(lines_find(point->comments.lines, "cpuid"), ledger, settings->microcode, &pmu))
        return fail(error, "this version does not find the log's counters in the log's CPUID");
    pmu.strict = settings->strict;
    pmu_clean_state(&pmu, &(const struct pmu_state){0}, &clean);
    for (unsigned i = 0; i < CALIBRATION_VALUES; i++)
        field_number(settings->calibration, calibration_types[i].name, &calibration.of[i]);

    g_autofree struct checker *checker = g_new(struct checker, 1);
    struct learnt learnt = read_learnt(ledger);
    checker_init(checker, &pmu, &clean, &calibration, (struct checker_listener){note_finding, ret});
    checker_recall(checker, &learnt);
    checker_recall_sent(checker, (unsigned)field_number_or_zero(ledger, "flagged"),
                        (unsigned)field_number_or_zero(ledger, "anonymous"));
    for (guint i = 0; i < lines->len; i++)
        if (!judge_line(checker, &learnt, lines->pdata[i], ret, error))
            return false;
    /* Records of sent NMIs have running counts, which say little without the counts before them. */
    if (ret->record_kinds & (BIT(REC_SENT) | BIT(REC_ACKNOWLEDGED)) &&
        !field_find(ledger, "flagged", &(struct field){0}))
        ret->is_whole = false;
    return true;
}
