/*
 * Failures that the image notices by itself and puts on record: a refused write, a storm, a failed `expect`.
 * A refused write and a storm are reported even while the order of the other records is unsure.
 */
#include "src/check/internal.h"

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
