/*
 * AMD's instruction-based sampling. A unit counts while it is enabled and its valid bit is clear. It then
 * sets that bit and sends an NMI through its own APIC entry, which the image never masks. No register says
 * how far a unit has counted.
 */
#include "src/check/internal.h"
#include "src/pmu/control.h"
#include "src/pmu/msr.h"

static bool is_counting(const struct pmu *pmu, unsigned number, uint64_t control)
{
    return control & pmu_enable_bits(pmu, number) && !(control & pmu_ibs_valid_bit(pmu, number));
}

/* The write may erase the valid bit of a sample whose NMI is in flight. */
static void judge_write(struct checker *checker, const struct record *record)
{
    unsigned number = checker->pmu->registers[record->reg].counter;
    struct ibs_unit *unit = &checker->ibs[number - PMU_IBS_FETCH];
    uint64_t value = record->value;
    release_counter(checker, &ibs_source, number);
    if (is_counting(checker->pmu, number, unit->control)) {
        raise_cause(checker, (struct cause){&ibs_source, (uint8_t)number, .tolerance = TOLERANCE_UNSEEN_WRAP},
                    0);
        unit->is_stopping = true;
        unit->deadline = checker->epoch + 1 + LATEST_NMI_EPOCHS;
    }
    unit->was_cleared = unit->control & ~value & pmu_ibs_valid_bit(checker->pmu, number);
    unit->control = value;
}

static void judge_sample(struct checker *checker, struct ibs_unit *unit, unsigned number, uint64_t value)
{
    if (is_counting(checker->pmu, number, unit->control)) {
        count_overflow(checker);
        /* Just after a restart this may be the earlier sample, whose NMI has already come. */
        raise_cause(
            checker,
            (struct cause){&ibs_source, (uint8_t)number, .duty = unit->is_stopping ? DUTY_MAY : DUTY_MUST},
            0);
    } else if (unit->is_stopping) {
        count_overflow(checker);
        tolerate(checker, TOLERANCE_LATE_SAMPLE);
    } else {
        report(checker, unit->was_cleared ? HOW_FLAG_STUCK : HOW_SAMPLE_UNASKED, number, hex(unit->control),
               hex(value));
    }
    unit->is_stopping = false;
}

static void judge_read(struct checker *checker, const struct record *record)
{
    unsigned number = checker->pmu->registers[record->reg].counter;
    struct ibs_unit *unit = &checker->ibs[number - PMU_IBS_FETCH];
    uint64_t value = record->value;
    uint64_t valid = pmu_ibs_valid_bit(checker->pmu, number);
    uint64_t wrong =
        (value ^ unit->control) & (pmu_enable_bits(checker->pmu, number) | IBS_MAX_COUNT | valid);
    if (wrong & value & valid)
        judge_sample(checker, unit, number, value);
    else if (wrong)
        report_wrong_bits(checker, number, unit->control, value, wrong);
    unit->control = (unit->control & ~valid) | (value & valid);
    unit->is_stopping &= checker->epoch < unit->deadline;
    unit->was_cleared = false;
}

static void reset(struct checker *checker, const struct record *record UNUSED)
{
    checker->ibs[0] = checker->ibs[1] = (struct ibs_unit){0};
}

static void taken(struct checker *checker, const struct cause *cause)
{
    add_total(checker, TOTAL_LATE, cause->tolerance == TOLERANCE_UNSEEN_WRAP);
}

static void expired(struct checker *checker, const struct cause *cause)
{
    if (cause->duty == DUTY_MUST)
        report(checker, HOW_NO_PMI, cause->counter, plain("an NMI"), plain("none for the valid bit"));
    else if (!cause->tolerance)
        count_missing_nmis(checker, cause);
}

const struct source ibs_source = {
    .is_pmus = true,
    .features = BIT(PMU_IBS),
    .rules = {[READ_OF(ROLE_IBS_CONTROL)] = judge_read,
              [WRITE_OF(ROLE_IBS_CONTROL)] = judge_write,
              [REC_RESET] = reset},
    .taken = taken,
    .expired = expired,
};
