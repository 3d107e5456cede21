/*
 * What the plugin does to QEMU beyond its public interface, by way of exports.h and layout.h. Unless noted,
 * call from the CPU's own thread while it runs a callback.
 */
#ifndef EMU_QEMU_INTERNALS_H
#define EMU_QEMU_INTERNALS_H

#include <stdnoreturn.h>

#include "emu/qemu/exports.h"

enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    R11 = 11
};

enum svm_exit {
    SVM_EXIT_WRITE_CR8 = 0x18,
    SVM_EXIT_RDPMC = 0x6F,
    SVM_EXIT_CPUID = 0x72,
    SVM_EXIT_HLT = 0x78,
    SVM_EXIT_MSR = 0x7C,
    SVM_EXIT_MWAIT = 0x8B,
};

/* Pointers into QEMU's own state. */
struct qemu_cpu {
    void *state;    /* CPUState */
    uint64_t *regs; /* the beginning of CPUX86State */
    uint64_t *eip, *cr4;
    uint32_t *hflags, *hflags2;
    uint32_t *lvtpc, *apic_svr;
};

enum nmi_fate {
    NMI_GOES_ON,
    NMI_KEPT_WAITING,
    NMI_TAKEN_AWAY
};

/* What the plugin is told beside the public callbacks. The last three come with QEMU's big lock held. */
struct qemu_observer {
    void (*unwound)(unsigned cpu_index);   /* a block was given up at the instruction that EIP now names */
    void (*exception)(unsigned cpu_index); /* an exception, INT n or a VM exit is about to be delivered */
    void (*interrupt)(unsigned cpu_index, bool is_nmi); /* so is an interrupt, between two blocks */

    /* An NMI is pending; alone, if no maskable interrupt is. */
    enum nmi_fate (*nmi)(unsigned cpu_index, bool is_blocked, bool is_alone);
};

/* At translation time. */
void qemu_attach(struct qemu_cpu *cpu);

/* At the start of a block. The very first call does not return, but begins that block again. */
void qemu_observe(const struct qemu_observer *observer, uintptr_t host_pc);

/* Whether the block being run has so many instructions and bytes. */
bool qemu_block_has_size(uintptr_t host_pc, unsigned instructions, unsigned bytes);

/* At the start of a block: go back to the main loop, and then run at most so many instructions (0: any). */
noreturn void qemu_restart_block(const struct qemu_cpu *cpu, unsigned max_instructions);

/* Before an instruction. `host_pc` is the callback's return address. qemu_intercept() may not return. */
void qemu_intercept(const struct qemu_cpu *cpu, enum svm_exit exit, uint64_t information, uintptr_t host_pc);
noreturn void qemu_raise_gp(const struct qemu_cpu *cpu, uintptr_t host_pc);
void qemu_unwind(const struct qemu_cpu *cpu, uintptr_t host_pc);

/* `registers` are EAX, EBX, ECX and EDX. */
void qemu_cpuid(const struct qemu_cpu *cpu, uint32_t leaf, uint32_t subleaf, uint32_t registers[4]);

uint64_t qemu_tsc(const struct qemu_cpu *cpu);
void qemu_reset_machine(void);

/* Any CPU's thread may send. False if an NMI was pending already. */
bool qemu_send_nmi(const struct qemu_cpu *cpu);
bool qemu_nmi_pending(const struct qemu_cpu *cpu);
void qemu_send_message(const struct qemu_cpu *cpu, uint32_t mode_and_vector);

#endif
