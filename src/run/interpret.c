/* The interpreter. It runs the operations of a trial, and those of a handler that is written in the language.
 */
#include "src/run/internal.h"

/* Every operation takes more instructions than this, so an epoch can only be too long. */
enum {
    OP_INSTRUCTIONS = 16
};

static unsigned rank_of(struct runner *r, expr_id id)
{
    int64_t rank = value_of(r, id);
    if (rank >= 0 && rank < r->team->size)
        return (unsigned)rank;
    scenario_error(r, "scenario", "CPU %ld does not exist: this trial has %u", rank, r->team->size);
    return r->rank;
}

static void change_lvtpc(struct runner *r, const struct op *op)
{
    if (!(op->lvtpc.keep & HAL_LVT_NMI))
        hal_collect_interrupts();
    r->driver.lvt = (r->driver.lvt & op->lvtpc.keep) | op->lvtpc.set;
    probe_lvt_write(&r->probe, r->driver.lvt);
}

static void hold_for_move(struct runner *r)
{
    unsigned moves = r->team->moves;
    r->hold = true;
    team_send(r, r->rank, false);
    settle(r);
    r->hold = false;
    if (r->team->moves == moves && !r->trial.failed)
        scenario_error(r, "time-out", "nothing moved the machine");
}

static void run_send(struct runner *r, const struct op *op)
{
    if (!r->nmis)
        r->trial.window_tsc = hal_tsc();
    switch (op->send.verb) {
    case SEND_TO_SELF:
        team_send(r, r->rank, op->send.anonymous);
        break;
    case SEND_TO_NEXT:
        team_send(r, (r->rank + 1) % r->team->size, op->send.anonymous);
        break;
    case SEND_TO_NUMBERED:
        team_send(r, rank_of(r, op->send.value), op->send.anonymous);
        break;
    case SEND_FROM_HANDLER:
        r->nest = op->send.value ? (unsigned)bounded_value(r, op->send.value, 1, 64, "a number of NMIs") : 1;
        break;
    case SEND_AND_HOLD:
        hold_for_move(r);
        break;
    }
}

static void run_check(struct runner *r, const struct op *op)
{
    switch (op->check.verb) {
    case CHECK_REGISTERS:
        units_read_all(&r->units);
        judge_records(r);
        break;
    case CHECK_EXPECTATION:
        run_expectation(r, op->check.statement);
        break;
    case CHECK_MARK:
        run_mark(r, op->check.statement);
        break;
    }
}

static bool jumps(struct runner *r, const struct op *op)
{
    if (op->jump.verb == JUMP_IF_OTHER_CPU)
        return rank_of(r, op->jump.value) != r->rank;
    return op->jump.verb != JUMP_IF_ZERO || !value_of(r, op->jump.value);
}

static void begin_loop(struct runner *r, const struct op_loop *loop)
{
    uint64_t *left = &r->context->loops[loop->depth];
    *left = loop->counter == NO_VARIABLE
                ? (uint64_t)bounded_value(r, loop->turns, 0, SCRIPT_MAX_WORK, "a number of turns")
                : loop->counters;
    for (unsigned i = 0; loop->others && !in_handler(r) && i < r->scenario->counter_count; i++)
        *left &= ~BIT(counter_of(r, r->scenario->counters[i].variable));
}

static void set_buffer(struct runner *r, const struct op *op)
{
    _Static_assert((int)SCRIPT_MAX_BUFFER <= (int)STORE_MOST_RECORDS, "the store must hold them");
    int64_t threshold =
        bounded_value(r, op->buffer.threshold, 1, SCRIPT_MAX_BUFFER + 1, "a number of records");
    int64_t capacity = bounded_value(r, op->buffer.capacity, 1, SCRIPT_MAX_BUFFER, "a number of records");
    if (!driver_set_buffer(&r->driver, (unsigned)threshold, (unsigned)capacity, op->buffer.adaptive))
        scenario_error(r, "scenario", "'buffer' must come before PEBS is enabled");
}

static void set_variable(struct runner *r, const struct op *op)
{
    int64_t value = value_of(r, op->set.value);
    if (op->set.element)
        r->tables[value_of(r, op->set.element)] = value;
    else
        r->context->scope.variables[op->set.variable] = value;
}

const struct op *run_op(struct runner *r, const struct op *op)
{
    struct context *context = r->context;
    switch (op->kind) {
    case OP_DRIVE:
        run_drive(r, &op->drive);
        break;
    case OP_WINDOW:
        run_window(r, op);
        return op + 1 + op->window.steps;
    case OP_WORK: /* It stands only in a window, whose code has it. */
        break;
    case OP_ACCESS:
        run_access(r, &op->access);
        break;
    case OP_SERVE:
        run_service(r, op);
        break;
    case OP_LVTPC:
        change_lvtpc(r, op);
        break;
    case OP_ALLOW_RDPMC:
        r->trial.user_rdpmc = true;
        hal_allow_user_rdpmc(true);
        break;
    case OP_EVENTS:
        run_events(r, &op->events);
        break;
    case OP_BUFFER:
        set_buffer(r, op);
        break;
    case OP_WAIT:
        run_wait(r, op);
        break;
    case OP_SEND:
        run_send(r, op);
        break;
    case OP_CHECK:
        run_check(r, op);
        break;
    case OP_SET:
        set_variable(r, op);
        break;
    case OP_JUMP:
        return jumps(r, op) ? &context->ops[op->jump.to] : op + 1;
    case OP_LOOP:
        begin_loop(r, &op->loop);
        break;
    case OP_NEXT:
        if (!loop_begin_turn(&op->loop, &context->loops[op->loop.depth], context->scope.variables))
            return &context->ops[op->loop.exit];
        break;
    case OP_SKIP:
        skip_scenario(r, op->reason);
        break;
    }
    return op + 1;
}

void run_program(struct runner *r)
{
    const struct op *end = r->program.ops + r->program.count;
    for (const struct op *op = r->program.ops; op < end && !must_stop(r); op = run_op(r, op)) {
        keep_up(r);
        clock_advance(r, OP_INSTRUCTIONS);
        driver_go_on(&r->driver);
        r->probe.line = op->line;
        r->probe.overhead_units++;
    }
}
