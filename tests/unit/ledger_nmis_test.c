/* Which NMIs the ledger accounts for and which it is owed: each finding beside the legal run nearest to it.
 */
#include "tests/unit/core_rig.h"

static void wrap(unsigned counter)
{
    raw_start(counter, -100, SAMPLING);
    hardware_count(counter, 105);
}

static void pmi(void)
{
    hardware_mask();
    raw_nmi(NMI_HANDLED);
}

static void epoch(void)
{
    probe_note(&rig.probe, REC_EPOCH, 0, 0, 0);
}

TEST(an_nmi_on_an_idle_pmu_is_unexplained)
{
    rig_start(ZEN2, "");
    rig.probe.line = 12;
    raw_nmi(NMI_HANDLED);
    assert_found("unexplained");
    assert_int_equal(rig.finding.rip, rig.frame.rip);
    assert_int_equal(rig.finding.line, 12);
    assert_false(rig.finding.blames_driver);
    assert_int_equal(rig.ledger.totals.stray, 1);
}

TEST(an_overflow_explains_one_nmi_and_no_second)
{
    for (enum rig_pmu pmu = 0; pmu < RIG_PMUS; pmu++) {
        rig_start(pmu, "");
        wrap(1);
        pmi();
        give_up_waiting();
        assert_found("");
        assert_true(rig.ledger.totals.overflows == 1 && rig.ledger.totals.nmis == 1 &&
                    !rig.ledger.totals.late);
        raw_nmi(NMI_HANDLED);
        assert_found("unexplained");
        assert_int_equal(rig.finding.counter, 1);
    }
}

TEST(a_counter_short_of_its_wrap_explains_nothing)
{
    rig_start(ZEN2, "");
    raw_start(0, -100, SAMPLING);
    hardware_count(0, 99);
    pmi();
    assert_found("unexplained");
}

TEST(a_wrap_without_the_interrupt_bit_neither_owes_nor_explains)
{
    rig_start(ZEN2, "");
    raw_start(0, -100, COUNTING);
    hardware_count(0, 105);
    give_up_waiting();
    assert_found("");
    pmi();
    assert_found("unexplained");
}

TEST(an_overflow_with_no_nmi_is_lost)
{
    for (enum rig_pmu pmu = 0; pmu < RIG_PMUS; pmu++) {
        rig_start(pmu, "");
        wrap(2);
        give_up_waiting();
        assert_found("lost");
        assert_int_equal(rig.finding.counter, 2);
        assert_string_equal(rig.finding.seen, "none 5 events after the wrap");
        assert_int_equal(rig.ledger.totals.lost, 1);
    }
}

TEST(an_nmi_after_the_stop_is_late)
{
    rig_start(ZEN2, "");
    wrap(0);
    raw_stop(0);
    pmi();
    assert_found("");
    assert_int_equal(rig.ledger.totals.late, 1);
}

TEST(a_stop_may_drop_the_nmi)
{
    rig_start(SKYLAKE, "");
    wrap(0);
    raw_stop(0);
    give_up_waiting();
    assert_found("");
    ledger_end_trial(&rig.ledger);
    assert_true(rig.ledger.totals.dropped == 1 && rig.ledger.totals.merged == 0);
}

TEST(stopping_another_counter_excuses_nothing)
{
    rig_start(SKYLAKE, "");
    raw_start(1, 0, COUNTING);
    wrap(0);
    raw_stop(1);
    give_up_waiting();
    assert_found("lost");
}

TEST(two_overflows_may_share_an_nmi_or_have_one_each)
{
    for (unsigned nmis = 1; nmis <= 3; nmis++) {
        rig_start(ZEN2, "");
        wrap(0);
        wrap(1);
        for (unsigned i = 0; i < nmis; i++)
            pmi();
        give_up_waiting();
        assert_found(nmis == 3 ? "unexplained" : "");
        ledger_end_trial(&rig.ledger);
        assert_int_equal(rig.ledger.totals.merged, nmis == 1);
    }
}

TEST(an_overwritten_counter_may_explain_one_nmi_and_owes_none)
{
    rig_start(ZEN2, "");
    raw_start(0, -100, SAMPLING);
    raw_load(0, 0);
    give_up_waiting();
    assert_found("");
    assert_int_equal(rig.ledger.totals.overflows, 0);
    pmi();
    assert_found("");
    assert_true(rig.ledger.totals.overflows == 1 && rig.ledger.totals.late == 1);
    pmi();
    assert_found("unexplained");
}

TEST(an_overwritten_counter_that_was_far_from_its_wrap_explains_nothing)
{
    rig_start(ZEN2, "");
    raw_start(0, -(1LL << 40), SAMPLING);
    raw_load(0, 0);
    pmi();
    assert_found("unexplained");
}

static void stop_at_exactly_zero(void)
{
    rig_start(ZEN2, "");
    raw_start(0, -100, SAMPLING);
    hardware_count(0, 100);
    raw_stop(0);
}

static void run_on_and_expect_one_nmi(void)
{
    probe_write(&rig.probe, rig.pmu.counters[0].control, pmu_encode(&rig.pmu, 0, SAMPLING));
    hardware_count(0, 3);
    pmi();
    assert_found("");
    pmi();
    assert_found("unexplained");
}

TEST(a_wrap_to_exactly_zero_allows_one_nmi_however_soon_it_runs_on)
{
    stop_at_exactly_zero();
    probe_witness(&rig.probe);
    run_on_and_expect_one_nmi();
}

TEST(a_wrap_to_exactly_zero_may_interrupt_now_or_at_the_next_event)
{
    stop_at_exactly_zero();
    give_up_waiting();
    epoch();
    epoch();
    assert_int_equal(ledger_allowance(judged()), 0);
    run_on_and_expect_one_nmi();
}

TEST(a_running_counter_at_exactly_zero_owes_nothing_yet)
{
    rig_start(ZEN2, "");
    raw_start(0, -100, SAMPLING);
    hardware_count(0, 100);
    give_up_waiting();
    assert_found("");
}

static void wrap_while_masked(void)
{
    rig_start(ZEN2, "");
    probe_lvt_write(&rig.probe, HAL_LVT_NMI | HAL_LVT_MASKED);
    wrap(0);
    give_up_waiting();
    assert_found("");
}

TEST(an_overflow_under_the_mask_may_interrupt_after_the_unmask)
{
    wrap_while_masked();
    epoch();
    epoch();
    probe_lvt_write(&rig.probe, HAL_LVT_NMI);
    give_up_waiting();
    pmi();
    assert_found("");
}

TEST(an_nmi_through_the_mask_is_unexplained)
{
    wrap_while_masked();
    pmi();
    assert_found("unexplained");
}

TEST(an_allowance_outlasts_one_epoch_and_not_two)
{
    for (unsigned epochs = 0; epochs <= 2; epochs++) {
        rig_start(ZEN2, "");
        wrap(0);
        raw_stop(0);
        probe_witness(&rig.probe);
        for (unsigned i = 0; i < epochs; i++)
            epoch();
        pmi();
        assert_found(epochs == 2 ? "unexplained" : "");
    }
}

TEST(an_explained_nmi_that_the_driver_disowns_is_unclaimed)
{
    for (enum disposition said = NMI_HANDLED; said <= NMI_OBSERVED; said++) {
        rig_start(ZEN2, "");
        wrap(0);
        raw_nmi(said);
        assert_found(said == NMI_UNKNOWN ? "unclaimed" : "");
        assert_int_equal(rig.finding.blames_driver, said == NMI_UNKNOWN);
    }
    rig_start(ZEN2, "");
    raw_nmi(NMI_UNKNOWN);
    assert_found("unexplained");
}

TEST(a_foreign_nmi_is_swallowed_unless_the_handler_recognises_it)
{
    static const struct {
        bool anonymous;
        enum disposition said;
        const char *found;
    } cases[] = {
        {false, NMI_OBSERVED, ""},        {false, NMI_HANDLED, "swallowed"}, {true, NMI_UNKNOWN, ""},
        {true, NMI_HANDLED, "swallowed"}, {true, NMI_FORGIVEN, "swallowed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig_start(ZEN2, "");
        mailbox_send(&rig.mailbox, 0, cases[i].anonymous);
        raw_nmi(cases[i].said);
        give_up_waiting();
        assert_found(cases[i].found);
        assert_int_equal(rig.ledger.totals.reported, !*cases[i].found);
        assert_int_equal(rig.ledger.totals.stray, 0);
    }
}

TEST(a_sent_nmi_must_come_but_may_share)
{
    rig_start(ZEN2, "");
    mailbox_send(&rig.mailbox, 0, false);
    give_up_waiting();
    assert_found("lost");

    rig_start(ZEN2, "");
    mailbox_send(&rig.mailbox, 0, false);
    mailbox_send(&rig.mailbox, 0, false);
    raw_nmi(NMI_OBSERVED);
    give_up_waiting();
    assert_found("");
}

static void wrap_and_reload_in_an_nmi(void)
{
    if (hardware_runs(0))
        hardware_count(0, 105);
    probe_enter_nmi(&rig.probe, rig.frame.rip, rig.probe.main.head.done);
    raw_load(0, -100);
    probe_leave_nmi(&rig.probe, NMI_HANDLED);
}

/* Replayed in any other order, the reads of one ring contradict the writes of the other. */
TEST(an_nmi_is_judged_where_it_landed_among_the_main_lines_accesses)
{
    enum {
        PLACES = 10,
        STARTED = 3,
        STOPPED = 7
    };
    for (unsigned place = 0; place < PLACES; place++) {
        rig_start(ZEN2, "");
        rig.probe.main.head.done = rig.probe.main.tail = UINT32_MAX - 2;
        rig.probe.nmi.head.done = rig.probe.nmi.tail = UINT32_MAX - 1;
        fake.interruption = wrap_and_reload_in_an_nmi;
        fake.places_to_interruption = place;
        raw_start(0, -50, SAMPLING);
        probe_read(&rig.probe, rig.pmu.counters[0].value);
        raw_stop(0);
        probe_read(&rig.probe, rig.pmu.counters[0].value);
        assert_null(fake.interruption);
        assert_found(place >= STARTED && place < STOPPED ? "" : "unexplained");
    }
}

TEST(an_nmi_around_an_access_to_lvtpc_raises_no_alarm)
{
    for (unsigned place = 0; place < 3; place++) {
        rig_start(SKYLAKE, "");
        wrap(0);
        fake.interruption = pmi;
        fake.places_to_interruption = place;
        probe_lvt_read(&rig.probe);
        probe_lvt_write(&rig.probe, HAL_LVT_NMI | HAL_LVT_MASKED);
        probe_lvt_read(&rig.probe);
        assert_null(fake.interruption);
        assert_found("");
    }
}

static void nmi_that_unmasks(void)
{
    raw_nmi(NMI_HANDLED);
}

TEST(a_read_of_lvtpc_that_an_nmi_has_overtaken_is_not_believed)
{
    rig_start(SKYLAKE, "");
    wrap(0);
    raw_stop(0);
    hardware_mask();
    fake.interruption = nmi_that_unmasks;
    fake.places_to_interruption = 1;
    assert_true(probe_lvt_read(&rig.probe) & HAL_LVT_MASKED);
    assert_false(ledger_blocked(judged()));
    assert_found("");
}

static void mask_and_unmask(void)
{
    probe_lvt_write(&rig.probe, HAL_LVT_NMI | HAL_LVT_MASKED);
    probe_lvt_write(&rig.probe, HAL_LVT_NMI);
}

TEST(an_unmask_may_repeat_an_unseen_wraps_nmi_where_a_status_bit_holds_it)
{
    for (enum rig_pmu pmu = ZEN2; pmu <= ZEN4; pmu++) {
        rig_start(pmu, "");
        wrap(0);
        mask_and_unmask();
        pmi();
        pmi();
        assert_found(pmu == ZEN4 ? "" : "unexplained");
    }
}

TEST(an_unmask_may_interrupt_on_intel_while_a_status_bit_is_set)
{
    for (uint64_t events = 95; events <= 105; events += 10) {
        rig_start(SKYLAKE, "");
        raw_start(0, -100, COUNTING);
        hardware_count(0, events);
        raw_stop(0);
        probe_witness(&rig.probe);
        mask_and_unmask();
        raw_nmi(NMI_HANDLED);
        assert_found(events > 100 ? "" : "unexplained");
    }
}

TEST(setting_a_status_bit_may_interrupt_if_its_counter_may)
{
    for (unsigned interrupts = 0; interrupts <= 1; interrupts++) {
        rig_start(ZEN4, "");
        raw_start(0, 0, interrupts ? SAMPLING : COUNTING);
        probe_write(&rig.probe, rig.pmu.shared[ROLE_GLOBAL_SET], 1);
        *hardware(rig.pmu.shared[ROLE_GLOBAL_STATUS]) = 1;
        pmi();
        assert_found(interrupts ? "" : "unexplained");
    }
}

TEST(an_allowance_does_not_expire_while_its_counter_waits_at_exactly_zero)
{
    for (uint64_t events = 100; events <= 101; events++) {
        rig_start(ZEN2, "");
        raw_start(0, -100, SAMPLING);
        hardware_count(0, events);
        probe_witness(&rig.probe);
        for (unsigned i = 0; i < 5; i++)
            epoch();
        pmi();
        assert_found(events == 100 ? "" : "unexplained");
    }
}

TEST(nothing_is_judged_while_the_order_is_unsure)
{
    rig_start(ZEN2, "");
    probe_note(&rig.probe, REC_UNSURE, 0, 0, 0);
    pmi();
    assert_found("");
    ledger_reset(&rig.ledger, &rig.clean, HAL_LVT_NMI);
    pmi();
    assert_found("unexplained");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_nmi_on_an_idle_pmu_is_unexplained),
        cmocka_unit_test(an_overflow_explains_one_nmi_and_no_second),
        cmocka_unit_test(a_counter_short_of_its_wrap_explains_nothing),
        cmocka_unit_test(a_wrap_without_the_interrupt_bit_neither_owes_nor_explains),
        cmocka_unit_test(an_overflow_with_no_nmi_is_lost),
        cmocka_unit_test(an_nmi_after_the_stop_is_late),
        cmocka_unit_test(a_stop_may_drop_the_nmi),
        cmocka_unit_test(stopping_another_counter_excuses_nothing),
        cmocka_unit_test(two_overflows_may_share_an_nmi_or_have_one_each),
        cmocka_unit_test(an_overwritten_counter_may_explain_one_nmi_and_owes_none),
        cmocka_unit_test(an_overwritten_counter_that_was_far_from_its_wrap_explains_nothing),
        cmocka_unit_test(a_wrap_to_exactly_zero_allows_one_nmi_however_soon_it_runs_on),
        cmocka_unit_test(a_wrap_to_exactly_zero_may_interrupt_now_or_at_the_next_event),
        cmocka_unit_test(a_running_counter_at_exactly_zero_owes_nothing_yet),
        cmocka_unit_test(an_overflow_under_the_mask_may_interrupt_after_the_unmask),
        cmocka_unit_test(an_nmi_through_the_mask_is_unexplained),
        cmocka_unit_test(an_allowance_outlasts_one_epoch_and_not_two),
        cmocka_unit_test(an_explained_nmi_that_the_driver_disowns_is_unclaimed),
        cmocka_unit_test(a_foreign_nmi_is_swallowed_unless_the_handler_recognises_it),
        cmocka_unit_test(a_sent_nmi_must_come_but_may_share),
        cmocka_unit_test(an_nmi_is_judged_where_it_landed_among_the_main_lines_accesses),
        cmocka_unit_test(an_nmi_around_an_access_to_lvtpc_raises_no_alarm),
        cmocka_unit_test(a_read_of_lvtpc_that_an_nmi_has_overtaken_is_not_believed),
        cmocka_unit_test(an_unmask_may_repeat_an_unseen_wraps_nmi_where_a_status_bit_holds_it),
        cmocka_unit_test(an_unmask_may_interrupt_on_intel_while_a_status_bit_is_set),
        cmocka_unit_test(setting_a_status_bit_may_interrupt_if_its_counter_may),
        cmocka_unit_test(an_allowance_does_not_expire_while_its_counter_waits_at_exactly_zero),
        cmocka_unit_test(nothing_is_judged_while_the_order_is_unsure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
