#include "arch/x86/emit/sequences.h"
#include "arch/x86/entry.h"
#include "arch/x86/uart.h"
#include "src/lib/bits.h"
#include "src/lib/text.h"

#include <string.h>

/* No window asks for more exceptions, so a trap flag that raises this many has been left set. */
enum {
    MOST_TRAPS = 2 * WINDOW_MAX_STEPS
};

/* An emulator that lacks RDPMC raises #UD. */
static bool is_safe_access(const struct exception_frame *frame)
{
    bool refused = frame->vector == VECTOR_GENERAL_PROTECTION || frame->vector == VECTOR_INVALID_OPCODE;
    return refused && frame->iret.rip >= (uintptr_t)safe_access_start &&
           frame->iret.rip < (uintptr_t)safe_access_failed;
}

static bool is_asked_for(const struct cpu *cpu, uint64_t vector)
{
    if (cpu->in_nmi)
        return false;
    if (vector == VECTOR_PAGE_FAULT)
        return cpu->sequences & BIT(SEQUENCE_PAGE_FAULT) && read_cr2() == SEQUENCE_UNMAPPED_ADDRESS;
    if (vector == VECTOR_DEBUG)
        return cpu->sequences & BIT(SEQUENCE_SINGLE_STEP) && cpu->traps < MOST_TRAPS;
    return vector == VECTOR_BREAKPOINT && cpu->sequences & BIT(SEQUENCE_BREAKPOINT);
}

/* Returns false if the interrupted code cannot go on. The runner reports both counts. */
static bool resume(struct cpu *cpu, struct exception_frame *frame)
{
    if (is_asked_for(cpu, frame->vector)) {
        cpu->traps++;
        frame->iret.rip += frame->vector == VECTOR_PAGE_FAULT ? SEQUENCE_LOAD_BYTES : 0;
        return true;
    }
    if (frame->vector != VECTOR_DEBUG || !(frame->iret.rflags & RFLAGS_TF))
        return false;
    cpu->stray_traps++;
    frame->iret.rflags &= ~(uint64_t)RFLAGS_TF;
    return true;
}

unsigned hal_take_stray_traps(void)
{
    struct cpu *cpu = this_cpu();
    unsigned count = cpu->stray_traps;
    if (count)
        cpu->stray_traps = 0;
    return count;
}

/* This bypasses the log, since the exception may have come from the code that writes it. */
static void announce(const struct cpu *cpu, const struct exception_frame *frame)
{
    char line[128];
    text_format(line, sizeof line, "\r\n# exception cpu=%u vector=%lu code=0x%lx rip=0x%lx\r\n", cpu->index,
                frame->vector, frame->error_code, frame->iret.rip);
    uart_write_in_emergency(line);
}

/* Generated code is not to blame for a machine check, or for a fault in the NMI handler. */
static struct guard *responsible_guard(struct cpu *cpu, uint64_t vector)
{
    struct guard *guard = cpu->guard;
    if (!cpu->in_nmi && vector != VECTOR_MACHINE_CHECK)
        return guard;
    cpu->nmi_handler = NULL;
    cpu->in_nmi = cpu->nmi_nested = false;
    return guard && guard->is_generated_code ? guard->outer : guard;
}

void exception_dispatch(struct exception_frame *frame)
{
    if (is_safe_access(frame)) {
        frame->iret.rip = (uintptr_t)safe_access_failed;
        return;
    }
    if (resume(this_cpu(), frame))
        return;

    struct guard *guard = responsible_guard(this_cpu(), frame->vector);
    if (!guard || !guard->is_generated_code)
        announce(this_cpu(), frame);
    /* Only a machine check can strike an idle CPU. The next job finds that CPU stuck. */
    while (!guard)
        __asm__ volatile("hlt");

    *guard->fault = (struct hal_fault){
        .vector = frame->vector,
        .error_code = frame->error_code,
        .rip = frame->iret.rip,
        .rflags = frame->iret.rflags,
        .cr2 = read_cr2(),
    };
    memcpy(guard->fault->gpr, frame->gpr, sizeof frame->gpr);
    guard->fault->gpr[HAL_RSP] = frame->iret.rsp;
    if (frame->iret.rflags & RFLAGS_IF)
        sti();
    guard_unwind(guard);
}
