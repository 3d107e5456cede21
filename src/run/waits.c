/* The waits for NMIs. Each has a bound in epochs or in instructions. */
#include "src/run/internal.h"

enum {
    AWAIT_INSTRUCTIONS = 512 * 1024, /* `await` gives a counter this long to overflow */
    LONGEST_SPIN = 16 * 1024,
    WAIT_OUT_EPOCHS =
        16 * LATEST_NMI_EPOCHS, /* a counter that keeps overflowing always has a cause pending */
    SLEEP_MS = 10
};

/* Each turn of a wait is as long as all turns before it, so that a prompt NMI costs little. */
static void spin(struct runner *r, uint64_t *waited)
{
    if (*waited >= LONGEST_SPIN)
        clock_stamp(r);
    uint32_t retired = probe_spin(&r->probe, *waited < LONGEST_SPIN ? (uint32_t)*waited : LONGEST_SPIN);
    *waited += retired;
    clock_advance(r, retired);
    judge_records(r);
}

/* An NMI that only may come gets twice the time that such an NMI usually takes. */
static bool has_waited_enough(const struct runner *r, uint64_t waited, uint64_t since_tsc)
{
    const uint64_t *usual = r->assignment->calibration.of;
    enum checker_wait wait = checker_awaits(&r->checker);
    if (wait == WAIT_NOT || wait == WAIT_LONG)
        return wait == WAIT_NOT;
    return waited > 2 * usual[CALIBRATED_SKID] &&
           (wait == WAIT_BRIEFLY ||
            hal_tsc() - since_tsc > 2 * usual[CALIBRATED_IPI_NS] * r->tsc_per_ms / 1000000);
}

void wait_for_nmis(struct runner *r)
{
    judge_records(r);
    uint64_t since_tsc = checker_has_causes(&r->checker) ? hal_tsc() : 0;
    for (uint64_t waited = 0; !r->storm && !has_waited_enough(r, waited, since_tsc);)
        spin(r, &waited);
}

void wait_out_causes(struct runner *r)
{
    uint64_t end = r->epoch.number + WAIT_OUT_EPOCHS;
    judge_records(r);
    for (uint64_t waited = 0; checker_has_causes(&r->checker) && !checker_blocked(&r->checker) &&
                              r->epoch.number < end && !r->storm;)
        spin(r, &waited);
}

void settle(struct runner *r)
{
    units_snapshot(&r->units);
    wait_for_nmis(r);
}

static void await(struct runner *r, unsigned count)
{
    for (uint64_t waited = 0; r->nmis < count && waited < AWAIT_INSTRUCTIONS && !must_stop(r);) {
        /* An overflow gets its deadline only when a read shows it. Until then it would explain any NMI. */
        if (waited >= LONGEST_SPIN && !checker_has_causes(&r->checker))
            judge_snapshot(r);
        spin(r, &waited);
    }
    settle(r);
}

/* Waits twice as long as an NMI can be late. By then neither the checker nor the driver expects one. */
static void drain(struct runner *r)
{
    uint64_t waited = LONGEST_SPIN;
    settle(r);
    begin_epoch(r);
    for (uint64_t end = r->epoch.number + 2ULL * LATEST_NMI_EPOCHS; r->epoch.number < end && !r->storm;)
        spin(r, &waited);
    settle(r);
}

/* Each repetition gives a busy host more time to wake the CPU for an NMI before the timer does. */
static void run_sleep(struct runner *r, unsigned ms)
{
    if (is_out_of_time(r))
        return;
    struct hal_halt end = hal_halt(ms * (1 + r->repeater.repeats / 2));
    r->trial.woken |= end.nmi;
    clock_wake(r);
    probe_note(
        &r->probe, REC_HALT, 0,
        (end.nmi ? HALT_NMI : 0U) | (end.timer ? HALT_TIMER : 0U) | (end.nmi_first ? HALT_NMI_FIRST : 0U), 0);
}

void run_wait(struct runner *r, const struct op *op)
{
    expr_id count = op->wait.count;
    switch (op->wait.verb) {
    case WAIT_SETTLE:
        settle(r);
        break;
    case WAIT_NMIS:
        await(r, count ? (unsigned)bounded_value(r, count, 1, 64, "a number of NMIs") : 1);
        break;
    case WAIT_DRAIN:
        drain(r);
        break;
    case WAIT_EARLIER_TRIALS:
        if (checker_has_earlier_causes(&r->checker))
            wait_out_causes(r);
        break;
    case WAIT_SLEEP:
        run_sleep(r, count ? (unsigned)bounded_value(r, count, 1, 64, "a number of milliseconds") : SLEEP_MS);
        break;
    case WAIT_TEAM:
        team_vote(r, false);
        break;
    }
}
