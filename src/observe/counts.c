/* What a counter may hold, given what it held before and what ran in between. */
#include "src/observe/rules.h"

/* A read does not wait for earlier instructions, and no core has more than this many in flight. */
#define READ_LAG_EVENTS 1024U

/* What one access or change of ring may add: its own instructions, and a hypervisor's exit and entry. */
#define ACCESS_EVENTS 64U

/* A stretch of work can be so long that no repetition escapes an SMI. SMIs take less than an eighth of the
 * time. */
#define SMI_SHARE 8U

/* No counter is faster than this. A broken carry is far outside it, and an SMI or a paused host is inside. */
#define EVENTS_PER_TSC 64U
#define EVENTS_PER_INSTRUCTION 16U
#define EVENTS_AT_ONCE (1U << 24)

/* No core retires 64 instructions in a cycle. Reference cycles may tick as slowly as the crystal. */
#define CYCLE_SHIFT 6
#define REFERENCE_CYCLE_SHIFT 14

/* Up to here Haswell's status bit may come back when it is cleared (Linux 25dfc9e357af). */
#define SHORT_PERIOD 32

void forget_counter(struct ledger *ledger, unsigned counter)
{
    uint64_t mask = ledger->pmu->counters[counter].mask;
    ledger->counters[counter] = (struct ledger_counter){
        .history = WRITTEN,
        .bit = BIT(counter),
        .mask = mask,
        .near = mask / 2 < EVENTS_AT_ONCE ? mask / 2 : EVENTS_AT_ONCE,
    };
}

void judge_work(struct ledger *ledger, const struct record *record)
{
    uint32_t instructions = (uint32_t)record->value;
    uint32_t branches = (uint32_t)(record->value >> 32);
    unsigned ring = record->flags & RECORD_USER ? PMU_USER : PMU_KERNEL;
    /* How much of interrupted work came after the handler's last look at the counter is not known. */
    bool certain = ledger->accesses != ledger->resumed && !ledger->freezing;
    ledger->work += instructions;

    for (uint64_t set = ledger->sets.running; set;) {
        struct ledger_counter *counter = &ledger->counters[take_bit(&set)];
        if (!(counter->config.rings & ring))
            continue;
        enum pmu_event event = counter->config.event;
        counter->most += event == PMU_BRANCHES ? branches : instructions;
        if (!certain)
            continue;
        counter->least += LIKELY(event == PMU_INSTRUCTIONS) ? record->extra
                          : event == PMU_BRANCHES           ? branches
                          : event == PMU_OTHER_EVENT        ? 0
                          : event == PMU_REFERENCE_CYCLES   ? record->extra >> REFERENCE_CYCLE_SHIFT
                                                            : record->extra >> CYCLE_SHIFT;
    }
}

static uint64_t reach(const struct ledger_counter *known)
{
    return (hal_tsc() - known->tsc) * EVENTS_PER_TSC + known->most * EVENTS_PER_INSTRUCTION + EVENTS_AT_ONCE;
}

static bool is_negative(const struct ledger_counter *known, uint64_t value)
{
    return (value & known->mask) > known->mask / 2;
}

bool may_have_wrapped(const struct ledger *ledger, unsigned counter)
{
    const struct ledger_counter *known = &ledger->counters[counter];
    uint64_t to_go = -known->value & known->mask;
    return ledger->sets.ran & known->bit && is_negative(known, known->value) &&
           !(known->history & CREDITED) && (to_go <= known->near || to_go <= reach(known));
}

static bool is_unbounded(const struct ledger *ledger, const struct ledger_counter *known)
{
    return ledger->sets.unbounded & known->bit || known->history & UNSTEADY;
}

/* False if the value is impossible whatever the counter did. */
static bool check_width(struct ledger *ledger, unsigned counter, uint64_t value)
{
    uint64_t mask = ledger->counters[counter].mask;
    if (value > mask)
        ledger_accuse(ledger, FOUND_READBACK, counter, "no bit outside 0x%lx", mask, "0x%lx", value);
    return value <= mask;
}

COLD static void check_running(struct ledger *ledger, unsigned counter, uint64_t value, uint64_t events)
{
    const struct ledger_counter *known = &ledger->counters[counter];
    uint64_t lag = known->present ? READ_LAG_EVENTS : 0;
    uint64_t most = known->most + (uint64_t)(ledger->accesses - known->accesses) * ACCESS_EVENTS +
                    (ledger->work - known->work) / SMI_SHARE;
    if (!check_width(ledger, counter, value))
        return;
    if (events > reach(known) || events > known->mask / 2) {
        ledger_accuse(ledger, FOUND_JUMPED, counter, "a little past 0x%lx", known->value, "0x%lx", value);
    } else if (events + lag < known->least) {
        ledger_accuse(ledger, FOUND_UNDERCOUNT, counter, "at least %lu events", known->least - lag,
                      "%lu events", events);
    } else if (events > most && !is_unbounded(ledger, known) && !ledger->doubted && !ledger->unsure) {
        /* An SMI or a host's interrupt adds events too, but not every time. */
        ledger->doubted = true;
        ledger->doubt = ledger_finding(ledger, FOUND_OVERCOUNT, counter, "at most %lu events", most,
                                       "%lu events", events);
    }
}

/* Inside even the narrowest bounds that check_running() could find. */
static bool is_plainly_right(const struct ledger *ledger, const struct ledger_counter *known, uint64_t value,
                             uint64_t events)
{
    return value <= known->mask && events <= known->near && events >= known->least &&
           (events <= known->most + ACCESS_EVENTS || is_unbounded(ledger, known));
}

static void check_wrap(struct ledger *ledger, unsigned counter, uint64_t value)
{
    const struct ledger_counter *known = &ledger->counters[counter];
    uint64_t to_go = -value & known->mask;
    if (is_negative(known, value)) {
        if (UNLIKELY(known->history & CREDITED))
            ledger_accuse(ledger, FOUND_STATUS, counter, "a wrap before the status bit", 0,
                          "%ld events to go", to_go);
    } else if (!is_negative(known, known->value)) {
        ledger->sets.at_zero &= to_go ? ~known->bit : ~0ULL;
    } else if (!(known->history & CREDITED)) {
        certain_overflow(ledger, counter, !to_go);
    }
}

static void sight(struct ledger *ledger, struct ledger_counter *known, uint64_t value)
{
    known->value = value;
    known->tsc = ledger->record->tsc;
    known->accesses = ledger->accesses;
    known->work = ledger->work;
    known->history = known->present;
}

static void start_afresh(struct ledger *ledger, struct ledger_counter *known)
{
    struct ledger_sets *sets = &ledger->sets;
    sets->ran = (sets->ran & ~known->bit) | sets->running;
    sets->unbounded &= ~known->bit;
    known->least = known->most = 0;
}

static void judge_advance(struct ledger *ledger, unsigned counter, uint64_t value)
{
    struct ledger_counter *known = &ledger->counters[counter];
    uint64_t events = (value - known->value) & known->mask;
    uint64_t least = known->least;
    uint64_t most = known->most;
    if (UNLIKELY(!is_plainly_right(ledger, known, value, events)))
        check_running(ledger, counter, value, events);
    check_wrap(ledger, counter, value);
    start_afresh(ledger, known);

    /* What a read of a running counter has missed shows in the next one. */
    if (known->present && UNLIKELY(most > events || least > events)) {
        known->least = least > events ? least - events : 0;
        known->most = most > events ? most - events : 0;
    }
}

COLD static void judge_change_at_rest(struct ledger *ledger, unsigned counter, uint64_t value)
{
    const struct ledger_counter *known = &ledger->counters[counter];
    if (check_width(ledger, counter, value))
        ledger_accuse(ledger, known->history & WRITTEN ? FOUND_READBACK : FOUND_MOVED, counter, "0x%lx",
                      known->value, "0x%lx", value);
    check_wrap(ledger, counter, value);
}

void judge_counter_read(struct ledger *ledger, unsigned counter, uint64_t value)
{
    struct ledger_counter *known = &ledger->counters[counter];
    if (ledger->sets.ran & known->bit) {
        judge_advance(ledger, counter, value);
    } else if (UNLIKELY(value != known->value)) {
        if (!(ledger->pmu->usable & known->bit))
            return;
        judge_change_at_rest(ledger, counter, value);
    }
    sight(ledger, known, value & known->mask);
    if (UNLIKELY(known->period))
        watch_sampling(ledger, counter);
}

void judge_counter_write(struct ledger *ledger, unsigned counter, uint64_t value)
{
    struct ledger_counter *known = &ledger->counters[counter];
    struct ledger_sets *sets = &ledger->sets;
    uint64_t bit = known->bit;
    if (sets->ran & bit) {
        if (UNLIKELY(may_have_wrapped(ledger, counter)))
            possible_overflow(ledger, counter);
        start_afresh(ledger, known);
    }
    sets->owed &= ~bit;
    sets->at_zero &= ~bit;
    sets->short_period = (sets->short_period & ~bit) | ((~value & known->mask) < SHORT_PERIOD - 1 ? bit : 0);
    known->dry = !is_negative(known, value);
    sight(ledger, known, value & known->mask);
    known->history |= WRITTEN;
}
