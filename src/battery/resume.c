#include "src/battery/resume.h"

#include "src/lib/checksum.h"
#include "src/report/log.h"
#include "src/report/report.h"

#include <string.h>

#define BEGIN "# begin scenario="
#define CHECKED "# checked"

/*
 * The lines that must be the same in both boots, from `start` up to `until` or the line's end. The other
 * opening lines can differ at each boot. The first row that differs gives the reason.
 */
static const struct {
    const char *start, *until, *refusal;
} compared[] = {
    {"# machine identity=", NULL, "comes from another machine"},
    {"# machine system_vendor=", NULL, "comes from another machine"},
    {"# machine processor=", NULL, "has another processor or microcode"},
    {"# machine firmware=", NULL, "has another firmware"},
    {"# machine apic=", " lvtpc=", "has another APIC mode"},
    {"# machine packages=", NULL, "has other CPUs"},
    {"# pmudrill format=", NULL, "is of another release or has other options"},
    {"# pmu ", NULL, "has another PMU"},
    {"# files ", NULL, "was made with other scenario files"},
};

/* A checksum of the lines of each row above, or 0 if there were none. */
struct setup {
    uint32_t sums[COUNT_OF(compared)];
};

struct reading {
    const struct plan *plan;
    struct setup setup;
    bool damaged, ended;
    bool unexplained; /* the last test point is not ok, and has had no finding */
    const char *open; /* the scenario whose test point has not come */
    uint32_t sum;
    struct resumption result;
};

static const char *after(const char *line, const char *start)
{
    return strncmp(line, start, strlen(start)) == 0 ? line + strlen(start) : NULL;
}

static void add_to_setup(struct setup *setup, const char *line)
{
    for (size_t row = 0; row < COUNT_OF(compared); row++) {
        const char *end = after(line, compared[row].start), *until = compared[row].until;
        if (!end)
            continue;
        while (*end && *end != '\n' && !(until && after(end, until)))
            end++;
        setup->sums[row] = checksum_line(setup->sums[row], line, (size_t)(end - line));
    }
}

/* NULL if the earlier boot had the same machine and options as this one. */
static const char *difference(const struct setup *earlier, const char *opening_lines)
{
    struct setup now = {0};
    for (const char *c = opening_lines; *c; c++)
        if (c == opening_lines || c[-1] == '\n')
            add_to_setup(&now, c);
    if (!earlier->sums[0])
        return "is damaged or of an earlier release, and does not say which machine it comes from";
    for (size_t row = 0; row < COUNT_OF(compared); row++)
        if (earlier->sums[row] != now.sums[row])
            return compared[row].refusal;
    return NULL;
}

static uint64_t number_of(struct reading *reading, const char *line, const char *key)
{
    uint64_t number = 0;
    for (const char *c = strchr(line, ' '); c; c = strchr(c + 1, ' ')) {
        const char *value = after(c + 1, key);
        if (!value || *value != '=')
            continue;
        while (*++value >= '0' && *value <= '9')
            number = number * 10 + (uint64_t)(*value - '0');
        return number;
    }
    reading->damaged = true;
    return 0;
}

static void take_stats(struct reading *reading, const char *line)
{
    static const char *const keys[TOTALS] = {
        [TOTAL_TRIALS] = "trials", [TOTAL_OVERFLOWS] = "overflows", [TOTAL_NMIS] = "nmis",
        [TOTAL_STRAY] = "stray",   [TOTAL_LOST] = "lost",           [TOTAL_SENT] = "sent"};
    uint64_t ms = number_of(reading, line, "ms");
    for (unsigned total = 0; total < TOTALS; total++)
        reading->result.totals.of[total] += keys[total] ? number_of(reading, line, keys[total]) : 0;
    reading->result.ms += ms;
    reading->result.blind_ms += ms * number_of(reading, line, "blind") / 100;
}

static void take_point(struct reading *reading, const char *line, bool ok)
{
    struct progress *progress = &reading->result.progress;
    char due[SCRIPT_MAX_NAME + 32] = "";
    if (progress->done < reading->plan->count)
        text_format(due, sizeof due, "%s %u - %s", ok ? "ok" : "not ok", progress->done + 1,
                    reading->plan->entries[progress->done].name);
    const char *rest = after(line, due);
    reading->damaged |= !*due || !reading->open || !rest || (*rest && !after(rest, " # SKIP "));
    reading->open = NULL;
    reading->unexplained = !ok;
    progress->done++;
    progress->unanswered += !ok;
    progress->skipped += rest && *rest;
}

static void take_finding(struct reading *reading)
{
    struct progress *progress = &reading->result.progress;
    progress->failed += reading->unexplained;
    progress->unanswered -= reading->unexplained;
    reading->unexplained = false;
}

static void take_begin(struct reading *reading, char *line)
{
    reading->damaged |= reading->open != NULL;
    reading->open = line + strlen(BEGIN);
    reading->result.end = line;
    if (!reading->result.first)
        reading->result.first = line;
}

/* The lines that are repeated get new sums, which must not vouch for old damage. */
static void follow_sum(struct reading *reading, const char *line)
{
    char due[sizeof CHECKED + 16];
    if (after(line, BEGIN))
        reading->sum = CHECKSUM_START;
    if (after(line, CHECKED) && reading->result.first) {
        text_format(due, sizeof due, CHECKED " sum=0x%08x",
                    checksum_line(reading->sum, line, strlen(CHECKED)));
        reading->damaged |= strcmp(line, due) != 0;
    }
    reading->sum = checksum_line(reading->sum, line, strlen(line));
}

static void take_line(struct reading *reading, char *line)
{
    follow_sum(reading, line);
    add_to_setup(&reading->setup, line);
    for (const char *c = line; *c; c++)
        reading->damaged |= *c < ' ' || *c > '~' || c - line >= LOG_MAX_LINE - 1;
    if (after(line, BEGIN))
        take_begin(reading, line);
    else if (after(line, "ok ") || after(line, "not ok "))
        take_point(reading, line, *line == 'o');
    else if (after(line, "# finding="))
        take_finding(reading);
    else if (after(line, "# stats "))
        take_stats(reading, line);
    else if (after(line, "# differs ") && reading->result.first)
        reading->result.totals.of[TOTAL_DIFFERS]++;
    else if (after(line, "# pmudrill verdict="))
        reading->ended = true;
    else if (reading->result.first)
        reading->damaged |= !after(line, "# ") || after(line, "# pmudrill");
    for (unsigned figure = 0; after(line, "# calibration ") && figure < CALIBRATION_VALUES; figure++) {
        uint64_t value = number_of(reading, line, calibration_types[figure].name);
        reading->damaged |= value > calibration_types[figure].ceiling;
        reading->result.calibration.of[figure] = value;
    }
}

void resume_log_files(const struct script_file *files, size_t count)
{
    uint32_t hash = CHECKSUM_START;
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; at < files[i].size; at++)
            hash = (hash ^ (unsigned char)files[i].text[at]) * CHECKSUM_PRIME;
    if (count)
        log_line("# files count=%lu hash=0x%08x", count, hash);
}

struct resumption resume_read(char *log, const struct plan *plan, const char *opening_lines)
{
    struct reading reading = {plan, .result.calibration = calibration_unmeasured()};
    struct resumption *result = &reading.result;
    for (char *line = log; *line;) {
        char *end = line;
        while (*end && *end != '\n' && *end != '\r' && *end != '\x7F')
            end++;
        char *next = *end ? end + 1 : end;
        *end = '\0';
        if (*line)
            take_line(&reading, line);
        line = next;
    }
    if (!reading.open || reading.ended)
        return (struct resumption){0};
    const char *refusal = difference(&reading.setup, opening_lines);
    if (refusal)
        return (struct resumption){.refusal = refusal};
    text_format(result->died_in, sizeof result->died_in, "%s", reading.open);
    if (reading.damaged || result->progress.done >= plan->count ||
        strcmp(reading.open, plan->entries[result->progress.done].name) != 0) {
        result->first = NULL;
        result->refusal = "is damaged";
    }
    return *result;
}

void resume_repeat_lines(const struct resumption *resumption)
{
    for (const char *line = resumption->first; line < resumption->end; line += strlen(line) + 1)
        if (after(line, BEGIN))
            report_begin(after(line, BEGIN));
        else if (*line && !after(line, CHECKED))
            log_line("%s", line);
}
