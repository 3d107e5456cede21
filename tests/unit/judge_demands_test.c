/* What a run must show beyond having no finding: assertions, coverage, and all shards of its battery. */
#include "src/options/options.h"
#include "tests/unit/judge_rig.h"

#define SAYS(expected, ...) assert_string_equal(JUDGE(__VA_ARGS__), expected)
#define LESS(place) \
    "; error coverage: " place ": less was tested than in the baseline; --allow-less-coverage accepts that"
#define LOST(text) "error; error coverage: new:1: " text LESS("new:1")
#define BATTERY "2 shards with platform=metal"

TEST(a_required_scenario_ran_and_was_never_skipped)
{
    const char *log = "a/x 9; b/x 9; b/y - first; b/z - second";

    SAYS("pass", log, .require = "a/*,b/x");
    SAYS("error; error require: new:1: 'b/*' is required, but b/y was skipped: first", log,
         .require = "a/*,b/*");
    SAYS("error; error require: new:1: 'c' is required, but no such scenario ran", log, .require = "c,a/x");
    SAYS("error; error require: new:7: 'a' is required, but no such scenario ran", "a 9 | b 9",
         .require = "a");
}

TEST(enough_overflows_were_observed)
{
    SAYS("pass", "a 9; $overflows=7", .min_overflows = 7);
    SAYS("error; error min-overflows: new:1: 7 overflows were observed, and 8 are required",
         "a 9; $overflows=7", .min_overflows = 8);
}

TEST(the_pmu_is_not_emulated)
{
    SAYS("pass", "a 9", .not_emulated = true);
    SAYS("pass", "@platform=emulated; a 9");
    SAYS("error; error not-emulated: new:1: the PMU is emulated, and a real one is required",
         "@platform=emulated; a 9", .not_emulated = true);
}

TEST(a_bound_holds_for_the_worst_value_of_its_figure)
{
    const char *log =
        "# quirk name=s v=5; a 9; # profile name=s v=8; # tally name=s v=2.5; # tally name=s v=4;"
        "# profile name=other v=99; # sweep name=s v=99; # tally name=s; $v=50";

    /* With a baseline, the lines are judged after the run has been read, and not while it is read. */
    for (int has_baseline = 0; has_baseline < 2; has_baseline++) {
        const char *old = has_baseline ? "a 9" : NULL;

        SAYS("pass", log, .baseline = old, .max = " S.V = 8 ", .min = "s.v=2.5");
        SAYS("pass", log, .baseline = old, .max = "v=50", .min = "v=50");
        SAYS("fail; fail max: new:1: s.v is 8, above the bound of 7.9", log, .baseline = old,
             .max = "s.v=7.9");
        SAYS("fail; fail min: new:1: s.v is 2.5, below the bound of 3", log, .baseline = old, .max = "v=50",
             .min = "s.v=3");
        SAYS("fail; fail max: new:1: v is 50, above the bound of 49", log, .baseline = old, .max = "v=49");
        SAYS("error; error min: new:1: the log has no figure s.w", log, .baseline = old, .min = "s.w=0");
        SAYS("pass", "b - absent; # tally name=s v=5; a 9", .baseline = old, .min = "s.v=5");
        SAYS("pass", "# quirk name=q.r v=5; a 9", .baseline = old, .min = "q.r.v=5");
    }
}

TEST(a_malformed_bound_is_refused)
{
    static char *const texts[] = {"v", "=1", " =1", "v=", "v=x", "v=1=2"};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_auto(Assertions) assertions;
        g_autoptr(GError) error = NULL;

        assertions_init(&assertions, NULL);
        assert_true(assertions_add_bounds(&assertions, NULL, true, NULL));
        assert_false(assertions_add_bounds(&assertions, (char *[]){"v=1", texts[i], NULL}, i % 2, &error));
        assert_contains(error->message, i % 2 ? "--max takes" : "--min takes");
    }
}

TEST(something_that_was_asked_for_ran)
{
    SAYS("error; error coverage: new:1: every scenario that only=x,a/* asked for was skipped",
         "@only=x,a/*; control/c 9; a/x - absent");
    SAYS("pass", "@only=a/*; a/x - absent; a/y 9; a/z - absent");
    SAYS("pass", "@only=a/*; control/c 9; b - absent");
    SAYS("pass", "control/c 9; a/x - absent");
    SAYS("error", "@only=a/*; control/c 9 !time-out; a/x - absent");
    SAYS("fail", "@only=a/*; control/c 9 dead=1; a/x - absent");
    assert_contains(JUDGE("@only=" OPTIONS_USERS_FILES
                          "; control/c 9; ledger/watch 9; explore/random 9,programs=1; a - absent"),
                    "asked for was skipped");
    SAYS("pass", "@only=" OPTIONS_USERS_FILES "; control/c 9; a - absent; b 9");
    SAYS("error; error coverage: new:1: soak= was given, but no exploration ran", "@soak=1; a 9");
    SAYS("pass", "@soak=1; explore/random 9; a 9");
}

TEST(every_scenario_of_the_baseline_ran_again)
{
    SAYS("pass", "a 9; c 9", .baseline = "a 9; b - absent; d 9 !time-out");
    SAYS(LOST("b ran in the baseline, and no longer ran (not in the log)"), "a 9", .baseline = "b 9; a 9");
    SAYS(LOST("b ran in the baseline, and no longer ran (not in the log)"), "a 9", .baseline = "a 9 | b 9");
    SAYS(LOST("b, d ran in the baseline, and no longer ran (skipped: x); error coverage: new:1: c ran in the "
              "baseline, and no longer ran (skipped: y)"),
         "a 9; b - x; c - y; d - x", .baseline = "a 9; b 9; c 9; d 9");
    SAYS(LOST("b, c, d, e and 1 more ran in the baseline, and no longer ran (not in the log)"), "a 9",
         .baseline = "b 9; c 9; d 9; e 9; f 9");
    SAYS("pass; note: new:1: b ran in the baseline, and no longer ran (not in the log)", "a 9",
         .baseline = "b 9", .allow_less_coverage = true);
    SAYS("pass", "a - x; a 9; b 9; b - x", .baseline = "a 9; b 9");
}

TEST(a_run_has_as_many_cpus_and_counters_as_the_smallest_baseline)
{
    SAYS("pass", "@cpus=2; a 9", .baseline = "@cpus=4; a 9 | @cpus=2; a 9 | @cpus=4; a 9");
    SAYS("pass", "@cpus=3; a 9", .baseline = "@cpus=2; a 9");
    SAYS("pass", "a 9", .baseline = "@cpus=2; a 9");
    SAYS(LOST("this run had 1 CPU, and the baseline had 2"), "@cpus=1; a 9", .baseline = "@cpus=2; a 9");
    SAYS("pass", "# pmu usable=0x7; a 9", .baseline = "# pmu usable=0xe; a 9");
    SAYS(LOST("this run had 2 counters, and the baseline had 3"), "# pmu usable=0x30; a 9",
         .baseline = "# pmu usable=0x7; a 9");
}

TEST(a_run_is_strict_if_all_baselines_were)
{
    SAYS(LOST("the baseline had strict=yes, and this run did not"), "a 9", .baseline = "@strict=yes; a 9");
    SAYS("pass", "@strict=yes; a 9", .baseline = "@strict=yes; a 9");
    SAYS("pass", "a 9", .baseline = "@strict=yes; a 9 | a 9");
    SAYS("pass", "a 9", .baseline = "a 9 | @strict=yes; a 9");
}

#define OTHER_KIND(old, new)                                                                              \
    "pass; note: new:1: the baseline comes from another kind of machine, so its findings may have other " \
    "causes: old has " old ", and this run has " new

TEST(a_run_is_held_to_the_baselines_that_are_most_like_it)
{
    SAYS("pass", "@only=a; a 9", .baseline = "@only=b; b 9 | @only=a; a 9 | @only=c; c 9");
    SAYS("pass", "@skip=b; a 9", .baseline = "@skip=b; a 9 | a 9; b 9");
    SAYS(OTHER_KIND("vendor=intel platform=metal", "vendor=amd platform=metal"), "@vendor=amd only=a; a 9",
         .baseline = "@vendor=intel only=a; b 9 | @vendor=amd; a 9");
    SAYS(OTHER_KIND("vendor= platform=kvm", "vendor= platform=metal"), "a 9",
         .baseline = "a 9 | @platform=kvm; b 9");
    SAYS(OTHER_KIND("vendor= platform=kvm", "vendor= platform=kvm on the model"),
         "@platform=kvm; # machine system_vendor=" NESTED_SYSTEM_VENDOR "; a 9",
         .baseline = "@platform=kvm; a 9");
}

TEST(other_options_and_unseen_scenarios_get_a_note)
{
    SAYS("pass; note: new:1: policy= is p in the baseline old, and q in this run"
         "; note: new:1: scale= is not set in the baseline old, and 2 in this run"
         "; note: new:1: thin= is 3 in the baseline old, and not set in this run"
         "; note: new:1: soak= is 4 in the baseline old, and not set in this run"
         "; note: new:1: watch= is 5 in the baseline old, and not set in this run",
         "@policy=q scale=2 seed=2; a 9", .baseline = "@only=b; b 9 | @policy=p thin=3 soak=4 watch=5; a 9");
    SAYS("fail; note: new:1: the baseline never ran b, so it cannot show that their findings are new. Add "
         "this log as a baseline once you have reviewed it",
         "a 9 dead=1; b 9 dead=1; c 9; d 9 early=1; e 9 !scenario", .baseline = "a 9 dead=1; e 9 !scenario");
}

TEST(a_shard_is_i_of_n_counted_from_1)
{
    static const char *const garbled[] = {"0/2", "3/2", "1/0", "1", "x/2", "1/2/3", "1/4294967296"};

    SAYS("pass", "@shard=1/1; a 9");
    SAYS("error; error require: new:1: 'b' is required, but no such scenario ran", "a 9", .require = "b");
    for (size_t i = 0; i < G_N_ELEMENTS(garbled); i++) {
        g_autofree char *log = g_strdup_printf("@shard=%s; a 9", garbled[i]);

        SAYS("error", log);
        assert_string_equal(joined(judgement.gaps), "new:1: shard= in the header is garbled");
    }
}

TEST(missing_shards_are_named)
{
    SAYS("pass", "@shard=2/2; a 9", .second_log = "@shard=1/2; b 9");
    SAYS("error; error shards: " BATTERY ": shard 1/2 is missing", "@shard=2/2; a 9 | @shard=2/2; a 9",
         .require = "b");
    SAYS("pass; note: " BATTERY ": shard 2/2 is missing", "@shard=1/2; a 9",
         .settings.allow_missing_shards = true);
    SAYS("error", "@shard=1/2; a 9; CUT | @shard=2/2; b 9"); /* a damaged shard is not also missing */
    assert_contains(JUDGE("@shard=2/3; a 9"), ": shards 1/3, 3/3 are missing");
    assert_contains(JUDGE("@shard=1/11; a 9"), " 10/11, 11/11 are missing");
    assert_contains(JUDGE("@shard=1/12; a 9"), " 10/12, 11/12 and 1 more are missing");
    assert_contains(JUDGE("@shard=1/4294967295; a 9"), " and 4294967284 more are missing");
}

TEST(shards_join_only_if_options_files_and_pmu_agree)
{
    static const char *const others[][2] = {
        {"@shard=2/3", "3 shards with platform=metal"},
        {"@shard=2/2 seed=2 any=thing", BATTERY " seed=2 any=thing"},
        {"@shard=2/2; # pmu generation=g usable=0x3f", BATTERY " generation=g usable=0x3f"},
        {"@shard=2/2; # files hash=0x1", BATTERY " and the scenario files 0x1"},
        {"@shard=2/2; # machine system_vendor=" NESTED_SYSTEM_VENDOR, BATTERY " on the model"},
    };

    SAYS("pass",
         "@shard=1/2; # machine microcode=1; a 9 | @shard=2/2 sums=other; # machine microcode=2; a 9");
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autofree char *log = g_strconcat("@shard=1/2; a 9 |", others[i][0], "; a 9", NULL);
        g_autofree char *other = g_strconcat("error shards: ", others[i][1], ": shard", NULL);
        const char *summary = JUDGE(log);

        assert_contains(summary, BATTERY ": shard 2/2 is missing; shards whose headers differ do not join");
        assert_contains(summary, other);
    }
}

TEST(shards_meet_the_assertions_together)
{
    const char *log = "@shard=1/2; a 9; c - first; # tally name=s v=9; $overflows=3 |"
                      "@shard=1/2; a 9; c - second; # tally name=s v=5; $overflows=3 |"
                      "@shard=2/2; b 9; c 9; $overflows=4";

    SAYS("pass", log, .require = "a,b", .min_overflows = 7, .max = "s.v=9", .min = "s.v=5",
         .not_emulated = true);
    SAYS("error; error min-overflows: " BATTERY ": 7 overflows were observed, and 8 are required", log,
         .min_overflows = 8);
    SAYS("error; error require: " BATTERY ": 'c' is required, but c was skipped: first", log,
         .require = "a,c");
    SAYS("fail; fail max: " BATTERY ": s.v is 9, above the bound of 8", log, .max = "s.v=8");
    assert_contains(
        JUDGE("@platform=emulated shard=1/2; a 9 | @platform=emulated shard=2/2; a 9", .not_emulated = true),
        "the PMU is emulated");
    assert_contains(JUDGE("@shard=1/2; a 9", .require = "b", .settings.allow_missing_shards = true),
                    "'b' is required");
}

TEST(shards_cover_the_request_and_the_baseline_together)
{
    const char *skipped = "@only=a* shard=1/2; c 9; a - x";

    SAYS("pass", "@only=a* shard=2/2; ab 9", .second_log = skipped);
    assert_contains(JUDGE(skipped, .second_log = "@only=a* shard=2/2; c 9"), "asked for was skipped");
    assert_null(strstr(JUDGE(skipped, .settings.allow_missing_shards = true), "asked for was skipped"));
    SAYS("pass", "@soak=1 shard=1/2; explore/random 9 | @soak=1 shard=2/2; a 9");
    SAYS("pass", "@shard=1/2; a 9; b - x | @shard=2/2; a - x; b 9", .baseline = "a 9; b 9");
    SAYS("error; error coverage: " BATTERY
         ": c ran in the baseline, and no longer ran (not in the log)" LESS(BATTERY),
         "@shard=1/2; a 9 | @shard=2/2; b 9", .baseline = "a 9; b 9; c 9");
    SAYS("error; error coverage: " BATTERY
         ": b ran in the baseline, and no longer ran (skipped: x)" LESS(BATTERY) "; note: " BATTERY
                                                                                 ": shard 2/2 is missing",
         "@shard=1/2; a 9; b - x", .baseline = "a 9; b 9; c 9", .settings.allow_missing_shards = true);
    assert_contains(JUDGE("@shard=1/2; b 9 dead=1 | @shard=2/2; a 9", .baseline = "a 9 dead=1"),
                    "never ran b,");
}

TEST(a_bound_takes_a_zero_as_a_value_and_nothing_from_other_lines)
{
    SAYS("fail; fail min: new:1: s.v is 0, below the bound of 1",
         "a 9; # tally name=s v=0; # tally name=s v=5", .min = "s.v=1");
    SAYS("pass", "@v=9; # entry name=s v=9; a 9; # tally name=s v=1; $v=1", .max = "V=1", .min = "s.v=1");
    SAYS("pass", "# entry name=s v=9; a 9; # tally name=s v=1", .max = "s.v=1");
}

TEST(a_shard_that_ran_twice_counts_with_both_runs_but_for_its_overflows)
{
    const char *log = "@shard=1/2; a 9; $v=1 | @shard=1/2; c 9; $v=5 overflows=9 | @shard=2/2; b 9";

    assert_contains(JUDGE(log, .max = "v=1"), "v is 5");
    assert_contains(JUDGE(log, .min_overflows = 1), "0 overflows were observed");
    SAYS("pass", log, .baseline = "c 9");
}

TEST(an_allowance_excuses_only_what_it_names)
{
    assert_contains(JUDGE("@only=a; control/c 9; a - absent", .allow_less_coverage = true),
                    "asked for was skipped");
    assert_contains(JUDGE("@only=a; control/c 9 dead=1; a - absent", .baseline = "control/c 9 dead=1"),
                    "asked for was skipped");
    assert_contains(JUDGE("@shard=1/2; a 9", .min_overflows = 1, .settings.allow_missing_shards = true),
                    "min-overflows");
}

TEST(a_watch_of_the_baseline_must_run_again)
{
    assert_contains(JUDGE("a 9", .baseline = "a 9; ledger/watch 9"), "ledger/watch ran in the baseline");
}

TEST(a_baseline_of_another_job_does_not_lower_the_demands)
{
    assert_contains(JUDGE("@only=a; # pmu usable=0x3; a 9",
                          .baseline = "@only=a; # pmu usable=0x7; a 9 | @only=b; # pmu usable=0x1; b 9"),
                    "had 2 counters");
    assert_contains(JUDGE("@only=a; a 9", .baseline = "@only=a strict=yes; a 9 | @only=b; b 9"),
                    "had strict=yes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_required_scenario_ran_and_was_never_skipped),
        cmocka_unit_test(enough_overflows_were_observed),
        cmocka_unit_test(the_pmu_is_not_emulated),
        cmocka_unit_test(a_bound_holds_for_the_worst_value_of_its_figure),
        cmocka_unit_test(a_malformed_bound_is_refused),
        cmocka_unit_test(something_that_was_asked_for_ran),
        cmocka_unit_test(every_scenario_of_the_baseline_ran_again),
        cmocka_unit_test(a_run_has_as_many_cpus_and_counters_as_the_smallest_baseline),
        cmocka_unit_test(a_run_is_strict_if_all_baselines_were),
        cmocka_unit_test(a_run_is_held_to_the_baselines_that_are_most_like_it),
        cmocka_unit_test(other_options_and_unseen_scenarios_get_a_note),
        cmocka_unit_test(a_shard_is_i_of_n_counted_from_1),
        cmocka_unit_test(missing_shards_are_named),
        cmocka_unit_test(shards_join_only_if_options_files_and_pmu_agree),
        cmocka_unit_test(shards_meet_the_assertions_together),
        cmocka_unit_test(shards_cover_the_request_and_the_baseline_together),
        cmocka_unit_test(a_bound_takes_a_zero_as_a_value_and_nothing_from_other_lines),
        cmocka_unit_test(a_shard_that_ran_twice_counts_with_both_runs_but_for_its_overflows),
        cmocka_unit_test(an_allowance_excuses_only_what_it_names),
        cmocka_unit_test(a_watch_of_the_baseline_must_run_again),
        cmocka_unit_test(a_baseline_of_another_job_does_not_lower_the_demands),
    };

    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
