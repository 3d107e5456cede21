/* How each fault of the registers shows. */
#include "tests/unit/model_symptoms.h"

static bool write_is_lost(struct rig *rig, unsigned n)
{
    load(rig, n, 77);
    return value_of(rig, n) != 77;
}

static bool live_write_is_lost(struct rig *rig, unsigned n)
{
    control(rig, n, COUNTING);
    load(rig, n, 7777);
    return value_of(rig, n) != 7777;
}

static bool neighbour_changes(struct rig *rig, unsigned n)
{
    load(rig, n, 77);
    return value_of(rig, n == 0 ? 1 : 0) == 77;
}

static bool not_extended(struct rig *rig, unsigned n)
{
    wrmsr(rig, 0xC1 + n, 0x80000000);
    return value_of(rig, n) == 0x80000000;
}

static bool edx_is_taken(struct rig *rig, unsigned n)
{
    wrmsr(rig, 0xC1 + n, 0x500000007);
    return value_of(rig, n) != 7;
}

static bool edx_is_dropped(struct rig *rig, unsigned n)
{
    load(rig, n, 0x500000007);
    return value_of(rig, n) == 7 && counter_msr(rig, n) != 0xC1 + n;
}

static bool live_read_is_old(struct rig *rig, unsigned n)
{
    control(rig, n, COUNTING);
    run(rig, 100);
    return value_of(rig, n) == 0;
}

static bool reads_past_width(struct rig *rig, unsigned n)
{
    load(rig, n, -1);
    return value_of(rig, n) == UINT64_MAX;
}

static bool selector_differs(struct rig *rig, unsigned n)
{
    control(rig, n, EDGE | INSTRUCTIONS);
    return rdmsr(rig, selector_msr(rig, n)) != (EDGE | INSTRUCTIONS);
}

static bool alias_differs(struct rig *rig, unsigned n)
{
    wrmsr(rig, 0xC0010004 + n, 77);
    assert_int_equal(rdmsr(rig, 0xC0010004 + n), 77);
    return value_of(rig, n) != 77;
}

static bool rdpmc_differs(struct rig *rig, unsigned n)
{
    load(rig, n, -5);
    return rdpmc(rig, n) != value_of(rig, n);
}

static bool rdpmc_takes_a_high_index(struct rig *rig, unsigned n)
{
    uint64_t value;

    assert_int_equal(pmu_rdpmc(&rig->pmu, n | 1U << 29, false, &value), ACCESS_GP);
    return pmu_rdpmc(&rig->pmu, n | 1U << 30, false, &value) != ACCESS_GP;
}

static bool rdpmc_in_ring_3(struct rig *rig, unsigned n)
{
    uint64_t value;
    assert_int_equal(pmu_rdpmc(&rig->pmu, n, false, &value), ACCESS_DONE);
    pmu_set_context(&rig->pmu, CONTEXT_USER);
    assert_int_equal(pmu_rdpmc(&rig->pmu, n, true, &value), ACCESS_DONE);
    return pmu_rdpmc(&rig->pmu, n, false, &value) != ACCESS_GP;
}

static bool takes_wide_value(struct rig *rig, unsigned n)
{
    return !write_faults(rig, counter_msr(rig, n), bit(60));
}

static bool takes_reserved_selector(struct rig *rig, unsigned n)
{
    return !write_faults(rig, selector_msr(rig, n), bit(60));
}

static bool takes_reserved_global(struct rig *rig, unsigned n)
{
    (void)n;
    return !write_faults(rig, 0x38F, bit(20));
}

static bool takes_status(struct rig *rig, unsigned n)
{
    (void)n;
    return !write_faults(rig, 0x38E, 0);
}

static bool absent_answers(struct rig *rig, unsigned n)
{
    (void)n;
    return !read_faults(rig, is_amd(rig) ? 0xC0010210 : 0x18F);
}

static bool last_announced_faults(struct rig *rig, unsigned n)
{
    (void)n;
    return read_faults(rig, 0x186 + (cpuid(rig, 0xA, 0).eax >> 8 & 0xFF) - 1);
}

static bool no_status(struct rig *rig, unsigned n)
{
    overflow(rig, n, SAMPLING);
    return status(rig) == 0;
}

static bool no_status_without_int(struct rig *rig, unsigned n)
{
    overflow(rig, n, SAMPLING);
    overflow(rig, n + 1, COUNTING);
    return status(rig) == bit(n);
}

static bool another_status(struct rig *rig, unsigned n)
{
    overflow(rig, n, SAMPLING);
    return status(rig) & ~bit(n);
}

static bool only_latest_status(struct rig *rig, unsigned n)
{
    overflow(rig, n, SAMPLING);
    overflow(rig, n + 1, SAMPLING);
    return status(rig) == bit(n + 1);
}

static bool status_stays(struct rig *rig, unsigned n)
{
    overflow(rig, n, SAMPLING);
    clear_status(rig, bit(n));
    return status(rig) & bit(n);
}

static bool other_status_goes(struct rig *rig, unsigned n)
{
    overflow(rig, n, SAMPLING);
    clear_status(rig, bit(n + 1));
    return status(rig) == 0;
}

static bool status_goes_when_read(struct rig *rig, unsigned n)
{
    overflow(rig, n, SAMPLING);
    assert_int_equal(status(rig), bit(n));
    return status(rig) == 0;
}

static bool status_goes_when_loaded(struct rig *rig, unsigned n)
{
    overflow(rig, n, SAMPLING);
    load(rig, n, 0);
    return status(rig) == 0;
}

static bool status_cannot_be_set(struct rig *rig, unsigned n)
{
    wrmsr(rig, is_amd(rig) ? 0xC0000303 : 0x391, bit(n));
    return status(rig) == 0;
}

static bool status_has_reserved_bit(struct rig *rig, unsigned n)
{
    load(rig, n, -10);
    control(rig, n, COUNTING);
    run(rig, 100);
    return status(rig) & ~bit(n);
}

static bool holds_more_than_announced(struct rig *rig, unsigned n)
{
    (void)n;
    load(rig, FIXED(0), -1);
    return value_of(rig, FIXED(0)) >> (cpuid(rig, 0xA, 0).edx >> 5 & 0xFF);
}

static bool host_only_faults(struct rig *rig, unsigned n)
{
    assert_false(write_faults(rig, selector_msr(rig, n), bit(40)));
    return write_faults(rig, selector_msr(rig, n), bit(41));
}

static bool third_fixed_is_not_in_use(struct rig *rig, unsigned n)
{
    (void)n;
    control(rig, FIXED(1), COUNTING);
    control(rig, FIXED(2), COUNTING);
    return rdmsr(rig, 0x392) == bit(FIXED(1));
}

symptom *const register_symptoms[BEHAVIOUR_COUNT] = {
    [FAULT_HOST_ONLY_GP] = host_only_faults,
    [FAULT_IN_USE_MISSING] = third_fixed_is_not_in_use,
    [FAULT_WRONG_WIDTH] = holds_more_than_announced,
    [FAULT_WRITE_LOST] = write_is_lost,
    [FAULT_LIVE_WRITE_LOST] = live_write_is_lost,
    [FAULT_WRITE_HITS_NEIGHBOUR] = neighbour_changes,
    [FAULT_NO_SIGN_EXTENSION] = not_extended,
    [FAULT_NARROW_WRITE_WIDE] = edx_is_taken,
    [FAULT_WIDE_WRITE_NARROW] = edx_is_dropped,
    [FAULT_STALE_READ] = live_read_is_old,
    [FAULT_READ_SIGN_EXTENDED] = reads_past_width,
    [FAULT_SELECTOR_READBACK] = selector_differs,
    [FAULT_LEGACY_ALIAS] = alias_differs,
    [FAULT_RDPMC_WRONG_COUNTER] = rdpmc_differs,
    [FAULT_RDPMC_TRUNCATED] = rdpmc_differs,
    [FAULT_RDPMC_INDEX_CUT] = rdpmc_takes_a_high_index,
    [FAULT_RDPMC_UNPRIVILEGED] = rdpmc_in_ring_3,
    [FAULT_WIDE_WRITE_NO_GP] = takes_wide_value,
    [FAULT_SELECTOR_NO_GP] = takes_reserved_selector,
    [FAULT_GLOBAL_NO_GP] = takes_reserved_global,
    [FAULT_STATUS_WRITABLE] = takes_status,
    [FAULT_ABSENT_NO_GP] = absent_answers,
    [FAULT_PHANTOM_COUNTER] = last_announced_faults,
    [FAULT_STATUS_NOT_SET] = no_status,
    [FAULT_STATUS_NEEDS_INT] = no_status_without_int,
    [FAULT_STATUS_WRONG_BIT] = another_status,
    [FAULT_STATUS_OVERWRITTEN] = only_latest_status,
    [FAULT_STATUS_STUCK] = status_stays,
    [FAULT_CLEAR_CLEARS_ALL] = other_status_goes,
    [FAULT_READ_CLEARS_STATUS] = status_goes_when_read,
    [FAULT_WRITE_CLEARS_STATUS] = status_goes_when_loaded,
    [FAULT_STATUS_RESERVED] = status_has_reserved_bit,
    [FAULT_STATUS_SET_IGNORED] = status_cannot_be_set,
};
