/* The NMI handler. It takes a snapshot for the checker, and then calls the handler that the scenario asks
 * for. */
#include "src/platform.h"
#include "src/run/internal.h"

enum {
    MOST_STORM_NMIS = 256, /* if so many come after the PMU was silenced, NMIs are left blocked */
    HOLD_TURNS = 8192,     /* long enough for a counter near its overflow to get there */

    /* An NMI that a CPU sends itself gets IPI_TIMES its usual time to become pending, and IPI_EXTRA_NS more.
     */
    IPI_TIMES = 8,
    IPI_EXTRA_NS = 10000,
    IPI_TURNS = 16
};

static void acknowledge(struct runner *r, bool masked)
{
    units_acknowledge(&r->units, &r->last);
    if (masked)
        probe_lvt_write(&r->probe, r->driver.lvt);
}

static enum disposition pass_on(struct runner *r, const struct hal_nmi_frame *frame)
{
    bool masked = r->last.lvt & ~r->driver.lvt & HAL_LVT_MASKED;
    if (r->handler.ops) {
        enum disposition disposition = run_handler(r, frame);
        if (disposition != NMI_HANDLED && disposition != NMI_UNKNOWN)
            acknowledge(r, masked);
        return disposition;
    }
    if (r->scenario->handler == HANDLER_DRIVER)
        return driver_handle_nmi(&r->driver, frame, masked);
    if (r->scenario->handler == HANDLER_ACK)
        acknowledge(r, masked);
    else
        probe_acknowledge_mail(&r->probe);
    return NMI_OBSERVED;
}

/* Returns the instructions that have run, as the two waits below do. */
static uint64_t spin(uint32_t turns)
{
    access_spin(turns);
    return (uint64_t)turns * ACCESS_SPIN_INSTRUCTIONS;
}

/* This is the only place where a handler prints. The host must not move the machine until every CPU is here.
 */
static uint64_t hold_for_move(const struct runner *r)
{
    struct team *team = r->team;
    unsigned moves = team->moves;
    bool announced = false;
    uint64_t instructions = spin(HOLD_TURNS);
    team->holding++;
    while (team->moves == moves && !team->abandoned && hal_tsc() < r->deadline_tsc) {
        instructions += spin(HOLD_TURNS);
        if (r->cpu != 0 || team->holding < team->size)
            continue;
        if (!announced)
            platform_log("# waiting for=vm-move");
        announced = true;
        if (hal_serial_poll() == 'M') {
            team->holding = 0;
            team->moves++;
        }
    }
    return instructions;
}

/* The wait has several parts, so that one pause of the CPU cannot use up all of it. */
static uint64_t wait_for_ipi(const struct runner *r)
{
    uint64_t instructions = 0;
    uint64_t ns = r->assignment->calibration.of[CALIBRATED_IPI_NS] + IPI_EXTRA_NS / IPI_TIMES;
    for (unsigned part = 0; part < IPI_TIMES; part++) {
        uint64_t start = hal_tsc();
        do
            instructions += spin(IPI_TURNS);
        while (hal_tsc() - start < ns * r->tsc_per_ms / 1000000);
    }
    return instructions;
}

static void act_inside_handler(struct runner *r)
{
    uint64_t instructions = 0;
    for (; r->nest; r->nest--) {
        mailbox_send(&r->probe.mailbox, r->cpu, false);
        instructions += wait_for_ipi(r);
    }
    probe_check_mail(&r->probe);
    if (r->hold)
        instructions += hold_for_move(r);
    r->hold = false;
    probe_note(&r->probe, REC_UNTIMED, 0, instructions, 0);
}

bool handle_nmi(void *runner, const struct hal_nmi_frame *frame)
{
    struct runner *r = runner;
    if (r->storm) {
        units_silence(&r->units);
        return ++r->storm_nmis < MOST_STORM_NMIS;
    }

    struct place place = place_of_nmi(r, frame);
    probe_enter_nmi(&r->probe, frame, place.records, place.flags);
    r->last = units_snapshot(&r->units);
    r->last.lvt = probe_end_snapshot(&r->probe, place.worked);
    if (r->nmis++ == 0)
        r->first = (struct landing){r->last, r->live, frame->rip, frame->rcx, r->steps[1].extra};

    enum disposition disposition = NMI_OBSERVED;
    if (probe_has_room_for_nmi(&r->probe)) {
        disposition = pass_on(r, frame);
        if (disposition == NMI_UNKNOWN && driver_would_have_waited(&r->driver))
            disposition = NMI_FORGIVEN;
        if (r->nest || r->hold)
            act_inside_handler(r);
    } else {
        put_record(r, REC_UNSURE);
        r->storm = true;
        units_silence(&r->units);
    }
    probe_leave_nmi(&r->probe, disposition, r->handler_line);
    return true;
}
