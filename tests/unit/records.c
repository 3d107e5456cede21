#include "tests/unit/records.h"

#include "tests/unit/invariants.h"

struct record telling;

void tell_begin(enum rig_pmu pmu)
{
    rig_start(pmu, "");
    telling = (struct record){0};
    /* As if NMIs had interrupted much work, so that a rule which takes `work` for `progress` goes wrong. */
    rig.checker.work = rig.checker.this_trial.work_before = 1 << 30;
}

void tell(enum record_kind kind, unsigned reg, uint64_t value, uint32_t extra)
{
    struct record record = telling;
    record.kind = (uint8_t)kind;
    record.reg = (uint8_t)reg;
    record.value = value;
    record.extra = extra;
    record.until_tsc = record.tsc;
    checker_judge(&rig.checker, &record);
    assert_invariants(&rig.checker);
}

void tell_write(enum pmu_role role, uint64_t value)
{
    assert_int_not_equal(rig.pmu.shared[role], 0);
    tell(REC_WRITE, rig.pmu.shared[role], value, 0);
}

void tell_shared(enum pmu_role role, uint64_t value)
{
    assert_int_not_equal(rig.pmu.shared[role], 0);
    tell(REC_READ, rig.pmu.shared[role], value, 0);
}

void tell_load(unsigned counter, int64_t value)
{
    tell(REC_WRITE, rig.pmu.counters[counter].value, (uint64_t)value & rig.pmu.counters[counter].mask, 0);
}

void tell_read(unsigned counter, int64_t value)
{
    tell(REC_READ, rig.pmu.counters[counter].value, (uint64_t)value & rig.pmu.counters[counter].mask, 0);
}

void tell_control(unsigned counter, struct pmu_config config)
{
    tell(REC_WRITE, rig.pmu.counters[counter].control, pmu_encode(&rig.pmu, counter, config), 0);
}

void tell_stop(unsigned counter)
{
    struct pmu_config config = SAMPLING;
    config.enabled = false;
    tell_control(counter, config);
}

void tell_work(uint32_t instructions)
{
    tell(REC_WORK, 0, instructions, instructions);
}

void tell_lvt(uint32_t value)
{
    tell(REC_LVT_WRITE, 0, value, 0);
}

void tell_epochs(unsigned count)
{
    while (count--)
        tell(REC_EPOCH, 0, 0, 0);
}

void tell_trial_end(void)
{
    tell(REC_TRIAL_END, 0, 0, 0);
}

void tell_overflow(unsigned counter, int64_t past_zero)
{
    tell_load(counter, -100);
    tell_control(counter, SAMPLING);
    tell_read(counter, past_zero);
}

void tell_possible_pmi(unsigned counter)
{
    tell_overflow(counter, 5);
    tell_stop(counter);
}

void tell_nmi_begin(uint32_t lvt)
{
    tell(REC_NMI, 0, ++rig.frame.rip, 0);
    tell(REC_SNAPSHOT_END, 0, lvt, 0);
}

void tell_nmi_end(enum disposition disposition)
{
    tell(REC_NMI_END, 0, 0, disposition);
}

void tell_pmi(void)
{
    bool masks = pmu_has(&rig.pmu, PMU_AUTO_MASK);
    tell_nmi_begin(masks ? MASKED : OPEN);
    if (masks)
        tell_lvt(OPEN);
    tell_nmi_end(NMI_HANDLED);
}

void tell_nmi(void)
{
    tell_nmi_begin(rig.checker.lvtpc.value);
    tell_nmi_end(NMI_OBSERVED);
}
