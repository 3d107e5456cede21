/* Where an NMI lands, what it does to the interrupted code, and which causes end with their trial. */
#include "src/check/internal.h"
#include "tests/unit/records.h"

static void begin_nmi_at(uint64_t rip)
{
    tell(REC_NMI, 0, rip, 0);
    tell(REC_SNAPSHOT_END, 0, OPEN, 0);
}

/* One NMI, whose handler sends `more` and waits for them or not. */
static void send_from_handler(unsigned more, bool waits)
{
    tell_begin(ZEN2);
    tell(REC_SENT, 0, 0, 1);
    begin_nmi_at(0x100);
    tell(REC_SENT, 0, 0, 1 + more);
    if (waits)
        tell(REC_UNTIMED, 0, 0, 0);
    tell_nmi_end(NMI_OBSERVED);
}

TEST(a_latched_nmi_must_come_at_the_interrupted_instruction)
{
    send_from_handler(1, true);
    begin_nmi_at(0x100);
    assert_found("");

    send_from_handler(1, true);
    begin_nmi_at(0x101);
    assert_found("misplaced?");
    assert_mechanism("latched-late");

    send_from_handler(1, false);
    begin_nmi_at(0x101);
    assert_found("");
}

TEST(latched_nmis_that_merged_explain_nothing_in_a_later_trial)
{
    for (unsigned waits = 0; waits < 2; waits++) {
        send_from_handler(2, waits);
        begin_nmi_at(0x100);
        tell_nmi_end(NMI_OBSERVED);
        assert_true(checker_has_causes(&rig.checker));
        tell_trial_end();
        assert_int_equal(checker_has_causes(&rig.checker), !waits);
    }
}

TEST(a_pmi_that_may_have_merged_with_a_latched_nmi_can_still_come_late)
{
    tell_begin(ZEN2);
    tell(REC_SENT, 0, 0, 1);
    begin_nmi_at(0x100);
    tell(REC_SENT, 0, 0, 2);
    tell(REC_UNTIMED, 0, 0, 0);
    tell_overflow(0, 5);
    tell_nmi_end(NMI_OBSERVED);
    begin_nmi_at(0x100);
    tell_nmi_end(NMI_OBSERVED);
    tell_trial_end();
    tell_pmi();
    assert_found("");
}

static void nmi_in_shadow(void)
{
    tell(REC_SENT, 0, 0, 1);
    telling.flags |= RECORD_IN_SHADOW;
    tell(REC_NMI, 0, 0x100, 0);
}

TEST(an_nmi_after_mov_ss_is_a_difference_or_qemus_habit_and_a_finding_when_strict)
{
    tell_begin(ZEN2);
    nmi_in_shadow();
    assert_found("");
    assert_tolerated(TOLERANCE_IN_SHADOW, 1);

    tell_begin(ZEN2);
    rig.pmu.is_emulated_by_qemu = true;
    nmi_in_shadow();
    assert_tolerated(TOLERANCE_QEMU_SHADOW, 1);
    assert_tolerated(TOLERANCE_IN_SHADOW, 0);

    tell_begin(ZEN2);
    rig.pmu.strict = true;
    nmi_in_shadow();
    assert_found("misplaced");
}

TEST(each_kind_of_damage_blames_the_platform)
{
    static const struct {
        unsigned damage;
        const char *mechanism;
    } cases[] = {{DAMAGE_REGISTER, "register-changed"},
                 {DAMAGE_FLAGS, "flags-changed"},
                 {DAMAGE_STACK, "stack-changed"},
                 {DAMAGE_TRAP_FLAG, "flags-changed"},
                 {DAMAGE_TRAPS, "wrong-exception"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tell_begin(SKYLAKE);
        tell(REC_DAMAGE, 3, 0x10, cases[i].damage);
        assert_found("damage");
        assert_mechanism(cases[i].mechanism);
        assert_false(rig.finding.blames_driver);
    }
}

static bool outlives_its_trial(uint64_t offered, uint64_t needed)
{
    tell_begin(SKYLAKE);
    OFFERED(UNMASK_REPEATS) = offered;
    rig.checker.totals.tolerances[TOLERANCE_UNMASK_REPEATS] = needed;
    raise_cause(&rig.checker, (struct cause){&counter_source, .tolerance = TOLERANCE_UNMASK_REPEATS}, 0);
    tell_trial_end();
    return checker_has_causes(&rig.checker);
}

TEST(a_habit_that_the_cpu_has_never_shown_explains_no_late_nmi)
{
    assert_true(outlives_its_trial(HABIT_CHANCES - 1, 0));
    assert_false(outlives_its_trial(HABIT_CHANCES, 0));
    assert_true(outlives_its_trial(HABIT_CHANCES, 1));
}

TEST(an_nmi_that_the_handlers_early_unmask_repeats_voids_the_trials_expectations)
{
    for (unsigned repeats = 0; repeats < 2; repeats++) {
        tell_begin(SKYLAKE);
        tell_overflow(0, 5);
        tell_pmi();
        if (repeats)
            tell_pmi();
        assert_int_equal(rig.checker.this_trial.upset, repeats);
    }
}

/* The next load then brings an echo, whose flag a new overflow hides. */
TEST(an_overflow_that_shows_only_after_its_flag_was_cleared_may_still_echo)
{
    const unsigned reference = PMU_FIRST_FIXED + 2;
    for (unsigned clears = 0; clears < 2; clears++) {
        tell_begin(SKYLAKE);
        tell_load(reference, -100);
        tell_control(reference, (struct pmu_config){PMU_REFERENCE_CYCLES, PMU_ALL_RINGS, .interrupt = true,
                                                    .enabled = true});
        if (clears)
            tell_write(ROLE_GLOBAL_CLEAR, BIT(reference));
        tell_read(reference, 5);
        tell_load(reference, -100);
        tell_read(reference, 5);
        assert_int_equal(OFFERED(REFERENCE_ECHO), clears);
    }
}

/* A PMI that has merged with another NMI, and a stop of its counter. */
static bool merged_pmi_outlives_a_stop(struct stop_habit habit)
{
    tell_begin(ZEN2);
    for (unsigned kind = 0; kind < STOP_KINDS; kind++)
        rig.checker.counters.stops_by_kind[kind] = habit;
    tell_overflow(0, 5);
    tell_overflow(1, 5);
    tell_pmi();
    tell_stop(0);
    tell_stop(1);
    tell_trial_end();
    return checker_has_causes(&rig.checker);
}

static uint32_t survivors_after(uint32_t instructions)
{
    uint32_t survivors = 0;
    tell_begin(ZEN2);
    rig.checker.causes.timely_nmis = ENOUGH_TIMELY_NMIS;
    tell_load(0, -100);
    tell_control(0, SAMPLING);
    tell_work(105);
    tell_stop(0);
    tell_read(0, 5);
    tell_work(instructions);
    tell_pmi();
    for (unsigned kind = 0; kind < STOP_KINDS; kind++)
        survivors += rig.checker.counters.stops_by_kind[kind].survived;
    return survivors;
}

TEST(an_overdue_nmi_does_not_teach_that_pmis_survive_a_stop)
{
    assert_int_equal(survivors_after(100), 1);
    assert_int_equal(survivors_after(2 * OVERDUE_INSTRUCTIONS), 0);
}

TEST(a_kind_of_stop_that_always_drops_pmis_ends_their_causes_with_the_trial)
{
    assert_true(merged_pmi_outlives_a_stop((struct stop_habit){.dropped = DROPS_FOR_A_RULE - 1}));
    assert_false(merged_pmi_outlives_a_stop((struct stop_habit){.dropped = DROPS_FOR_A_RULE}));
    assert_true(merged_pmi_outlives_a_stop((struct stop_habit){.dropped = DROPS_FOR_A_RULE, .survived = 1}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_latched_nmi_must_come_at_the_interrupted_instruction),
        cmocka_unit_test(latched_nmis_that_merged_explain_nothing_in_a_later_trial),
        cmocka_unit_test(a_pmi_that_may_have_merged_with_a_latched_nmi_can_still_come_late),
        cmocka_unit_test(an_nmi_after_mov_ss_is_a_difference_or_qemus_habit_and_a_finding_when_strict),
        cmocka_unit_test(each_kind_of_damage_blames_the_platform),
        cmocka_unit_test(a_habit_that_the_cpu_has_never_shown_explains_no_late_nmi),
        cmocka_unit_test(an_nmi_that_the_handlers_early_unmask_repeats_voids_the_trials_expectations),
        cmocka_unit_test(an_overflow_that_shows_only_after_its_flag_was_cleared_may_still_echo),
        cmocka_unit_test(an_overdue_nmi_does_not_teach_that_pmis_survive_a_stop),
        cmocka_unit_test(a_kind_of_stop_that_always_drops_pmis_ends_their_causes_with_the_trial),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
