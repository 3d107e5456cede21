/* Runs a scenario's statements. */
#include "src/run/worker.h"

/* Fewer than any statement takes, so that the clock can only be slow. */
enum {
    STATEMENT_INSTRUCTIONS = 8
};

typedef void statement_action(struct worker *w, const struct statement *s);

static unsigned first_inside(const struct worker *w, const struct statement *block)
{
    return (unsigned)(block - scenario_of(w)->statements) + 1;
}

HOT static void run_inside(struct worker *w, unsigned first, unsigned end)
{
    keep_up(w);
    run_statements(w, first, end);
}

static void branch(struct worker *w, const struct statement *s, bool taken)
{
    run_inside(w, taken ? first_inside(w, s) : s->otherwise, taken ? s->otherwise : s->end);
}

static void do_if(struct worker *w, const struct statement *s)
{
    branch(w, s, value_of(w, s->value));
}

static unsigned rank_of(struct worker *w, expr_id id)
{
    int64_t rank = value_of(w, id);
    if (rank >= 0 && rank < w->team->size)
        return (unsigned)rank;
    worker_error(w, "scenario", "CPU %ld does not exist: this trial has %u", rank, w->team->size);
    return w->rank;
}

static void do_on(struct worker *w, const struct statement *s)
{
    branch(w, s, rank_of(w, s->value) == w->rank);
}

static void do_loop(struct worker *w, const struct statement *s)
{
    int64_t turns = bounded_value(w, s->value, 0, SCRIPT_MAX_WORK, "a number of turns");
    for (; turns > 0 && !must_stop(w) && s->end > first_inside(w, s); turns--)
        run_inside(w, first_inside(w, s), s->end);
}

static void do_for(struct worker *w, const struct statement *s)
{
    const struct scenario *scenario = scenario_of(w);
    uint64_t counters = counters_for(w, s->variable);
    for (unsigned i = 0; s->others && i < scenario->counter_count; i++)
        counters &= ~BIT(counter_of(w, scenario->counters[i].variable));
    while (counters && !must_stop(w)) {
        w->scope.variables[s->variable] = take_bit(&counters);
        run_inside(w, first_inside(w, s), s->end);
    }
}

static void do_driver_step(struct worker *w, const struct statement *s)
{
    struct driver_write write;
    if (plan_driver_step(w, s, &write))
        driver_apply(&w->driver, write);
}

static void do_lvt(struct worker *w, const struct statement *s)
{
    uint32_t lvt = w->driver.lvt;
    if (s->kind == DO_ROUTE) {
        hal_collect_interrupts();
        lvt = (lvt & HAL_LVT_MASKED) | (s->vector ? HAL_LVT_VECTOR : HAL_LVT_NMI);
    } else {
        lvt = (lvt & ~HAL_LVT_MASKED) | (s->kind == DO_MASK ? HAL_LVT_MASKED : 0);
    }
    w->driver.lvt = lvt;
    probe_lvt_write(&w->probe, lvt);
}

static void do_send(struct worker *w, const struct statement *s)
{
    unsigned rank = s->mode == SEND_SELF   ? w->rank
                    : s->mode == SEND_NEXT ? (w->rank + 1) % w->team->size
                                           : rank_of(w, s->value);
    struct worker *target = team_member(w, rank);
    mailbox_send(&target->mailbox, target->cpu, s->anonymous);
}

static unsigned count_of(struct worker *w, const struct statement *s)
{
    return s->value ? (unsigned)bounded_value(w, s->value, 1, 64, "a number of NMIs") : 1;
}

static void do_move(struct worker *w, const struct statement *s)
{
    (void)s;
    unsigned moves = w->team->moves;
    w->trial.hold = true;
    mailbox_send(&w->mailbox, w->cpu, false);
    settle(w);
    if (w->team->moves == moves && !w->trial.failed)
        worker_error(w, "time-out", "nothing moved the machine");
}

static void do_wait(struct worker *w, const struct statement *s)
{
    if (s->kind == DO_AWAIT) {
        await_nmis(w, count_of(w, s));
    } else if (s->kind == DO_DRAIN) {
        drain(w);
    } else if (s->kind == DO_SYNC) {
        team_sync(w);
    } else if (!out_of_time(w)) {
        hal_sleep();
        note_awake(w);
    }
}

static void do_events(struct worker *w, const struct statement *s)
{
    if (s->kind == DO_SWITCH)
        switch_task(w, s->variable);
    else if (s->kind == DO_ADD)
        add_events(w, &s->group);
    else if (s->kind == DO_REMOVE)
        remove_events(w, &s->group);
    else if (s->kind == DO_DISABLE)
        driver_disable(&w->driver);
    else if (s->kind == DO_ENABLE)
        driver_enable(&w->driver);
    else if (objects_of(w)->events[s->variable].period)
        objects_of(w)->events[s->variable].left =
            bounded_value(w, s->value, 1, objects_of(w)->events[s->variable].period,
                          "a number of events within the period");
}

static void do_small(struct worker *w, const struct statement *s)
{
    if (s->kind == DO_SET) {
        w->scope.variables[s->result] = value_of(w, s->value);
    } else if (s->kind == DO_RELEASE) {
        driver_release(&w->driver, counter_of(w, s->variable));
    } else if (s->kind == DO_NEST) {
        w->trial.nest = (uint16_t)count_of(w, s);
    } else if (s->kind == DO_CHECK) {
        check_registers(w);
    } else if (s->kind == DO_SKIP) {
        worker_skip(w, scenario_of(w)->text + s->text);
    } else {
        w->trial.user_rdpmc = true;
        hal_allow_user_rdpmc(true);
    }
}

static statement_action *const actions[STATEMENT_KINDS] = {
    [DO_IF] = do_if,          [DO_ON] = do_on,         [DO_LOOP] = do_loop,
    [DO_FOR] = do_for,        [DO_RELEASE] = do_small, [DO_MASK] = do_lvt,
    [DO_UNMASK] = do_lvt,     [DO_ROUTE] = do_lvt,     [DO_ALLOW_RDPMC] = do_small,
    [DO_AWAIT] = do_wait,     [DO_DRAIN] = do_wait,    [DO_CHECK] = do_small,
    [DO_SLEEP] = do_wait,     [DO_SEND] = do_send,     [DO_NEST] = do_small,
    [DO_SYNC] = do_wait,      [DO_MOVE] = do_move,     [DO_SET] = do_small,
    [DO_SWITCH] = do_events,  [DO_ADD] = do_events,    [DO_REMOVE] = do_events,
    [DO_DISABLE] = do_events, [DO_ENABLE] = do_events, [DO_REWIND] = do_events,
    [DO_SKIP] = do_small,
};

APART static void do_rare(struct worker *w, const struct statement *s)
{
    keep_up(w);
    actions[s->kind](w, s);
}

COLD static bool may_go_on(struct worker *w)
{
    w->alerted = false;
    keep_up(w);
    if (must_stop(w))
        w->alerted = true;
    return !must_stop(w);
}

/* The statements that nearly every trial has are called directly. */
void run_statements(struct worker *w, unsigned first, unsigned end)
{
    const struct statement *statements = scenario_of(w)->statements;
    const struct statement *last = &statements[end];
    uint64_t instructions = 0;
    for (const struct statement *s = &statements[first]; s < last; instructions += STATEMENT_INSTRUCTIONS) {
        if (UNLIKELY(w->alerted) && !may_go_on(w))
            return;
        w->driver.burst = 0;
        w->probe.line = s->line;
        if (s->kind == DO_MARK) {
            run_mark(w, s++);
        } else if (s->kind == DO_EXPECT) {
            run_expect(w, s++);
        } else if (s->kind <= DO_RESUME) {
            do_driver_step(w, s++);
        } else if (s->kind == DO_WINDOW) {
            run_window(w, s);
            s = &statements[s->end];
        } else if (LIKELY(s->kind == DO_SETTLE)) {
            settle(w);
            s++;
        } else {
            do_rare(w, s);
            s = s->end ? &statements[s->end] : s + 1;
        }
    }
    advance_clock(w, instructions);
}
