/* How the faults and quirks of IBS, PEBS and guests show. */
#include "tests/unit/model_symptoms.h"

#define IBS_FETCH_CTL 0xC0011030U
#define FETCH_ENABLE (UINT64_C(1) << 48)
#define IBS_OP_CTL 0xC0011033U
#define OP_ENABLE (1U << 17)
#define OP_VALID (1U << 18)
#define COUNTS_OPS (1U << 19)
#define PEBS_ENABLE 0x3F1U
#define DS_AREA 0x600U
#define GUEST_ONLY (UINT64_C(1) << 40)
#define HOST_ONLY (UINT64_C(1) << 41)

/* Words of the rig's memory: the debug store is at address 8. */
enum {
    BASE = 5,
    INDEX,
    MAXIMUM,
    THRESHOLD,
    BUFFER = 0x200
};

/* Its sample is 160 instructions away. */
static void start_ibs(struct rig *rig, uint64_t instructions)
{
    wrmsr(rig, 0x850, LVT_NMI);
    wrmsr(rig, IBS_OP_CTL, OP_ENABLE | COUNTS_OPS | 10);
    run(rig, instructions);
}

static bool is_valid_after_stop(struct rig *rig, uint64_t instructions)
{
    start_ibs(rig, instructions);
    wrmsr(rig, IBS_OP_CTL, 0);
    run(rig, 400);
    return rdmsr(rig, IBS_OP_CTL) & OP_VALID;
}

static bool sample_has_no_nmi(struct rig *rig, unsigned n)
{
    (void)n;
    start_ibs(rig, 400);
    return rdmsr(rig, IBS_OP_CTL) & OP_VALID && !rig->nmis;
}

static bool sample_has_two_nmis(struct rig *rig, unsigned n)
{
    (void)n;
    start_ibs(rig, 400);
    return rig->nmis == 2;
}

static bool valid_bit_stays(struct rig *rig, unsigned n)
{
    (void)n;
    return is_valid_after_stop(rig, 400);
}

static bool samples_long_after_stop(struct rig *rig, unsigned n)
{
    (void)n;
    return is_valid_after_stop(rig, 10);
}

static bool samples_just_after_stop(struct rig *rig, unsigned n)
{
    (void)n;
    return is_valid_after_stop(rig, 150) && rig->nmis == 1;
}

static bool samples_slowly_after_stop(struct rig *rig, unsigned n)
{
    (void)n;
    bool is_prompt = is_valid_after_stop(rig, 150);
    run(rig, 20000);
    return !is_prompt && rig->nmis == 1;
}

static bool one_write_does_not_rearm(struct rig *rig, unsigned n)
{
    (void)n;
    wrmsr(rig, 0x850, LVT_NMI);
    wrmsr(rig, IBS_FETCH_CTL, 0);
    for (unsigned round = 0; round < 2; round++) {
        wrmsr(rig, IBS_FETCH_CTL, FETCH_ENABLE | 10);
        run(rig, 1000);
    }
    return rig->nmis == 1;
}

static void enable_pebs(struct rig *rig, unsigned n, uint64_t capacity)
{
    rig->memory[BASE] = rig->memory[INDEX] = BUFFER;
    rig->memory[MAXIMUM] = BUFFER + capacity;
    rig->memory[THRESHOLD] = BUFFER + 1;
    clear_status(rig, bit(62));
    wrmsr(rig, DS_AREA, 8);
    wrmsr(rig, PEBS_ENABLE, bit(n));
}

static void overflow_precisely(struct rig *rig, unsigned n, uint64_t capacity)
{
    enable_pebs(rig, n, capacity);
    overflow(rig, n, COUNTING);
    wrmsr(rig, PEBS_ENABLE, 0);
}

static bool short_period_gives_two_records(struct rig *rig, unsigned n)
{
    enable_pebs(rig, n, 1024);
    load(rig, n, -100);
    control(rig, n, COUNTING | 0x100);
    run(rig, 200);
    return rig->memory[INDEX] == BUFFER + 2 * 192;
}

static bool live_write_gives_a_record(struct rig *rig, unsigned n)
{
    enable_pebs(rig, n, 1024);
    control(rig, n, COUNTING);
    load(rig, n, 5);
    return rig->memory[INDEX] > BUFFER;
}

static bool baseline_is_absent(struct rig *rig, unsigned n)
{
    (void)n;
    return (rdmsr(rig, 0x345) & 0x4F00) == 0x400;
}

static bool full_buffer_interrupts(struct rig *rig, unsigned n)
{
    overflow_precisely(rig, n, 0);
    return rig->nmis;
}

static bool counter_2_takes_no_record(struct rig *rig, unsigned n)
{
    (void)n;
    overflow_precisely(rig, 2, 1024);
    return rig->memory[INDEX] == BUFFER;
}

static bool record_has_no_pmi(struct rig *rig, unsigned n)
{
    overflow_precisely(rig, n, 1024);
    return rig->memory[INDEX] > BUFFER && !rig->nmis;
}

static bool record_has_two_pmis(struct rig *rig, unsigned n)
{
    overflow_precisely(rig, n, 1024);
    return rig->nmis == 2;
}

static bool pmi_has_no_status(struct rig *rig, unsigned n)
{
    overflow_precisely(rig, n, 1024);
    return rig->nmis == 1 && !(status(rig) & bit(62));
}

static bool full_buffer_takes_a_record(struct rig *rig, unsigned n)
{
    overflow_precisely(rig, n, 0);
    return rig->memory[INDEX] > BUFFER;
}

static bool enable_bit_stays(struct rig *rig, unsigned n)
{
    overflow_precisely(rig, n, 1024);
    return rdmsr(rig, PEBS_ENABLE);
}

static bool counters_flag_stays(struct rig *rig, unsigned n)
{
    overflow_precisely(rig, n, 1024);
    return status(rig) & bit(n);
}

static bool guest_only_counts_the_host(struct rig *rig, unsigned n)
{
    return measure(rig, n, COUNTING | GUEST_ONLY);
}

static bool host_only_counts_the_guest(struct rig *rig, unsigned n)
{
    pmu_set_context(&rig->pmu, CONTEXT_GUEST);
    return measure(rig, n, COUNTING | HOST_ONLY);
}

static bool guest_gets_no_nmi(struct rig *rig, unsigned n)
{
    pmu_set_context(&rig->pmu, CONTEXT_GUEST);
    overflow(rig, n, SAMPLING);
    return !rig->nmis;
}

symptom *const sampler_symptoms[BEHAVIOUR_COUNT] = {
    [FAULT_IBS_LOST_NMI] = sample_has_no_nmi,
    [FAULT_IBS_DOUBLE_NMI] = sample_has_two_nmis,
    [FAULT_IBS_VALID_STUCK] = valid_bit_stays,
    [FAULT_IBS_STOP_IGNORED] = samples_long_after_stop,
    [FAULT_PEBS_LOST_PMI] = record_has_no_pmi,
    [FAULT_PEBS_DOUBLE_PMI] = record_has_two_pmis,
    [FAULT_PEBS_NO_STATUS] = pmi_has_no_status,
    [FAULT_PEBS_OVERRUN] = full_buffer_takes_a_record,
    [FAULT_PEBS_STAYS_ON] = enable_bit_stays,
    [FAULT_GUEST_ONLY_IGNORED] = guest_only_counts_the_host,
    [FAULT_HOST_ONLY_IGNORED] = host_only_counts_the_guest,
    [FAULT_LOST_GUEST_NMI] = guest_gets_no_nmi,
    [QUIRK_IBS_LATE_SAMPLE] = samples_just_after_stop,
    [QUIRK_IBS_SLOW_SAMPLE] = samples_slowly_after_stop,
    [QUIRK_IBS_FETCH_RELOAD] = one_write_does_not_rearm,
    [QUIRK_PEBS_SHORT_PERIOD] = short_period_gives_two_records,
    [QUIRK_PEBS_LIVE_WRITE] = live_write_gives_a_record,
    [QUIRK_PEBS_NO_BASELINE] = baseline_is_absent,
    [QUIRK_PEBS_FULL_INTERRUPTS] = full_buffer_interrupts,
    [QUIRK_PEBS_DEAF_COUNTER] = counter_2_takes_no_record,
    [QUIRK_PEBS_STATUS_STAYS] = counters_flag_stays,
};
