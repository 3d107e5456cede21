/* Turns the windows of a program into machine code. */
#include "src/run/program.h"

static void compile_step(const struct op *op, struct window *window, struct code *code)
{
    static const enum step_kind accesses[] = {
        [ACCESS_WRITE] = STEP_WRMSR, [ACCESS_READ] = STEP_RDMSR, [ACCESS_RDPMC] = STEP_RDPMC};

    if (op->kind == OP_WORK)
        window_add(window, code, op->work.kind, op->work.count);
    else if (op->kind == OP_LVTPC)
        window_add(window, code, code->x2apic ? STEP_WRMSR : STEP_STORE, 0);
    else
        window_add(window, code, op->kind == OP_ACCESS ? accesses[op->access.verb] : STEP_WRMSR, 0);
}

static struct code *for_line(struct code *code, unsigned line)
{
    if (code->listing)
        code->listing->line = line;
    return code;
}

void compile_windows(const struct program *program, struct code code, struct window *ret_windows)
{
    for (const struct op *op = program->ops; op < program->ops + program->count; op++) {
        if (op->kind != OP_WINDOW)
            continue;

        struct window *window = &ret_windows[op->window.index];
        window_begin(window, for_line(&code, op->line));
        for (const struct op *step = op + 1; step <= op + op->window.steps; step++)
            compile_step(step, window, for_line(&code, step->line));
        window_end(window, for_line(&code, op->line), op->window.user);
    }
}
