/* How each quirk shows. */
#include "tests/unit/model_symptoms.h"

static bool skid_has_a_tail(struct rig *rig, unsigned n)
{
    uint64_t least = NEVER, most = 0;
    for (unsigned i = 1; i <= 10000; i++) {
        rig->lvt = LVT_NMI;
        load(rig, n, -1);
        control(rig, n, SAMPLING);
        uint64_t wrap_at = rig->clock + 1;
        run(rig, 60000);
        control(rig, n, 0);
        assert_int_equal(rig->nmis, i);
        least = rig->last_nmi_at - wrap_at < least ? rig->last_nmi_at - wrap_at : least;
        most = rig->last_nmi_at - wrap_at > most ? rig->last_nmi_at - wrap_at : most;
    }
    return least < 12 && most >= 50000;
}

static bool nmi_after_stop_and_rewrite(struct rig *rig, unsigned n)
{
    overflow(rig, n, SAMPLING);
    load(rig, n, 0);
    bool is_late = rig->nmis == 0;
    run(rig, 2000);
    assert_int_equal(rig->nmis, 1);
    return is_late;
}

static bool nmi_waits_for_iret(struct rig *rig, unsigned n)
{
    rig->in_handler = true;
    overflow(rig, n, SAMPLING);
    bool waits = rig->nmis == 0;
    rig->in_handler = false;
    run(rig, 100);
    assert_int_equal(rig->nmis, 1);
    return waits;
}

static bool stop_cancels(struct rig *rig, unsigned n)
{
    load(rig, n, -3);
    control(rig, n, SAMPLING);
    run(rig, 5);
    control(rig, n, 0);
    run(rig, 100);
    assert_int_equal(value_of(rig, n), 3);
    return rig->nmis == 0;
}

static bool no_nmi_at_zero(struct rig *rig, unsigned n)
{
    load(rig, n, -1);
    control(rig, n, SAMPLING);
    control(rig, n, 0);
    run(rig, 100);
    bool waits = rig->nmis == 0;
    control(rig, n, SAMPLING);
    run(rig, 100);
    assert_int_equal(rig->nmis, 1);
    return waits;
}

static bool nmi_on_unmasking(struct rig *rig, unsigned n)
{
    rig->lvt |= LVT_MASKED;
    overflow(rig, n, SAMPLING);
    if (has_trait(&rig->pmu, TRAIT_GLOBAL))
        clear_status(rig, bit(n));
    rig->lvt = LVT_NMI;
    run(rig, 100);
    return rig->nmis;
}

static bool nmi_if_unmasked_first(struct rig *rig, unsigned n)
{
    overflow(rig, n, SAMPLING);
    control(rig, n, SAMPLING);
    clear_status(rig, bit(n));
    rig->lvt = LVT_NMI;
    run(rig, 100);
    assert_int_equal(rig->nmis, 1);
    overflow(rig, n, SAMPLING);
    control(rig, n, SAMPLING);
    rig->lvt = LVT_NMI;
    clear_status(rig, bit(n));
    return rig->nmis == 3;
}

static bool status_returns_under_32(struct rig *rig, unsigned n)
{
    overflow(rig, n, SAMPLING);
    load(rig, n, -31);
    clear_status(rig, bit(n));
    bool returns = status(rig);
    load(rig, n, -32);
    clear_status(rig, bit(n));
    assert_int_equal(status(rig), 0);
    return returns;
}

static bool start_is_counted(struct rig *rig, unsigned n)
{
    assert_int_equal(measure(rig, n, COUNTING), 101);
    load(rig, n, 0);
    control(rig, n, COUNTING);
    return value_of(rig, n) == 1;
}

static bool interrupt_is_counted(struct rig *rig, unsigned n)
{
    control(rig, n, EN | OS | branch_event(rig));
    pmu_interrupt_taken(&rig->pmu, false);
    return value_of(rig, n) == 1;
}

static bool exits_are_counted(struct rig *rig, unsigned n)
{
    control(rig, n, EN | OS | branch_event(rig));
    cpuid(rig, 0, 0);
    return rdpmc(rig, n) == 1;
}

static bool locks_are_counted_until_turned_off(struct rig *rig, unsigned n)
{
    control(rig, n, EN | OS | 0x825);
    control(rig, n + 1, EN | OS | 0xC2);
    for (int i = 0; i < 100; i++)
        pmu_locked_instruction(&rig->pmu);
    wrmsr(rig, 0xC0011020, bit(54));
    pmu_locked_instruction(&rig->pmu);
    return value_of(rig, n) == 100 && value_of(rig, n + 1) > 0;
}

static bool cycles_outrun_instructions(struct rig *rig, unsigned n)
{
    return measure(rig, n, EN | OS | (is_amd(rig) ? 0x76 : 0x3C)) == 303;
}

static bool smis_count_unless_frozen(struct rig *rig, unsigned n)
{
    control(rig, n, COUNTING & ~OS);
    run(rig, 20000000);
    uint64_t smis = rdmsr(rig, 0x34);
    wrmsr(rig, 0x1D9, bit(14));
    run(rig, 20000000);
    assert_int_equal(value_of(rig, n), 2000 * smis);
    return smis;
}

static bool cpu_is_paused(struct rig *rig, unsigned n)
{
    (void)n;
    run(rig, 1000000000);
    return rig->stalled_us >= 100000;
}

static bool nmi_from_leftover(struct rig *rig, unsigned n)
{
    (void)n;
    uint64_t selector = rdmsr(rig, selector_msr(rig, 0));
    run(rig, 60000);
    return (selector & EN) && rig->nmis == 1;
}

static bool overflow_bits_at_entry(struct rig *rig, unsigned n)
{
    (void)n;
    return status(rig) & 1;
}

static bool bit_63_at_entry(struct rig *rig, unsigned n)
{
    (void)n;
    bool is_set = status(rig) == bit(63);
    clear_status(rig, bit(63));
    assert_int_equal(status(rig), 0);
    return is_set;
}

static bool gate_is_shut(struct rig *rig, unsigned n)
{
    return measure(rig, n, COUNTING) == 0;
}

static bool fixed_counters_run(struct rig *rig, unsigned n)
{
    (void)n;
    return rdmsr(rig, 0x38D) == 0x330 && value_of(rig, FIXED(1)) && value_of(rig, FIXED(2));
}

static bool skid_is_not_counted(struct rig *rig, unsigned n)
{
    overflow(rig, n, SAMPLING);
    return value_of(rig, n) == 0;
}

static bool vendor_is_hygon(struct rig *rig, unsigned n)
{
    (void)n;
    return cpuid(rig, 0, 0).ebx == 0x6F677948 && cpuid(rig, 1, 0).eax >> 20 == 0x18 - 0xF;
}

static bool family_is_unknown(struct rig *rig, unsigned n)
{
    assert_int_equal(measure(rig, n, COUNTING), 101);
    return cpuid(rig, 1, 0).eax >> 20 == 0x2A - 0xF;
}

static bool version_2_without_freeze(struct rig *rig, unsigned n)
{
    return (cpuid(rig, 0xA, 0).eax & 0xFF) == 2 && read_faults(rig, 0x391) &&
           write_faults(rig, 0x1D9, bit(12)) && rdmsr(rig, 0x345) == bit(13) &&
           !write_faults(rig, 0x309, UINT64_MAX) && start_is_counted(rig, n);
}

static bool counts_below_cmask(struct rig *rig, unsigned n)
{
    return measure(rig, n, COUNTING | CMASK(2));
}

static bool branch_at_cpuid(struct rig *rig, unsigned n)
{
    control(rig, n, EN | OS | branch_event(rig));
    cpuid(rig, 0, 0);
    return value_of(rig, n);
}

static bool ibs_samples_by_itself(struct rig *rig, unsigned n)
{
    (void)n;
    uint64_t fetch = rdmsr(rig, 0xC0011030);
    run(rig, 2000000);
    return rig->nmis == 1 && fetch & bit(49);
}

static bool pebs_is_enabled(struct rig *rig, unsigned n)
{
    (void)n;
    return rdmsr(rig, 0x3F1);
}

static bool status_stays_at_zero(struct rig *rig, unsigned n)
{
    load(rig, n, -1);
    control(rig, n, SAMPLING);
    control(rig, n, 0);
    clear_status(rig, bit(n));
    return status(rig) & bit(n);
}

static bool setting_a_flag_interrupts(struct rig *rig, unsigned n)
{
    control(rig, n, SAMPLING);
    wrmsr(rig, is_amd(rig) ? 0xC0000303 : 0x391, bit(n));
    run(rig, 100);
    return rig->nmis;
}

static bool any_thread_faults(struct rig *rig, unsigned n)
{
    return write_faults(rig, selector_msr(rig, n), bit(21));
}

symptom *const quirk_symptoms[BEHAVIOUR_COUNT] = {
    [QUIRK_STATUS_AT_ZERO] = status_stays_at_zero,
    [QUIRK_STATUS_SET_INTERRUPTS] = setting_a_flag_interrupts,
    [QUIRK_ANY_THREAD_FAULTS] = any_thread_faults,
    [QUIRK_CMASK_IGNORED] = counts_below_cmask,
    [QUIRK_CPUID_IS_BRANCH] = branch_at_cpuid,
    [QUIRK_SKID_JITTER] = skid_has_a_tail,
    [QUIRK_LATE_NMI] = nmi_after_stop_and_rewrite,
    [QUIRK_EMPTY_NMI] = nmi_waits_for_iret,
    [QUIRK_STOP_DROPS_PMI] = stop_cancels,
    [QUIRK_PMI_AFTER_ZERO] = no_nmi_at_zero,
    [QUIRK_MASKED_PMI_HELD] = nmi_on_unmasking,
    [QUIRK_EARLY_UNMASK] = nmi_if_unmasked_first,
    [QUIRK_SHORT_PERIOD] = status_returns_under_32,
    [QUIRK_HYPERVISOR_ORDER] = start_is_counted,
    [QUIRK_INTERRUPT_OVERCOUNT] = interrupt_is_counted,
    [QUIRK_EXIT_OVERCOUNT] = exits_are_counted,
    [QUIRK_SPEC_LOCK_MAP] = locks_are_counted_until_turned_off,
    [QUIRK_SLOW_CYCLES] = cycles_outrun_instructions,
    [QUIRK_SMI] = smis_count_unless_frozen,
    [QUIRK_HOST_PAUSE] = cpu_is_paused,
};

symptom *const entry_symptoms[BEHAVIOUR_COUNT] = {
    [QUIRK_ARMED_AT_ENTRY] = nmi_from_leftover,
    [QUIRK_IBS_AT_ENTRY] = ibs_samples_by_itself,
    [QUIRK_PEBS_AT_ENTRY] = pebs_is_enabled,
    [QUIRK_STATUS_AT_ENTRY] = overflow_bits_at_entry,
    [QUIRK_COND_CHANGED_AT_ENTRY] = bit_63_at_entry,
    [QUIRK_GLOBAL_CTRL_ZERO] = gate_is_shut,
    [QUIRK_FIRMWARE_COUNTERS] = fixed_counters_run,
    [QUIRK_FREEZE_ON_PMI] = skid_is_not_counted,
    [QUIRK_HYGON] = vendor_is_hygon,
    [QUIRK_FUTURE_CPU] = family_is_unknown,
    [QUIRK_KVM_GUEST] = version_2_without_freeze,
};
