/* What a CPU needs while it runs a window's sequences. */
#include "arch/x86/cpu.h"
#include "arch/x86/entry.h"
#include "arch/x86/lapic.h"
#include "src/hal/window.h"
#include "src/lib/bits.h"
#include "src/lib/text.h"

enum {
    HALT_MS = 1,
    WINDOW_STACK_BYTES = 4096 /* more than the way into a window takes */
};

#define HALTING_SEQUENCES (BIT(SEQUENCE_HLT) | BIT(SEQUENCE_IDLE))

static const uint32_t syscall_msrs[] = {MSR_STAR, MSR_LSTAR, MSR_FMASK};

static void allow_syscall(struct cpu *cpu)
{
    const uint64_t values[] = {(uint64_t)SELECTOR_CODE << 32, (uintptr_t)syscall_entry, 0};
    cpu->tss.rsp[0] = (uintptr_t)__builtin_frame_address(0) - WINDOW_STACK_BYTES;
    for (size_t i = 0; i < COUNT_OF(syscall_msrs); i++) {
        cpu->syscall_msrs[i] = rdmsr(syscall_msrs[i]);
        wrmsr(syscall_msrs[i], values[i]);
    }
    wrmsr(MSR_EFER, rdmsr(MSR_EFER) | EFER_SCE);
}

static void forbid_syscall(const struct cpu *cpu)
{
    wrmsr(MSR_EFER, rdmsr(MSR_EFER) & ~(uint64_t)EFER_SCE);
    for (size_t i = 0; i < COUNT_OF(syscall_msrs); i++)
        wrmsr(syscall_msrs[i], cpu->syscall_msrs[i]);
}

void hal_begin_sequences(uint32_t sequences)
{
    struct cpu *cpu = this_cpu();
    cpu->traps = 0;
    cpu->sequences = sequences;
    if (sequences & BIT(SEQUENCE_SYSCALL))
        allow_syscall(cpu);
    if (sequences & HALTING_SEQUENCES) {
        cpu->lvt_interrupts = hal_collect_interrupts(); /* an old tick would end the halt before it began */
        lapic_start_timer(VECTOR_WAKE, HALT_MS);
    }
}

unsigned hal_end_sequences(uint32_t sequences)
{
    struct cpu *cpu = this_cpu();
    cpu->sequences = 0;
    if (sequences & BIT(SEQUENCE_SYSCALL))
        forbid_syscall(cpu);
    if (sequences & HALTING_SEQUENCES)
        lapic_stop_timer();
    return cpu->traps;
}

void hal_send_init(void)
{
    lapic_send(cpu_at(hal_cpu_count() - 1)->apic_id, IPI_INIT);
}
