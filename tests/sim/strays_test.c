/* Stray NMIs are reported whatever a healthy PMU's habits, and with the mechanism that they had. */
#include "emu/catalog.h"
#include "tests/sim/sim.h"
#include "tests/unit/core_test.h"

#include <stdio.h>

#define TWELVE_QUIRKS                                                                              \
    "quirk=skid-jitter quirk=late-nmi quirk=empty-nmi quirk=stop-drops-pmi quirk=masked-pmi-held " \
    "quirk=hypervisor-order quirk=interrupt-overcount quirk=exit-overcount quirk=spec-lock-map "   \
    "quirk=slow-cycles quirk=cmask-ignored quirk=armed-at-entry"

static struct sim_result run(const char *pmu, const char *fault, const char *quirk, const char *options)
{
    char model[200];
    text_format(model, sizeof model, "pmu=%s fault=%s%s%s", pmu, fault, *quirk ? " quirk=" : "", quirk);
    return sim_run((struct sim_request){model, options, .cpus = 1});
}

/* By the fault's own count of its strikes, since a quirk draws on the same random numbers. */
TEST(no_quirk_hides_more_than_a_tenth_of_a_faults_strays)
{
    static const char *const pmus[] = {"amd-zen2", "intel-skylake"};
    for (size_t i = 0; i < COUNT_OF(pmus); i++) {
        const char *options = "only=stop/at-the-edge scale=10";
        struct sim_result plain = run(pmus[i], "double-nmi-rare", "", options);
        assert_true(plain.strays > 80);
        for (const struct catalog_switch *quirk = catalog_quirks;
             quirk < catalog_quirks + catalog_quirk_count; quirk++) {
            struct sim_result odd = run(pmus[i], "double-nmi-rare", quirk->name, options);
            if (!odd.refused && odd.strays * plain.strikes * 10 < plain.strays * odd.strikes * 9)
                fail_msg("%s with %s: %lu of %lu, and %lu of %lu without", pmus[i], quirk->name, odd.strays,
                         odd.strikes, plain.strays, plain.strikes);
        }
    }
}

TEST(a_rare_stray_at_a_stop_shows_although_stops_drop_pmis)
{
    for (unsigned seed = 1; seed <= 5; seed++) {
        char model[100];
        text_format(model, sizeof model, "pmu=amd-zen2 fault=stop-nmi-rare quirk=stop-drops-pmi seed=%u",
                    seed);
        assert_true(sim_run((struct sim_request){model, "only=stop/*", .cpus = 2}).strays > 0);
    }
}

/* The others follow a stop that has just dropped a PMI, where they look like that PMI. */
TEST(most_strays_after_a_stop_are_reported_although_stops_drop_pmis)
{
    struct sim_result result = run("amd-zen2", "stop-nmi-rare", "stop-drops-pmi", "");
    printf("# %lu of %lu strays after a stop\n", result.strays, result.strikes);
    assert_true(result.strikes > 100 && result.strays * 10 > result.strikes * 9);
}

TEST(each_fault_has_its_mechanism)
{
    static const char *const cases[][4] = {
        {"amd-zen2", "double-nmi", "stop/by-zero", "doubled"},
        {"intel-skylake", "double-nmi", "stop/by-zero", "doubled"},
        {"amd-zen2", "stop-nmi-rare", "conform/count-many-stops", "after-write"},
        {"amd-zen2", "spurious-nmi", "control/idle", "no-wrap"},
        {"amd-zen2", "int-ignored", "conform/no-interrupt-bit", "interrupt-off"},
        {"amd-zen2", "mask-ignored", "conform/masked", "through-mask"},
        {"amd-zen2", "lost-nmi", "control/idle", "no-pmi"},
        {"amd-zen2", "latched-nmi-lost", "nmi/latch", "not-latched"},
        {"amd-zen2", "dead-counter", "control/idle", "dead"},
        {"amd-zen2", "stop-loses-counts", "conform/count-instructions", "short"},
        {"amd-zen2", "counts-twice", "control/idle", "surplus"},
        {"amd-zen2", "write-lost-rare", "conform/write-many", "ran-on"},
        {"amd-zen2", "amd-auto-mask", "control/idle", "masked-itself"},
        {"intel-skylake", "no-auto-mask", "control/idle", "stayed-open"},
        {"amd-zen4", "status-not-set", "control/idle", "flag-missing"},
        {"amd-zen4", "status-reserved-bits", "control/idle", "reserved-bit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char options[100];
        text_format(options, sizeof options, "only=%s bail=yes", cases[i][2]);
        assert_string_equal(run(cases[i][0], cases[i][1], "", options).mechanism, cases[i][3]);
    }
}

TEST(foreign_nmis_are_lost_as_often_as_blind_says)
{
    static const char *const models[] = {"pmu=amd-zen2 quirk=stop-drops-pmi",
                                         "pmu=intel-skylake quirk=stop-drops-pmi",
                                         "pmu=amd-zen2 " TWELVE_QUIRKS};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        struct sim_result result =
            sim_run((struct sim_request){models[i], "", .cpus = 1, .inject_ticks = 4000000});
        double lost = 100 - 100 * (double)result.strays / (double)(result.injected - result.merged);
        printf("# %.40s: %lu of %lu, %lu merged; %.1f%% lost, blind=%.1f\n", models[i], result.strays,
               result.injected, result.merged, lost, result.blind);
        /* Within three standard deviations. */
        double gap = lost - result.blind;
        assert_true(result.injected > 250 &&
                    gap * gap < 9 * result.blind * (100 - result.blind) / (double)result.injected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_quirk_hides_more_than_a_tenth_of_a_faults_strays),
        cmocka_unit_test(a_rare_stray_at_a_stop_shows_although_stops_drop_pmis),
        cmocka_unit_test(most_strays_after_a_stop_are_reported_although_stops_drop_pmis),
        cmocka_unit_test(each_fault_has_its_mechanism),
        cmocka_unit_test(foreign_nmis_are_lost_as_often_as_blind_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
