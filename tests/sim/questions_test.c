/* What users write themselves: handlers, raw events, samplers and guests; and what they are refused. */
#include "src/lib/text.h"
#include "tests/sim/assertions.h"
#include "tests/unit/core_test.h"

#define ONE_WRAP "each counter c\nload c -100\nstart c any interrupt\nawait\n"
#define SERVES "for counter n\nif armed n and value n >= 0\nreload n\nend\nend\n"
#define CLEARS "read flags global-status\nwrite global-clear flags\n"

static struct sim_result run(const char *model, const char *options, const char *drill)
{
    return sim_run((struct sim_request){model, options, drill, .cpus = 2});
}

static struct sim_result run_own(const char *model, const char *body)
{
    char drill[1024];
    text_format(drill, sizeof drill, "scenario mine/own\n%s", body);
    return run(model, "only=mine/own", drill);
}

TEST(a_handler_keeps_state_and_sees_the_interrupted_code)
{
    assert_ends(run_own("pmu=intel-skylake",
                        "handler mine\nset calls calls + 1\nset at rip\nset when clock\n" SERVES CLEARS
                        "unmask\nclaim\nend\neach counter c\nset before calls\nset start-time clock\n"
                        "load c -100\nstart c any interrupt\nawait\n"
                        "expect calls == before + 1 and reloads c == 1 and at != 0 and when > start-time\n"
                        "cover kept when calls > 3\n"),
                VERDICT_PASS, " - mine/own\n");
}

TEST(a_bad_handler_is_cut_short_and_the_driver_blamed)
{
    static const char *const cases[][3] = {
        {"pmu=amd-zen2", "loop 10000000\nloop 10000000\nend\nend\n", "never-returns"},
        {"pmu=amd-zen2", "loop 10000\nread v msr 0x10\nend\n", "never-returns"},
        {"pmu=amd-zen2", "for counter n\nwrite counter n -1 & top n\nend\nclaim\n", "never-returns"},
        {"pmu=amd-zen2", "set v 1 / cpu / missing\n", "handler-faults"},
        {"pmu=intel-skylake", "write global-control 1 << 31\n", "handler-faults"},
        {"pmu=intel-skylake", "set address 0x600\nwrite msr address 0x1000\n", "handler-faults"},
        {"pmu=amd-zen2", "set address 0xc0000080\nwrite msr address 0\n", "handler-faults"},
        {"pmu=amd-zen2", "claim\n", "unacknowledged"},
        {"pmu=intel-skylake", SERVES CLEARS "claim\n", "unacknowledged"},
        {"pmu=intel-skylake", SERVES "unmask\nclaim\n", "unacknowledged"},
        {"pmu=amd-zen2", SERVES "disown\n", "disowned"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char body[512];
        char mechanism[64];
        text_format(body, sizeof body, "handler bad\n%send\n" ONE_WRAP, cases[i][1]);
        text_format(mechanism, sizeof mechanism, " mechanism=%s\n", cases[i][2]);
        struct sim_result result = run_own(cases[i][0], body);
        assert_ends(result, VERDICT_FAIL, mechanism);
        assert_null(strstr(result.log, "blame=platform"));
        assert_null(strstr(result.log, "# error"));
    }
}

TEST(a_handler_can_be_the_policy_of_the_whole_battery)
{
    struct sim_result lazy = run("pmu=intel-skylake", "policy=lazy thin=1000", "handler lazy\nclaim\nend\n");
    assert_ends(lazy, VERDICT_FAIL, "# finding=handler blame=driver");
    assert_null(strstr(lazy.log, "blame=platform"));
    assert_ends(run("pmu=amd-zen2", "policy=perf only=ibs/periodic", NULL), VERDICT_ERROR,
                "SKIP the handler 'perf' does not serve");
    assert_ends(run("pmu=amd-zen2", "policy=mine only=ibs/*",
                    "handler mine\n" SERVES
                    "for counter u ibs\nif status u\nreload u\nend\nend\nclaim\nend\n"),
                VERDICT_PASS, " - ibs/periodic\n");
    assert_ends(run("pmu=amd-zen2", "policy=linux", "handler linux\nclaim\nend\n"), VERDICT_ERROR,
                "another name");
    assert_ends(run("pmu=amd-zen2", "policy=bound",
                    "scenario a\neach counter c\nhandler bound\nreload c\nend\nsettle\n"),
                VERDICT_ERROR, "fits no other");
}

/* The scenarios that fail, and how. */
static void summarise(const char *pmu, const char *policy, char *ret, size_t size)
{
    char options[128];
    text_format(options, sizeof options, "policy=%s thin=4 skip=ibs/*,pebs/*,case/g*,case/h*,explore/*",
                policy);
    *ret = '\0';
    for (const char *line = run(pmu, options, NULL).log; (line = strchr(line, '\n')); line++)
        if (strncmp(line, "\nnot ok ", 8) == 0 || strncmp(line, "\n# found ", 9) == 0)
            text_append(ret, size, "%.*s",
                        (int)(line[1] == '#' ? (size_t)(strstr(line, " count=") - line)
                                             : strcspn(line + 1, "\n") + 1),
                        line);
}

TEST(the_example_handlers_give_the_results_of_the_built_in_policies)
{
    static const char *const pmus[] = {"pmu=amd-zen2", "pmu=amd-zen4", "pmu=intel-skylake"};
    static const char *const pairs[][2] = {{"linux", "linux,perf"}, {"freebsd", "freebsd,hwpmc"}};
    for (size_t i = 0; i < COUNT_OF(pmus) * COUNT_OF(pairs); i++) {
        char built_in[2048];
        char text[sizeof built_in];
        summarise(pmus[i / 2], pairs[i % 2][0], built_in, sizeof built_in);
        summarise(pmus[i / 2], pairs[i % 2][1], text, sizeof text);
        assert_string_equal(text, built_in);
        assert_true(*built_in || i == 4);
    }
}

TEST(a_raw_write_can_stand_for_the_drivers_own)
{
    const char *format = "handler driver\neach counter c general\n%swrite counter c -100 & top c\n%swrite "
                         "selector c 0x5300c0\n"
                         "await\nexpect reloads c == 1\n";
    char body[256];
    text_format(body, sizeof body, format, "driver ", "driver ");
    assert_ends(run_own("pmu=amd-zen2", body), VERDICT_PASS, " - mine/own\n");
    text_format(body, sizeof body, format, "", "");
    assert_ends(run_own("pmu=amd-zen2", body), VERDICT_FAIL, "mechanism=disowned");
}

TEST(a_raw_event_counts_or_is_skipped_and_is_never_a_finding_of_the_model)
{
    static const char *const cases[][3] = {
        {"pmu=amd-zen2", "0xd1", " - mine/own\n"},
        {"pmu=intel-skylake", "0x01c4", " - mine/own\n"},
        {"pmu=amd-zen2", "0xd1 pair", " - mine/own\n"},
        {"pmu=amd-zen2", "0x1_0000_008e", "SKIP the PMU is a model's"},
        {"pmu=intel-skylake", "0x412e", "SKIP the PMU is a model's"},
        {"pmu=intel-skylake", "0x1_0000_008e", "SKIP the raw event has bits"},
        {"pmu=intel-skylake", "0x01c4 pair", "SKIP no merged pairs"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char body[256];
        text_format(body, sizeof body,
                    "each counter c\nload c 0\nwindow\nstart c %s\nbranches 500\nstop c\nend\nexpect value c "
                    "== 500\n",
                    cases[i][1]);
        assert_ends(run_own(cases[i][0], body), strstr(cases[i][2], "SKIP") ? VERDICT_ERROR : VERDICT_PASS,
                    cases[i][2]);
    }
    assert_ends(run_own("pmu=amd-zen2", "each counter c\nload c 0\nstart c 0x8e\nwork 1000\n"), VERDICT_PASS,
                "# warning=raw-event");
    assert_ends(run_own("pmu=amd-zen2",
                        "each counter c\nload c -9\nstart c 0x8e interrupt\nawait\ncover came when nmis\n"),
                VERDICT_ERROR, "SKIP the PMU is a model's");
    assert_ends(run_own("pmu=amd-zen2 fault=dead-counter",
                        "each counter c\nload c 0\nstart c 0xd1\nwork 1000\nexpect value c\n"),
                VERDICT_FAIL, "mechanism=dead");
}

TEST(an_event_that_needs_a_pair_leaves_its_odd_counter_to_no_other)
{
    assert_ends(
        run_own("pmu=amd-zen2",
                "event wide 0xd1 pair\nevent e instructions period 5000\nadd wide e\nwork 20000\nsettle\n"
                "expect place wide == 0 and place e == 2 and samples e >= 3\nremove wide e\nexpect total "
                "wide > 0\n"),
        VERDICT_PASS, " - mine/own\n");
}

TEST(rrs_checks_run_when_asked_for_and_catch_what_rr_does)
{
    assert_null(strstr(run("pmu=amd-zen2", "thin=1000", NULL).log, " - rr/"));
    assert_ends(run("pmu=amd-zen4", "only=rr/*", NULL), VERDICT_PASS, " - rr/ticks\n");
    assert_ends(run("pmu=intel-icelake", "only=rr/*", NULL), VERDICT_PASS, " - rr/skid\n");
    assert_ends(run("pmu=intel-skylake skid=3000", "only=rr/skid", NULL), VERDICT_FAIL, "overshoot");
    assert_ends(run("pmu=amd-zen2 quirk=spec-lock-map", "only=rr/spec-lock-map", NULL), VERDICT_FAIL,
                "rr/spec-lock-map");
}

TEST(each_fault_of_a_sampler_or_a_guest_has_its_mechanism)
{
    static const char *const cases[][3] = {
        {"pmu=amd-zen2 fault=ibs-lost-nmi quirk=ibs-late-sample", "only=ibs/one-sample", "no-pmi"},
        {"pmu=amd-zen2 fault=ibs-double-nmi", "only=ibs/one-sample", "doubled"},
        {"pmu=amd-zen2 fault=ibs-valid-stuck", "only=ibs/valid-left-set", "flag-stuck"},
        {"pmu=amd-zen2 fault=ibs-stop-ignored quirk=ibs-late-sample", "only=ibs/stays-stopped",
         "expectation"},
        {"pmu=intel-icelake fault=pebs-lost-pmi", "only=pebs/one-record", "no-pmi"},
        {"pmu=intel-icelake fault=pebs-no-status", "only=pebs/one-record", "flag-missing"},
        {"pmu=intel-icelake fault=pebs-overrun", "only=pebs/full-buffer", "overrun"},
        {"pmu=intel-icelake fault=pebs-stays-on", "only=pebs/at-disable", "sample-unasked"},
        {"pmu=amd-zen2 fault=guest-only-ignored", "only=guest/sides", "wrong-side"},
        {"pmu=amd-zen2 fault=host-only-ignored", "only=guest/sides", "wrong-side"},
        {"pmu=amd-zen2 fault=lost-nmi-in-guest", "only=guest/across-the-exit", "no-pmi"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char line[64];
        text_format(line, sizeof line, "# found mechanism=%s ", cases[i][2]);
        assert_ends(run(cases[i][0], cases[i][1], NULL), VERDICT_FAIL, line);
    }
}

TEST(a_late_sample_and_what_the_firmware_left_pass_and_are_logged)
{
    assert_ends(run("pmu=amd-zen2 quirk=ibs-late-sample", "only=ibs/*", NULL), VERDICT_PASS,
                "# excuse name=late-sample");
    assert_ends(run("pmu=amd-zen2 quirk=ibs-at-entry", "only=ibs/*", NULL), VERDICT_PASS,
                "name=selector-ibs-op msr=0xc0011033 value=0x2ffff action=stopped");
    assert_ends(run("pmu=intel-skylake quirk=pebs-at-entry", "only=pebs/*", NULL), VERDICT_PASS,
                "name=pebs-enable msr=0x3f1 value=0xf action=stopped");
    assert_ends(run("pmu=amd-k10", "only=ibs/*", NULL), VERDICT_ERROR, "ibs/periodic # SKIP no IBS");
}

TEST(the_two_reported_cases_show_and_are_cured)
{
    assert_ends(run("pmu=amd-zen2", "only=case/g* policy=linux,start-keeps", NULL), VERDICT_FAIL,
                "unclaimed blame=driver cpu=0 counter=ibs-op");
    assert_ends(run("pmu=amd-zen2", "only=case/g* policy=linux", NULL), VERDICT_PASS,
                " - case/g-stale-valid\n");
    assert_ends(run("pmu=intel-icelake", "only=case/h* policy=linux,pebs-left-on", NULL), VERDICT_FAIL,
                "unclaimed blame=driver cpu=0 counter=fixed0");
    assert_ends(run("pmu=intel-icelake", "only=case/h* policy=linux", NULL), VERDICT_PASS,
                " - case/h-pebs-left-on\n");
}

TEST(a_scenario_cannot_reach_beyond_the_pmu)
{
    static const char *const cases[][2] = {
        {"execute 0x90\n", "expected 'hlt'"},
        {"execute io 0xcf9\n", "expected the end of the line"},
        {"write msr 0xc0000080 0\n", "not a register of any PMU"},
        {"write msr 0x600 0x1000\n", "not a register of any PMU"},
        {"write msr 0xc0010117 0x1000\n", "not a register of any PMU"},
        {"write ds-area 0x1000\n", "expected a register"},
        {"set a 0x600\nwrite msr a 0x1000\n", "0x600 is not a register of this PMU that a scenario may use"},
        {"set a 0x3f2\ndriver write msr a 15\n",
         "0x3f2 is not a register of this PMU that a scenario may use"},
        {"set a 0x1b\ntry write msr a 0\n", "0x1b is not a register of this PMU that a scenario may use"},
        {"window guest 0x1000\nwork 1\nend\n", "expected the end of the line"},
        {"buffer 1 of 65\n", "# error=scenario"},
        {"set n 65\nbuffer 1 of n\n", "from 1 to 64, found 65"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_ends(run_own("pmu=intel-icelake", cases[i][0]), VERDICT_ERROR, cases[i][1]);
    assert_ends(run_own("pmu=intel-icelake", "write pebs-enable -1\nread v pebs-enable\nexpect v == "
                                             "0x3_0000_00fe\nread v msr 0x1a0\nexpect v\n"),
                VERDICT_PASS, " - mine/own\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handler_keeps_state_and_sees_the_interrupted_code),
        cmocka_unit_test(a_bad_handler_is_cut_short_and_the_driver_blamed),
        cmocka_unit_test(a_handler_can_be_the_policy_of_the_whole_battery),
        cmocka_unit_test(the_example_handlers_give_the_results_of_the_built_in_policies),
        cmocka_unit_test(a_raw_write_can_stand_for_the_drivers_own),
        cmocka_unit_test(a_raw_event_counts_or_is_skipped_and_is_never_a_finding_of_the_model),
        cmocka_unit_test(an_event_that_needs_a_pair_leaves_its_odd_counter_to_no_other),
        cmocka_unit_test(rrs_checks_run_when_asked_for_and_catch_what_rr_does),
        cmocka_unit_test(each_fault_of_a_sampler_or_a_guest_has_its_mechanism),
        cmocka_unit_test(a_late_sample_and_what_the_firmware_left_pass_and_are_logged),
        cmocka_unit_test(the_two_reported_cases_show_and_are_cured),
        cmocka_unit_test(a_scenario_cannot_reach_beyond_the_pmu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
