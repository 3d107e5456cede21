/* An overflow or a sender allows one NMI. Some also owe one, and any NMI that comes after them pays that
 * debt. */
#include "src/observe/rules.h"

void allow_nmi(struct ledger *ledger)
{
    if (ledger_blocked(ledger))
        ledger->held++;
    else
        ledger->young++;
}

/* False if the counter ran without its interrupt bit all the while. */
static bool allow_for_wrap(struct ledger *ledger, const struct ledger_counter *known)
{
    if (LIKELY(known->history & MAY_INTERRUPT))
        ledger->young++;
    else if (known->history & MAY_INTERRUPT_MASKED)
        allow_nmi(ledger);
    else
        return false;
    if (UNLIKELY(known->history & SAW_UNMASK))
        allow_nmi(ledger);
    return true;
}

void certain_overflow(struct ledger *ledger, unsigned counter, bool at_zero)
{
    struct ledger_counter *known = &ledger->counters[counter];
    struct ledger_sets *sets = &ledger->sets;
    uint64_t bit = known->bit;
    ledger->totals.overflows++;
    ledger->last_overflow = (uint8_t)counter;
    ledger->record->flags |= RECORD_WRAPPED;
    sets->put_by &= ~bit;
    if (UNLIKELY(at_zero))
        sets->at_zero |= bit;
    if (UNLIKELY(at_zero || known->history & CLEARED))
        sets->status_maybe |= bit;
    else
        sets->status_set |= bit;

    if (!allow_for_wrap(ledger, known)) {
        known->dry = true;
        return;
    }
    ledger->unmatched++;
    if (!at_zero && known->present && !(known->history & NEED_NOT_INTERRUPT))
        sets->owed |= bit;
}

APART void possible_overflow(struct ledger *ledger, unsigned counter)
{
    ledger->sets.status_maybe |= BIT(counter);
    if (allow_for_wrap(ledger, &ledger->counters[counter]))
        ledger->sets.unconfirmed |= BIT(counter);
}

APART void confirm_overflow(struct ledger *ledger, unsigned counter)
{
    ledger->sets.unconfirmed &= ~BIT(counter);
    ledger->totals.overflows++;
    ledger->unmatched++;
    ledger->last_overflow = (uint8_t)counter;
    ledger->record->flags |= RECORD_WRAPPED;
}

void judge_nmi(struct ledger *ledger, const struct record *record)
{
    ledger->totals.nmis++;
    ledger->nmi_rip = record->value;
    ledger->gathering = true;
    ledger->sets.unbounded |= ledger->sets.running;
}

/* Which cause this NMI had is a guess, and only the statistics depend on it. */
static void match_cause(struct ledger *ledger)
{
    const struct ledger_sets *sets = &ledger->sets;
    bool overwritten = !ledger->unmatched && !ledger->sent_ahead && sets->unconfirmed;
    if (overwritten)
        confirm_overflow(ledger, lowest_bit(sets->unconfirmed));
    if (ledger->unmatched) {
        ledger->unmatched--;
        ledger->totals.late += overwritten || !(sets->running & BIT(ledger->last_overflow % PMU_COUNTERS));
    }
    ledger->overtaken = ledger->unmatched;
}

void judge_evidence(struct ledger *ledger, uint32_t lvt)
{
    struct ledger_sets *sets = &ledger->sets;
    unsigned allowance = ledger_allowance(ledger);
    bool stayed_open = pmu_has(ledger->pmu, PMU_AUTO_MASK) && !(lvt & HAL_LVT_MASKED);
    /* With no allowance but those that are owed, this NMI is surely a PMI. */
    if (UNLIKELY(stayed_open) && sets->owed && allowance == count_bits(sets->owed))
        ledger_accuse(ledger, FOUND_LVTPC, lowest_bit(sets->owed), "0x%lx", lvt | HAL_LVT_MASKED, "0x%lx",
                      lvt);
    ledger->gathering = ledger->sent_owed = false;
    sets->owed = 0;
    ledger->explained = allowance > 0;
    if (!ledger->explained) {
        ledger_accuse(ledger, FOUND_UNEXPLAINED, ledger->last_overflow, "no NMI", 0,
                      "an NMI with no cause left", 0);
        return;
    }
    if (ledger->old)
        ledger->old--;
    else
        ledger->young--;
    match_cause(ledger);
}

void judge_sent(struct ledger *ledger, unsigned flagged, unsigned anonymous)
{
    /* The main line's look at the mailbox may be older than a handler's. */
    unsigned fresh_flagged = (int)(flagged - ledger->flagged) > 0 ? flagged - ledger->flagged : 0;
    unsigned fresh_anonymous = (int)(anonymous - ledger->anonymous) > 0 ? anonymous - ledger->anonymous : 0;
    unsigned fresh = fresh_flagged + fresh_anonymous;
    ledger->flagged += fresh_flagged;
    ledger->anonymous += fresh_anonymous;
    ledger->young += fresh;
    ledger->sent_ahead += fresh;
    ledger->totals.sent += fresh;
    ledger->sent_owed |= fresh > 0;
}

/* The handler may have seen a flag that was raised after this NMI's evidence had closed. */
APART static void judge_acknowledged(struct ledger *ledger, unsigned acknowledged)
{
    bool sent_owed = ledger->sent_owed;
    judge_sent(ledger, acknowledged, ledger->anonymous);
    ledger->sent_owed = sent_owed;
    ledger->totals.reported += acknowledged - ledger->acknowledged;
    ledger->acknowledged = acknowledged;
}

void judge_nmi_end(struct ledger *ledger, const struct record *record)
{
    if (UNLIKELY((int)((unsigned)record->value - ledger->acknowledged) > 0))
        judge_acknowledged(ledger, (unsigned)record->value);

    bool disowned = record->extra == NMI_UNKNOWN || record->extra == NMI_OBSERVED;
    if (ledger->explained && disowned && ledger->anonymous != ledger->anonymous_settled) {
        ledger->anonymous_settled++;
        ledger->totals.reported++;
    } else if (ledger->explained && record->extra == NMI_UNKNOWN && !ledger->sent_ahead) {
        ledger_accuse(ledger, FOUND_UNCLAIMED, ledger->last_overflow, "the driver to claim it", 0,
                      "an unknown NMI", 0);
    }
    if (ledger->sent_ahead > ledger_allowance(ledger))
        ledger->sent_ahead = ledger_allowance(ledger);
    ledger->explained = false;
    ledger->resumed = ledger->accesses + 1;
}

void judge_epoch(struct ledger *ledger)
{
    if (ledger_blocked(ledger))
        return;
    /* A counter may wait at exactly 0 for any time, so an allowance that it has not used is put by for it. */
    struct ledger_sets *sets = &ledger->sets;
    for (uint64_t set = sets->at_zero & ~sets->put_by; set && ledger->old; ledger->old--) {
        uint64_t bit = BIT(take_bit(&set));
        ledger->young += (sets->running & bit) != 0;
        sets->put_by |= bit & ~sets->running;
    }
    ledger->old = ledger->young;
    ledger->young = 0;
    if (ledger->sent_ahead > ledger->old)
        ledger->sent_ahead = ledger->old;
}

COLD void ledger_overdue(struct ledger *ledger)
{
    struct ledger_sets *sets = &ledger->sets;
    unsigned unreported =
        ledger->flagged - ledger->acknowledged + ledger->anonymous - ledger->anonymous_settled;
    if (sets->owed) {
        unsigned counter = lowest_bit(sets->owed);
        ledger_accuse(ledger, FOUND_LOST, counter, "an NMI", 0, "none %lu events after the wrap",
                      ledger->counters[counter].value);
    } else if (ledger->sent_owed) {
        ledger_accuse(ledger, FOUND_LOST, PMU_NO_COUNTER, "the NMI that was sent", 0, "none", 0);
    } else if (unreported) {
        ledger_accuse(ledger, FOUND_SWALLOWED, PMU_NO_COUNTER, "%lu foreign NMIs reported", unreported,
                      "none", 0);
    }
    sets->owed = 0;
    ledger->sent_owed = false;
    ledger->acknowledged = ledger->flagged;
    ledger->anonymous_settled = ledger->anonymous;
}

void ledger_cancel_allowances(struct ledger *ledger)
{
    ledger->young = ledger->old = ledger->held = ledger->sent_ahead = 0;
}

void ledger_end_trial(struct ledger *ledger)
{
    ledger->totals.merged += ledger->overtaken;
    ledger->totals.dropped += ledger->unmatched - ledger->overtaken;
    ledger->unmatched = ledger->overtaken = 0;
    ledger->sets.unconfirmed = ledger->sets.at_zero = ledger->sets.put_by = 0;
    ledger->doubted = false;
    for (uint64_t set = ledger->sets.started; set;)
        ledger->counters[take_bit(&set)].period = 0;
    ledger->sets.started = 0;
}
