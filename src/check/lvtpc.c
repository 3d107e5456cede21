/* LVTPC lets a PMI pass or blocks it. On Intel a PMI also masks LVTPC, which tells it from any other NMI. */
#include "src/check/internal.h"

#define DELIVERY_STATUS 0x1000U

/* This CPU has shown that it keeps a PMI pending under the mask, and delivers it after the unmask. */
static bool holds_pmis(const struct checker *checker)
{
    return checker->totals.tolerances[TOLERANCE_AFTER_UNMASK] > 0;
}

bool passes_lvtpc(const struct checker *checker, const struct cause *cause)
{
    const struct lvtpc *lvtpc = &checker->lvtpc;
    if (!cause->behind_mask)
        return true;
    return cause->unmasked &&
           (!checker_blocked(checker) || checker->progress - lvtpc->open_until <= PASSED_INSTRUCTIONS ||
            (holds_pmis(checker) && lvtpc->held_may_come));
}

/* The recorded instructions so far. In a handler they include the known part of the work that it interrupted.
 */
static uint64_t work_so_far(const struct checker *checker)
{
    return checker->nmi.running ? checker->nmi.work : checker->work;
}

/* A PMI would have set the mask bit, unless an unmask just before the NMI has cleared it again. */
bool is_no_pmi(const struct checker *checker, uint32_t lvt)
{
    const struct lvtpc *lvtpc = &checker->lvtpc;
    bool just_unmasked = checker->main_records - lvtpc->unmasked_at <= PASSED_RECORDS &&
                         work_so_far(checker) <= lvtpc->unmasked_work + PASSED_INSTRUCTIONS;
    return pmu_has(checker->pmu, PMU_AUTO_MASK) && !(lvt & HAL_LVT_MASKED) && !just_unmasked;
}

bool fits_mask_bit(const struct checker *checker, const struct cause *cause, uint32_t lvt)
{
    return !cause->source->through_lvtpc || cause->lvtpc_mask_unreliable || !is_no_pmi(checker, lvt);
}

/*
 * If this CPU's PMIs do not usually mask LVTPC, the NMI was one more such PMI. Otherwise it was probably
 * foreign. If a PMI is owed, the decision waits until that PMI has come or is lost.
 */
enum open_nmi judge_open_nmi(struct checker *checker, const struct cause *cause, uint32_t lvt)
{
    struct lvtpc *lvtpc = &checker->lvtpc;
    struct finding finding =
        make_finding(checker, HOW_STAYED_OPEN, cause->counter, hex(lvt | HAL_LVT_MASKED), hex(lvt));
    if (lvtpc->masking_pmis <= lvtpc->open_pmis) {
        lvtpc->open_pmis++;
        report_finding(checker, &finding, CERTAIN);
        return OPEN_WAS_PMI;
    }
    if (cause->duty != DUTY_MUST || lvtpc->undecided)
        return OPEN_WAS_FOREIGN;
    lvtpc->undecided = true;
    lvtpc->open_nmi = finding;
    return OPEN_UNDECIDED;
}

bool decide_open_nmi(struct checker *checker, const struct cause *cause, bool was_pmi)
{
    struct lvtpc *lvtpc = &checker->lvtpc;
    if (!lvtpc->undecided || !cause->source->through_lvtpc || cause->counter != lvtpc->open_nmi.counter)
        return false;
    struct finding foreign = make_finding(checker, HOW_FOREIGN, PMU_NO_COUNTER, plain("no NMI"),
                                          plain("an NMI that left LVTPC unmasked"));
    foreign.line = lvtpc->open_nmi.line;
    foreign.rip = lvtpc->open_nmi.rip;
    foreign.tsc = lvtpc->open_nmi.tsc;
    lvtpc->undecided = false;
    lvtpc->open_pmis += was_pmi;
    report_finding(checker, was_pmi ? &lvtpc->open_nmi : &foreign, CERTAIN);
    return true;
}

/*
 * A PMI that met the mask may have been pending until now, so its deadline starts again. If causes have
 * expired under the mask, one new cause stands for them all, because only one PMI can be pending.
 */
static void unmask(struct checker *checker)
{
    struct lvtpc *lvtpc = &checker->lvtpc;
    FOR_EACH_CAUSE (cause, checker) {
        if (!cause->source->through_lvtpc)
            continue;
        if (lvtpc->masked_for_long || (cause->behind_mask && !cause->unmasked))
            renew_cause(checker, cause);
        cause->unmasked = cause->behind_mask;
        cause->lvtpc_mask_unreliable |= !checker->nmi.running;
    }
    if (lvtpc->holding)
        raise_cause(checker,
                    (struct cause){lvtpc->holding, PMU_NO_COUNTER, .tolerance = TOLERANCE_AFTER_UNMASK,
                                   .unlikely = true, .expires_with_trial = !holds_pmis(checker),
                                   .behind_mask = true},
                    0);
    lvtpc->holding = NULL;
    lvtpc->masked_for_long = false;
    lvtpc->held_may_come = true;
}

void set_lvtpc(struct checker *checker, uint32_t value)
{
    struct lvtpc *lvtpc = &checker->lvtpc;
    bool was_blocked = checker_blocked(checker);
    lvtpc->value = value;
    FOR_EACH_CAUSE (cause, checker)
        if (cause->source->through_lvtpc)
            release_cause(checker, cause, TOLERANCE_DROPPED_BY_WRITE);
    if (!was_blocked)
        lvtpc->open_until = checker->progress;
    if (!(value & HAL_LVT_MASKED)) {
        lvtpc->unmasked_at = checker->main_records;
        lvtpc->unmasked_work = work_so_far(checker);
    }
    if (was_blocked && !checker_blocked(checker))
        unmask(checker);
}

void judge_lvt_write(struct checker *checker, const struct record *record)
{
    set_lvtpc(checker, (uint32_t)record->value);
}

static bool pmi_is_possible(const struct checker *checker)
{
    bool possible = (checker->nmi.running && checker->nmi.explained) || checker->lvtpc.holding;
    FOR_EACH_CAUSE (cause, checker)
        possible |= cause->source->through_lvtpc;
    FOR_EACH_SOURCE (source, checker)
        possible = possible || (source->may_have_unseen_cause && source->may_have_unseen_cause(checker));
    return possible;
}

void judge_lvt_read(struct checker *checker, const struct record *record)
{
    uint32_t known = checker->lvtpc.value;
    uint32_t value = (uint32_t)record->value & ~DELIVERY_STATUS;
    if (value == known)
        return;
    bool masked_itself = value == (known | HAL_LVT_MASKED);
    if (!masked_itself || !pmu_has(checker->pmu, PMU_AUTO_MASK) || !pmi_is_possible(checker))
        report(checker, masked_itself ? HOW_MASKED_ITSELF : HOW_LVTPC_CHANGED, PMU_NO_COUNTER, hex(known),
               hex(value));
    set_lvtpc(checker, value);
}
