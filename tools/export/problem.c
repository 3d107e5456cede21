#include "tools/export/problem.h"

#include "src/pmu/pmu.h"
#include "tools/log/fields.h"
#include "tools/message.h"
#include "tools/scenario_file.h"

#include <string.h>

enum {
    FEW_TRIALS = 2000
};

static const struct point *point_named(const struct run *run, const char *name)
{
    for (guint i = 0; i < run->points->len; i++)
        if (g_str_equal(((struct point *)run->points->pdata[i])->name, name))
            return run->points->pdata[i];
    return NULL;
}

/* A scenario that explores prints the random program that failed into the log. */
static bool load_program(ScenarioFile *ret, const struct point *point)
{
    g_autoptr(GPtrArray) lines = comments_of_kind(&point->comments, "drill");
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(text, "%s\n",
                               strchr(lines->pdata[i], ':') ? strchr(lines->pdata[i], ':') + 1 : "");
    ret->path = g_strdup(point->name);
    ret->text = g_string_free(text, FALSE);
    return lines->len;
}

static bool load_scenario(ScenarioFile *ret, const struct point *point, char *const *own_files,
                          GError **error)
{
    if (load_program(ret, point))
        return true;
    for (; own_files && *own_files; own_files++) {
        scenario_file_clear(ret);
        if (!scenario_file_load(ret, *own_files, error))
            return false;
        if (ret->mistake)
            return fail(error, "%s", ret->mistake);
        if (g_str_equal(ret->name, point->name))
            return true;
    }
    scenario_file_clear(ret);
    return scenario_file_builtin(ret, point->name) ||
           fail(error, "%s is not built in: give its file with --scenario", point->name);
}

static char *remark_on(const Problem *problem, const struct run *run, const char *finding)
{
    g_autoptr(GPtrArray) machine = comments_of_kind(&run->comments, "machine");
    g_autofree char *expected = field_text(finding, "expected"), *seen = field_text(finding, "seen"),
                    *host = NULL;

    for (guint i = 0; !host && i < machine->len; i++)
        if (field_equals(machine->pdata[i], "board_vendor", KVM_HOST_BOARD_VENDOR))
            host = field_text(machine->pdata[i], "board");
    return g_strdup_printf("%s: expected %s, and saw %s%s%s.", problem->sentence, expected, seen,
                           host ? ", on " : "", host ? host : "");
}

/*
 * Twenty findings are due in so many trials. A scenario that had few findings may have had them by luck, so
 * the number is higher for it: by enough to cover the lower 99% bound of a Poisson rate.
 */
static uint64_t trials_needed(const struct symptom *symptom)
{
    uint64_t count = CLAMP(symptom->count, 1, UINT32_MAX);

    return (20 + 400 / (count * count)) * (MIN(symptom->trials, UINT32_MAX) / count + 1);
}

/* Scenarios that need few trials keep the log's order, because less can have gone wrong before an early one.
 */
static int by_trials_needed(const void *a, const void *b)
{
    uint64_t first = MAX(trials_needed(*(const struct symptom *const *)a), FEW_TRIALS);
    uint64_t second = MAX(trials_needed(*(const struct symptom *const *)b), FEW_TRIALS);

    return (first > second) - (first < second);
}

static bool is_among(const struct symptom *symptom, uint64_t kinds)
{
    return kind_named(symptom->kind) && kinds & BIT(kind_named(symptom->kind) - finding_types);
}

/* A register that has disobeyed in another way may have left the PMU in a state that no test begins in. */
static bool may_be_aftermath(const struct symptom *symptom, const struct run *run)
{
    for (guint i = 0; i < run->symptoms->len && run->symptoms->pdata[i] != symptom; i++) {
        const struct symptom *earlier = run->symptoms->pdata[i];

        if (!g_str_equal(earlier->mechanism, symptom->mechanism) &&
            (g_str_equal(earlier->scenario, symptom->scenario) ||
             is_among(earlier, BIT(FOUND_READBACK) | BIT(FOUND_MOVED) | BIT(FOUND_STATUS))))
            return true;
    }
    return false;
}

/*
 * NMIs from another CPU or a device arrive at random moments, so the checker gives them mixed mechanisms. One
 * or two scenarios are too few to show the mixture, unless the NMIs are frequent or there is no other CPU.
 */
static bool may_come_from_elsewhere(const struct symptom *symptom, const struct run *run)
{
    const uint64_t kinds = BIT(FOUND_UNEXPLAINED) | BIT(FOUND_LVTPC);
    uint64_t same = 0, all = 0, same_scenarios = 0, all_scenarios = 0;

    if (!is_among(symptom, kinds))
        return false;
    for (guint i = 0; i < run->symptoms->len; i++) {
        const struct symptom *other = run->symptoms->pdata[i];
        bool is_same = g_str_equal(other->mechanism, symptom->mechanism);

        if (!is_among(other, kinds))
            continue;
        all += other->count;
        all_scenarios++;
        same += is_same ? other->count : 0;
        same_scenarios += is_same;
    }
    return same * 5 < all * 4 || same_scenarios * 3 < all_scenarios * 2 ||
           (same_scenarios < 3 && symptom->count * 16 < MAX(symptom->overflows, symptom->trials) &&
            !field_equals(run->header, "cpus", "1"));
}

/* Returns why a test that runs this scenario alone, on one CPU, might not meet the finding. Or NULL. */
static const char *obstacle(const struct symptom *symptom, const struct run *run, const char *pmu)
{
    const char *found = symptom->found;
    uint64_t counters = field_number_or_zero(found, "counters"), usable = field_number_or_zero(pmu, "usable");
    uint64_t first_trials = field_number_or_zero(found, "cpus") * MAX(count_bits(counters), 1);
    /* CPUID leaf 0xA, which tests go by, stops at a gap, and at the counters of a hybrid's small cores. */
    uint64_t announced = (usable & ~(usable + 1)) & (field_number_or_zero(pmu, "version") >= 5 ? 0x3F : ~0U);

    if (!pmu || !strstr(pmu, "selectors") || field_equals(run->header, "vendor", "zhaoxin"))
        return "KVM's tests do not know this PMU";
    if (!found)
        return "the log does not say on which CPUs and counters it came";
    if (field_equals(symptom->finding, "expected", EXPECTED_AFTER_WRAP))
        return "only the instruction at which the NMI landed shows it, and a test does not look at that";
    if (field_number_or_zero(found, "first_cpu"))
        return "it never came on CPU 0, where a test runs";
    if (counters && !(counters & (announced | ~PMU_GENERAL_SET)))
        return "it came only on counters that KVM's tests may not find";
    if (!field_equals(run->header, "policy", "sound"))
        return "a test's NMI handler follows the policy 'sound', and this run used another";
    if (may_come_from_elsewhere(symptom, run))
        return "its NMIs may have come from another CPU or a device (a run with one CPU can tell)";
    if (may_be_aftermath(symptom, run))
        return "it may be the aftermath of an earlier finding (a run of its replay line can tell)";
    if (symptom->count <= first_trials && symptom->trials > first_trials * 8 &&
        field_number_or_zero(symptom->finding, "trial") == 1)
        return "it came only in first trials, so it may depend on what the scenario before left behind";
    return NULL;
}

static GString *try_symptom(const Problem *problem, const struct run *run, const struct symptom *symptom,
                            char *const *own_files, enum test_form form, GError **error)
{
    const char *pmu = lines_find(run->comments.lines, "pmu"), *why_not = obstacle(symptom, run, pmu);
    const struct point *point = point_named(run, symptom->scenario);
    g_auto(ScenarioFile) file = {0};

    if (!load_scenario(&file, point, own_files, error))
        return NULL;

    g_autofree char *remark = remark_on(problem, run, symptom->finding);
    if (!why_not)
        return reproducer_write(
            &(struct subject){file.path, file.text, symptom, pmu, remark, trials_needed(symptom)}, form,
            error);
    fail(error, "%s:%u: the finding cannot be exported: %s", file.path,
         (unsigned)field_number_or_zero(symptom->finding, "line"), why_not);
    return NULL;
}

/* Tries each scenario that showed the problem, beginning with the one that showed it most reliably. */
GString *reproducer_for_problem(const Problem *problem, const struct run *run, char *const *own_files,
                                enum test_form form, GError **error)
{
    g_autoptr(GPtrArray) symptoms = g_ptr_array_new();
    g_autoptr(GError) first_error = NULL;

    if (g_str_equal(problem->blame, "driver")) {
        fail(error, "it blames the driver's policy, which is no part of KVM");
        return NULL;
    }
    for (guint i = 0; i < problem->symptoms->len; i++) {
        struct symptom *symptom = problem->symptoms->pdata[i];

        if (symptom->finding && point_named(run, symptom->scenario))
            g_ptr_array_add(symptoms, symptom);
    }
    g_ptr_array_sort(symptoms, by_trials_needed);
    for (guint i = 0; i < symptoms->len; i++) {
        GString *file =
            try_symptom(problem, run, symptoms->pdata[i], own_files, form, first_error ? NULL : &first_error);

        if (file)
            return file;
    }
    fail(error, "%s", first_error ? first_error->message : "the log has none of its findings in full");
    return NULL;
}
