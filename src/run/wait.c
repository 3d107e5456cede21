#include "src/run/worker.h"

/*
 * An epoch is longer than an NMI can be late: five times the longest skid reported (rr issue 2720), and half
 * a millisecond. An NMI that is owed gets ten epochs before it is called lost.
 */
enum {
    EPOCH_INSTRUCTIONS = 256 * 1024,
    EPOCH_US = 500,
    OWED_EPOCHS = 10
};

/* `await` gives a counter this long to reach its wrap. */
enum {
    AWAIT_INSTRUCTIONS = 512 * 1024
};

enum {
    LONGEST_SPIN = 16 * 1024
};

void note_time(struct worker *w)
{
    uint64_t now = hal_tsc();
    w->outcome.totals.pauses += now - w->probe.main.tsc > w->machine->pause_tsc;
    w->probe.main.tsc = now;
}

void note_awake(struct worker *w)
{
    w->probe.main.tsc = hal_tsc();
}

APART bool out_of_time(struct worker *w)
{
    if (hal_tsc() < w->machine->deadline_tsc)
        return false;
    worker_error(w, "time-out", "the scenario ran past its time limit");
    return true;
}

APART static void end_epoch_if_due(struct worker *w)
{
    uint64_t now = hal_tsc();
    if (now - w->clock_tsc < hal_tsc_per_ms() * EPOCH_US / 1000)
        return;
    w->clock_work = 0;
    w->clock_tsc = now;
    if (!out_of_time(w) && mailbox_sending(&w->mailbox))
        return;
    w->epochs++;
    judge(w);
    if (ledger_blocked(&w->ledger) || ledger_owed(&w->ledger))
        return;
    probe_note(&w->probe, REC_EPOCH, 0, 0, 0);
    driver_tick(&w->driver);
}

void advance_clock(struct worker *w, uint64_t instructions)
{
    w->clock_work += instructions;
    if (UNLIKELY(w->clock_work >= EPOCH_INSTRUCTIONS))
        end_epoch_if_due(w);
}

/* Each turn of a wait is as long as all before it, so that a prompt NMI costs little. */
static void spin(struct worker *w, uint64_t *waited)
{
    if (*waited >= LONGEST_SPIN) {
        trace_fetch(&w->trace, &w->probe, w->ledger.accesses);
        note_time(w);
    }
    uint32_t retired = probe_spin(&w->probe, *waited < LONGEST_SPIN ? (uint32_t)*waited : LONGEST_SPIN);
    *waited += retired;
    advance_clock(w, retired);
    keep_up(w);
}

APART void wait_for_nmis(struct worker *w)
{
    struct ledger *ledger = &w->ledger;
    uint64_t first_epoch = w->epochs;
    uint64_t waited = 0;
    for (judge(w); !w->fused; judge(w)) {
        if (ledger_owed(ledger) || ledger_unreported(ledger)) {
            bool may_come = ledger_owed(ledger) || ledger_allowance(ledger);
            if (!may_come || w->epochs - first_epoch > OWED_EPOCHS) {
                probe_witness(&w->probe);
                judge(w);
                ledger_overdue(ledger);
                return;
            }
        } else if (!ledger_expecting(ledger) || waited > 2 * w->machine->skid) {
            return;
        }
        spin(w, &waited);
    }
}

void settle(struct worker *w)
{
    probe_witness(&w->probe);
    ledger_judge(&w->ledger, &w->probe);
    if (UNLIKELY(ledger_may_wait(&w->ledger)))
        wait_for_nmis(w);
}

void await_nmis(struct worker *w, unsigned count)
{
    for (uint64_t waited = 0; w->trial.nmis < count && waited < AWAIT_INSTRUCTIONS && !must_stop(w);)
        spin(w, &waited);
    settle(w);
}

/* Two whole epochs end every allowance of the ledger, and every credit of the driver. */
APART void drain(struct worker *w)
{
    uint64_t waited = LONGEST_SPIN;
    settle(w);
    w->clock_work = 0;
    w->clock_tsc = hal_tsc();
    for (uint64_t end = w->epochs + 2; w->epochs < end && !w->fused;)
        spin(w, &waited);
    settle(w);
}
