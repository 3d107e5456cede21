/* Between the assembly in entry.asm and call.asm and the C of arch/x86/. Private to arch/x86/. */
#ifndef ARCH_X86_ENTRY_H
#define ARCH_X86_ENTRY_H

#include "arch/x86/cpu.h"

enum {
    EXCEPTION_COUNT = 32,
    EXCEPTION_STUB_BYTES = 16
};

enum {
    VECTOR_DIVIDE = 0,
    VECTOR_DEBUG = 1,
    VECTOR_NMI = 2,
    VECTOR_BREAKPOINT = 3,
    VECTOR_INVALID_OPCODE = 6,
    VECTOR_DOUBLE_FAULT = 8,
    VECTOR_STACK_FAULT = 12,
    VECTOR_GENERAL_PROTECTION = 13,
    VECTOR_PAGE_FAULT = 14,
    VECTOR_MACHINE_CHECK = 18,
    VECTOR_WAKE = 0xF1, /* from another CPU or from the timer */
    VECTOR_HALT_TIMER = 0xF2,
    VECTOR_SPURIOUS = 0xFF,
    VECTOR_COUNT = 256,
};

struct iret_frame {
    uint64_t rip, cs, rflags, rsp, ss;
};

struct interrupt_frame {
    uint64_t r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax;
    struct iret_frame iret;
};

struct exception_frame {
    uint64_t gpr[HAL_REGISTERS];
    uint64_t vector, error_code;
    struct iret_frame iret;
};

/* FS and GS are never loaded: a load would change their bases, and U-Boot's selectors are not even valid. */
struct segments {
    uint16_t cs, ss, ds, es;
};

/* The gates' targets. */
extern const char exception_stubs[], nmi_entry[], wake_entry[], lvt_entry[], halt_timer_entry[],
    spurious_entry[], user_exit_entry[], syscall_entry[];

/* What they call. nmi_dispatch() returns false to resume with NMIs still blocked. */
bool nmi_dispatch(struct interrupt_frame *frame, bool nested);
void halt_timer_dispatch(struct interrupt_frame *frame);
void wake_dispatch(struct interrupt_frame *frame);
void lvt_dispatch(struct interrupt_frame *frame);
void exception_dispatch(struct exception_frame *frame);

/* A #GP between the first two labels resumes at the second. */
extern const char safe_access_start[], safe_access_failed[];

/* Halts with maskable interrupts on. Sets *ret_halted just before. */
void halt_until_interrupt(volatile bool *ret_halted);
extern const char halt_instruction[];

/* An interrupt that is handled between STI and HLT must end the halt all the same. */
static inline void skip_halt(struct iret_frame *frame)
{
    if (frame->rip == (uintptr_t)halt_instruction)
        frame->rip++;
}

/* Ends the guarded call, which returns false. */
_Noreturn void guard_unwind(struct guard *guard);

/* An IRET to the caller: it serialises, and ends any blocking of NMIs. */
void iret_to_self(void);

void save_segments(struct segments *ret_segments);
void load_segments(const struct segments *segments);
uint64_t read_rflags(void);
void call_on_stack(void (*function)(void), void *stack_top);

#endif
