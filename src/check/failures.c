/*
 * Failures that the image notices by itself and puts on record: a refused write, a storm, damaged code, a
 * failed `expect`. The first three are reported even while the order of the other records is unsure.
 */
#include "src/check/internal.h"
#include "src/lib/registers.h"
#include "src/lib/text.h"

void judge_unmet(struct checker *checker, const struct record *record)
{
    if (!checker_holds_to_expectations(checker))
        return;
    struct finding finding =
        make_finding(checker, HOW_EXPECTATION, PMU_NO_COUNTER, plain(""), words("%ld", record->value));
    /* An NMI of an earlier trial may have disturbed this one. A repetition waits until none can come. */
    bool needs_repeat = record->extra & UNMET_USUALLY || checker->this_trial.contested;
    finding.difference = record->extra & UNMET_DIFFERS && !checker->pmu->strict;
    finding.blames_driver = record->extra & UNMET_BLAMES_DRIVER;
    checker->listener.found(checker->listener.context, &finding, needs_repeat ? NEEDS_REPEAT : CERTAIN);
}

void judge_refused(struct checker *checker, const struct record *record)
{
    struct finding finding = make_finding(checker, HOW_WRITE_FAULTS, PMU_NO_COUNTER, plain("no fault"),
                                          words("#GP writing MSR 0x%lx", record->extra));
    finding.rip = record->value;
    checker->listener.found(checker->listener.context, &finding, CERTAIN);
}

void judge_storm(struct checker *checker, const struct record *record)
{
    struct finding finding =
        make_finding(checker, HOW_ENDLESS, PMU_NO_COUNTER, plain("one NMI for each overflow"),
                     words("%lu NMIs in one trial", record->value));
    checker->listener.found(checker->listener.context, &finding, CERTAIN);
}

static struct finding damage_finding(const struct checker *checker, const struct record *record)
{
    struct words changed = words("bits 0x%lx changed", record->value);
    switch (record->extra) {
    case DAMAGE_REGISTER: {
        struct finding finding =
            make_finding(checker, HOW_REGISTER_CHANGED, PMU_NO_COUNTER, plain(""), changed);
        text_format(finding.expected, sizeof finding.expected, "%s as before", register_name(record->reg));
        return finding;
    }
    case DAMAGE_FLAGS:
        return make_finding(checker, HOW_FLAGS_CHANGED, PMU_NO_COUNTER, plain("the flags as before"),
                            changed);
    case DAMAGE_STACK:
        return make_finding(checker, HOW_STACK_CHANGED, PMU_NO_COUNTER, plain("the stack as before"),
                            changed);
    case DAMAGE_TRAP_FLAG:
        return make_finding(checker, HOW_FLAGS_CHANGED, PMU_NO_COUNTER, plain("the flags as before"),
                            plain("the trap flag set"));
    case DAMAGE_TRAPS:
        return make_finding(checker, HOW_EXCEPTION, PMU_NO_COUNTER, words("%lu exceptions", record->reg),
                            words("%lu exceptions", record->value));
    default:
        return exception_finding(record->reg, record->value);
    }
}

void judge_damage(struct checker *checker, const struct record *record)
{
    struct finding finding = damage_finding(checker, record);
    finding.line = record->line;
    finding.tsc = record->tsc;
    checker->this_trial.has_finding = true;
    checker->listener.found(checker->listener.context, &finding, CERTAIN);
}
