/* A status bit is set by its counter's wrap and by nothing else, and stays set until software clears it. */
#include "src/observe/rules.h"

static void judge_new_bit(struct ledger *ledger, unsigned counter, uint64_t value)
{
    struct ledger_sets *sets = &ledger->sets;
    uint64_t bit = BIT(counter);
    if (sets->status_maybe & bit) {
        if (sets->unconfirmed & bit)
            confirm_overflow(ledger, counter);
    } else if (sets->may_stick & bit) {
        ledger->totals.stuck += !may_have_wrapped(ledger, counter);
        allow_nmi(ledger);
    } else if (may_have_wrapped(ledger, counter)) {
        certain_overflow(ledger, counter, false);
        ledger->counters[counter].history |= CREDITED;
    } else {
        ledger_accuse(ledger, FOUND_STATUS, counter, "bit %lu clear: no wrap", counter, "0x%lx", value);
    }
}

/* Whatever could have interrupted before does not matter, unless the bit has been set or cleared since. */
static void note_not_wrapped(struct ledger_counter *known)
{
    if (!(known->history & (CLEARED | CREDITED)))
        known->history = (known->history & (UNSTEADY | WRITTEN)) | known->present;
}

APART void judge_status_read(struct ledger *ledger, uint64_t value)
{
    struct ledger_sets *sets = &ledger->sets;
    uint64_t shown = value & ledger->pmu->usable;
    uint64_t absent = sets->status_set & ~shown;
    if (absent)
        ledger_accuse(ledger, FOUND_STATUS, lowest_bit(absent), "bit %lu set", lowest_bit(absent), "0x%lx",
                      value);
    for (uint64_t set = shown & ~sets->status_set; set;)
        judge_new_bit(ledger, take_bit(&set), value);

    sets->status_set = shown;
    sets->status_maybe = sets->at_zero & sets->running & ~shown;
    sets->may_stick = 0;
    for (uint64_t set = sets->ran & ~shown; set;)
        note_not_wrapped(&ledger->counters[take_bit(&set)]);
}

APART void judge_status_clear(struct ledger *ledger, uint64_t value)
{
    struct ledger_sets *sets = &ledger->sets;
    if (pmu_has(ledger->pmu, PMU_INTEL))
        sets->may_stick |= value & sets->short_period;
    sets->status_set &= ~value;
    sets->status_maybe &= ~value;
    for (uint64_t set = value & sets->ran; set;)
        ledger->counters[take_bit(&set)].history |= CLEARED;
}

APART void judge_status_set(struct ledger *ledger, uint64_t value)
{
    uint64_t bits = value & ledger->pmu->usable;
    ledger->sets.status_set |= bits;
    /* Neither vendor says whether this raises an interrupt. */
    bool interrupts = false;
    while (bits)
        interrupts |= ledger->counters[take_bit(&bits)].config.interrupt;
    if (interrupts)
        allow_nmi(ledger);
}
