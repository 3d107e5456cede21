/* Runs a handler that is written in the language, and cuts it short if it goes wrong. */
#include "src/pmu/control.h"
#include "src/run/internal.h"

#include <string.h>

/* For one NMI. This leaves room in the ring for one more line, and for the acknowledgement. */
enum {
    MOST_RECORDS = PROBE_NMI_RESERVE / 2
};

/* The driver calls this from the main line. */
static void run_hook(void *runner, enum hook hook, unsigned counter)
{
    struct runner *r = runner;
    const struct hook_ops *block = &r->handler_program.hooks[hook];
    const struct op *op = r->handler.ops + block->first;
    if (block->first == block->end)
        return;
    r->hook.ops = r->handler.ops;
    r->hook.scope = r->handler.scope;
    r->hook.scope.divided_by_zero = false;
    r->hook.scope.variables[block->counter] = counter;
    r->context = &r->hook;
    for (unsigned count = 0; op < r->handler.ops + block->end && !must_stop(r); count++) {
        if (count == HANDLER_OPS)
            scenario_error(r, "scenario", "the handler's 'on' block ran %d operations, up to its line %u",
                           HANDLER_OPS, op->line);
        r->probe.overhead_units++;
        op = run_op(r, op);
    }
    r->context = &r->main;
}

static void note_stop(void *runner, unsigned counter)
{
    run_hook(runner, HOOK_STOP, counter);
}

static void note_overwrite(void *runner, unsigned counter)
{
    run_hook(runner, HOOK_LOAD, counter);
}

void prepare_handler(struct runner *r)
{
    bool is_own = r->scenario->handler == HANDLER_OWN;
    const struct scenario *text = is_own ? r->scenario : r->assignment->handler;
    r->nmis_in_place = r->handler_line = 0;
    r->handler.ops = NULL;
    if (!is_own && (!text || r->scenario->handler != HANDLER_DRIVER))
        return;
    lower_handler(text, &r->team->counters, &r->handler_program);
    r->handler.ops = r->handler_program.ops;
    r->driver.listener = (struct driver_listener){note_stop, note_overwrite, r};
    r->handler.scope = (struct expr_scope){text->nodes, is_own ? r->variables : r->policy_variables,
                                           term_value, .context = r};
    memset(r->handler.scope.variables, 0, sizeof r->variables);
    memset(r->tables, 0, sizeof r->tables);
}

static bool write_register(struct runner *r, pmu_reg reg, uint64_t value)
{
    const struct pmu *pmu = r->pmu;
    for (uint64_t set = pmu->usable | pmu->samplers; set;) {
        unsigned counter = take_bit(&set);
        if (pmu->registers[reg].counter == counter || pmu->counters[counter].control == reg)
            r->handling.written |= BIT(counter);
    }
    r->handling.cleared |= reg == pmu->shared[ROLE_GLOBAL_CLEAR] ? value : 0;
    return !r->handling.faulted && probe_try_write(&r->probe, reg, value);
}

void run_access(struct runner *r, const struct op_access *access)
{
    struct target target = target_of(r, access);
    uint64_t value;
    if (access->verb == ACCESS_WRITE)
        r->handling.faulted |=
            !target.is_open || !write_register(r, target.reg, value_to_write(r, access, target.reg));
    else if (target.exists &&
             probe_try_read(&r->probe, target.is_open ? target.reg : 0, (uint32_t)target.msr, &value))
        r->handler.scope.variables[access->result] = (int64_t)value;
    else
        r->handling.faulted = true;
}

void run_service(struct runner *r, const struct op *op)
{
    switch (op->serve.service) {
    case SERVICE_RELOAD:
        r->handling.written |= BIT(counter_of(r, op->serve.counter));
        driver_reload(&r->driver, counter_of(r, op->serve.counter));
        break;
    case SERVICE_DRAIN:
        driver_drain(&r->driver);
        break;
    case SERVICE_UNMASK:
        r->handling.unmasked = true;
        probe_lvt_write(&r->probe, r->driver.lvt);
        break;
    case SERVICE_CLAIM:
        r->handling.claim = NMI_HANDLED;
        break;
    case SERVICE_DISOWN: /* A kernel then asks its other sources of NMIs. */
        r->handling.claim = probe_acknowledge_mail(&r->probe) ? NMI_HANDLED : NMI_UNKNOWN;
        break;
    }
}

/* A handler that claims an NMI must serve at least one overflow. Whether it serves all is for a scenario to
 * test. */
static bool has_acknowledged(const struct runner *r)
{
    const struct driver *driver = &r->driver;
    const struct pmu *pmu = r->pmu;
    uint64_t due = r->last.due & (pmu->samplers | (driver->owned & driver->view.armed & driver->view.active));
    uint64_t flags = pmu_has(pmu, PMU_INTEL) ? r->last.status & pmu_pmi_flags(pmu) : 0;
    if (r->last.lvt & ~driver->lvt & HAL_LVT_MASKED && pmu_has(pmu, PMU_AUTO_MASK) && !r->handling.unmasked)
        return false;
    if (r->handling.claim != NMI_HANDLED)
        return true;
    return flags ? r->handling.cleared & flags : !due || r->handling.written & due;
}

/* Whether each run of the handler causes the next NMI, so that the main line never gets to go on. */
static bool holds_the_cpu(struct runner *r, const struct hal_nmi_frame *frame)
{
    bool in_place = r->handling.written && frame->rip == r->last_frame.rip &&
                    frame->rcx == r->last_frame.rcx && r->driver.burst > 1;
    r->last_frame = *frame;
    r->nmis_in_place = in_place ? r->nmis_in_place + 1 : 0;
    return r->nmis_in_place >= NMIS_IN_PLACE;
}

/* Returns false if the handler had to be cut short. */
static bool run_ops(struct runner *r)
{
    uint32_t first_record = r->probe.nmi.head.done;
    const struct op *op = r->handler.ops;
    for (unsigned count = 0; r->handling.claim == NMI_OBSERVED && !r->handling.faulted; count++) {
        r->handler_line = op->line;
        if (count == HANDLER_OPS || r->probe.nmi.head.done - first_record > MOST_RECORDS)
            return false;
        r->probe.overhead_units++;
        op = run_op(r, op);
    }
    return true;
}

enum disposition run_handler(struct runner *r, const struct hal_nmi_frame *frame)
{
    /* A handler that has held the CPU must not cause another NMI before the trial can end. */
    if (r->nmis_in_place >= NMIS_IN_PLACE)
        return NMI_OBSERVED;
    r->handling = (struct handling){frame, .claim = NMI_OBSERVED};
    r->handler.scope.divided_by_zero = false;
    r->driver.burst++;
    struct context *interrupted = r->context;
    r->context = &r->handler;
    bool ended = run_ops(r);
    r->context = interrupted;

    if (r->handling.faulted)
        return NMI_FAULTED;
    if (!ended || holds_the_cpu(r, frame))
        return NMI_ENDLESS;
    return has_acknowledged(r) ? r->handling.claim : NMI_UNACKNOWLEDGED;
}
