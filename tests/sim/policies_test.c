/* Policies and text handlers on healthy machines: they pass, or fail only as their kernels are known to. */
#include "emu/catalog.h"
#include "src/driver/policy.h"
#include "tests/sim/sim.h"
#include "tests/unit/core_test.h"

#include <stdio.h>

static struct sim_result run(const char *model, const char *options, const char *drill)
{
    return sim_run((struct sim_request){model, options, drill, .cpus = 2});
}

static unsigned count_surprises(const char *pmu, const char *policy, const char *more)
{
    char model[100];
    char options[200];
    text_format(model, sizeof model, "pmu=%s", pmu);
    text_format(options, sizeof options, "policy=%s %s", policy, more);
    struct sim_result result = run(model, options, NULL);
    unsigned surprises = result.verdict == VERDICT_ERROR || *result.catcher;
    for (const char *line = result.log; (line = strstr(line + 1, "\n# found "));) {
        const char *excuse = strstr(line, " expected-of=");
        surprises += !excuse || excuse > strchr(line + 1, '\n');
    }
    if (surprises)
        printf("# an unexpected failure from: build/tests/sim '%s' '%s'\n", model, options);
    return surprises;
}

TEST(todays_kernels_fail_a_healthy_machine_only_as_expected)
{
    assert_int_equal(count_surprises("machine-zen5", "linux", "thin=20"), 0);
    assert_int_equal(count_surprises("machine-haswell", "freebsd", "thin=20"), 0);
}

TEST(slow_each_policy_fails_each_whole_machine_only_as_expected)
{
    unsigned surprises = 0;
    for (const struct catalog_pmu *pmu = catalog_pmus; pmu < catalog_pmus + catalog_pmu_count; pmu++)
        for (size_t i = 1; pmu->habits && i < policy_name_count; i++)
            surprises += count_surprises(pmu->name, policy_names[i].name, "");
    assert_int_equal(surprises, 0);
}

TEST(linux_has_the_fix_for_the_stale_valid_bit_even_with_late_nmis)
{
    assert_int_equal(run("pmu=machine-zen5", "only=case/g-* policy=linux", NULL).verdict, VERDICT_PASS);
    assert_non_null(strstr(run("pmu=machine-zen5", "only=case/g-* policy=linux,start-keeps", NULL).log,
                           " expected-of=forgive-same-rip,start-keeps\n"));
}

TEST(a_kernel_that_waits_at_a_stop_is_not_blamed_for_a_step_that_cannot_wait)
{
    const char *model = "pmu=amd-zen2 quirk=late-nmi";
    assert_int_equal(run(model, "only=stop/by-rings policy=linux", NULL).verdict, VERDICT_PASS);
    assert_int_equal(run(model, "only=stop/by-rings policy=linux,stop-at-once", NULL).verdict, VERDICT_FAIL);
}

TEST(no_policy_makes_a_platforms_fault_expected)
{
    struct sim_result result =
        run("pmu=intel-skylake fault=double-nmi", "only=overflow/at-start policy=linux", NULL);
    assert_true(*result.catcher && !strstr(result.log, "expected-of"));
}

TEST(the_sound_design_passes_as_a_text_handler)
{
    assert_int_equal(run("pmu=machine-zen2", "policy=credits thin=20", NULL).verdict, VERDICT_PASS);
    assert_int_equal(run("pmu=machine-skylake", "policy=credits thin=20", NULL).verdict, VERDICT_PASS);
}

static struct sim_result run_handler_that_restores(const char *condition)
{
    char drill[600];
    text_format(
        drill, sizeof drill,
        "handler mine\nset served 0\nread before global-control\nwrite global-control 0\n"
        "read flags global-status\nfor counter c\nif flags & bit c\nreload c\nset served 1\nend\nend\n"
        "write global-clear flags & all-bits\nunmask\nif %s\nwrite global-control before\nend\n"
        "if served + foreign\nclaim\nend\nend\n",
        condition);
    return run("pmu=intel-skylake", "policy=mine only=nmi/all-go-on", drill);
}

TEST(a_handler_that_leaves_the_pmu_off_after_a_foreign_nmi_fails)
{
    assert_int_equal(run_handler_that_restores("1").verdict, VERDICT_PASS);
    struct sim_result result = run_handler_that_restores("served");
    assert_true(result.verdict == VERDICT_FAIL && !*result.catcher && !strstr(result.log, "expected-of"));
}

/* An argument chooses tests by name. The slow one takes over a minute, so tests/full/ asks for that. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(todays_kernels_fail_a_healthy_machine_only_as_expected),
        cmocka_unit_test(slow_each_policy_fails_each_whole_machine_only_as_expected),
        cmocka_unit_test(linux_has_the_fix_for_the_stale_valid_bit_even_with_late_nmis),
        cmocka_unit_test(a_kernel_that_waits_at_a_stop_is_not_blamed_for_a_step_that_cannot_wait),
        cmocka_unit_test(no_policy_makes_a_platforms_fault_expected),
        cmocka_unit_test(the_sound_design_passes_as_a_text_handler),
        cmocka_unit_test(a_handler_that_leaves_the_pmu_off_after_a_foreign_nmi_fails),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    else
        cmocka_set_skip_filter("slow_*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
