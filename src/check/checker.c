/* Hands each record to the rules for its topic: first the checker's own, and then those of each source of
 * NMIs. */
#include "src/check/internal.h"

#include <string.h>

struct learnt checker_learnt(const struct checker *checker)
{
    struct learnt learnt = {checker->causes.timely_nmis, checker->causes.longest_skid,
                            checker->lvtpc.masking_pmis, checker->lvtpc.open_pmis,
                            checker->nested_in_a_row,    {0}};
    memcpy(learnt.tolerances, checker->totals.tolerances, sizeof learnt.tolerances);
    return learnt;
}

void checker_recall_sent(struct checker *checker, unsigned flagged, unsigned anonymous)
{
    checker->sent = (struct sent){flagged, anonymous, flagged, anonymous};
}

void checker_recall(struct checker *checker, const struct learnt *learnt)
{
    /* A log does not say how many shortfalls came before its trial. There were enough, if they made its
     * finding. */
    for (size_t i = 0; i < PMU_FIRST_SAMPLER; i++)
        checker->counters.list[i].past.shortfalls = SHORTFALLS_FOR_A_RULE;
    checker->causes.timely_nmis = learnt->timely_nmis;
    checker->causes.longest_skid = learnt->longest_skid;
    checker->lvtpc.masking_pmis = learnt->masking_pmis;
    checker->lvtpc.open_pmis = learnt->open_pmis;
    checker->nested_in_a_row = learnt->nested_in_a_row;
    memcpy(checker->totals.tolerances, learnt->tolerances, sizeof learnt->tolerances);
}

/*
 * While a cause is pending, it would explain a foreign NMI too. That time is exposure. It becomes blind time
 * only if the cause expires, since otherwise the second of the two NMIs would have been reported.
 */
static void pass_time(struct checker *checker, uint64_t tsc)
{
    uint64_t ticks = checker->tsc ? tsc - checker->tsc : 0;
    checker->tsc = tsc;
    if (checker->unsure)
        add_total(checker, TOTAL_BLIND_TSC, ticks);
    else if (would_explain_foreign_nmi(checker))
        checker->causes.exposure += ticks;
}

static void note_write(struct checker *checker, const struct record *record)
{
    checker->accepted[checker->roles[record->reg]] |= record->value;
    if (checker->nmi.running)
        return;
    checker->last_write.work = checker->work;
    checker->last_write.trial = checker->trial;
    checker->last_write.since_nmi = true;
    checker->last_write.counter = checker->pmu->registers[record->reg].counter;
}

static void note_work(struct checker *checker, const struct record *record)
{
    checker->work += (uint32_t)record->value;
    checker->progress += checker->interrupted ? 0 : (uint32_t)record->value;
}

static void end_epoch(struct checker *checker, const struct record *record UNUSED)
{
    checker->epoch++;
    checker->lvtpc.masked_for_long = checker_blocked(checker);
    expire_causes(checker);
}

static void end_trial(struct checker *checker, const struct record *record UNUSED)
{
    checker->trial++;
    expire_causes(checker);
    gather_old_causes(checker);
    checker->this_trial = (struct this_trial){.work_before = checker->work};
}

static void stop_judging(struct checker *checker, const struct record *record UNUSED)
{
    checker->unsure = true;
}

static void reset(struct checker *checker, const struct record *record UNUSED)
{
    set_lvtpc(checker, HAL_LVT_MASKED);
    checker->unsure = checker->broken = false;
}

static rule *const own_rules[TOPICS] = {
    [REC_WRITE] = note_write,          [REC_WORK] = note_work,      [REC_LVT_READ] = judge_lvt_read,
    [REC_LVT_WRITE] = judge_lvt_write, [REC_NMI] = judge_nmi,       [REC_SNAPSHOT_END] = judge_snapshot_end,
    [REC_NMI_END] = judge_nmi_end,     [REC_EPOCH] = end_epoch,     [REC_HALT] = judge_halt,
    [REC_TRIAL_END] = end_trial,       [REC_UNSURE] = stop_judging, [REC_RESET] = reset,
    [REC_REFUSED] = judge_refused,     [REC_STORM] = judge_storm,   [REC_UNMET] = judge_unmet,
    [REC_DAMAGE] = judge_damage,
};

static void add_rules(struct checker *checker, rule *const rules[TOPICS])
{
    for (unsigned topic = 0; topic < TOPICS; topic++) {
        unsigned kind = topic < RECORD_KINDS ? topic : (topic - RECORD_KINDS) % 2;
        rule **next = checker->rules[topic];
        while (*next)
            next++;
        *next = rules[topic] ? rules[topic] : rules[kind];
    }
}

void checker_init(struct checker *checker, const struct pmu *pmu, const struct pmu_state *clean,
                  const struct calibration *calibration, struct checker_listener listener)
{
    /* PEBS comes before the counters, because its rules need the counters' state from before the record. */
    static const struct source *const all[SOURCES] = {&pebs_source, &counter_source, &ibs_source,
                                                      &sent_source};
    memset(checker, 0, sizeof *checker);
    checker->pmu = pmu;
    checker->clean = clean;
    checker->calibration = calibration;
    checker->listener = listener;
    checker->trial = 1; /* A trial number of 0 elsewhere then means "never". */
    checker->lvtpc.value = HAL_LVT_MASKED;
    for (pmu_reg reg = 1; reg < pmu->register_count; reg++)
        checker->roles[reg] = pmu_is_ours(pmu, reg) ? pmu->registers[reg].role : ROLE_NONE;
    add_rules(checker, own_rules);
    for (unsigned i = 0, count = 0; i < SOURCES; i++) {
        if (all[i]->features & ~pmu->features)
            continue;
        checker->sources[count++] = all[i];
        add_rules(checker, all[i]->rules);
        all[i]->rules[REC_RESET](checker, NULL);
    }
}

uint8_t checker_judge(struct checker *checker, const struct record *record)
{
    unsigned kind = record->kind;
    unsigned topic = record_is_access(record) ? READ_OF(checker->roles[record->reg]) + kind : kind;
    bool of_main_line = !checker->nmi.running && kind != REC_NMI;
    checker->record = record;
    checker->remarks = 0;
    checker->records++;
    if (record->tsc > checker->tsc)
        pass_time(checker, record->tsc);
    if (checker->counters.running)
        count_code_before(checker, record);
    for (rule *const *next = checker->rules[topic]; *next; next++)
        (*next)(checker, record);
    checker->main_records += of_main_line;
    checker->interrupted = !of_main_line;
    checker->earlier_flags = record->flags;
    return checker->remarks;
}

bool checker_has_earlier_causes(const struct checker *checker)
{
    FOR_EACH_CAUSE (cause, checker)
        if (cause->trial != checker->trial)
            return true;
    return false;
}

/*
 * If this trial has had an NMI, that NMI may really have been a stray one or an earlier trial's. The trial's
 * own PMI is then still in flight, and is worth a brief wait before a stop can drop it.
 */
enum checker_wait checker_awaits(const struct checker *checker)
{
    bool had_nmi = checker->nmi.trial == checker->trial;
    enum checker_wait wait = had_nmi && checker->nmi.early ? WAIT_BRIEFLY : WAIT_NOT;
    if (!checker_has_causes(checker))
        return wait;
    FOR_EACH_CAUSE (cause, checker) {
        if (cause->duty != DUTY_MAY)
            return WAIT_LONG;
        if (passes_lvtpc(checker, cause) && (cause->trial == checker->trial || had_nmi))
            wait = cause->source->through_lvtpc && wait != WAIT_FOR_IPI ? WAIT_BRIEFLY : WAIT_FOR_IPI;
    }
    FOR_EACH_SOURCE (source, checker)
        if (source->awaits_handler && source->awaits_handler(checker))
            return WAIT_LONG;
    return wait;
}
