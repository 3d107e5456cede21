/* Runs a window's machine code, and records afterwards what the code did. */
#include "src/run/internal.h"

enum {
    VECTOR_GP = 13
};

/*
 * The scenario ends in the middle of a window. The driver has planned writes that never happened, and the
 * clean-up must not repeat one that was refused. The driver's handler no longer knows what runs, so the
 * rest of the trial is not judged, and the trial ends with a reset of the PMU.
 */
static void abandon_window(struct runner *r)
{
    put_record(r, REC_UNSURE);
    driver_drop_plans(&r->driver);
}

/* The driver's next write to a shared register must not undo what a scenario wrote there. */
static void tell_driver(struct runner *r, const struct op *op, const struct record *record)
{
    if (op->kind == OP_ACCESS && op->access.verb == ACCESS_WRITE)
        r->units.shadow.registers[pmu_primary(r->pmu, record->reg)] = record->value;
}

static bool prepare_steps(struct runner *r, const struct window *window, const struct op *op)
{
    uint8_t flags = (op->window.user ? RECORD_USER : 0) | (op->window.guest ? RECORD_GUEST : 0);
    r->views[0] = r->driver.planned;
    r->lvts[0] = r->driver.lvt;
    for (unsigned step = 0; step < op->window.steps; step++) {
        r->probe.line = r->steps[step].line = op[1 + step].line;
        r->steps[step].flags = flags | (step ? RECORD_TIGHT : 0);
        prepare_step(r, window, &op[1 + step], step);
        if (r->stopped)
            return false;
        if (!op->window.guarded)
            tell_driver(r, &op[1 + step], &r->steps[step]);
        r->views[step + 1] = r->driver.planned;
    }
    return true;
}

/* Calls the code in a guest, in ring 0 or in ring 3. Returns false after an exception. */
static bool call(struct runner *r, const struct window *window, const struct op *op,
                 struct hal_fault *ret_fault)
{
    struct user_page *user = r->user;
    if (op->window.guest)
        return hal_call_guest(window->code, &user->frame, op->window.intercepts, ret_fault);
    if (!op->window.user)
        return hal_call_kernel(window->code, &user->frame, ret_fault);

    struct task *task = r->trial.task;
    struct hal_thread *thread = task ? &task->thread : &r->idle_thread;
    ptrdiff_t stack = task ? task->declaration - r->scenario->tasks : SCRIPT_MAX_TASKS;
    thread->gpr[HAL_RBX] = (uintptr_t)&user->frame;
    thread->gpr[HAL_RSP] = (uintptr_t)user->stacks[stack] + sizeof user->stacks[stack];
    return hal_call_user(window->code, thread, ret_fault);
}

/* Returns how many steps were done. If those are not all, *ret_fault describes the exception. */
static unsigned run_steps(struct runner *r, const struct window *window, const struct op *op,
                          struct hal_fault *ret_fault)
{
    struct probe *probe = &r->probe;
    struct window_frame *frame = &r->user->frame;
    frame->finished = frame->reached = 0;
    if (window->sequences) {
        frame->send_init = hal_send_init;
        frame->idle = hal_idle;
        hal_begin_sequences(window->sequences);
    }
    if (window->holds)
        prepare_hold(r);
    unsigned nmis = r->nmis;
    r->records_before_window = probe->main.head.done;
    atomic_signal_fence(memory_order_seq_cst);
    r->live = window;
    bool finished = call(r, window, op, ret_fault);
    unsigned traps = window->sequences ? hal_end_sequences(window->sequences) : 0;
    r->trial.window_had_nmi = r->nmis != nmis;

    unsigned done = finished ? window->step_count : window_steps_done(window, frame, ret_fault->rip);
    for (unsigned i = 0; i < done; i++)
        if (window->steps[i].kind == STEP_RDMSR || window->steps[i].kind == STEP_RDPMC)
            r->steps[i].value = (uint64_t)frame->slots[i].edx << 32 | frame->slots[i].eax;
    /*
     * An NMI that lands in the exception handler cannot tell how far the window had come, and places itself
     * before the window. The checker must stop judging before it gets to such an NMI.
     */
    bool is_unsure = !finished && done;
    if (is_unsure)
        put_record(r, REC_UNSURE);
    probe_add_records(probe, r->steps, done);
    r->driver.view = r->views[done];
    r->driver.lvt = r->lvts[done];
    atomic_signal_fence(memory_order_seq_cst);
    r->live = NULL;
    if (is_unsure)
        probe_put_nmis_after(probe, r->records_before_window);
    if (done < window->step_count)
        probe_note(probe, REC_OTHER, r->steps[done].reg, r->steps[done].value, 0);
    if (finished && window->holds)
        note_held_state(r);
    if (finished && window->sequences && r->trial.window_had_nmi)
        note_traps(r, window, traps);
    return finished || done < window->step_count ? done : 0;
}

struct place place_of_nmi(struct runner *r, const struct hal_nmi_frame *frame)
{
    const struct window *window = r->live;
    if (!window)
        return (struct place){.records = access_done(&r->probe.main.head, frame->rip)};
    unsigned done = window_steps_done(window, &r->user->frame, frame->rip);
    struct place place = {.records = r->records_before_window + done};
    r->driver.view = r->views[done];
    r->driver.lvt = r->lvts[done];
    if (done == window->step_count)
        return place;
    r->probe.line = r->steps[done].line;
    int64_t left = window_work_left(window, done, frame->rip, frame->rcx);
    if (left >= 0) {
        place.worked = r->steps[done].extra - (uint32_t)left;
        place.flags = r->steps[done].flags & RECORD_TIGHT;
    } else if (window_is_in_shadow(window, done, frame->rip)) {
        place.flags = RECORD_IN_SHADOW;
    }
    return place;
}

static bool is_write(const struct record *step)
{
    return step->kind == REC_WRITE;
}

/* Counts the instructions from the first write to the first write that follows work, or else to the last
 * write. */
static int64_t edge_of(const struct record *step, const struct record *end)
{
    while (step < end && !is_write(step))
        step++;
    int64_t distance = 0;
    int64_t edge = 0;
    bool worked = false;
    while (++step < end) {
        distance += step->kind == REC_WORK ? (uint32_t)step->value : WINDOW_ACCESS_INSTRUCTIONS;
        worked |= step->kind == REC_WORK;
        if (is_write(step))
            edge = distance;
        if (is_write(step) && worked)
            break;
    }
    return edge;
}

static struct refusal refusal_of(struct runner *r, const struct record *step)
{
    if (step->kind != REC_WRITE)
        return (struct refusal){0};
    judge_records(r);
    return (struct refusal){step->reg, step->value,
                            step->value & ~r->checker.accepted[r->pmu->registers[step->reg].role]};
}

/* A user's own access or `trap` may raise an exception by itself. */
static bool cannot_fault(const struct runner *r, const struct op *step)
{
    return r->assignment->is_built_in || (step->kind == OP_WORK && step->work.kind != STEP_TRAP);
}

/*
 * The platform must accept a write that the driver chose, and an NMI must not make other code fault. Any
 * other exception is the scenario's error.
 */
static void report_fault(struct runner *r, const struct op *op, unsigned done, const struct hal_fault *fault)
{
    const struct record *record = &r->steps[done];
    r->probe.line = record->line;
    if (op[1 + done].kind == OP_DRIVE && fault->vector == VECTOR_GP) {
        probe_note(&r->probe, REC_REFUSED, 0, fault->rip, (uint32_t)fault->gpr[HAL_RCX]);
        judge_records(r);
    } else if (r->trial.window_had_nmi && cannot_fault(r, &op[1 + done])) {
        probe_note(&r->probe, REC_DAMAGE, (unsigned)fault->vector, fault->rip, DAMAGE_EXCEPTION);
        judge_records(r);
        stop_scenario(r);
    } else if (!r->outcome.error.kind) {
        char access[64] = "";
        if (record->kind == REC_WRITE)
            text_format(access, sizeof access, " writing 0x%lx to MSR 0x%x", record->value,
                        r->pmu->registers[record->reg].msr);
        scenario_error(r, "exception", "exception %lu in ring %d%s; 'try' before a lone step allows one",
                       fault->vector, op->window.user ? 3 : 0, access);
        r->outcome.error.faulted = true;
        r->outcome.error.fault = *fault;
    }
}

void run_window(struct runner *r, const struct op *op)
{
    const struct window *window = &r->assignment->windows[op->window.index];
    struct hal_fault fault;
    if (!prepare_steps(r, window, op)) {
        abandon_window(r);
        return;
    }
    clock_stamp(r);
    if (!r->nmis)
        r->trial.window_tsc = r->probe.main.tsc;

    unsigned done = run_steps(r, window, op, &fault);
    if (done < op->window.steps && !op->window.guarded)
        abandon_window(r);
    uint64_t instructions = 0, stopped = 0;
    for (unsigned step = 0; step < done; step++) {
        const struct op *inner = &op[1 + step];
        instructions += r->steps[step].extra;
        stopped |= r->views[step].active & ~r->views[step + 1].active;
        if (inner->kind == OP_ACCESS && inner->access.result != NO_VARIABLE)
            r->variables[inner->access.result] = (int64_t)r->steps[step].value;
        if (op->window.guarded)
            tell_driver(r, inner, &r->steps[step]);
    }
    driver_tell_stopped(&r->driver, stopped);
    if (!r->trial.edge)
        r->trial.edge = edge_of(r->steps, r->steps + done);
    clock_advance(r, instructions);
    r->trial.refusal = done < op->window.steps ? refusal_of(r, &r->steps[done]) : (struct refusal){0};
    if (op->window.guarded)
        r->trial.faulted = done < op->window.steps;
    else if (done < op->window.steps)
        report_fault(r, op, done, &fault);
}
