/* The rules by which a baseline lets a finding through, each on both sides of its boundary. */
#include "tests/unit/judge_rig.h"
#include "tools/judge/baseline.h"
#include "tools/judge/rates.h"
#include "tools/problems/problem.h"

static bool rises(uint64_t count_then, uint64_t chances_then, uint64_t count_now, uint64_t chances_now)
{
    struct comparison comparison = {0};

    comparison_add(&comparison, (struct rate){count_then, chances_then},
                   (struct rate){count_now, chances_now});
    return comparison_shows_rise(&comparison);
}

TEST(a_rise_needs_a_probability_below_1_in_10000)
{
    /* One finding in all falls into the new log with that log's share of the chances. */
    assert_false(rises(0, 9998, 1, 1));
    assert_true(rises(0, 10000, 1, 1));
    /* Here the probability is a sum of six terms, and it crosses the bound between these two shares. */
    assert_false(rises(5, 100000, 6, 8974));
    assert_true(rises(5, 100000, 6, 8973));
}

TEST(the_smallest_rise_is_that_of_the_exact_binomial_tail)
{
    /* The last column was computed with exact fractions. */
    static const uint64_t cases[][4] = {{0, 5, 5, 14},      {1, 5, 5, 17},   {10, 5, 5, 36},
                                        {1000, 5, 5, 1175}, {100, 9, 1, 28}, {3, 1, 9, 150}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_false(rises(cases[i][0], cases[i][1], cases[i][3] - 1, cases[i][2]));
        assert_true(rises(cases[i][0], cases[i][1], cases[i][3], cases[i][2]));
    }
    /* The normal approximation puts this boundary at 166,326 more. */
    assert_false(rises(1000000000, 5, 1000166200, 5));
    assert_true(rises(1000000000, 5, 1000166450, 5));
}

TEST(a_fall_or_a_scenario_without_chances_is_no_rise)
{
    struct comparison comparison = {0};

    assert_false(rises(0, 5, 0, 5));
    assert_false(rises(100000, 5, 1, 5));
    comparison_add(&comparison, (struct rate){9, 0}, (struct rate){900, 5});
    comparison_add(&comparison, (struct rate){9, 5}, (struct rate){900, 0});
    assert_true(comparison.now == 0 && comparison.both == 0 && comparison.due == 0);
    comparison_add(&comparison, (struct rate){1, 1}, (struct rate){3, 3});
    comparison_add(&comparison, (struct rate){2, 1}, (struct rate){8, 1});
    assert_true(comparison.now == 11 && comparison.both == 14 && comparison.due == 8);
}

static char novelties[32], known_points[64], stale[256];

/* Fills in the three above. A novelty is the first letter of new, risen, spread or known. */
static void compare(const char *old, const char *new)
{
    g_autoptr(GPtrArray) old_runs = made_up_runs(old), new_runs = made_up_runs(new), known = names_new();
    g_autoptr(Baseline) baseline = baseline_new(old_runs);
    struct run *run = new_runs->pdata[0];

    baseline_judge(baseline, run);
    memset(novelties, 0, sizeof novelties);
    for (guint i = 0; i < run->symptoms->len; i++)
        novelties[i] = "NRSK"[((struct symptom *)run->symptoms->pdata[i])->novelty];
    for (guint i = 0; i < run->points->len; i++)
        if (((struct point *)run->points->pdata[i])->known)
            names_add(known, "%s", ((struct point *)run->points->pdata[i])->name);
    g_strlcpy(known_points, joined(known), sizeof known_points);

    g_autoptr(GPtrArray) entries = baseline_stale_entries(baseline);
    g_strlcpy(stale, joined(entries), sizeof stale);
}

#define EXPECT(result, expected, old, new)     \
    do {                                       \
        compare(old, new);                     \
        assert_string_equal(result, expected); \
    } while (0)
#define NOVELTIES(expected, old, new) EXPECT(novelties, expected, old, new)

TEST(findings_are_the_same_if_mechanism_and_blame_are)
{
    NOVELTIES("K", "a 99 doubled=9", "a 99 doubled=9");
    NOVELTIES("KN", "a 99 doubled=9", "a 99 doubled=9 early=1");
    NOVELTIES("N", "a 99 doubled=9", "a 99 doubled=9,blame=driver");
    NOVELTIES("NN", "a 99; b 99", "a 99 early=13; b 99 early=13");
    NOVELTIES("K", "a 9 host-bug=1,site=f", "a 9 host-bug=1,site=f");
    NOVELTIES("N", "a 9 host-bug=1,site=f", "a 9 host-bug=1,site=g");
}

TEST(a_finding_without_a_mechanism_matches_its_whole_kind)
{
    NOVELTIES("K", "a 99 unexplained=9", "a 99 early=9");
    NOVELTIES("N", "a 99 unexplained=9", "a 99 dead=9");
    NOVELTIES("K", "a 99 doubled=10 early=10", "a 99 unexplained=52");
    NOVELTIES("R", "a 99 doubled=10 early=10", "a 99 unexplained=53");
}

TEST(an_expectation_is_known_by_its_name_or_its_place)
{
    const char *old = "a 9 expectation=3,expect=x,line=5,text=t; b 9";
    const char *unnamed =
        "a 9 !; # finding=expectation blame=platform line=5 text=\"does not hold: expect x\"";

    NOVELTIES("K", old, "a 9 expectation=3,expect=x,line=6,text=u");
    NOVELTIES("K", old, "a 9 expectation=3,expect=y,line=5,text=t");
    NOVELTIES("N", old, "a 9 expectation=3,expect=y,line=6,text=t");
    NOVELTIES("N", old, "a 9 expectation=3,expect=y,line=5,text=u");
    NOVELTIES("N", old, "b 9 expectation=1,expect=x,line=5,text=t");
    NOVELTIES("K", old, "explore/random 9,programs=1 expectation=1,expect=y,line=6,text=t");
    NOVELTIES("N", old, "explore/random 9,programs=1 expectation=1,expect=x,line=5,text=u");
    NOVELTIES("K", unnamed, "a 9 expectation=1,expect=x,line=6");
    NOVELTIES("N", unnamed, "a 9 expectation=1,expect=y,line=6");
}

TEST(a_rate_is_compared_in_its_own_scenario)
{
    NOVELTIES("K", "a 1000 doubled=1", "a 1000 doubled=16");
    NOVELTIES("R", "a 1000 doubled=1", "a 1000 doubled=17");
    NOVELTIES("K", "a 1000 doubled=1", "a 10000 doubled=17");
    NOVELTIES("RK", "a 999 dead=1; b 999 dead=900", "a 999 dead=17; b 999 dead=900");
    /* A storm leaves the number of chances unknown. */
    NOVELTIES("K", "a 100 endless=3", "a 100 endless=300");
    NOVELTIES("K", "a 100 endless=1 dead=1; b 1 dead=2", "a 1 dead=900");
}

TEST(a_scenario_that_the_baseline_never_ran_is_held_to_the_highest_rate)
{
    NOVELTIES("K", "a 999 dead=10; c 999 dead=1", "b 999 dead=35");
    NOVELTIES("K", "c 999 dead=1; a 999 dead=10", "b 999 dead=35");
    NOVELTIES("R", "a 999 dead=10; c 999 short=900", "b 999 dead=36");
    NOVELTIES("K", "a 99 dead=50; b 99 !time-out", "b 99 dead=50");
    NOVELTIES("K", "a 99 dead=50; b - absent", "b 99 dead=50");
}

TEST(of_several_runs_the_highest_rate_counts_and_clean_runs_add_up)
{
    NOVELTIES("K", "a 999 dead=2 | a 999 dead=900", "a 999 dead=900");
    NOVELTIES("K", "a 999 dead=900 | a 999 dead=2", "a 999 dead=900");
    NOVELTIES("K", "a 10 dead=5 | a 100000 dead=50", "a 100 dead=50");
    NOVELTIES("K", "a 100 dead=50 | a 100000", "a 100 dead=50");
    NOVELTIES("K", "a 100000 | a 100 dead=50", "a 100 dead=50");
    NOVELTIES("K", "a 99 dead=2; b 99", "b 198 dead=2");
    NOVELTIES("S", "a 99 dead=2; b 99 | b 99", "b 198 dead=2");
}

TEST(a_run_gets_one_spare_finding_but_not_in_a_control)
{
    const char *old = "a 99 dead=50; b 99; c 9; control/d 99";

    NOVELTIES("KK", old, "a 99 dead=60; b 99 dead=1");
    NOVELTIES("KS", old, "a 99 dead=50; b 99 dead=2");
    NOVELTIES("SS", old, "b 99 dead=1; c 9 dead=1");
    NOVELTIES("SK", old, "b 99 dead=2; unseen 99 dead=1");
    NOVELTIES("S", old, "control/d 99 dead=1");
    NOVELTIES("K", old, "b 99 dead=1; control/d 99");
}

TEST(a_longer_run_is_scaled_down_and_a_shorter_one_is_not_scaled_up)
{
    const char *old = "a 99 dead=50; b 100; control/c 100";

    NOVELTIES("K", old, "b 200 dead=2");
    NOVELTIES("S", old, "b 199 dead=2");
    NOVELTIES("K", old, "b 50 dead=1");
    NOVELTIES("K", old, "control/c 101 dead=1");
    NOVELTIES("S", "a 99 dead=50; b 1", "b 1 dead=2");
}

TEST(each_clean_scenario_may_have_as_many_as_the_baseline_saw_once)
{
    const char *old = "a 9 dead=1; b 9 dead=1; c 99; d 99; control/e 99";

    NOVELTIES("KKK", old, "c 99 dead=3; d 99 dead=2; control/e 99 dead=2");
    NOVELTIES("S", old, "c 99 dead=4; d 99");
    NOVELTIES("SS", old, "c 99 dead=3; d 99 dead=3");
    NOVELTIES("S", old, "control/e 99 dead=3");
}

TEST(only_single_findings_of_the_same_observation_earn_an_allowance)
{
    const char *new = "c 99 doubled=2";

    NOVELTIES("K", "a 9 doubled=5; b 2 doubled=1; c 99", new);
    NOVELTIES("K", "a 9 doubled=5; b 9 early=1; c 99", new);
    NOVELTIES("S", "a 9 doubled=5; b 1 doubled=1; c 99", new);
    NOVELTIES("S", "a 9 doubled=5; b 9 doubled=2; c 99", new);
    NOVELTIES("S", "a 9 doubled=5; b 9 dead=1; c 99", new);
    NOVELTIES("S", "a 9 doubled=5; explore/random 9,programs=1 doubled=1; c 99", new);
    NOVELTIES("S", "a 9 host-bug=5,site=f; b 9 host-bug=1,site=g; c 99", "c 99 host-bug=2,site=f");
}

TEST(a_significant_spread_counts_within_the_allowance_and_in_every_clean_scenario)
{
    const char *old = "a 9 dead=1 early=1; b 9 dead=1; c 1000000; d 9";

    NOVELTIES("SSK", old, "c 10 dead=2; d 9 dead=1 early=1");
    NOVELTIES("KKK", old, "c 100000 dead=2; d 9 dead=1 early=1");
}

TEST(scenarios_show_a_rise_together)
{
    const char *old = "a 999 dead=5; b 999 dead=5; c 999; d 999; e 999 dead=900";

    NOVELTIES("KK", old, "a 999 dead=18; b 999 dead=17");
    NOVELTIES("RR", old, "a 999 dead=18; b 999 dead=18");
    NOVELTIES("RR", old, "a 999 dead=18; b 999 dead=18; e 999 !time-out");
    NOVELTIES("RRS", old, "a 999 dead=18; b 999 dead=18; c 999 dead=2");
    /* A scenario that is new by itself does not make the others new. */
    NOVELTIES("KR", old, "a 999 dead=5; b 999 dead=900");
    NOVELTIES("KS", old, "a 999 dead=5; c 999 dead=900");
    NOVELTIES("KSS", old, "a 999 dead=5; c 999 dead=13; d 999 dead=13");
}

TEST(an_expectation_that_only_followed_known_findings_is_known)
{
    const char *old = "a 99 dead=8";

    NOVELTIES("KK", old, "a 99 dead=8 expectation=3,followed=3,after=dead");
    NOVELTIES("KN", old, "a 99 dead=8 expectation=3,followed=2,after=dead");
    NOVELTIES("NN", old, "a 99 early=8 expectation=3,followed=3,after=early");
    NOVELTIES("RN", old, "a 99 dead=99 expectation=3,followed=3,after=dead");
    NOVELTIES("SN", "a 99 dead=8; b 99", "b 99 dead=8 expectation=3,followed=3,after=dead");
    NOVELTIES("KNK", old, "a 99 dead=8 early=1 expectation=3,followed=3,after=dead");
    NOVELTIES("KN", old, "a 99 dead=8 early=3,followed=3,after=dead");
}

#define EXPLORED(seed, findings) "@seed=" seed "; explore/random 99,programs=9" findings

TEST(exploration_is_evidence_only_for_its_own_seed)
{
    const char *clean = "a 99 dead=8;" EXPLORED("1", "");
    const char *failed = EXPLORED("1", " dead=5") "; a 99 dead=8";

    NOVELTIES("K", clean, EXPLORED("2", " dead=500"));
    NOVELTIES("KK", clean, "b 99 dead=1;" EXPLORED("1", " dead=500"));
    NOVELTIES("KN", clean, "a 99 dead=8;" EXPLORED("2", " early=1"));
    NOVELTIES("KK", failed, "a 99 dead=8;" EXPLORED("2", " early=1"));
    NOVELTIES("KK", failed, EXPLORED("2", " early=1") "; a 99 dead=8");
    NOVELTIES("KN", failed, "a 99 dead=8;" EXPLORED("1", " early=1"));
    NOVELTIES("NN", failed, "a 99 leap=8;" EXPLORED("2", " early=1"));
    NOVELTIES("KN", failed, "a 99;" EXPLORED("2", " dead=1 early=1"));
    NOVELTIES("KN", failed, "a 99 dead=8; b 99 early=1");
    NOVELTIES("RN", failed, "a 99 dead=99;" EXPLORED("2", " early=1"));
    NOVELTIES("SN", "b 99; a 99 dead=8;" EXPLORED("1", " dead=5"), "b 99 dead=2;" EXPLORED("2", " early=1"));
    NOVELTIES("K", EXPLORED("1", " dead=5"), "b 99 dead=1");
}

TEST(a_clean_exploration_with_the_same_seed_uses_up_the_spare_finding)
{
    const char *new = "b 99 dead=1;" EXPLORED("1", " dead=1");

    NOVELTIES("KK", "a 99 dead=8; b 99;" EXPLORED("2", ""), new);
    NOVELTIES("SS", "a 99 dead=8; b 99;" EXPLORED("2", "") "|" EXPLORED("1", ""), new);
    NOVELTIES("SS", "a 99 dead=8; b 99; explore/random 99", new);
}

TEST(exploration_with_the_same_seed_takes_part_in_the_test_of_rates)
{
    NOVELTIES("S", "@seed=1; a 9 dead=1; explore/random 9000000,programs=9", EXPLORED("1", " dead=1"));
    NOVELTIES("RRR", "a 99 dead=5; b 99 dead=5;" EXPLORED("1", ""),
              "a 99 dead=18; b 99 dead=17;" EXPLORED("1", " dead=1"));
}

TEST(a_test_point_is_known_if_all_its_findings_are)
{
    const char *old = "a 99 dead=8; b 99 dead=8; c 99 dead=8; d 99";

    EXPECT(known_points, "b", old, "a 99 early=1 dead=8; b 99 dead=8; c 99 dead=8 early=1; d 99");
    EXPECT(known_points, "", old, "a 99 dead=99; d 99 dead=9");
}

TEST(an_error_is_known_only_if_a_known_fault_can_have_caused_it)
{
    const char *log = "b 9 !inconclusive; a 9 dead=1";

    EXPECT(known_points, "b; a", log, log);
    EXPECT(known_points, "b; a", "a 9 | a 9 dead=1; b 9 !scenario", "b 9 !scenario; a 9 dead=1");
    EXPECT(known_points, "a", log, "b 9 !scenario; a 9 dead=1");
    EXPECT(known_points, "a", log, "c 9 !inconclusive; a 9 dead=1");
    EXPECT(known_points, "a", log, "b 9 !inconclusive,file=mine.drill; a 9 dead=1");
    EXPECT(known_points, "a", "b 9 !time-out; a 9 dead=1", "b 9 !time-out; a 9 dead=1");
    EXPECT(known_points, "a", "b 9 !inconclusive | a 9 dead=1", log);
    EXPECT(known_points, "", log, "b 9 !inconclusive; a 9");
}

TEST(an_entry_is_stale_if_its_scenario_ran_without_it)
{
    const char *old = "a 9 dead=3; b 9 expectation=3,expect=x; c 9 early=3,blame=driver";

    EXPECT(stale, "dead (platform); expectation (platform, x) in b; early (driver)", old, "a 9; b 9; c 9");
    EXPECT(stale, "", old, "a - absent; b 9 !time-out");
    EXPECT(stale, "", old, "a 9; d 9 dead=1");
    EXPECT(stale, "dead (platform)", old, "a 9 short=1");
}

TEST(a_scenario_that_is_now_clean_weighs_against_an_overall_rise)
{
    NOVELTIES("RR", "a 999 dead=10; b 999 dead=10", "a 999 dead=32; b 999 dead=32");
    NOVELTIES("RR", "control/a 999 dead=10; b 999 dead=10", "control/a 999 dead=32; b 999 dead=32");
    NOVELTIES("KK", "a 999 dead=10; b 999 dead=10; c 999 dead=40", "a 999 dead=32; b 999 dead=32; c 999");
}

TEST(a_rise_in_one_scenario_neither_hides_an_overall_rise_nor_is_a_spread)
{
    NOVELTIES("RRR", "a 999 dead=10; b 999 dead=10; c 999 dead=10",
              "a 999 dead=32; b 999 dead=32; c 999 dead=99");
    NOVELTIES("RK", "a 999 dead=10; b 999", "a 999 dead=99; b 999 dead=1");
}

TEST(the_spread_of_one_mechanism_is_not_that_of_another_of_its_kind)
{
    NOVELTIES("SK", "a 999 dead=10 short=10; b 999; c 999", "b 999 dead=50; c 999 short=1");
}

TEST(a_new_scenario_is_held_to_the_highest_rate_and_not_the_highest_count)
{
    NOVELTIES("K", "a 99 dead=50; b 999999 dead=60", "c 99 dead=50");
}

TEST(a_finding_that_recurs_is_not_stale_in_any_scenario)
{
    EXPECT(stale, "", "a 99 dead=50; b 99 dead=5", "a 99 dead=50; b 99");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rise_needs_a_probability_below_1_in_10000),
        cmocka_unit_test(the_smallest_rise_is_that_of_the_exact_binomial_tail),
        cmocka_unit_test(a_fall_or_a_scenario_without_chances_is_no_rise),
        cmocka_unit_test(findings_are_the_same_if_mechanism_and_blame_are),
        cmocka_unit_test(a_finding_without_a_mechanism_matches_its_whole_kind),
        cmocka_unit_test(an_expectation_is_known_by_its_name_or_its_place),
        cmocka_unit_test(a_rate_is_compared_in_its_own_scenario),
        cmocka_unit_test(a_scenario_that_the_baseline_never_ran_is_held_to_the_highest_rate),
        cmocka_unit_test(of_several_runs_the_highest_rate_counts_and_clean_runs_add_up),
        cmocka_unit_test(a_run_gets_one_spare_finding_but_not_in_a_control),
        cmocka_unit_test(a_longer_run_is_scaled_down_and_a_shorter_one_is_not_scaled_up),
        cmocka_unit_test(each_clean_scenario_may_have_as_many_as_the_baseline_saw_once),
        cmocka_unit_test(only_single_findings_of_the_same_observation_earn_an_allowance),
        cmocka_unit_test(a_significant_spread_counts_within_the_allowance_and_in_every_clean_scenario),
        cmocka_unit_test(scenarios_show_a_rise_together),
        cmocka_unit_test(an_expectation_that_only_followed_known_findings_is_known),
        cmocka_unit_test(exploration_is_evidence_only_for_its_own_seed),
        cmocka_unit_test(a_clean_exploration_with_the_same_seed_uses_up_the_spare_finding),
        cmocka_unit_test(exploration_with_the_same_seed_takes_part_in_the_test_of_rates),
        cmocka_unit_test(a_test_point_is_known_if_all_its_findings_are),
        cmocka_unit_test(an_error_is_known_only_if_a_known_fault_can_have_caused_it),
        cmocka_unit_test(an_entry_is_stale_if_its_scenario_ran_without_it),
        cmocka_unit_test(a_scenario_that_is_now_clean_weighs_against_an_overall_rise),
        cmocka_unit_test(a_rise_in_one_scenario_neither_hides_an_overall_rise_nor_is_a_spread),
        cmocka_unit_test(the_spread_of_one_mechanism_is_not_that_of_another_of_its_kind),
        cmocka_unit_test(a_new_scenario_is_held_to_the_highest_rate_and_not_the_highest_count),
        cmocka_unit_test(a_finding_that_recurs_is_not_stale_in_any_scenario),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
