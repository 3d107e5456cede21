/* As much x86 decoding as counting needs. Plain C; any thread may call. */
#ifndef EMU_QEMU_OPCODE_H
#define EMU_QEMU_OPCODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum opcode {
    OPCODE_PLAIN,
    OPCODE_BRANCH,
    OPCODE_CONDITIONAL, /* a branch too */
    OPCODE_IRET,        /* a branch too */
    OPCODE_INT,         /* a branch that QEMU carries out as an exception */
    OPCODE_REP_STRING,
    OPCODE_LOCKED,
    OPCODE_RDMSR,
    OPCODE_WRMSR,
    OPCODE_RDPMC,
    OPCODE_RDTSC,
    OPCODE_CPUID,
    OPCODE_HLT,
    OPCODE_MONITOR,
    OPCODE_MWAIT,
    OPCODE_WRITE_CR8,
    OPCODE_VMRUN,
};

enum opcode opcode_classify(const uint8_t *bytes, size_t size, bool is_64_bit);

#endif
