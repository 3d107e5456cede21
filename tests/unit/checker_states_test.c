/* The rules for a counter in its rarer states: at zero, held by the global control, lent, or after a trial's
 * end. */
#include "src/check/internal.h"
#include "tests/unit/records.h"

enum {
    FIXED0 = PMU_FIRST_FIXED,
    REFERENCE = PMU_FIRST_FIXED + 2
};

static void tell_selector(unsigned counter, uint64_t value)
{
    tell(REC_WRITE, rig.pmu.counters[counter].control, value, 0);
}

static void tell_selector_read(unsigned counter, uint64_t value)
{
    tell(REC_READ, rig.pmu.counters[counter].control, value, 0);
}

static uint64_t counting(void)
{
    return pmu_encode(&rig.pmu, 0, COUNTING);
}

TEST(a_trials_end_keeps_what_the_registers_still_hold)
{
    tell_begin(HASWELL);
    tell_load(0, -5);
    tell_load(1, 5);
    tell_shared(ROLE_GLOBAL_STATUS, BIT(63));
    tell_trial_end();
    tell_shared(ROLE_GLOBAL_STATUS, BIT(63));
    tell_shared(ROLE_GLOBAL_STATUS, BIT(63));
    assert_tolerated(TOLERANCE_STATUS_FLAGS, 1);
    assert_true(COUNTER(0).short_period && COUNTER(1).no_overflow_ahead);

    COUNTER(0).past.shortfalls = 3;
    tell(REC_SVM, 0, 0, 0);
    tell(REC_RESET, 0, 0, 0);
    assert_true(!COUNTER(0).short_period && COUNTER(0).past.shortfalls == 3 && rig.checker.counters.has_svm);
}

TEST(a_bit_that_is_no_counters_is_judged_again_once_it_has_been_clear)
{
    tell_begin(ZEN4);
    tell_write(ROLE_GLOBAL_SET, BIT(20));
    tell_shared(ROLE_GLOBAL_STATUS, 0);
    tell_shared(ROLE_GLOBAL_STATUS, BIT(20));
    assert_mechanism("reserved-bit");
}

TEST(an_overflow_that_its_own_trial_never_showed_is_not_counted_later)
{
    tell_begin(ZEN4);
    tell_load(0, -5);
    tell_control(0, SAMPLING);
    tell_load(0, 0);
    tell_trial_end();
    tell_shared(ROLE_GLOBAL_STATUS, 1);
    assert_total(TOTAL_OVERFLOWS, 0);
}

TEST(a_bit_that_an_earlier_trial_cleared_is_stuck)
{
    tell_begin(ZEN4);
    tell_write(ROLE_GLOBAL_SET, 1);
    tell_write(ROLE_GLOBAL_CLEAR, 1);
    tell_trial_end();
    tell_shared(ROLE_GLOBAL_STATUS, 1);
    assert_mechanism("flag-stuck");
}

/* Fixed counter 0 is enabled, and the global control stops only that counter. */
static void leak_from(int64_t value)
{
    tell_begin(HASWELL);
    tell_write(ROLE_GLOBAL_CONTROL, 1);
    tell_load(FIXED0, value);
    tell_control(FIXED0, SAMPLING);
}

TEST(leftovers_have_counters_that_leak_count_no_ring_or_stand_at_zero_silently)
{
    leak_from(-100);
    tell_control(1, (struct pmu_config){.enabled = true});
    tell_load(0, -5);
    tell_control(0, COUNTING);
    tell_read(0, 0);
    struct leftovers left = checker_leftovers(&rig.checker);
    assert_true(left.unread == (BIT(FIXED0) | 1) && left.enabled == (BIT(FIXED0) | 3) && left.at_zero == 1);
}

TEST(a_leak_is_one_allowance_that_lasts_until_the_next_read)
{
    leak_from(0);
    tell_read(FIXED0, 10);
    tell_read(FIXED0, 32);
    assert_found("");
    tell_read(FIXED0, 33);
    assert_found("moved");

    leak_from(0);
    tell_stop(FIXED0);
    tell_read(FIXED0, 32);
    assert_found("");

    leak_from(0);
    tell_write(ROLE_GLOBAL_CONTROL, BIT(FIXED0));
    tell_read(FIXED0, 0);
    assert_int_equal(COUNTER(FIXED0).leak, 0);
}

TEST(a_leak_behind_the_mask_raises_no_pmi_there)
{
    leak_from(-5);
    tell_lvt(MASKED);
    tell_read(FIXED0, -5);
    tell_read(FIXED0, 3);
    tell_nmi();
    assert_found("unexplained");
}

TEST(a_clear_may_erase_the_bit_of_an_overflow_by_a_leak)
{
    leak_from(-5);
    tell_write(ROLE_GLOBAL_CLEAR, BIT(FIXED0));
    tell_read(FIXED0, 3);
    tell_shared(ROLE_GLOBAL_STATUS, 0);
    assert_found("");
}

TEST(any_write_of_a_counters_controls_may_drop_its_pmi)
{
    tell_begin(ZEN2);
    tell_overflow(0, 5);
    tell_control(0, SAMPLING);
    tell_epochs(41);
    assert_found("");

    tell_begin(ZEN2);
    tell_overflow(0, 5);
    tell_trial_end();
    tell_stop(0);
    tell_epochs(41);
    assert_found("");

    tell_begin(NEHALEM);
    tell_overflow(FIXED0, 5);
    tell_write(ROLE_FIXED_CONTROL, pmu_encode(&rig.pmu, FIXED0, SAMPLING) | FIXED_ANY_THREAD);
    tell_epochs(41);
    assert_found("");
}

TEST(a_counter_that_a_handler_restarts_owes_no_pmi)
{
    tell_begin(ZEN2);
    tell_load(0, -100);
    tell_control(0, SAMPLING);
    tell(REC_NMI, 0, 1, 0);
    tell_control(0, SAMPLING);
    tell_read(0, 5);
    assert_int_equal(CAUSE(0).duty, DUTY_MAY);
    assert_int_equal(CAUSE(0).group, 0);
}

TEST(each_real_start_may_lose_events_and_nothing_else_may)
{
    tell_begin(ZEN4);
    rig.calibration.of[CALIBRATED_RESTART_LOSS] = 3;
    tell_control(0, COUNTING);
    tell_write(ROLE_GLOBAL_CONTROL, 0);
    tell_control(0, COUNTING);
    assert_total(TOTAL_SLACK, 3);
    tell_read(0, 0);
    tell_write(ROLE_GLOBAL_CONTROL, 1);
    assert_int_equal(COUNTER(0).edge_loss, 6);
    tell_write(ROLE_GLOBAL_CONTROL, 0);
    tell_write(ROLE_GLOBAL_CONTROL, 1);
    assert_total(TOTAL_SLACK, 9);
}

TEST(a_counter_at_zero_sets_no_status_bit_while_the_global_control_holds_it)
{
    tell_begin(ZEN4);
    tell_overflow(0, 0);
    tell_write(ROLE_GLOBAL_CONTROL, 0);
    tell_read(0, 0);
    tell_shared(ROLE_GLOBAL_STATUS, 0);
    tell_control(0, SAMPLING);
    tell_shared(ROLE_GLOBAL_STATUS, 1);
    assert_found("status");
}

TEST(a_counter_that_left_zero_before_its_stop_may_interrupt_even_if_it_is_overwritten)
{
    tell_begin(ZEN2);
    tell_overflow(0, 0);
    tell_epochs(5);
    tell_stop(0);
    tell_load(0, 0);
    tell_pmi();
    assert_found("");
    assert_int_equal(COUNTER(0).zero, NOT_AT_ZERO);
}

TEST(a_write_of_zero_is_no_overflow)
{
    tell_begin(ZEN2);
    tell_overflow(0, 0);
    tell_stop(0);
    tell_read(0, 0);
    tell_load(0, 0);
    assert_int_equal(COUNTER(0).zero, NOT_AT_ZERO);
}

TEST(both_side_bits_count_on_both_sides_but_promise_nothing_without_svm)
{
    for (unsigned svm = 0; svm < 2; svm++) {
        tell_begin(ZEN2);
        tell(svm ? REC_SVM : REC_OTHER, 0, 0, 0);
        tell_selector(0, counting() | EVTSEL_AMD_SIDES);
        tell_work(5000);
        assert_true(COUNTER(0).history & OVERHEAD);
        tell_read(0, 0);
        assert_found(svm ? "undercount" : "");
    }
}

TEST(a_guest_only_counter_counts_none_of_the_hosts_waits)
{
    tell_begin(ZEN2);
    tell(REC_SVM, 0, 0, 0);
    tell_selector(0, counting() | (uint64_t)PMU_GUEST << EVTSEL_AMD_SIDES_SHIFT);
    tell(REC_UNTIMED, 0, 0, 0);
    tell_read(0, 5000);
    assert_mechanism("wrong-side");
}

TEST(only_the_whole_merge_event_on_an_enabled_pair_lends_counters)
{
    tell_begin(ZEN2);
    tell_selector(1, EVTSEL_EVENT | EVTSEL_EN);
    assert_false(COUNTER(0).lent);
    tell_selector(1, EVTSEL_AMD_MERGE);
    tell_selector(1, EVTSEL_AMD_MERGE | EVTSEL_EN);
    assert_true(COUNTER(0).lent);

    tell_begin(SKYLAKE);
    tell_selector(1, EVTSEL_AMD_MERGE | EVTSEL_EN);
    assert_false(COUNTER(0).lent);
    tell_begin(WITH_PEBS);
    tell_write(ROLE_PEBS_ENABLE, BIT(FIXED0));
    assert_true(COUNTER(FIXED0).lent);
}

TEST(a_counter_that_was_lent_may_have_overflowed_whatever_it_held)
{
    tell_begin(WITH_PEBS);
    tell_control(1, SAMPLING);
    tell_write(ROLE_PEBS_ENABLE, 2);
    tell_write(ROLE_PEBS_ENABLE, 0);
    tell_load(1, 0);
    assert_int_equal(OFFERED(UNSEEN_WRAP), 1);
}

TEST(only_freeze_on_pmi_excuses_a_cleared_global_control)
{
    tell_begin(NEHALEM);
    tell_write(ROLE_DEBUG_CONTROL, DEBUGCTL_FREEZE_IN_SMM);
    tell_shared(ROLE_GLOBAL_CONTROL, 0);
    assert_found("readback");

    tell_begin(NEHALEM);
    tell_write(ROLE_DEBUG_CONTROL, DEBUGCTL_FREEZE_ON_PMI);
    tell_shared(ROLE_GLOBAL_CONTROL, 1);
    tell_selector(0, EVTSEL_PIN);
    tell_selector_read(0, 0);
    assert_tolerated(TOLERANCE_FROZEN, 1);
    assert_tolerated(TOLERANCE_DROPPED_BITS, 1);
}

TEST(netbursts_flag_does_not_hide_a_wrong_bit_beside_it)
{
    tell_begin(NETBURST);
    tell_selector(0, CCCR_OVF);
    tell_selector_read(0, CCCR_OVF | CCCR_ENABLE);
    assert_found("readback");
    tell_begin(NETBURST);
    tell(REC_READ, rig.pmu.escr[PMU_CYCLES], CCCR_OVF, 0);
    assert_found("readback");
}

TEST(an_escr_can_start_a_counter_that_is_enabled_already)
{
    struct pmu_config no_ring = {PMU_INSTRUCTIONS, .enabled = true};
    uint64_t escr;
    tell_begin(NETBURST);
    pmu_encode_event(&rig.pmu, no_ring, &escr);
    tell(REC_WRITE, rig.pmu.escr[PMU_INSTRUCTIONS], escr, 0);
    tell_control(0, COUNTING);
    assert_int_equal(rig.checker.counters.running, 0);
    pmu_encode_event(&rig.pmu, COUNTING, &escr);
    tell(REC_WRITE, rig.pmu.escr[PMU_INSTRUCTIONS], escr, 0);
    assert_int_equal(rig.checker.counters.running, 1);
}

TEST(in_use_goes_by_the_event_select_field_and_by_any_interrupt_bit)
{
    tell_begin(SKYLAKE);
    tell_selector(0, 0x100);
    tell_write(ROLE_FIXED_CONTROL, FIXED_PMI);
    tell_shared(ROLE_IN_USE, IN_USE_PMI);
    assert_found("");
    tell_shared(ROLE_IN_USE, 0);
    assert_found("readback");
}

TEST(a_stopped_counter_that_is_unread_feels_a_write_to_lvtpc)
{
    tell_begin(SKYLAKE);
    tell_load(0, -100);
    tell_control(0, SAMPLING);
    tell_stop(0);
    tell_lvt(OPEN);
    tell_read(0, 5);
    tell_nmi();
    assert_found("");
}

TEST(a_stop_under_the_mask_is_no_unmask)
{
    tell_begin(ZEN2);
    tell_lvt(MASKED);
    tell_load(0, -100);
    tell_control(0, SAMPLING);
    tell_stop(0);
    tell_read(0, 5);
    tell_nmi();
    assert_mechanism("through-mask");
}

static void sample_with_period(uint64_t period, int64_t value)
{
    tell_begin(ZEN2);
    tell(REC_START, 0, period, 0);
    tell_load(0, value);
    tell_control(0, SAMPLING);
}

TEST(a_counter_stays_started_when_it_goes_quiet_or_is_throttled)
{
    sample_with_period(100, -500);
    tell(REC_START, 0, 100, 0);
    assert_found("quiet,double-start");
    sample_with_period(100, -100);
    tell(REC_THROTTLE, 0, 0, 0);
    tell(REC_START, 0, 100, 0);
    assert_found("double-start");
}

TEST(a_reload_that_is_too_long_is_a_finding_in_the_handler_too)
{
    sample_with_period(100, -100);
    tell(REC_NMI, 0, 1, 0);
    tell_load(0, -500);
    tell_read(0, -490);
    assert_found("quiet");
}

TEST(the_driver_is_blamed_once_for_a_counter_far_behind_and_not_while_an_nmi_is_owed)
{
    sample_with_period(100, -100);
    tell(REC_UNTIMED, 0, 0, 0);
    tell_read(0, 600000);
    tell_control(0, SAMPLING);
    assert_found("");
    tell_read(0, 600001);
    tell_read(0, 600002);
    assert_found("quiet?");
}

TEST(a_counter_that_is_no_longer_behind_the_mask_is_not_left_masked)
{
    sample_with_period(100, -100);
    tell_lvt(MASKED);
    tell_read(0, 500);
    tell_stop(0);
    tell(REC_LEFT_MASKED, 0, 0, 0);
    assert_found("");
}

TEST(a_count_of_ring_3_may_include_the_exits_of_its_accesses)
{
    tell_begin(ZEN2);
    tell_load(0, 0);
    tell_control(0, (struct pmu_config){PMU_INSTRUCTIONS, PMU_USER, .enabled = true});
    tell_read(0, 100);
    assert_tolerated(TOLERANCE_EXIT_EVENTS, 1);
}

TEST(the_direction_of_a_jump_is_judged_across_zero)
{
    tell_begin(ZEN2);
    tell_control(0, COUNTING);
    tell_read(0, 5);
    tell_read(0, -5);
    assert_mechanism("backwards");

    tell_begin(ZEN2);
    tell_load(0, -5);
    tell_control(0, COUNTING);
    tell_load(0, 1LL << 40);
    tell_read(0, 5);
    assert_mechanism("ran-on");
}

TEST(a_raw_event_is_idle_also_after_its_stop_and_a_known_one_with_a_count_mask_never_is)
{
    const uint64_t running = EVTSEL_OS | EVTSEL_EN;
    const uint64_t selectors[] = {0x55 | running, 0xD1 | running, 0xC0 | EVTSEL_CMASK | running};
    for (size_t i = 0; i < COUNT_OF(selectors); i++) {
        tell_begin(ZEN2);
        tell_selector(0, selectors[i]);
        tell_work(100);
        tell_selector(0, 0);
        tell_read(0, 0);
        assert_total(TOTAL_IDLE_EVENTS, i == 0);
    }
}

TEST(a_narrow_write_has_a_short_period_by_its_sign_extended_value)
{
    tell_begin(HASWELL);
    tell(REC_WRITE, rig.pmu.counters[0].narrow, 0xFFFFFFFB, 0);
    tell_write(ROLE_GLOBAL_CLEAR, 1);
    tell_load(0, -500);
    tell_write(ROLE_GLOBAL_CLEAR, 1);
    tell_shared(ROLE_GLOBAL_STATUS, 1);
    assert_tolerated(TOLERANCE_STATUS_COMES_BACK, 1);
}

TEST(a_write_ends_the_allowance_for_missed_instructions_and_a_lagging_read_does_not)
{
    tell_begin(SKYLAKE);
    tell_control(0, COUNTING);
    tell(REC_WORK, 0, 25600, 12800);
    tell_read(0, 12000);
    assert_int_equal(COUNTER(0).rate_loss, 100);
    tell_load(0, 0);
    assert_int_equal(COUNTER(0).rate_loss, 0);
}

TEST(the_erratum_of_missed_instructions_allows_branches_nothing)
{
    tell_begin(SKYLAKE);
    tell_control(0, (struct pmu_config){PMU_BRANCHES, PMU_ALL_RINGS, .enabled = true});
    tell(REC_WORK, 0, 6400ULL << 32 | 12800, 12800);
    tell_control(0, (struct pmu_config){.event = PMU_BRANCHES});
    tell_read(0, 6400 - 17);
    assert_found("undercount");
}

TEST(a_shortfall_in_every_exact_count_is_a_finding_with_the_erratum_and_under_the_global_control)
{
    tell_begin(SKYLAKE);
    tell_write(ROLE_GLOBAL_CONTROL, 0);
    tell_control(0, COUNTING);
    telling.flags = RECORD_TIGHT;
    for (unsigned count = 1; count <= 16; count++) {
        tell_load(0, 0);
        tell_write(ROLE_GLOBAL_CONTROL, 1);
        tell_work(100);
        tell_write(ROLE_GLOBAL_CONTROL, 0);
        tell_read(0, 90);
        assert_found(count < 16 ? "" : "undercount");
    }
}

TEST(a_frozen_counter_need_not_count_the_accesses_of_a_window)
{
    tell_begin(NEHALEM);
    tell_write(ROLE_DEBUG_CONTROL, DEBUGCTL_FREEZE_ON_PMI);
    tell_control(FIXED0, COUNTING);
    telling.flags = RECORD_TIGHT;
    tell_load(1, 0);
    assert_int_equal(COUNTER(FIXED0).least, 0);
}

TEST(cycles_past_zero_do_not_age_a_cause_even_after_the_stop)
{
    tell_begin(ZEN2);
    tell_load(0, -100);
    tell_control(0, (struct pmu_config){PMU_CYCLES, PMU_ALL_RINGS, .interrupt = true, .enabled = true});
    tell_stop(0);
    tell_read(0, 500);
    assert_int_equal(CAUSE(0).began, 0);
}

TEST(a_stop_by_the_global_control_makes_its_pmi_late_whatever_else_runs)
{
    uint16_t groups[2];
    for (unsigned others = 0; others < 2; others++) {
        tell_begin(ZEN4);
        tell_load(0, -100);
        tell_control(0, SAMPLING);
        tell_write(ROLE_GLOBAL_CONTROL, others ? 2 : 0);
        tell_read(0, 5);
        groups[others] = CAUSE(0).group;
        tell_pmi();
        assert_total(TOTAL_LATE, 1);
    }
    assert_int_equal(groups[0], groups[1]);
}

TEST(an_nmi_just_after_a_silent_overflow_is_named_after_it_however_old_the_load_is)
{
    tell_begin(ZEN2);
    tell_load(0, -1000);
    tell_control(0, COUNTING);
    tell_work(1000);
    tell_read(0, 5);
    tell_nmi();
    assert_mechanism("interrupt-off");
}

static bool echoes(void)
{
    tell_shared(ROLE_GLOBAL_STATUS, BIT(REFERENCE));
    return !*take_findings();
}

TEST(an_echo_may_follow_an_overflow_that_was_overwritten_unseen_or_reloaded_with_any_value)
{
    tell_begin(SKYLAKE);
    tell_load(REFERENCE, -5);
    tell_control(REFERENCE, (struct pmu_config){PMU_REFERENCE_CYCLES, PMU_ALL_RINGS, .enabled = true});
    tell_stop(REFERENCE);
    tell_load(REFERENCE, 7);
    tell_shared(ROLE_GLOBAL_STATUS, 0);
    assert_true(echoes());
}

TEST(an_echo_expires_only_after_both_the_reload_and_the_clear)
{
    tell_begin(SKYLAKE);
    tell_possible_pmi(REFERENCE);
    tell_load(REFERENCE, -100000);
    tell_epochs(10);
    tell_shared(ROLE_GLOBAL_STATUS, BIT(REFERENCE));
    tell_write(ROLE_GLOBAL_CLEAR, BIT(REFERENCE));
    assert_true(echoes());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trials_end_keeps_what_the_registers_still_hold),
        cmocka_unit_test(a_bit_that_is_no_counters_is_judged_again_once_it_has_been_clear),
        cmocka_unit_test(an_overflow_that_its_own_trial_never_showed_is_not_counted_later),
        cmocka_unit_test(a_bit_that_an_earlier_trial_cleared_is_stuck),
        cmocka_unit_test(leftovers_have_counters_that_leak_count_no_ring_or_stand_at_zero_silently),
        cmocka_unit_test(a_leak_is_one_allowance_that_lasts_until_the_next_read),
        cmocka_unit_test(a_leak_behind_the_mask_raises_no_pmi_there),
        cmocka_unit_test(a_clear_may_erase_the_bit_of_an_overflow_by_a_leak),
        cmocka_unit_test(any_write_of_a_counters_controls_may_drop_its_pmi),
        cmocka_unit_test(a_counter_that_a_handler_restarts_owes_no_pmi),
        cmocka_unit_test(each_real_start_may_lose_events_and_nothing_else_may),
        cmocka_unit_test(a_counter_at_zero_sets_no_status_bit_while_the_global_control_holds_it),
        cmocka_unit_test(a_counter_that_left_zero_before_its_stop_may_interrupt_even_if_it_is_overwritten),
        cmocka_unit_test(a_write_of_zero_is_no_overflow),
        cmocka_unit_test(both_side_bits_count_on_both_sides_but_promise_nothing_without_svm),
        cmocka_unit_test(a_guest_only_counter_counts_none_of_the_hosts_waits),
        cmocka_unit_test(only_the_whole_merge_event_on_an_enabled_pair_lends_counters),
        cmocka_unit_test(a_counter_that_was_lent_may_have_overflowed_whatever_it_held),
        cmocka_unit_test(only_freeze_on_pmi_excuses_a_cleared_global_control),
        cmocka_unit_test(netbursts_flag_does_not_hide_a_wrong_bit_beside_it),
        cmocka_unit_test(an_escr_can_start_a_counter_that_is_enabled_already),
        cmocka_unit_test(in_use_goes_by_the_event_select_field_and_by_any_interrupt_bit),
        cmocka_unit_test(a_stopped_counter_that_is_unread_feels_a_write_to_lvtpc),
        cmocka_unit_test(a_stop_under_the_mask_is_no_unmask),
        cmocka_unit_test(a_counter_stays_started_when_it_goes_quiet_or_is_throttled),
        cmocka_unit_test(a_reload_that_is_too_long_is_a_finding_in_the_handler_too),
        cmocka_unit_test(the_driver_is_blamed_once_for_a_counter_far_behind_and_not_while_an_nmi_is_owed),
        cmocka_unit_test(a_counter_that_is_no_longer_behind_the_mask_is_not_left_masked),
        cmocka_unit_test(a_count_of_ring_3_may_include_the_exits_of_its_accesses),
        cmocka_unit_test(the_direction_of_a_jump_is_judged_across_zero),
        cmocka_unit_test(a_raw_event_is_idle_also_after_its_stop_and_a_known_one_with_a_count_mask_never_is),
        cmocka_unit_test(a_narrow_write_has_a_short_period_by_its_sign_extended_value),
        cmocka_unit_test(a_write_ends_the_allowance_for_missed_instructions_and_a_lagging_read_does_not),
        cmocka_unit_test(the_erratum_of_missed_instructions_allows_branches_nothing),
        cmocka_unit_test(
            a_shortfall_in_every_exact_count_is_a_finding_with_the_erratum_and_under_the_global_control),
        cmocka_unit_test(a_frozen_counter_need_not_count_the_accesses_of_a_window),
        cmocka_unit_test(cycles_past_zero_do_not_age_a_cause_even_after_the_stop),
        cmocka_unit_test(a_stop_by_the_global_control_makes_its_pmi_late_whatever_else_runs),
        cmocka_unit_test(an_nmi_just_after_a_silent_overflow_is_named_after_it_however_old_the_load_is),
        cmocka_unit_test(
            an_echo_may_follow_an_overflow_that_was_overwritten_unseen_or_reloaded_with_any_value),
        cmocka_unit_test(an_echo_expires_only_after_both_the_reload_and_the_clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
