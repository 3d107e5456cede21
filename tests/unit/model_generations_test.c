/* What each PMU of the model announces, and which registers it has. */
#include "tests/unit/model_rig.h"

static const struct expected {
    const char *name;
    uint32_t signature, leaf_a_eax;
    unsigned width;
    uint64_t counters;
} pmus[] = {
    {"amd-k10", 0x100F42, 0, 48, 0xF},
    {"amd-15h", 0x600F20, 0, 48, 0x3F},
    {"amd-zen2", 0x830F10, 0, 48, 0x3F},
    {"amd-zen4", 0xA10F11, 0, 48, 0x3F},
    {"intel-v1", 0x6E8, 0x07280201, 40, 0x3},
    {"intel-core2", 0x10676, 0x07280202, 40, 0x700000003},
    {"intel-nehalem", 0x106A5, 0x07300403, 48, 0x70000000F},
    {"intel-haswell", 0x306C3, 0x07300403, 48, 0x70000000F},
    {"intel-skylake", 0x506E3, 0x07300404, 48, 0x70000000F},
    {"intel-icelake", 0x606A6, 0x08300805, 48, 0xF000000FF},
    {"intel-hybrid", 0x90672, 0x08300805, 48, 0xF000000FF},
    {"intel-v6", 0xB06D1, 0x08300506, 48, 0x77000003DF},
};

static void cpuid_names_the_part(void **state)
{
    (void)state;
    for (const struct expected *pmu = pmus; pmu < pmus + COUNT_OF(pmus); pmu++) {
        struct rig *rig = rig_new(pmu->name, "");
        assert_memory_equal(&(uint32_t){cpuid(rig, 0, 0).ebx}, is_amd(rig) ? "Auth" : "Genu", 4);
        assert_int_equal(cpuid(rig, 1, 0).eax, pmu->signature);
        assert_int_equal(cpuid(rig, 0xA, 0).eax, pmu->leaf_a_eax);
    }
}

static void check_counter(const struct expected *pmu, unsigned n)
{
    struct rig *rig = rig_new(pmu->name, "");
    uint64_t rate = n == FIXED(3) ? 4 : 1;

    set_global(rig, pmu->counters);
    load(rig, n, -1);
    assert_int_equal(value_of(rig, n), bit(pmu->width) - 1);
    assert_int_equal(rdpmc(rig, n), bit(pmu->width) - 1);
    if (n == FIXED(4) || n == FIXED(5)) { /* These count stalls and bad speculation, which the work lacks. */
        assert_int_equal(measure(rig, n, COUNTING), 0);
        return;
    }
    assert_int_equal(measure(rig, n, COUNTING), 101 * rate);
    assert_int_equal(measure(rig, n, COUNTING & ~EN), 0);

    overflow(rig, n, SAMPLING);
    assert_int_equal(rig->nmis, 1);
    assert_int_equal(rig->lvt & LVT_MASKED, is_amd(rig) ? 0 : LVT_MASKED);
    if (!has_trait(&rig->pmu, TRAIT_GLOBAL))
        return;
    assert_int_equal(status(rig), bit(n));
    clear_status(rig, bit(n));
    assert_int_equal(status(rig), 0);
    set_global(rig, pmu->counters & ~bit(n));
    assert_int_equal(measure(rig, n, COUNTING), 0);
}

static void each_counter_counts_and_interrupts_and_no_other_exists(void **state)
{
    (void)state;
    for (const struct expected *pmu = pmus; pmu < pmus + COUNT_OF(pmus); pmu++) {
        for (uint64_t set = pmu->counters; set;)
            check_counter(pmu, take_lowest(&set));

        struct rig *rig = rig_new(pmu->name, "");
        unsigned absent = (unsigned)__builtin_ctzll(~pmu->counters);
        uint64_t value;
        assert_true(read_faults(rig, is_amd(rig) ? 0xC0010201 + 2 * absent : counter_msr(rig, absent)));
        assert_true(write_faults(rig, is_amd(rig) ? 0x186 : 0xC0010000, 0));
        assert_int_equal(pmu_rdpmc(&rig->pmu, absent, true, &value), ACCESS_GP);
        assert_int_equal(pmu_read_msr(&rig->pmu, 0xC0000080, &value), ACCESS_FOREIGN);
    }
}

static void registers_come_with_their_generation(void **state)
{
    static const struct {
        uint32_t msr;
        const char *last_without, *first_with;
    } steps[] = {
        {0xC0010200, "amd-k10", "amd-15h"},        {0xC0000301, "amd-zen2", "amd-zen4"},
        {0x186, "intel-netburst", "intel-v1"},     {0x38F, "intel-v1", "intel-core2"},
        {0x34, "intel-core2", "intel-nehalem"},    {0x4C1, "intel-nehalem", "intel-haswell"},
        {0x391, "intel-haswell", "intel-skylake"}, {0x392, "intel-haswell", "intel-skylake"},
        {0x30C, "intel-skylake", "intel-icelake"}, {0x1980, "intel-icelake", "intel-v6"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        assert_true(read_faults(rig_new(steps[i].last_without, ""), steps[i].msr));
        assert_false(read_faults(rig_new(steps[i].first_with, ""), steps[i].msr));
    }
}

static void amd_announces_aliases_and_drops_reserved_bits(void **state)
{
    (void)state;
    assert_int_equal(cpuid(rig_new("amd-k10", ""), 0x80000001, 0).ecx, 0);
    assert_int_equal(cpuid(rig_new("amd-zen2", ""), 0x80000000, 0).eax, 0x8000001E);

    struct rig *rig = rig_new("amd-zen4", "");
    assert_int_equal(cpuid(rig, 0x80000001, 0).ecx, 1 << 23 | 1 << 10 | 1 << 3);
    assert_int_equal(cpuid(rig, 0x80000000, 0).eax, 0x80000022);
    assert_int_equal(cpuid(rig, 0x80000021, 0).eax, 0);
    assert_int_equal(cpuid(rig, 0x80000022, 0).ebx, 6);
    assert_int_equal(rdmsr(rig, 0xC0000301), 0x3F);
    wrmsr(rig, 0xC0010007, UINT64_MAX);
    assert_int_equal(rdmsr(rig, 0xC0010207), 0xFFFFFFFFFFFF);
    wrmsr(rig, 0xC0010003, bit(63) | bit(21) | 0x76);
    assert_int_equal(rdmsr(rig, 0xC0010206), 0x76);
    wrmsr(rig, 0xC0000300, 1);
    wrmsr(rig, 0xC0000303, 0x42);
    assert_int_equal(status(rig), 2);
}

static void family_15h_counts_cycles_on_three_counters(void **state)
{
    struct rig *rig = rig_new("amd-15h", "");

    (void)state;
    for (unsigned n = 0; n < 6; n++)
        assert_int_equal(measure(rig, n, EN | OS | 0x76), n < 3 ? 101 : 0);
}

static void intel_writes_extend_or_fault(void **state)
{
    struct rig *rig = rig_new("intel-skylake", "");

    (void)state;
    wrmsr(rig, 0xC1, 0x123480000000);
    assert_int_equal(rdmsr(rig, 0xC1), 0xFFFF80000000);
    wrmsr(rig, 0x4C1, 0x123480000000);
    assert_true(write_faults(rig, 0x4C1, bit(48)));
    assert_int_equal(rdmsr(rig, 0xC1), 0x123480000000);
    assert_true(write_faults(rig, 0x309, bit(48)));
    assert_true(write_faults(rig, 0x186, bit(32)));
    assert_true(write_faults(rig, 0x38D, 0x1000));
    assert_true(write_faults(rig, 0x38E, 0));
    assert_true(write_faults(rig, 0x38F, bit(4)));
    assert_true(write_faults(rig, 0x390, bit(35)));
    assert_false(write_faults(rig, 0x186, bit(21)));
    assert_true(write_faults(rig_new("intel-core2", ""), 0x186, bit(21)));
}

static void version_4_sets_status_and_shows_use(void **state)
{
    struct rig *rig = rig_new("intel-skylake", "");

    (void)state;
    wrmsr(rig, 0x391, bit(FIXED(1)));
    assert_int_equal(status(rig), bit(FIXED(1)));
    control(rig, 2, INSTRUCTIONS);
    control(rig, FIXED(0), SAMPLING);
    assert_int_equal(rdmsr(rig, 0x392), bit(63) | bit(FIXED(0)) | bit(2));
    assert_int_equal(rig->nmis, 0);
}

static void nehalems_silent_events_count(void **state)
{
    static const uint64_t events[] = {0xB1, 0xB5, 0xD2};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        assert_int_equal(measure(rig_new("intel-nehalem", ""), 0, EN | OS | events[i]), 101);
        assert_int_equal(measure(rig_new("intel-haswell", ""), 0, EN | OS | events[i]), 0);
    }
}

static void odd_hybrid_cpus_are_smaller(void **state)
{
    (void)state;
    assert_int_equal(cpuid(rig_on_cpu("intel-hybrid", "", 2), 0x1A, 0).eax >> 24, 0x40);

    struct rig *rig = rig_on_cpu("intel-hybrid", "", 3);
    assert_int_equal(cpuid(rig, 7, 0).edx, 1 << 15);
    assert_int_equal(cpuid(rig, 0x1A, 0).eax >> 24, 0x20);
    assert_int_equal(cpuid(rig, 0xA, 0).eax, 0x08300605);
    assert_true(read_faults(rig, 0x186 + 6));
    assert_true(read_faults(rig, 0x30C));
}

static void version_6_has_bitmaps_and_aliases(void **state)
{
    struct rig *rig = rig_new("intel-v6", "");

    (void)state;
    assert_int_equal(cpuid(rig, 0, 0).eax, 0x23);
    assert_int_equal(cpuid(rig, 7, 1).eax, 1 << 8);
    assert_int_equal(cpuid(rig, 0x23, 1).eax, 0x3DF);
    assert_int_equal(cpuid(rig, 0x23, 1).ebx, 0x77);
    wrmsr(rig, 0x1904, 5);
    wrmsr(rig, 0x1905, 6);
    wrmsr(rig, 0x1988, 7);
    assert_int_equal(rdmsr(rig, 0xC2), 5);
    assert_int_equal(rdmsr(rig, 0x187), 6);
    assert_int_equal(rdmsr(rig, 0x30B), 7);
    assert_true(read_faults(rig, 0x1914));
}

static void netburst_counts_through_the_escr_wired_to_a_counter(void **state)
{
    struct rig *rig = rig_new("intel-netburst", "");

    (void)state;
    assert_int_equal(cpuid(rig, 1, 0).eax, 0xF41);
    assert_int_equal(cpuid(rig, 0xA, 0).eax, 0);
    assert_true(rdmsr(rig, 0x1A0) & bit(7));
    wrmsr(rig, 0x3B8, 0x0400020C);
    for (uint32_t n = 0; n < 18; n++) {
        wrmsr(rig, 0x360 + n, 0x39000);
        run(rig, 100);
        wrmsr(rig, 0x360 + n, 0);
        assert_int_equal(rdmsr(rig, 0x300 + n), n == 12 || n == 13 || n == 16 ? 101 : 0);
    }
}

static void netburst_interrupts_after_zero_and_while_ovf_stands(void **state)
{
    struct rig *rig = rig_new("intel-netburst", "skid=0");

    (void)state;
    wrmsr(rig, 0x3B8, 0x0400020C);
    wrmsr(rig, 0x30C, (uint64_t)-99);
    assert_int_equal(rdmsr(rig, 0x30C), bit(40) - 99);
    wrmsr(rig, 0x36C, 0x04039000);
    run(rig, 99);
    assert_int_equal(rig->nmis, 0);
    run(rig, 1);
    assert_int_equal(rig->nmis, 1);
    assert_int_equal(rdmsr(rig, 0x36C), 0x84039000);

    rig->lvt = LVT_NMI;
    run(rig, 100);
    assert_int_equal(rig->nmis, 2);
    wrmsr(rig, 0x36C, 0x04039000);
    rig->lvt = LVT_NMI;
    run(rig, 100);
    assert_int_equal(rig->nmis, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpuid_names_the_part),
        cmocka_unit_test(each_counter_counts_and_interrupts_and_no_other_exists),
        cmocka_unit_test(registers_come_with_their_generation),
        cmocka_unit_test(amd_announces_aliases_and_drops_reserved_bits),
        cmocka_unit_test(family_15h_counts_cycles_on_three_counters),
        cmocka_unit_test(intel_writes_extend_or_fault),
        cmocka_unit_test(version_4_sets_status_and_shows_use),
        cmocka_unit_test(nehalems_silent_events_count),
        cmocka_unit_test(odd_hybrid_cpus_are_smaller),
        cmocka_unit_test(version_6_has_bitmaps_and_aliases),
        cmocka_unit_test(netburst_counts_through_the_escr_wired_to_a_counter),
        cmocka_unit_test(netburst_interrupts_after_zero_and_while_ovf_stands),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
