/* The names of the general registers. */
#ifndef SRC_LIB_REGISTERS_H
#define SRC_LIB_REGISTERS_H

/* `number` is the register's encoding, from 0 to 15. */
static inline const char *register_name(unsigned number)
{
    static const char names[][4] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                    "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
    return names[number % 16];
}

#endif
