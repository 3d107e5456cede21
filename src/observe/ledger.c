/* Merges the probe's two rings into one order, and hands each record to its rule. */
#include "src/lib/text.h"
#include "src/observe/rules.h"

void ledger_reset(struct ledger *ledger, const struct pmu_state *clean, uint32_t lvt)
{
    ledger->state = *clean;
    ledger->gate =
        pmu_has(ledger->pmu, PMU_GLOBAL) ? clean->registers[ledger->pmu->shared[ROLE_GLOBAL_CONTROL]] : ~0ULL;
    ledger->lvt = lvt;
    ledger->young += ledger->held;
    ledger->held = 0;
    ledger->sets = (struct ledger_sets){0};
    for (unsigned counter = 0; counter < PMU_COUNTERS; counter++)
        forget_counter(ledger, counter);
    ledger->unsure = ledger->freezing = ledger->broken = false;
    ledger->last_overflow = PMU_NO_COUNTER;
}

COLD struct finding ledger_finding(const struct ledger *ledger, enum finding_kind kind, unsigned counter,
                                   const char *expected_format, uint64_t expected, const char *seen_format,
                                   uint64_t seen)
{
    const struct record *record = ledger->record;
    struct finding finding = {
        .kind = (uint8_t)kind,
        .counter = (uint8_t)counter,
        .blames_driver = finding_types[kind].blames_driver,
        .line = record ? record->line : 0,
        .rip = ledger->nmi_rip,
        .tsc = record ? record->tsc : hal_tsc(),
    };
    text_format(finding.expected, sizeof finding.expected, expected_format, expected);
    text_format(finding.seen, sizeof finding.seen, seen_format, seen);
    return finding;
}

COLD void ledger_accuse(struct ledger *ledger, enum finding_kind kind, unsigned counter,
                        const char *expected_format, uint64_t expected, const char *seen_format,
                        uint64_t seen)
{
    /* After the platform's first failure in a trial, only the NMIs that it adds or loses still count. */
    if (ledger->unsure || (ledger->broken && kind > FOUND_LOST))
        return;
    struct finding finding =
        ledger_finding(ledger, kind, counter, expected_format, expected, seen_format, seen);
    ledger->broken |= !finding.blames_driver;
    ledger->totals.stray += kind == FOUND_UNEXPLAINED || kind == FOUND_UNCLAIMED;
    ledger->totals.lost += kind == FOUND_LOST;
    ledger->found(ledger->context, &finding);
}

static void judge_read(struct ledger *ledger, const struct record *record)
{
    const struct pmu_register *r = &ledger->pmu->registers[record->reg];
    if (r->role <= ROLE_NARROW)
        judge_counter_read(ledger, r->counter, record->value);
    else if (r->role == ROLE_GLOBAL_STATUS)
        judge_status_read(ledger, record->value);
    else
        judge_control_read(ledger, record->reg, record->value);
}

static void judge_write(struct ledger *ledger, const struct record *record)
{
    const struct pmu_register *r = &ledger->pmu->registers[record->reg];
    if (r->role <= ROLE_NARROW)
        judge_counter_write(ledger, r->counter,
                            r->role == ROLE_NARROW ? (uint64_t)(int64_t)(int32_t)record->value
                                                   : record->value);
    else if (LIKELY(r->role < ROLE_GLOBAL_CLEAR || r->role > ROLE_GLOBAL_SET))
        judge_control_write(ledger, record->reg, record->value);
    else if (r->role == ROLE_GLOBAL_CLEAR)
        judge_status_clear(ledger, record->value);
    else
        judge_status_set(ledger, record->value);
}

APART static void judge_rare(struct ledger *ledger, const struct record *record)
{
    if (record->kind == REC_LVT_WRITE)
        judge_lvt_write(ledger, (uint32_t)record->value);
    else if (record->kind == REC_SENT)
        judge_sent(ledger, (unsigned)record->value, record->extra);
    else if (record->kind == REC_EPOCH)
        judge_epoch(ledger);
    else if (record->kind == REC_UNSURE)
        ledger->unsure = true;
    else if (record->kind >= REC_START && record->kind <= REC_THROTTLE)
        judge_promise(ledger, record);
}

/* False after the last record of an NMI. */
static bool judge_record(struct ledger *ledger, struct record *record)
{
    ledger->record = record;
    ledger->accesses++;
    ledger->sets.unbounded |= ledger->sets.exposed & ((record->flags & RECORD_TIGHT) - 1ULL);

    if (record->kind == REC_READ) {
        judge_read(ledger, record);
    } else if (record->kind == REC_WRITE) {
        judge_write(ledger, record);
    } else if (record->kind == REC_WORK) {
        judge_work(ledger, record);
    } else if (record->kind == REC_NMI) {
        judge_nmi(ledger, record);
    } else if (record->kind == REC_NMI_END) {
        judge_nmi_end(ledger, record);
        return false;
    } else if (record->kind == REC_LVT_READ) {
        if (ledger->gathering)
            judge_evidence(ledger, (uint32_t)record->value);
        judge_lvt_read(ledger, (uint32_t)record->value);
    } else {
        judge_rare(ledger, record);
    }
    return true;
}

HOT void ledger_judge(struct ledger *ledger, struct probe *probe)
{
    probe_check_mail(probe);
    for (;;) {
        struct probe_ring *ring = &probe->main;
        uint32_t count = probe_records_before(probe, ring->tail, probe->nmi.tail);
        if (!count) {
            ring = &probe->nmi;
            count = ring_backlog(ring);
        }
        if (!count)
            break;
        uint32_t at = ring->tail;
        for (uint32_t end = at + count; at != end;)
            if (!judge_record(ledger, ring_record(ring, at++)))
                break;
        ring->tail = at;
    }
    ledger->record = NULL;
}
