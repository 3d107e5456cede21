/* Runs a window: operands first, then the code, then the records of what it did. */
#include "src/run/worker.h"

enum {
    VECTOR_GP = 13
};

static void set_access(struct window_slot *slot, struct record *record, pmu_reg reg, uint64_t value)
{
    record->reg = reg;
    record->value = value;
    slot->eax = (uint32_t)value;
    slot->edx = (uint32_t)(value >> 32);
}

APART static bool set_raw_access(struct worker *w, const struct statement *block,
                                 const struct statement *step, struct window_slot *slot,
                                 struct record *record)
{
    struct record access;
    if (!plan_raw_access(w, step, &access, &slot->ecx))
        return false;
    if (step->kind == DO_WRITE && !block->guarded)
        note_raw_write(w, access.reg, access.value);
    record->kind = access.kind;
    record->flags = (uint8_t)((record->flags & ~RECORD_RDPMC) | access.flags);
    set_access(slot, record, access.reg, access.value);
    if (access.kind != REC_OTHER)
        probe_watch(&w->probe, access.reg);
    return true;
}

APART static bool set_varying_work(struct worker *w, const struct window *window, unsigned index,
                                   const struct statement *step, struct record *record)
{
    set_work(w, window, index, record,
             (uint32_t)bounded_value(w, step->value, 0, SCRIPT_MAX_WORK, "an amount of work"));
    return !w->stopped;
}

static bool set_operands(struct worker *w, const struct statement *block, const struct window *window,
                         struct record *records)
{
    struct window_slot *slot = w->user->frame.slots;
    struct driver_view *view = w->live.views;
    struct record *record = records;
    *view++ = w->driver.planned;
    for (const struct statement *step = block + 1, *end = step + window->step_count; step < end;
         step++, slot++, record++) {
        w->probe.line = step->line;
        if (step->kind <= DO_RESUME) {
            struct driver_write write;
            if (!plan_driver_step(w, step, &write))
                return false;
            slot->ecx = w->pmu.registers[write.reg].msr;
            set_access(slot, record, write.reg, write.value);
            probe_watch(&w->probe, write.reg);
        } else if (step->kind < DO_WORK) {
            if (!set_raw_access(w, block, step, slot, record))
                return false;
        } else if (window_work_varies(window, (unsigned)(record - records))) {
            if (!set_varying_work(w, window, (unsigned)(record - records), step, record))
                return false;
        }
        *view++ = w->driver.planned;
    }
    return true;
}

APART static void take_results(struct worker *w, const struct statement *block, struct record *records,
                               unsigned done)
{
    for (unsigned i = 0; i < done; i++) {
        const struct window_slot *slot = &w->user->frame.slots[i];
        uint8_t result = block[1 + i].result;
        if (result == NO_VARIABLE)
            continue;
        records[i].value = (uint64_t)slot->edx << 32 | slot->eax;
        w->scope.variables[result] = (int64_t)records[i].value;
    }
}

static void record_steps(struct worker *w, const struct record *records, unsigned done)
{
    uint64_t instructions = 0;
    uint64_t tsc = w->probe.main.tsc;
    uint32_t at = w->live.base;
    for (const struct record *step = records; step < records + done; step++) {
        struct record *record = &w->probe.main_records[at++ % PROBE_MAIN_RECORDS];
        *record = *step;
        record->tsc = tsc;
        instructions += step->extra;
    }
    ring_commit(&w->probe.main, done);
    w->driver.view = w->live.views[done];
    atomic_signal_fence(memory_order_seq_cst);
    w->live.window = NULL;
    advance_clock(w, instructions);
}

COLD static void report_fault(struct worker *w, const struct statement *step, bool user,
                              const struct hal_fault *fault)
{
    w->probe.line = step->line;
    if (step->kind <= DO_RESUME && fault->vector == VECTOR_GP) {
        struct finding finding = {
            .kind = FOUND_FAULT, .counter = PMU_NO_COUNTER, .rip = fault->rip, .tsc = hal_tsc()};
        text_format(finding.expected, sizeof finding.expected, "no fault");
        text_format(finding.seen, sizeof finding.seen, "#GP writing MSR 0x%x", (uint32_t)fault->gpr[HAL_RCX]);
        judge(w);
        worker_found(w, &finding);
        worker_stop(w);
    } else if (!w->outcome.error.kind) {
        worker_error(w, "exception", "exception %lu in ring %d; 'try' before a lone step allows one",
                     fault->vector, user ? 3 : 0);
        w->outcome.error.faulted = true;
        w->outcome.error.fault = *fault;
    }
}

APART static bool call_user(struct worker *w, const struct window *window, struct hal_fault *ret_fault)
{
    struct task *task = w->trial.task;
    struct hal_thread *thread = task ? &task->thread : &w->idle_thread;
    size_t stack = task ? (size_t)(task->declaration - scenario_of(w)->tasks) : SCRIPT_MAX_TASKS;
    thread->gpr[HAL_RBX] = (uintptr_t)&w->user->frame;
    thread->gpr[HAL_RSP] = (uintptr_t)w->user->stacks[stack] + sizeof w->user->stacks[stack];
    return hal_call_user(window->code, thread, ret_fault);
}

COLD static void end_at_fault(struct worker *w, const struct statement *block, struct record *records,
                              const struct hal_fault *fault)
{
    const struct window *window = w->plans[block->mode].window;
    unsigned done = window_steps_done(window, &w->user->frame, fault->rip);
    /* An NMI that came during the exception cannot tell how far the window had got. */
    w->ledger.unsure |= done > 0;
    take_results(w, block, records, done);
    record_steps(w, records, done);
    if (block->guarded)
        w->trial.faulted = true;
    else
        report_fault(w, block + 1 + (done < window->step_count ? done : 0), block->user, fault);
}

void run_window(struct worker *w, const struct statement *block)
{
    const struct window_plan *plan = &w->plans[block->mode];
    const struct window *window = plan->window;
    struct record *records = &w->steps[block->end - window->step_count];
    struct hal_fault fault;
    keep_up(w);
    if (!set_operands(w, block, window, records))
        return;
    w->user->frame.finished = 0;
    w->live.base = w->probe.main.head.done;
    w->live.steps = records;
    note_time(w);
    if (!w->trial.nmis)
        w->trial.window_tsc = w->probe.main.tsc;
    atomic_signal_fence(memory_order_seq_cst);
    w->live.window = window;

    if (UNLIKELY(!(block->user ? call_user(w, window, &fault)
                               : hal_call_kernel(window->code, &w->user->frame, &fault)))) {
        end_at_fault(w, block, records, &fault);
        return;
    }
    if (plan->has_results)
        take_results(w, block, records, window->step_count);
    record_steps(w, records, window->step_count);

    if (!w->trial.edge)
        w->trial.edge = plan->has_varying_work ? distance_to_edge(records, window->step_count) : plan->edge;
    if (UNLIKELY(block->guarded)) {
        w->trial.faulted = false;
        if (block[1].kind == DO_WRITE)
            note_raw_write(w, records->reg, records->value);
    }
}
