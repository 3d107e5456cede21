#include "arch/x86/emit/sequences.h"

#include "arch/x86/selectors.h"

#include <stddef.h>

#define DO(text, ...)                                 \
    {                                                 \
        text, sizeof((const uint8_t[]){__VA_ARGS__}), \
        {                                             \
            __VA_ARGS__                               \
        }                                             \
    }
#define NOP DO("nop", 0x90)
#define PUSHFQ DO("pushfq", 0x9C)
#define POPFQ DO("popfq", 0x9D)
#define PUSH(selector, text) DO("push " text, 0x68, (selector)&0xFF, (selector) >> 8, 0, 0)

/* To the next instruction, on the same stack. */
#define IRET_WITH(push_ss, push_cs)                                                       \
    DO("mov rax, rsp", 0x48, 0x89, 0xE0), push_ss, DO("push rax", 0x50), PUSHFQ, push_cs, \
        DO("lea rax, [rel $+10]", 0x48, 0x8D, 0x05, 3, 0, 0, 0), DO("push rax", 0x50),    \
        DO("iretq", 0x48, 0xCF)

_Static_assert(offsetof(struct window_frame, send_init) == 8 && offsetof(struct window_frame, idle) == 16,
               "the calls below");

const struct instruction sequence_code[SEQUENCES][SEQUENCE_MOST_INSTRUCTIONS + 1] = {
    [SEQUENCE_HLT] = {DO("sti", 0xFB), DO("hlt", 0xF4), DO("cli", 0xFA)},
    [SEQUENCE_STI] = {DO("sti", 0xFB), NOP, DO("cli", 0xFA)},
    [SEQUENCE_MOV_SS] = {DO("mov eax, ss", 0x8C, 0xD0), DO("mov ss, eax", 0x8E, 0xD0), NOP},
    /* Two debug exceptions: after the first NOP, and after the POPF that clears the trap flag. */
    [SEQUENCE_SINGLE_STEP] = {PUSHFQ, PUSHFQ, DO("or byte [rsp+1], 1", 0x80, 0x4C, 0x24, 1, 1), POPFQ, NOP,
                              POPFQ, NOP},
    [SEQUENCE_BREAKPOINT] = {DO("int3", 0xCC)},
    [SEQUENCE_PAGE_FAULT] = {DO("mov rax, 0x7ffffffff000", 0x48, 0xB8, 0, 0xF0, 0xFF, 0xFF, 0xFF, 0x7F, 0, 0),
                             DO("mov al, [rax]", 0x8A, 0x00)},
    [SEQUENCE_IRET] = {IRET_WITH(PUSH(SELECTOR_DATA, "0x3c8"), PUSH(SELECTOR_CODE, "0x3c0"))},
    /* Its entry point jumps back to RCX. */
    [SEQUENCE_SYSCALL] = {IRET_WITH(PUSH(SELECTOR_USER_DATA | 3, "0x3db"),
                                    PUSH(SELECTOR_USER_CODE | 3, "0x3d3")),
                          DO("syscall", 0x0F, 0x05)},
    [SEQUENCE_REP] = {DO("sub rsp, 1024", 0x48, 0x81, 0xEC, 0, 4, 0, 0), DO("mov rdi, rsp", 0x48, 0x89, 0xE7),
                      DO("mov ecx, 1024", 0xB9, 0, 4, 0, 0), DO("rep stosb", 0xF3, 0xAA),
                      DO("add rsp, 1024", 0x48, 0x81, 0xC4, 0, 4, 0, 0)},
    /* Every PC has this port, and reading it changes nothing. */
    [SEQUENCE_IO] = {DO("in al, 0x61", 0xE4, 0x61)},
    [SEQUENCE_INIT] = {DO("push rsi", 0x56), DO("call [rsi+8]", 0xFF, 0x56, 8), DO("pop rsi", 0x5E)},
    /* ECX holds the state. */
    [SEQUENCE_IDLE] = {DO("mov edi, ecx", 0x89, 0xCF), DO("push rsi", 0x56),
                       DO("call [rsi+16]", 0xFF, 0x56, 16), DO("pop rsi", 0x5E)},
    [SEQUENCE_VMMCALL] = {DO("vmmcall", 0x0F, 0x01, 0xD9)},
};
