/* What a healthy model counts, and when it interrupts. */
#include <stdio.h>

#include "tests/unit/model_rig.h"

static void the_stopping_wrmsr_can_overflow_and_its_nmi_still_comes(void **state)
{
    (void)state;
    for (int64_t period = 10; period <= 12; period++) {
        struct rig *rig = rig_new("amd-zen2", "");
        load(rig, 0, -period);
        control(rig, 0, SAMPLING);
        run(rig, 10);
        control(rig, 0, 0);
        assert_int_equal(rig->nmis, 0);
        run(rig, 100);
        assert_int_equal(rig->nmis, period <= 11);
        assert_int_equal(rig->pmu.stats.overflows, period <= 11);
    }
}

/* However the instructions fall into blocks, the NMI comes one skid after the event that wraps. */
static void the_nmi_is_exact_for_every_event_block_and_skid(void **state)
{
    static const unsigned skids[] = {0, 1, 12, 100000};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(skids); i++) {
        char arguments[40];
        snprintf(arguments, sizeof arguments, "skid=%u,quirk=slow-cycles", skids[i]);
        for (unsigned length = 1; length < 40; length += 6) {
            for (uint64_t period = 1; period < 50; period += 4) {
                const uint64_t events[] = {0xC0, 0x76, 0xC2};
                const uint64_t wraps_after[] = {period, (period + 2) / 3, period * length};
                for (size_t e = 0; e < COUNT_OF(events); e++) {
                    struct rig *rig = rig_new("amd-zen2", arguments);
                    load(rig, 0, -(int64_t)period);
                    control(rig, 0, EN | OS | PMI | events[e]);
                    uint64_t start = rig->clock;
                    run_loop(rig, 70, length);
                    run(rig, 100000);
                    assert_int_equal(rig->nmis, 1);
                    assert_int_equal(rig->last_nmi_at - start, wraps_after[e] + skids[i]);
                }
            }
        }
    }
}

static void rings_and_svm_modes_filter(void **state)
{
    static const struct {
        uint64_t bits;
        unsigned contexts; /* a bit for each that counts */
    } filters[] = {{OS, 0x5},
                   {USR, 0xA},
                   {0, 0},
                   {OS | USR | 1ULL << 40, 0xC},
                   {OS | USR | 1ULL << 41, 0x3},
                   {OS | USR | 3ULL << 40, 0xF}};
    struct rig *rig = rig_new("amd-zen2", "");

    (void)state;
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        for (unsigned context = 0; context < CONTEXT_COUNT; context++) {
            pmu_set_context(&rig->pmu, context);
            assert_int_equal(measure(rig, 0, EN | INSTRUCTIONS | filters[i].bits),
                             filters[i].contexts >> context & 1 ? 101 : 0);
        }
    }
}

static void cmask_invert_and_edge_count_cycles(void **state)
{
    struct rig *rig = rig_new("intel-skylake", "");

    (void)state;
    assert_int_equal(measure(rig, 0, COUNTING | CMASK(1)), 101);
    assert_int_equal(measure(rig, 0, COUNTING | CMASK(2)), 0);
    assert_int_equal(measure(rig, 0, COUNTING | CMASK(1) | INV), 0);
    assert_int_equal(measure(rig, 0, COUNTING | CMASK(16) | INV), 101);
    assert_int_equal(measure(rig, 0, COUNTING | CMASK(1) | EDGE), 0);
}

static void one_branch_in_16_is_mispredicted(void **state)
{
    struct rig *rig = rig_new("intel-skylake", "");

    (void)state;
    control(rig, 0, EN | OS | 0xC4);
    control(rig, 1, EN | OS | 0xC5);
    run_loop(rig, 1600, 3);
    assert_int_equal(value_of(rig, 0), 1600);
    assert_int_equal(value_of(rig, 1), 100);
}

static void lvtpc_masks_and_chooses_the_mode(void **state)
{
    struct rig *rig = rig_new("intel-skylake", "");

    (void)state;
    rig->lvt = LVT_NMI | LVT_MASKED;
    overflow(rig, 0, SAMPLING);
    rig->lvt = 0x50;
    run(rig, 1000);
    assert_int_equal(rig->pmu.stats.masked, 1);
    assert_int_equal(rig->vectors, 0);
    overflow(rig, 0, SAMPLING);
    assert_int_equal(rig->vectors, 1);
    assert_int_equal(rig->nmis, 0);
}

static void halting_sends_what_is_in_flight(void **state)
{
    struct rig *rig = rig_new("amd-zen2", "skid=3000");

    (void)state;
    overflow(rig, 0, SAMPLING);
    assert_int_equal(rig->nmis, 0);
    pmu_halt(&rig->pmu);
    assert_int_equal(rig->nmis, 1);
}

static void a_freeze_stops_every_counter_at_the_overflow(void **state)
{
    static const char *const names[] = {"intel-core2", "intel-skylake"};

    (void)state;
    for (size_t version_4 = 0; version_4 < COUNT_OF(names); version_4++) {
        struct rig *rig = rig_new(names[version_4], "");
        wrmsr(rig, 0x1D9, bit(12));
        control(rig, 1, COUNTING);
        overflow(rig, 0, SAMPLING);
        assert_int_equal(value_of(rig, 0), 0);
        assert_int_equal(value_of(rig, 1), 202);
        assert_int_equal(status(rig), version_4 ? bit(59) | 1 : 1);
        assert_int_equal(rdmsr(rig, 0x38F), version_4 ? 0xF : 0);
    }
}

static void reset_clears_the_registers_and_what_is_in_flight(void **state)
{
    struct rig *rig = rig_new("amd-zen2", "skid=3000");

    (void)state;
    overflow(rig, 0, SAMPLING);
    control(rig, 0, SAMPLING);
    pmu_reset(&rig->pmu);
    run(rig, 5000);
    assert_int_equal(rig->nmis, 0);
    assert_int_equal(rdmsr(rig, selector_msr(rig, 0)), 0);
    assert_int_equal(value_of(rig, 0), 0);
}

static void a_pmu_is_at_rest_only_if_no_instruction_can_matter(void **state)
{
    (void)state;
    struct rig *rig = rig_new("amd-zen2", "");
    assert_true(pmu_at_rest(&rig->pmu));
    control(rig, 0, EN | USR | INSTRUCTIONS);
    assert_false(pmu_at_rest(&rig->pmu));
    control(rig, 0, 0);
    assert_true(pmu_at_rest(&rig->pmu));

    load(rig, 0, -1);
    control(rig, 0, SAMPLING);
    control(rig, 0, 0);
    assert_false(pmu_at_rest(&rig->pmu));
    run(rig, 100);
    assert_true(rig->nmis == 1 && pmu_at_rest(&rig->pmu));

    rig = rig_new("amd-zen2", "fault=spurious-nmi");
    control(rig, 0, 0);
    assert_false(pmu_at_rest(&rig->pmu));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_stopping_wrmsr_can_overflow_and_its_nmi_still_comes),
        cmocka_unit_test(the_nmi_is_exact_for_every_event_block_and_skid),
        cmocka_unit_test(rings_and_svm_modes_filter),
        cmocka_unit_test(cmask_invert_and_edge_count_cycles),
        cmocka_unit_test(one_branch_in_16_is_mispredicted),
        cmocka_unit_test(lvtpc_masks_and_chooses_the_mode),
        cmocka_unit_test(a_pmu_is_at_rest_only_if_no_instruction_can_matter),
        cmocka_unit_test(halting_sends_what_is_in_flight),
        cmocka_unit_test(a_freeze_stops_every_counter_at_the_overflow),
        cmocka_unit_test(reset_clears_the_registers_and_what_is_in_flight),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
