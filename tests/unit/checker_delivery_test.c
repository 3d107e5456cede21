/* The rarer ways in which an NMI meets LVTPC, a sampler, another NMI or the end of a trial. */
#include "src/check/internal.h"
#include "src/check/repeat.h"
#include "tests/unit/records.h"

#define IBS_COUNTS (IBS_OP_ENABLE | 16)
#define IBS_VALID (IBS_OP_ENABLE << 1)

static void nmi_at(uint64_t rip, uint32_t lvt)
{
    tell(REC_NMI, 0, rip, 0);
    tell(REC_SNAPSHOT_END, 0, lvt, 0);
    tell_nmi_end(NMI_OBSERVED);
}

TEST(a_pmi_may_be_held_behind_a_vector_and_across_trials)
{
    tell_begin(ZEN2);
    tell_lvt(HAL_LVT_VECTOR);
    tell_possible_pmi(0);
    tell_epochs(5);
    tell_trial_end();
    tell_lvt(OPEN);
    tell_pmi();
    assert_found("");

    tell_begin(ZEN2);
    tell_possible_pmi(0);
    tell_lvt(HAL_LVT_VECTOR);
    tell_epochs(4);
    tell_lvt(OPEN);
    tell_epochs(4);
    assert_true(checker_has_causes(&rig.checker));
}

TEST(an_unmask_renews_the_masked_cause_of_an_earlier_trial)
{
    tell_begin(ZEN2);
    tell_lvt(MASKED);
    tell_possible_pmi(0);
    tell_trial_end();
    CAUSE(0).deadline = 1;
    tell_lvt(OPEN);
    assert_int_equal(CAUSE(0).deadline, 5);
}

TEST(a_pmi_from_behind_the_mask_must_mask_lvtpc_like_any_other)
{
    tell_begin(SKYLAKE);
    tell_lvt(MASKED);
    tell_possible_pmi(0);
    tell(REC_SENT, 0, 1, 0);
    tell_nmi_begin(MASKED);
    tell_lvt(OPEN);
    tell_nmi_end(NMI_OBSERVED);
    tell_work(2000);
    tell_nmi();
    assert_found("lvtpc");
}

TEST(an_unmask_just_after_a_handler_is_the_main_lines)
{
    tell_begin(SKYLAKE);
    tell_lvt(MASKED);
    tell_possible_pmi(0);
    tell(REC_SENT, 0, 1, 0);
    tell_nmi();
    tell_lvt(OPEN);
    assert_true(CAUSE(0).lvtpc_mask_unreliable);
}

TEST(an_unmasked_nmi_waits_for_an_owed_pmi_of_any_trial_while_most_pmis_mask)
{
    tell_begin(SKYLAKE);
    checker_recall(&rig.checker, &(struct learnt){.masking_pmis = 5, .open_pmis = 1});
    tell_overflow(0, 5);
    tell_trial_end();
    tell_nmi();
    assert_found("");
    tell_pmi();
    assert_mechanism("foreign");
    assert_int_equal(checker_learnt(&rig.checker).open_pmis, 1);
}

TEST(a_write_to_a_shared_register_can_be_what_a_stray_followed)
{
    tell_begin(ZEN4);
    tell_write(ROLE_GLOBAL_CONTROL, 0);
    tell_nmi();
    assert_mechanism("after-write");
}

TEST(a_second_nmi_right_behind_an_ipi_is_a_doubled_one)
{
    tell_begin(ZEN2);
    tell_load(0, -5);
    tell_control(0, SAMPLING);
    tell(REC_SENT, 0, 1, 0);
    nmi_at(1, OPEN);
    nmi_at(1, OPEN);
    assert_mechanism("doubled");
}

TEST(only_an_nmi_at_the_same_place_shows_that_the_cpu_holds_nmis_back)
{
    tell_begin(ZEN2);
    tell(REC_SENT, 0, 9, 0);
    rig.checker.nested_in_a_row = 1;
    nmi_at(1, OPEN);
    tell_trial_end();
    nmi_at(2, OPEN);
    nmi_at(3, OPEN);
    assert_int_equal(rig.checker.nested_in_a_row, 1);
    nmi_at(3, OPEN);
    assert_int_equal(rig.checker.nested_in_a_row, 0);
}

TEST(an_ipi_that_comes_after_the_timer_did_not_wake_the_cpu)
{
    tell_begin(ZEN2);
    tell(REC_ACKNOWLEDGED, 0, 1, 0);
    tell_nmi();
    tell(REC_HALT, 0, HALT_NMI | HALT_TIMER, 0);
    assert_found("asleep?");
}

TEST(only_an_nmi_of_this_trial_makes_an_earlier_cause_worth_a_wait)
{
    tell_begin(ZEN2);
    tell_overflow(1, 5);
    tell_pmi();
    tell_possible_pmi(0);
    tell_trial_end();
    assert_int_equal(checker_awaits(&rig.checker), WAIT_NOT);
}

TEST(a_reset_keeps_the_skids_that_were_learnt)
{
    tell_begin(SKYLAKE);
    checker_recall(&rig.checker, &(struct learnt){.timely_nmis = 100});
    tell(REC_RESET, 0, 0, 0);
    assert_int_equal(checker_learnt(&rig.checker).timely_nmis, 100);
    assert_int_equal(COUNTER(PMU_FIRST_FIXED).past.shortfalls, 16);
}

TEST(a_broken_platform_hides_doubtful_findings_but_not_the_counts)
{
    tell_begin(ZEN2);
    tell_nmi();
    tell_control(1, (struct pmu_config){PMU_INSTRUCTIONS, PMU_USER, .enabled = true});
    tell_read(1, 5000);
    tell_possible_pmi(0);
    tell_epochs(5);
    assert_found("unexplained");
    assert_tolerated(TOLERANCE_DROPPED_BY_WRITE, 1);
}

TEST(nmis_that_the_driver_disowns_are_no_storm)
{
    tell_begin(ZEN2);
    tell_overflow(0, 5);
    tell_nmi_begin(OPEN);
    tell_nmi_end(NMI_UNKNOWN);
    assert_found("unclaimed");
    assert_int_equal(rig.checker.this_trial.strays, 0);
}

TEST(an_earlier_trials_cause_does_not_clear_a_driver_that_disowns_this_trials_pmi)
{
    tell_begin(ZEN2);
    tell_possible_pmi(1);
    tell_trial_end();
    tell_overflow(0, 5);
    tell_nmi_begin(OPEN);
    tell_nmi_end(NMI_UNKNOWN);
    assert_found("unclaimed");
}

TEST(an_unlikely_cause_is_blind_time_inside_a_handler_too)
{
    tell_begin(ZEN2);
    telling.tsc = 1000;
    tell_overflow(0, 0);
    tell(REC_NMI, 0, 1, 0);
    telling.tsc = 1500;
    tell(REC_OTHER, 0, 0, 0);
    assert_int_equal(rig.checker.causes.exposure, 500);
}

TEST(a_pmi_that_was_overdue_at_its_stop_teaches_a_longer_skid)
{
    tell_begin(ZEN2);
    checker_recall(&rig.checker, &(struct learnt){.timely_nmis = 100});
    tell_overflow(0, 5);
    tell(REC_WORK, 0, 10000, 0);
    tell_stop(0);
    tell_pmi();
    assert_int_equal(checker_learnt(&rig.checker).longest_skid, 10005);
}

TEST(a_register_with_bits_wrong_both_ways_is_named_after_the_bit_that_appeared)
{
    tell_begin(ZEN2);
    tell(REC_WRITE, rig.pmu.counters[0].control, 1, 0);
    tell(REC_READ, rig.pmu.counters[0].control, 2, 0);
    assert_mechanism("bit-appeared");
}

TEST(a_restart_of_ibs_may_drop_its_nmi_which_is_not_late_if_it_comes)
{
    tell_begin(WITH_IBS);
    tell_load(PMU_IBS_OP, IBS_COUNTS);
    tell_read(PMU_IBS_OP, IBS_COUNTS | IBS_VALID);
    tell_load(PMU_IBS_OP, IBS_COUNTS);
    assert_int_equal(CAUSE(0).duty, DUTY_MAY);
    tell_nmi();
    assert_total(TOTAL_LATE, 0);
}

TEST(a_second_stop_of_ibs_neither_ends_nor_lengthens_the_time_for_a_late_sample)
{
    for (unsigned is_late = 0; is_late < 2; is_late++) {
        tell_begin(WITH_IBS);
        tell_load(PMU_IBS_OP, IBS_COUNTS);
        tell_load(PMU_IBS_OP, 0);
        tell_epochs(is_late);
        tell_load(PMU_IBS_OP, 0);
        tell_epochs(LATEST_NMI_EPOCHS);
        tell_read(PMU_IBS_OP, 0);
        tell_read(PMU_IBS_OP, IBS_VALID);
        assert_found(is_late ? "moved" : "");
    }
}

static void buffer_holds(uint16_t records)
{
    tell(REC_BUFFER, 0, buffer_look_pack((struct buffer_look){(uint16_t)(32 * records), 32, 96, 32}), 0);
}

static void start_pebs(void)
{
    tell_begin(WITH_PEBS);
    tell_write(ROLE_PEBS_ENABLE, 2);
    tell_control(1, COUNTING);
    buffer_holds(0);
}

TEST(steps_that_no_precise_counter_can_feel_excuse_no_pmi_of_pebs)
{
    tell_begin(WITH_PEBS);
    tell_control(0, COUNTING);
    tell_lvt(MASKED);
    tell_write(ROLE_PEBS_ENABLE, 2);
    tell_lvt(OPEN);
    tell_control(1, COUNTING);
    buffer_holds(1);
    tell_epochs(41);
    assert_found("lost");
}

TEST(later_records_merge_their_pmis_and_a_write_after_the_stop_may_drop_one)
{
    start_pebs();
    tell_load(0, 0);
    buffer_holds(2);
    tell_epochs(5);
    assert_tolerated(TOLERANCE_MERGED, 1);
    assert_tolerated(TOLERANCE_DROPPED_BY_WRITE, 1);
}

TEST(an_overrun_is_reported_once_and_an_emptied_buffer_never)
{
    start_pebs();
    buffer_holds(4);
    assert_found("buffer");
    rig.checker.broken = false;
    tell_write(ROLE_PEBS_ENABLE, 0);
    buffer_holds(4);
    buffer_holds(4);
    buffer_holds(0);
    assert_found("");
    buffer_holds(4);
    assert_found("buffer");
}

TEST(a_clear_before_the_last_look_does_not_excuse_the_buffers_status_bit)
{
    start_pebs();
    tell_write(ROLE_GLOBAL_CLEAR, STATUS_PEBS_BUFFER);
    buffer_holds(0);
    buffer_holds(1);
    assert_true(rig.checker.pebs.is_flagged);
}

TEST(a_stale_count_of_sent_nmis_changes_nothing)
{
    tell_begin(ZEN2);
    tell(REC_SENT, 0, 2, 0);
    tell(REC_SENT, 0, 1, 0);
    tell(REC_SENT, 0, 2, 0);
    assert_total(TOTAL_SENT, 2);
}

TEST(an_nmi_that_is_sent_just_after_a_handler_was_not_sent_inside_it)
{
    tell_begin(ZEN2);
    tell_overflow(0, 5);
    tell_pmi();
    tell(REC_SENT, 0, 1, 0);
    tell_epochs(41);
    assert_mechanism("no-ipi");
}

TEST(a_swallowed_nmi_is_reported_after_its_trial_and_by_its_flag_first)
{
    tell_begin(ZEN2);
    tell(REC_SENT, 0, 1, 1);
    tell_nmi_begin(OPEN);
    tell_nmi_end(NMI_HANDLED);
    tell_trial_end();
    tell_epochs(5);
    assert_mechanism("flag-ignored");
    assert_string_equal(rig.finding.expected, "2 foreign NMIs reported");
}

static struct repeater repeater;

static struct repeat_decision run_with(enum mechanism mechanism, enum certainty certainty)
{
    struct finding finding = finding_of(mechanism, 0);
    repeat_begin_run(&repeater);
    if (certainty != CERTAIN)
        repeat_note(&repeater, &finding, certainty);
    return repeat_decide(&repeater, false);
}

static void begin_repeater(void)
{
    tell_begin(SKYLAKE);
    repeat_begin_scenario(&repeater, &rig.checker, 1000, false);
}

TEST(a_spoiled_run_neither_counts_as_a_repetition_nor_ends_them)
{
    struct finding finding = finding_of(HOW_SURPLUS, 0);
    begin_repeater();
    for (unsigned run = 1; run < REPETITIONS; run++)
        assert_true(run_with(HOW_SURPLUS, NEEDS_REPEAT).again);
    for (unsigned run = 0; run < 2; run++) {
        repeat_begin_run(&repeater);
        repeat_note(&repeater, &finding, UNPROVEN_TOLERANCE);
        repeat_note(&repeater, &finding, NEEDS_REPEAT);
        assert_true(repeater.needs_repeat.raised && repeat_spoil(&repeater));
        assert_true(repeat_decide(&repeater, false).again);
    }
    assert_non_null(run_with(HOW_SURPLUS, NEEDS_REPEAT).confirmed);
}

TEST(only_a_high_count_that_does_not_repeat_is_put_down_to_unseen_code)
{
    begin_repeater();
    run_with(HOW_SURPLUS, NEEDS_REPEAT);
    run_with(0, CERTAIN);
    run_with(HOW_OVERDUE, NEEDS_REPEAT);
    run_with(0, CERTAIN);
    assert_tolerated(TOLERANCE_UNSEEN_CODE, 1);
}

TEST(a_series_tests_the_habit_that_began_it_and_the_next_series_starts_afresh)
{
    begin_repeater();
    rig.checker.unproven = TOLERANCE_STATUS_SET;
    rig.checker.totals.of[TOTAL_AMBIGUOUS]++;
    assert_true(run_with(HOW_NO_HABIT, UNPROVEN_TOLERANCE).again);
    rig.checker.unproven = TOLERANCE_UNMASK_REPEATS;
    rig.checker.totals.tolerances[TOLERANCE_UNMASK_REPEATS]++;
    OFFERED(STATUS_SET) += HABIT_CHANCES;
    repeater.runs_left = 1;
    assert_ptr_equal(run_with(0, CERTAIN).confirmed, &repeater.on_trial.finding);

    repeater.waits = RERUN_WAITS;
    rig.checker.totals.of[TOTAL_AMBIGUOUS]++;
    assert_true(run_with(0, CERTAIN).again);
    assert_true(!repeater.on_trial.raised && !repeater.waits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pmi_may_be_held_behind_a_vector_and_across_trials),
        cmocka_unit_test(an_unmask_renews_the_masked_cause_of_an_earlier_trial),
        cmocka_unit_test(a_pmi_from_behind_the_mask_must_mask_lvtpc_like_any_other),
        cmocka_unit_test(an_unmask_just_after_a_handler_is_the_main_lines),
        cmocka_unit_test(an_unmasked_nmi_waits_for_an_owed_pmi_of_any_trial_while_most_pmis_mask),
        cmocka_unit_test(a_write_to_a_shared_register_can_be_what_a_stray_followed),
        cmocka_unit_test(a_second_nmi_right_behind_an_ipi_is_a_doubled_one),
        cmocka_unit_test(only_an_nmi_at_the_same_place_shows_that_the_cpu_holds_nmis_back),
        cmocka_unit_test(an_ipi_that_comes_after_the_timer_did_not_wake_the_cpu),
        cmocka_unit_test(only_an_nmi_of_this_trial_makes_an_earlier_cause_worth_a_wait),
        cmocka_unit_test(a_reset_keeps_the_skids_that_were_learnt),
        cmocka_unit_test(a_broken_platform_hides_doubtful_findings_but_not_the_counts),
        cmocka_unit_test(nmis_that_the_driver_disowns_are_no_storm),
        cmocka_unit_test(an_earlier_trials_cause_does_not_clear_a_driver_that_disowns_this_trials_pmi),
        cmocka_unit_test(an_unlikely_cause_is_blind_time_inside_a_handler_too),
        cmocka_unit_test(a_pmi_that_was_overdue_at_its_stop_teaches_a_longer_skid),
        cmocka_unit_test(a_register_with_bits_wrong_both_ways_is_named_after_the_bit_that_appeared),
        cmocka_unit_test(a_restart_of_ibs_may_drop_its_nmi_which_is_not_late_if_it_comes),
        cmocka_unit_test(a_second_stop_of_ibs_neither_ends_nor_lengthens_the_time_for_a_late_sample),
        cmocka_unit_test(steps_that_no_precise_counter_can_feel_excuse_no_pmi_of_pebs),
        cmocka_unit_test(later_records_merge_their_pmis_and_a_write_after_the_stop_may_drop_one),
        cmocka_unit_test(an_overrun_is_reported_once_and_an_emptied_buffer_never),
        cmocka_unit_test(a_clear_before_the_last_look_does_not_excuse_the_buffers_status_bit),
        cmocka_unit_test(a_stale_count_of_sent_nmis_changes_nothing),
        cmocka_unit_test(an_nmi_that_is_sent_just_after_a_handler_was_not_sent_inside_it),
        cmocka_unit_test(a_swallowed_nmi_is_reported_after_its_trial_and_by_its_flag_first),
        cmocka_unit_test(a_spoiled_run_neither_counts_as_a_repetition_nor_ends_them),
        cmocka_unit_test(only_a_high_count_that_does_not_repeat_is_put_down_to_unseen_code),
        cmocka_unit_test(a_series_tests_the_habit_that_began_it_and_the_next_series_starts_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
