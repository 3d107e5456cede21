/* What each CPU owns: GDT, TSS, stacks and state. Private to arch/x86/. */
#ifndef ARCH_X86_CPU_H
#define ARCH_X86_CPU_H

#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "arch/x86/selectors.h"
#include "src/hal.h"

#include <stdalign.h>
#include <stdatomic.h>

#define DESCRIPTOR_TSS_BUSY (1UL << 41)

enum {
    IST_NONE,
    IST_DOUBLE_FAULT,
    IST_MACHINE_CHECK
};
enum {
    CACHE_LINE = 64,
    IST_STACK_BYTES = 8 * 1024,
    GUEST_STACK_BYTES = 32 * 1024
};

struct __attribute__((packed)) tss {
    uint32_t reserved0;
    uint64_t rsp[3];
    uint64_t reserved1;
    uint64_t ist[7];
    uint16_t reserved2[5];
    uint16_t io_map_offset;
};

/* Where an exception unwinds to. call.asm builds one on the stack for each guarded call. */
struct guard {
    struct guard *outer;
    struct hal_fault *fault;
    uint64_t is_generated_code;
};

struct cpu {
    uint64_t gdt[GDT_BYTES / 8];
    struct guard *guard;
    struct tss tss;

    /* Shared with this CPU's own interrupt handlers. */
    hal_nmi_handler *volatile nmi_handler;
    void *volatile nmi_context;
    volatile bool in_nmi, nmi_nested, nmi_at_return;
    volatile bool halted, halt_had_nmi, halt_had_nmi_first, halt_timer_fired;
    volatile unsigned nmi_burst;
    volatile unsigned lvt_interrupts;
    volatile uint32_t sequences; /* of the window that runs */
    volatile unsigned traps,
        stray_traps;          /* exceptions that those asked for; debug exceptions that nobody did */
    uint64_t syscall_msrs[3]; /* as the firmware had them */

    /* Other CPUs read these. */
    struct {
        alignas(CACHE_LINE) volatile uint64_t idle_nmis, first_idle_rip;
        volatile uint64_t heartbeats, job_start_tsc, job_end_tsc;
        unsigned index;
        uint32_t apic_id;
        bool job_faulted;
        struct hal_fault job_fault;
    };

    /* Other CPUs write or poll these. */
    struct {
        alignas(CACHE_LINE) atomic_bool online, woken, sleeping, has_job;
        bool stuck, parked, has_tsc_bounds;
        int64_t least_tsc_offset, most_tsc_offset;
    };
};

/* One allocation for each CPU. Its stack follows, and overflows into the page that is left unmapped. */
struct cpu_area {
    alignas(PAGE_BYTES) struct cpu cpu;
    alignas(PAGE_BYTES) uint8_t vmcb[PAGE_BYTES];
    uint8_t host_state[PAGE_BYTES];
    uint8_t guest_stack[GUEST_STACK_BYTES];
    uint8_t double_fault_stack[IST_STACK_BYTES];
    uint8_t machine_check_stack[IST_STACK_BYTES];
    uint8_t unmapped[PAGE_BYTES];
};

/* The GDT's address names the CPU: unlike a GS base, neither ring 3 nor the firmware disturbs it. */
static inline struct cpu *this_cpu(void)
{
    return sgdt().base;
}

/* Fills in our descriptors and the TSS. */
void cpu_prepare(struct cpu_area *area);

/* Loads the GDT, the given IDT and the TSS, in an order that an NMI may interrupt anywhere. */
void cpu_load_tables(struct cpu *cpu, struct table_register idt);

/* The CPUs that run, by index. The boot CPU sets the list before any job. */
void cpu_set_list(struct cpu **list, unsigned count);
struct cpu *cpu_at(unsigned index);

#endif
