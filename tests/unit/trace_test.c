/* The probe gives records in the order in which they happened, and the trace keeps the last of them. */
#include "src/lib/random.h"
#include "src/result/trace.h"
#include "tests/unit/core_rig.h"

static struct trace trace;

/* Each record's line is its place in the true order. */
static uint16_t place;

static void start(void)
{
    rig_start(ZEN2, "");
    trace_thaw(&trace);
    trace_begin(&trace, &rig.pmu, &rig.clean, 0, 0);
    place = 0;
}

static void add(enum record_kind kind, uint32_t extra)
{
    rig.probe.line = ++place;
    probe_note(&rig.probe, kind, 0, 0, extra);
}

static void nmi(unsigned accesses)
{
    rig.probe.ring = &rig.probe.nmi;
    add(REC_NMI, rig.probe.main.head.done);
    while (accesses--)
        add(REC_OTHER, 0);
    add(REC_NMI_END, NMI_OBSERVED);
    rig.probe.ring = &rig.probe.main;
}

static void fetch(void)
{
    for (const struct record *record; (record = probe_take(&rig.probe));)
        trace_add(&trace, record);
}

static const struct record *from_the_end(unsigned back)
{
    return trace_entry(&trace, trace.count - 1 - back);
}

TEST(the_last_records_of_both_rings_are_in_order)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        uint64_t random = seed;
        uint64_t one_nmi_in = BIT(seed % 10);
        start();
        for (uint64_t steps = 1 + random_below(&random, 6000); steps; steps--) {
            if (random_below(&random, one_nmi_in))
                add(REC_OTHER, 0);
            else
                nmi((unsigned)random_below(&random, 8));
            if (steps % 100 == 0)
                fetch();
        }
        fetch();
        for (unsigned back = 0; back < TRACE_RECORDS && back < place; back++)
            assert_int_equal(from_the_end(back)->line, place - back);
    }
}

TEST(a_long_wait_is_one_event_after_what_led_to_it)
{
    start();
    add(REC_OTHER, 0);
    for (unsigned i = 0; i < TRACE_RECORDS / 2; i++) {
        probe_spin(&rig.probe, 0);
        fetch();
    }
    struct record events[8];
    assert_int_equal(trace_last_events(&trace, 0, events, COUNT_OF(events)), 2);
    assert_int_equal(events[1].kind, REC_OTHER);
    assert_int_equal((uint32_t)events[0].value, TRACE_RECORDS / 2 * ACCESS_SPIN_INSTRUCTIONS);
}

TEST(what_has_left_the_ring_is_kept_as_the_state_before_it)
{
    start();
    raw_load(1, -77);
    probe_lvt_write(&rig.probe, HAL_LVT_NMI);
    for (unsigned i = 0; i < TRACE_RECORDS; i++) {
        add(REC_OTHER, 0);
        fetch();
    }
    struct traced_state known = trace_state_at(&trace, trace_oldest(&trace));
    assert_int_equal(pmu_signed(&rig.pmu, 1, known.registers.registers[rig.pmu.counters[1].value]), -77);
    assert_int_equal(known.lvt, HAL_LVT_NMI);
}

TEST(a_trace_takes_the_rest_of_a_findings_trial_and_its_timeline_does_not)
{
    for (unsigned rest = 10; rest <= 1000; rest *= 100) {
        struct record last;
        start();
        add(REC_OTHER, 0);
        fetch();
        trace_note_finding(&trace);
        for (unsigned i = 0; i < rest; i++)
            add(REC_OTHER, 0);
        fetch();
        trace_begin_trial(&trace);
        add(REC_OTHER, 0);
        fetch();
        assert_int_equal(trace.count, 1 + (rest < TRACE_AFTER_FINDING ? rest : TRACE_AFTER_FINDING));
        assert_true(trace_last_events(&trace, 0, &last, 1) == 1 && last.line == 1);
    }
}

TEST(a_trace_ends_where_it_was_frozen)
{
    start();
    nmi(1);
    fetch();
    trace_freeze(&trace);
    add(REC_OTHER, 0);
    fetch();
    assert_int_equal(trace.count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_records_of_both_rings_are_in_order),
        cmocka_unit_test(a_long_wait_is_one_event_after_what_led_to_it),
        cmocka_unit_test(what_has_left_the_ring_is_kept_as_the_state_before_it),
        cmocka_unit_test(a_trace_takes_the_rest_of_a_findings_trial_and_its_timeline_does_not),
        cmocka_unit_test(a_trace_ends_where_it_was_frozen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
