/* The trace shows the last records in the order in which the ledger judged them. */
#include "src/lib/random.h"
#include "src/observe/trace.h"
#include "tests/unit/core_rig.h"

static struct trace trace;

/* Each record's line is its place in the true order. */
static uint16_t place;

static void start(void)
{
    rig_start(ZEN2, "");
    trace = (struct trace){0};
    place = 0;
}

static void note(enum record_kind kind, uint32_t extra)
{
    rig.probe.line = ++place;
    probe_note(&rig.probe, kind, 0, 0, extra);
}

static void nmi(unsigned accesses)
{
    rig.probe.ring = &rig.probe.nmi;
    note(REC_NMI, rig.probe.main.head.done);
    while (accesses--)
        note(REC_OTHER, 0);
    note(REC_NMI_END, NMI_OBSERVED);
    rig.probe.ring = &rig.probe.main;
}

static void fetch(void)
{
    trace_fetch(&trace, &rig.probe, judged()->accesses);
}

static const struct record *from_the_end(unsigned back)
{
    return &trace.entries[(trace.count - 1 - back) % TRACE_RECORDS];
}

TEST(the_last_records_are_in_order_however_long_ago_the_last_fetch_was)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        uint64_t random = seed;
        uint64_t one_nmi_in = BIT(seed % 10);
        start();
        for (uint64_t steps = 1 + random_below(&random, 6000); steps; steps--) {
            if (random_below(&random, one_nmi_in))
                note(REC_OTHER, 0);
            else
                nmi((unsigned)random_below(&random, 8));
            if (steps % 100 == 0)
                judged();
            if (!random_below(&random, 3000))
                fetch();
        }
        fetch();
        for (unsigned back = 0; back < TRACE_RECORDS && back < place; back++)
            assert_int_equal(from_the_end(back)->line, place - back);
    }
}

TEST(a_wait_longer_than_the_ring_is_one_entry_after_what_led_to_it)
{
    start();
    note(REC_OTHER, 0);
    for (unsigned i = 0; i < 2 * PROBE_MAIN_RECORDS; i++) {
        probe_spin(&rig.probe, 0);
        fetch();
    }
    assert_int_equal(trace.count, 2);
    assert_int_equal(from_the_end(1)->kind, REC_OTHER);
    assert_int_equal((uint32_t)from_the_end(0)->value, 2 * PROBE_MAIN_RECORDS * ACCESS_SPIN_INSTRUCTIONS);
}

TEST(a_trace_knows_where_its_trial_began_and_ends_where_it_was_frozen)
{
    start();
    nmi(1);
    trace.trial_position = judged()->accesses;
    note(REC_OTHER, 0);
    note(REC_OTHER, 0);
    trace_fetch(&trace, &rig.probe, judged()->accesses - 1);
    trace.frozen = true;
    fetch();
    assert_int_equal(trace.trial_entry, 3);
    assert_int_equal(trace.count, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_records_are_in_order_however_long_ago_the_last_fetch_was),
        cmocka_unit_test(a_wait_longer_than_the_ring_is_one_entry_after_what_led_to_it),
        cmocka_unit_test(a_trace_knows_where_its_trial_began_and_ends_where_it_was_frozen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
