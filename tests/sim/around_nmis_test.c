/* Idling, the place of an NMI and the interrupted code, and the statements that scenarios need for those. */
#include "src/lib/text.h"
#include "tests/sim/assertions.h"
#include "tests/unit/core_test.h"

static struct sim_result run(const char *model, const char *options, const char *drill)
{
    return sim_run((struct sim_request){model, options, drill, .cpus = 1});
}

TEST(each_fault_fails_the_scenario_for_its_kind_which_a_healthy_pmu_passes)
{
    static const char *const cases[][4] = {
        {"amd-zen2", "sign-change-fires", "overflow/any-counter-write", "after-write"},
        {"amd-zen2", "foreign-nmi-silences", "nmi/sampling-goes-on", "no-pmi"},
        {"intel-skylake", "foreign-nmi-silences", "nmi/interrupts-after-foreign", "no-pmi"},
        {"intel-skylake", "nmi-before-wrap", "control/interrupts", "early"},
        {"amd-zen2", "nmi-before-iret", "nmi/latch", "not-blocked"},
        {"amd-zen2", "latched-nmi-late", "nmi/latch", "latched-late"},
        {"amd-zen2", "nmi-sets-trap-flag", "nmi/leaves-state", "flags-changed"},
        {"amd-zen2", "nmi-clobbers-flags", "nmi/leaves-state", "flags-changed"},
        {"amd-zen2", "nmi-clobbers-register", "nmi/leaves-state", "register-changed"},
        {"amd-zen2", "nmi-clobbers-stack", "nmi/leaves-state", "stack-changed"},
        {"amd-zen2", "idle-drops-pmi", "idle/at-the-wrap", "no-pmi"},
        {"amd-zen2", "ibs-idle-loses-valid", "idle/ibs", "after-write"},
        {"amd-zen4", "irperf-wrong-after-idle", "idle/irperf", "expectation"},
        {"intel-skylake quirk=power-states", "deep-idle-clears", "idle/c-states", "wrong-ring"},
    };
    unsigned wrong = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char model[100];
        char options[100];
        text_format(options, sizeof options, "only=%s", cases[i][2]);
        text_format(model, sizeof model, "pmu=%s", cases[i][0]);
        assert_int_equal(run(model, options, NULL).verdict, VERDICT_PASS);

        char mechanism[100];
        text_append(model, sizeof model, " fault=%s", cases[i][1]);
        text_format(mechanism, sizeof mechanism, "# found mechanism=%s ", cases[i][3]);
        struct sim_result result = run(model, options, NULL);
        const char *own = strstr(strstr(result.log, "# begin"), cases[i][2]);
        if (*result.catcher && own && strstr(own, mechanism))
            continue;
        print_error("%s gave '%s' in '%s'\n", cases[i][1], result.mechanism, result.catcher);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

TEST(ibs_without_its_valid_bit_is_named_as_the_erratum_of_zen_2)
{
    assert_ends(run("pmu=amd-zen2 fault=ibs-idle-loses-valid", "only=idle/ibs", NULL), VERDICT_FAIL,
                "# erratum name=ibs-valid-lost ");
}

TEST(a_scenario_may_change_one_bit_of_hwcr_and_the_next_trial_finds_it_put_back)
{
    const char *drill = "scenario mine/a\nrepeat 3\nread old msr 0xc0010015\nexpect not (old & 1 << 30)\n"
                        "write msr 0xc0010015 ~old\nread new msr 0xc0010015\nexpect new == (old | 1 << 30)\n";
    assert_ends(run("pmu=amd-zen4", "only=@files", drill), VERDICT_PASS, "- mine/a\n");
}

TEST(a_window_can_mask_lvtpc_over_a_wrap)
{
    const char *drill = "scenario mine/a\none counter c instructions\nsweep k 500, 3000\nload c -k\n"
                        "window\nstart c instructions interrupt\nmask\nwork 2000\nunmask\nwork 2000\nend\n"
                        "drain\nexpect nmis == (k == 3000)\n";
    assert_int_equal(run("pmu=amd-zen2", "only=@files", drill).verdict, VERDICT_PASS);
}

TEST(the_edge_of_a_sweep_is_the_write_to_the_pmu_and_not_the_mask_before_it)
{
    const char *drill =
        "scenario mine/a\none counter c instructions\nsweep k 1..64\nload c -k\n"
        "window\nstart c instructions interrupt\nwork 32\nmask\nwrite selector c 0\nunmask\nend\n"
        "settle\ncover overflow before-write at-write none\n";
    assert_ends(run("pmu=amd-zen2", "only=@files", drill), VERDICT_PASS, ",39..40:at,");
}

TEST(a_handler_has_periods_a_variable_for_each_counter_break_and_hooks)
{
    const char *drill =
        "scenario mine/a\none counter c instructions\n"
        "handler mine\nset seen[]\nset stops\nset loads\nset last\n"
        "on stop s\nset stops stops + 1\nend\non load s\nset loads loads + 1\nend\n"
        "for counter e\nif armed e and value e >= 0\nreload e\nset seen[e] seen[e] + 1\n"
        "set last seen[e] * period e\nbreak\nend\nend\nif nmi-masked\nunmask\nend\nclaim\nend\n"
        "load c -100 period 50000\nstart c instructions interrupt\nwork 60000\nsettle\n"
        "load c -1000000\nstop c\n"
        "expect last == 100000\nexpect stops == 1\nexpect loads == 1\n";
    assert_ends(run("pmu=amd-zen2", "only=@files", drill), VERDICT_PASS, "- mine/a\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_fails_the_scenario_for_its_kind_which_a_healthy_pmu_passes),
        cmocka_unit_test(ibs_without_its_valid_bit_is_named_as_the_erratum_of_zen_2),
        cmocka_unit_test(a_scenario_may_change_one_bit_of_hwcr_and_the_next_trial_finds_it_put_back),
        cmocka_unit_test(a_window_can_mask_lvtpc_over_a_wrap),
        cmocka_unit_test(the_edge_of_a_sweep_is_the_write_to_the_pmu_and_not_the_mask_before_it),
        cmocka_unit_test(a_handler_has_periods_a_variable_for_each_counter_break_and_hooks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
