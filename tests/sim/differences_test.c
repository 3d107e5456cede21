/* Healthy machines that do what nobody promises or relies on: they pass, and the log says what differed. */
#include "src/lib/text.h"
#include "tests/sim/assertions.h"
#include "tests/unit/core_test.h"

#include <string.h>

static struct sim_result run(const char *model, const char *options, const char *drill)
{
    return sim_run((struct sim_request){model, options, drill, .cpus = 2});
}

TEST(a_difference_is_logged_and_is_a_finding_only_when_strict)
{
    static const char *const cases[][4] = {
        {"intel-skylake", "pebs-full-interrupts", "pebs/full-buffer", "full-buffer-interrupts"},
        {"intel-skylake", "status-at-zero", "migrate/across*", "status-back-at-zero"},
        {"intel-skylake", "any-thread-faults", "conform/driver-settings", " refused_bits=0x200000"},
        {"intel-icelake", "pebs-deaf-counter", "pebs/one-record", "no-pebs-record count=2 "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char model[100];
        char options[100];
        text_format(options, sizeof options, "only=%s", cases[i][2]);
        text_format(model, sizeof model, "pmu=%s", cases[i][0]);
        assert_ends(run(model, options, NULL), VERDICT_PASS, " differs=0 ");

        text_append(model, sizeof model, " quirk=%s", cases[i][1]);
        struct sim_result result = run(model, options, NULL);
        assert_ends(result, VERDICT_PASS, cases[i][3]);
        assert_ends(result, VERDICT_PASS, " differs=1 ");

        text_append(options, sizeof options, " strict=yes");
        assert_int_not_equal(run(model, options, NULL).verdict, VERDICT_PASS);
    }
}

TEST(a_difference_hides_no_fault_of_its_kind)
{
    static const char *const cases[][2] = {
        {"pmu=intel-skylake quirk=pebs-full-interrupts fault=pebs-double-pmi", "only=pebs/*"},
        {"pmu=intel-skylake quirk=pebs-full-interrupts fault=pebs-overrun", "only=pebs/*"},
        {"pmu=intel-skylake quirk=status-at-zero fault=status-stuck", "only=conform/status"},
        {"pmu=intel-nehalem quirk=status-at-zero fault=double-nmi-rare", "only=overflow/at-stop"},
        {"pmu=intel-icelake quirk=pebs-deaf-counter fault=pebs-lost-pmi", "only=pebs/*"},
        {"pmu=amd-zen2 quirk=ibs-slow-sample fault=ibs-stop-ignored", "only=ibs/*"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_ends(run(cases[i][0], cases[i][1], NULL), VERDICT_FAIL, " blame=platform ");
}

TEST(a_scenario_names_its_own_difference)
{
    const char *drill = "scenario mine/a\nsweep k 1..3\nexpect k == 2 else differs not-two\n";
    assert_ends(run("pmu=amd-zen2", "only=@files", drill), VERDICT_PASS,
                "# differs name=not-two count=4 text=\"does not hold: expect k == 2\"\n");
    assert_ends(run("pmu=amd-zen2", "only=@files strict=yes", drill), VERDICT_FAIL, "# finding=expectation ");
}

TEST(a_failed_expectation_gives_both_sides_and_the_refused_bit)
{
    assert_ends(
        run("pmu=amd-zen2", "only=@files", "scenario mine/a\nset a 7\nexpect a > 0 and a + 1 == 3 * a\n"),
        VERDICT_FAIL, " expected=\"exactly 21\" seen=8 ");
    assert_ends(
        run("pmu=intel-skylake", "only=@files",
            "scenario mine/a\none counter c general\nwrite selector c 0xc0\n"
            "try write selector c 1 << 50 | 0xc0\nexpect not faulted\n"),
        VERDICT_FAIL,
        " refused=selector-0 refused_msr=0x186 refused_value=0x40000000000c0 refused_bits=0x4000000000000\n");
}

TEST(the_models_audit_counts_each_step_that_no_driver_takes)
{
    static const char *const cases[][3] = {
        {"pmu=amd-zen2", "one counter c\nwrite selector c 1 << 50\n", "reserved bit"},
        {"pmu=amd-15h", "for counter c\nwrite selector c 0x430076\nend\n", "cannot take it"},
        {"pmu=amd-zen2", "one counter u ibs-op\ndriver write selector u 0x20008\nawait\n", "under 0x90"},
        {"pmu=machine-zen2", "one counter u ibs-fetch\nloop 2\nwrite selector u 1 << 48 | 0xffff\nend\n",
         "re-armed"},
        {"pmu=intel-skylake",
         "one counter c precise\nload c -100000\nstart c any precise\nwrite counter c 5\n",
         "while it counts"},
        {"pmu=intel-skylake",
         "one counter c precise\nbuffer 4 of 4\nload c -200\nstart c any precise\nwork 400\n", "threshold"},
        {"pmu=machine-broadwell",
         "one counter c precise\ndriver write narrow c -200\nstart c any precise\nawait\n", "period"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char drill[300];
        text_format(drill, sizeof drill, "scenario mine/a\n%s", cases[i][1]);
        struct sim_result result = run(cases[i][0], "only=@files", drill);
        if (!result.undefined || !strstr(result.first_undefined, cases[i][2]))
            fail_msg("the audit missed: %s", cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_difference_is_logged_and_is_a_finding_only_when_strict),
        cmocka_unit_test(a_difference_hides_no_fault_of_its_kind),
        cmocka_unit_test(a_scenario_names_its_own_difference),
        cmocka_unit_test(a_failed_expectation_gives_both_sides_and_the_refused_bit),
        cmocka_unit_test(the_models_audit_counts_each_step_that_no_driver_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
