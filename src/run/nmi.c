/* The NMI handler: evidence for the ledger first, then whatever handler the scenario has asked for. */
#include "src/report/log.h"
#include "src/run/worker.h"

/* No trial has this many NMIs. After the fuse, this many more show that the PMU was not their source. */
enum {
    FUSE_NMIS = 100000,
    FUSED_NMIS = 256
};

/* Long enough for an NMI that a CPU sends itself to reach the latch, and for a counter near its wrap to get
 * there. */
enum {
    NEST_TURNS = 64,
    HOLD_TURNS = 8192
};

COLD static void silence(struct worker *w)
{
    const struct pmu *pmu = &w->pmu;
    hal_lvtpc_write(HAL_LVT_MASKED);
    for (uint64_t set = pmu->usable; set;) {
        pmu_reg control = pmu->counters[take_bit(&set)].control;
        hal_wrmsr(pmu->registers[control].msr, w->clean.registers[control]);
    }
}

/* Brings the driver and the line number up to date with a window that the NMI has interrupted. */
static uint32_t main_line_done(struct worker *w, uint64_t rip)
{
    const struct window *window = w->live.window;
    if (!window)
        return access_done(&w->probe.main.head, rip);
    unsigned done = window_steps_done(window, &w->user->frame, rip);
    w->driver.view = w->live.views[done];
    if (done < window->step_count)
        w->probe.line = w->live.steps[done].line;
    return w->live.base + done;
}

static enum disposition handle(struct worker *w, const struct hal_nmi_frame *frame,
                               const struct nmi_entry *entry)
{
    bool masked = entry->lvt & ~w->driver.lvt & HAL_LVT_MASKED;
    if (scenario_of(w)->handler == HANDLER_DRIVER)
        return driver_handle_nmi(&w->driver, frame, masked);
    if (scenario_of(w)->handler == HANDLER_ACK)
        driver_acknowledge_nmi(&w->driver, entry->status, masked);
    mailbox_acknowledge(&w->mailbox);
    return NMI_OBSERVED;
}

/* The one place where a handler prints: the host must not move the machine until every CPU is in here. */
COLD static void hold_for_move(struct worker *w)
{
    struct team *team = w->team;
    unsigned moves = team->moves;
    bool announced = false;
    access_spin(HOLD_TURNS);
    team->holding++;
    while (team->moves == moves && !team->abandoned && hal_tsc() < w->machine->deadline_tsc) {
        access_spin(HOLD_TURNS);
        if (w->cpu != 0 || team->holding < team->size)
            continue;
        if (!announced)
            log_line("# waiting for=vm-move");
        announced = true;
        if (hal_serial_poll() == 'M') {
            team->holding = 0;
            team->moves++;
        }
    }
}

APART static void act_inside_handler(struct worker *w)
{
    for (; w->trial.nest; w->trial.nest--) {
        mailbox_send(&w->mailbox, w->cpu, false);
        access_spin(NEST_TURNS);
    }
    if (w->trial.hold)
        hold_for_move(w);
    w->trial.hold = false;
}

HOT bool worker_nmi(void *worker, const struct hal_nmi_frame *frame)
{
    struct worker *w = worker;
    struct nmi_sighting *sighting = &w->sighting;
    if (w->fused) {
        silence(w);
        return ++w->fused_nmis < FUSED_NMIS;
    }

    sighting->last = probe_enter_nmi(&w->probe, frame->rip, main_line_done(w, frame->rip));
    if (w->trial.nmis++ == 0)
        *sighting = (struct nmi_sighting){sighting->last, sighting->last,
                                          w->live.window, frame->rip,
                                          frame->rcx,     w->live.window ? w->live.steps[1].extra : 0};
    enum disposition disposition = NMI_OBSERVED;
    if (probe_has_room_for_nmi(&w->probe) && w->trial.nmis < FUSE_NMIS) {
        disposition = handle(w, frame, &sighting->last);
        if (UNLIKELY(w->trial.nest | w->trial.hold))
            act_inside_handler(w);
    } else {
        probe_note(&w->probe, REC_UNSURE, 0, 0, 0);
        worker_fuse(w);
        silence(w);
    }
    probe_leave_nmi(&w->probe, disposition);
    if (UNLIKELY(ring_backlog(&w->probe.nmi) >= BACKLOG_RECORDS))
        w->alerted = true;
    return true;
}
