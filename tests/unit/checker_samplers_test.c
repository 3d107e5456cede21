/* The checker's rules for IBS and PEBS: each finding beside the legal run nearest to it. */
#include "tests/unit/records.h"

#define COUNTS (IBS_OP_ENABLE | 16)
#define VALID (IBS_OP_ENABLE << 1)

static void ibs_write(uint64_t value)
{
    tell_load(PMU_IBS_OP, (int64_t)value);
}

static void ibs_read(uint64_t value)
{
    tell_read(PMU_IBS_OP, (int64_t)value);
}

static void ibs_sample(void)
{
    tell_begin(WITH_IBS);
    ibs_write(COUNTS);
    ibs_read(COUNTS | VALID);
}

TEST(an_ibs_sample_owes_exactly_one_nmi)
{
    static const char *const found[] = {"lost", "", "unexplained"};
    for (unsigned nmis = 0; nmis <= 2; nmis++) {
        ibs_sample();
        ibs_read(COUNTS | VALID);
        for (unsigned i = 0; i < nmis; i++)
            tell_nmi();
        tell_epochs(41);
        assert_found(found[nmis]);
        assert_total(TOTAL_OVERFLOWS, 1);
        assert_total(TOTAL_LATE, 0);
    }
}

TEST(the_nmi_of_ibs_ignores_lvtpc_and_is_the_drivers_to_claim)
{
    ibs_sample();
    tell_lvt(MASKED);
    tell_epochs(41);
    assert_found("lost");
    ibs_sample();
    tell_nmi_begin(OPEN);
    tell_nmi_end(NMI_UNKNOWN);
    assert_found("unclaimed");
}

TEST(a_write_may_drop_the_nmi_of_its_own_ibs_unit_only)
{
    for (unsigned unit = PMU_IBS_FETCH; unit <= PMU_IBS_OP; unit++) {
        ibs_sample();
        tell_load(unit, 0);
        tell_epochs(41);
        assert_found(unit == PMU_IBS_OP ? "" : "lost");
        assert_total(TOTAL_DROPPED, unit == PMU_IBS_OP);
    }
}

TEST(a_stop_may_hide_a_sample_only_if_ibs_was_counting)
{
    static const uint64_t before[] = {COUNTS, 16, COUNTS | VALID};
    for (size_t i = 0; i < COUNT_OF(before); i++) {
        tell_begin(WITH_IBS);
        ibs_write(before[i]);
        ibs_write(0);
        tell_nmi();
        assert_found(i ? "unexplained" : "");
        assert_total(TOTAL_LATE, !i);
    }
}

TEST(a_sample_just_after_a_restart_owes_no_nmi_and_the_next_does)
{
    tell_begin(WITH_IBS);
    ibs_write(COUNTS);
    ibs_write(COUNTS);
    ibs_read(COUNTS | VALID);
    tell_epochs(41);
    assert_found("");
    assert_total(TOTAL_DROPPED, 1);
    ibs_write(COUNTS);
    ibs_read(COUNTS | VALID);
    tell_epochs(41);
    assert_found("lost");
}

TEST(the_control_of_ibs_reads_as_written)
{
    static const struct {
        uint64_t written, read;
        const char *mechanism;
    } cases[] = {
        {COUNTS, COUNTS | 1ULL << 32, NULL}, /* the upper half has the present count */
        {COUNTS, 16, "bit-dropped"},         {COUNTS, COUNTS | 1, "bit-appeared"},
        {16, COUNTS, "bit-appeared"},        {VALID, 0, "bit-dropped"},
        {0, VALID, "sample-unasked"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tell_begin(WITH_IBS);
        ibs_write(cases[i].written);
        ibs_read(cases[i].read);
        assert_int_equal(!*take_findings(), !cases[i].mechanism);
        if (cases[i].mechanism)
            assert_mechanism(cases[i].mechanism);
    }
}

TEST(a_valid_bit_is_stuck_if_it_survives_the_write_that_clears_it)
{
    for (unsigned was_seen_clear = 0; was_seen_clear <= 1; was_seen_clear++) {
        ibs_sample();
        ibs_write(0);
        if (was_seen_clear)
            ibs_read(0);
        ibs_read(VALID);
        assert_mechanism(was_seen_clear ? "sample-unasked" : "flag-stuck");
    }
}

TEST(a_reset_forgets_the_samplers)
{
    tell_begin(WITH_IBS);
    ibs_write(COUNTS);
    tell(REC_RESET, 0, 0, 0);
    ibs_read(0);
    assert_found("");
}

TEST(a_sample_that_finishes_after_the_stop_is_an_overflow)
{
    tell_begin(WITH_IBS);
    ibs_write(COUNTS);
    ibs_write(0);
    ibs_read(VALID);
    assert_total(TOTAL_OVERFLOWS, 1);
}

enum {
    RECORD = 200
};

/* The buffer holds four records, and interrupts at the second. */
static void buffer_has(unsigned records)
{
    tell(REC_BUFFER, 0,
         buffer_look_pack((struct buffer_look){(uint16_t)(records * RECORD), 2 * RECORD, 4 * RECORD, RECORD}),
         0);
}

static void begin_pebs(void)
{
    tell_begin(WITH_PEBS);
    tell_write(ROLE_PEBS_ENABLE, BIT(1));
    tell_control(1, COUNTING);
    buffer_has(0);
}

TEST(each_record_from_the_threshold_on_may_bring_one_pmi_and_the_first_must)
{
    for (unsigned records = 1; records <= 4; records++) {
        for (unsigned pmis = 0; pmis <= records; pmis++) {
            begin_pebs();
            buffer_has(records);
            for (unsigned i = 0; i < pmis; i++)
                tell_pmi();
            tell_epochs(41);
            bool is_from_full_buffer = pmis == 4;
            assert_found(pmis == records && !is_from_full_buffer ? "unexplained"
                         : pmis || records == 1                  ? ""
                                                                 : "lost");
            assert_tolerated(TOLERANCE_FULL_BUFFER, is_from_full_buffer);
            assert_total(TOTAL_OVERFLOWS, records);
            assert_total(TOTAL_MERGED, pmis == records || records == 1 ? 0 : records - 1 - (pmis ? pmis : 1));
        }
    }
}

TEST(a_record_beyond_the_threshold_owes_no_second_pmi)
{
    begin_pebs();
    buffer_has(2);
    tell_pmi();
    buffer_has(2);
    buffer_has(3);
    tell_epochs(41);
    assert_found("");
}

TEST(a_write_or_the_mask_may_drop_the_buffers_pmi)
{
    for (unsigned way = 0; way < 4; way++) {
        begin_pebs();
        if (way == 0)
            tell_load(2, 0);
        if (way == 1)
            tell_lvt(OPEN);
        if (way == 2)
            tell(REC_LVT_READ, 0, MASKED, 0);
        buffer_has(2);
        if (way == 3)
            tell_load(2, 0);
        tell_epochs(41);
        assert_found("");
        assert_tolerated(TOLERANCE_DROPPED_BY_WRITE, 1);
    }
}

TEST(writes_before_sampling_begins_do_not_excuse_a_lost_pmi)
{
    tell_begin(WITH_PEBS);
    tell_write(ROLE_GLOBAL_CONTROL, 0);
    tell_write(ROLE_PEBS_ENABLE, BIT(1));
    tell_control(1, COUNTING);
    tell_write(ROLE_GLOBAL_CONTROL, BIT(1));
    buffer_has(2);
    tell_epochs(41);
    assert_found("lost");
}

TEST(a_record_under_the_mask_may_interrupt_only_after_the_unmask)
{
    for (unsigned unmasks = 0; unmasks <= 1; unmasks++) {
        begin_pebs();
        tell_lvt(MASKED);
        buffer_has(0);
        buffer_has(2);
        if (unmasks)
            tell_lvt(OPEN);
        tell_pmi();
        assert_found(unmasks ? "" : "unexplained");
        assert_tolerated(TOLERANCE_AFTER_UNMASK, unmasks);
    }
}

TEST(records_need_pebs_to_be_enabled_and_room_in_the_buffer)
{
    begin_pebs();
    buffer_has(5);
    assert_found("buffer");
    assert_total(TOTAL_OVERFLOWS, 4);

    begin_pebs();
    tell_write(ROLE_PEBS_ENABLE, 0);
    buffer_has(1);
    assert_found("");
    buffer_has(2);
    assert_mechanism("sample-unasked");
}

TEST(only_new_records_are_judged_and_a_reset_empties_the_buffer)
{
    tell_begin(WITH_PEBS);
    rig.checker.pebs.used = 5 * RECORD;
    buffer_has(5);
    assert_found("");
    tell(REC_RESET, 0, 0, 0);
    buffer_has(1);
    assert_mechanism("sample-unasked");
}

TEST(the_buffers_status_bit_is_due_at_its_own_pmi_whatever_else_was_cleared)
{
    for (unsigned is_other = 0; is_other <= 1; is_other++) {
        begin_pebs();
        tell_write(ROLE_GLOBAL_CLEAR, 1);
        buffer_has(2);
        tell_shared(ROLE_GLOBAL_STATUS, 0);
        if (is_other)
            tell_overflow(0, 5);
        tell_pmi();
        assert_found(is_other ? "" : "status");
    }
}

TEST(the_buffers_status_bit_is_due_only_where_nothing_else_can_have_raised_the_pmi)
{
    static const struct {
        uint64_t status;
        uint32_t lvt;
        const char *found;
    } cases[] = {{BIT(1), MASKED, "status"}, {BIT(2), MASKED, ""}, {0, OPEN, ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        begin_pebs();
        tell_load(3, (int64_t)STATUS_PEBS_BUFFER);
        tell_write(ROLE_GLOBAL_SET, BIT(2) & cases[i].status);
        tell_lvt(OPEN);
        buffer_has(2);
        for (unsigned k = 0; k < 5; k++)
            tell_shared(ROLE_GLOBAL_STATUS, cases[i].status);
        tell_nmi_begin(cases[i].lvt);
        assert_found(cases[i].found);
    }
}

TEST(a_short_record_counts_and_only_the_record_at_the_threshold_sets_the_flag)
{
    begin_pebs();
    tell(REC_BUFFER, 0, buffer_look_pack((struct buffer_look){32, 2 * RECORD, 4 * RECORD, RECORD}), 0);
    assert_total(TOTAL_OVERFLOWS, 1);
    rig.checker.pebs.used = 2 * RECORD + 8;
    tell(REC_BUFFER, 0,
         buffer_look_pack((struct buffer_look){2 * RECORD + 40, 2 * RECORD, 4 * RECORD, RECORD}), 0);
    assert_true(!rig.checker.pebs.is_flagged && CAUSE(0).duty == DUTY_MAY);
}

TEST(pebs_enable_reads_as_written)
{
    begin_pebs();
    tell_shared(ROLE_PEBS_ENABLE, BIT(1));
    assert_found("");
    tell_shared(ROLE_PEBS_ENABLE, 0);
    assert_mechanism("bit-dropped");
}

TEST(the_buffers_pmi_needs_its_status_bit_unless_software_has_cleared_that)
{
    for (unsigned way = 0; way < 4; way++) {
        begin_pebs();
        if (way == 2)
            tell_write(ROLE_GLOBAL_CLEAR, STATUS_PEBS_BUFFER);
        buffer_has(2);
        if (way == 3)
            tell_write(ROLE_GLOBAL_CLEAR, STATUS_PEBS_BUFFER);
        tell_shared(ROLE_GLOBAL_STATUS, way == 1 ? STATUS_PEBS_BUFFER : 0);
        tell_pmi();
        assert_found(way ? "" : "status");
        assert_tolerated(TOLERANCE_STATUS_FLAGS, 0);
    }
}

TEST(a_counter_that_pebs_has_is_not_judged_until_it_is_given_back_and_cleared)
{
    begin_pebs();
    tell_read(1, -5000);
    tell_shared(ROLE_GLOBAL_STATUS, BIT(1));
    tell_stop(1);
    tell_write(ROLE_PEBS_ENABLE, 0);
    tell_write(ROLE_GLOBAL_CLEAR, BIT(1));
    tell_read(1, -9000);
    tell_shared(ROLE_GLOBAL_STATUS, BIT(1));
    assert_found("");
    tell_write(ROLE_GLOBAL_CLEAR, BIT(1));
    tell_shared(ROLE_GLOBAL_STATUS, BIT(1));
    assert_found("status");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ibs_sample_owes_exactly_one_nmi),
        cmocka_unit_test(the_nmi_of_ibs_ignores_lvtpc_and_is_the_drivers_to_claim),
        cmocka_unit_test(a_write_may_drop_the_nmi_of_its_own_ibs_unit_only),
        cmocka_unit_test(a_stop_may_hide_a_sample_only_if_ibs_was_counting),
        cmocka_unit_test(a_sample_just_after_a_restart_owes_no_nmi_and_the_next_does),
        cmocka_unit_test(the_control_of_ibs_reads_as_written),
        cmocka_unit_test(a_valid_bit_is_stuck_if_it_survives_the_write_that_clears_it),
        cmocka_unit_test(a_reset_forgets_the_samplers),
        cmocka_unit_test(a_sample_that_finishes_after_the_stop_is_an_overflow),
        cmocka_unit_test(each_record_from_the_threshold_on_may_bring_one_pmi_and_the_first_must),
        cmocka_unit_test(a_record_beyond_the_threshold_owes_no_second_pmi),
        cmocka_unit_test(a_write_or_the_mask_may_drop_the_buffers_pmi),
        cmocka_unit_test(writes_before_sampling_begins_do_not_excuse_a_lost_pmi),
        cmocka_unit_test(a_record_under_the_mask_may_interrupt_only_after_the_unmask),
        cmocka_unit_test(records_need_pebs_to_be_enabled_and_room_in_the_buffer),
        cmocka_unit_test(only_new_records_are_judged_and_a_reset_empties_the_buffer),
        cmocka_unit_test(the_buffers_status_bit_is_due_at_its_own_pmi_whatever_else_was_cleared),
        cmocka_unit_test(the_buffers_status_bit_is_due_only_where_nothing_else_can_have_raised_the_pmi),
        cmocka_unit_test(a_short_record_counts_and_only_the_record_at_the_threshold_sets_the_flag),
        cmocka_unit_test(pebs_enable_reads_as_written),
        cmocka_unit_test(the_buffers_pmi_needs_its_status_bit_unless_software_has_cleared_that),
        cmocka_unit_test(a_counter_that_pebs_has_is_not_judged_until_it_is_given_back_and_cleared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
