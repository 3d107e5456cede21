/* A CPU must hold back an NMI during a handler and after a MOV to SS, and must wake from a halt for one,
 * wherever it comes from. */
#include "src/check/internal.h"

/*
 * The IRET of an SMI handler unblocks NMIs, so a healthy CPU lets one into a handler now and then. A broken
 * CPU does so every time, and never delivers an NMI right after the handler's own IRET.
 */
void judge_blocking(struct checker *checker, const struct record *nmi)
{
    if (!(nmi->flags & RECORD_NESTED)) {
        if (checker->nmi.back_to_back)
            checker->nested_in_a_row = 0;
        return;
    }
    tolerate(checker, TOLERANCE_NESTED);
    if (++checker->nested_in_a_row > 1)
        report_if_repeated(checker, HOW_NOT_BLOCKED, PMU_NO_COUNTER, plain("the NMI after the IRET"),
                           words("%lu in a row inside the handler", checker->nested_in_a_row));
}

/*
 * If both an NMI and the timer came in one halt, the NMI did not wake the CPU. A busy host can cause the
 * same, but not in every repetition. A PMI after the timer proves nothing, since the timer's handler also
 * counts.
 */
void judge_halt(struct checker *checker, const struct record *halt)
{
    bool waited = halt->value & HALT_NMI_FIRST || (halt->value & HALT_NMI && !checker->nmi.by_pmu);
    if (waited && halt->value & HALT_TIMER)
        report_if_repeated(checker, HOW_SLEPT_ON, PMU_NO_COUNTER, plain("the NMI to end the halt"),
                           plain("the timer ended it"));
}

void judge_shadow(struct checker *checker, const struct record *nmi)
{
    if (nmi->flags & RECORD_IN_SHADOW && !tolerate(checker, TOLERANCE_QEMU_SHADOW) &&
        !tolerate(checker, TOLERANCE_IN_SHADOW))
        report(checker, HOW_IN_SHADOW, PMU_NO_COUNTER, plain("one more instruction first"),
               plain("an NMI straight after MOV SS"));
}
