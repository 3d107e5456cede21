#include "arch/x86/emit/hold.h"

#include "arch/x86/emit/emit.h"
#include "src/lib/bits.h"
#include "src/lib/registers.h"

#include <stddef.h>

#define BEFORE(word) (uint32_t)(offsetof(struct window_frame, before) + (word) * sizeof(uint64_t))
#define CHANGED(word) (uint32_t)(offsetof(struct window_frame, changed) + (word) * sizeof(uint64_t))

enum {
    RAX = 0,
    RCX = 1,
    RSP = 4,
    RSI = 6,
    REGISTERS = 16
};

/* Opcodes that take a register and a word of the frame. */
enum {
    OR_TO_FRAME = 0x09,
    XOR_FROM_FRAME = 0x33,
    MOV_TO_FRAME = 0x89,
    MOV_FROM_FRAME = 0x8B
};

static const uint8_t kept[] = {3, 5, 12, 13, 14, 15};

static void emit_with_frame(struct code *code, uint8_t opcode, unsigned reg, uint32_t offset)
{
    const char *verb = opcode == OR_TO_FRAME ? "or" : opcode == XOR_FROM_FRAME ? "xor" : "mov";
    const uint8_t bytes[] = {(uint8_t)(0x48 | reg >> 3 << 2),
                             opcode,
                             (uint8_t)(0x86 | reg % 8 << 3),
                             (uint8_t)offset,
                             (uint8_t)(offset >> 8),
                             0,
                             0};
    if (opcode == OR_TO_FRAME || opcode == MOV_TO_FRAME)
        emit_bytes(code, bytes, sizeof bytes, "%s [rsi+%u], %s", verb, offset, register_name(reg));
    else
        emit_bytes(code, bytes, sizeof bytes, "%s %s, [rsi+%u]", verb, register_name(reg), offset);
}

static void emit_push_or_pop(struct code *code, bool pops, unsigned reg)
{
    const uint8_t bytes[] = {0x41, (uint8_t)((pops ? 0x58 : 0x50) + reg % 8)};
    emit_bytes(code, bytes + (reg < 8), sizeof bytes - (reg < 8), "%s %s", pops ? "pop" : "push",
               register_name(reg));
}

static void emit_push_from_frame(struct code *code, uint32_t offset)
{
    const uint8_t bytes[] = {0xFF, 0xB6, (uint8_t)offset, (uint8_t)(offset >> 8), 0, 0};
    emit_bytes(code, bytes, sizeof bytes, "push qword [rsi+%u]", offset);
}

static void emit_byte(struct code *code, uint8_t byte, const char *text)
{
    emit_bytes(code, &byte, 1, "%s", text);
}

/* This destroys the register. */
static void emit_comparison(struct code *code, unsigned reg, unsigned word)
{
    emit_with_frame(code, XOR_FROM_FRAME, reg, BEFORE(word));
    emit_with_frame(code, OR_TO_FRAME, reg, CHANGED(word));
}

static bool has_pattern(unsigned reg)
{
    return reg != RCX && reg != RSP && reg != RSI;
}

static void emit_setup(struct code *code)
{
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        emit_push_or_pop(code, false, kept[i]);
    emit_push_from_frame(code, BEFORE(HELD_STACK));
    emit_push_from_frame(code, BEFORE(HELD_FLAGS));
    emit_byte(code, 0x9D, "popfq");
    emit_with_frame(code, MOV_TO_FRAME, RSP, BEFORE(RSP));
    for (unsigned reg = 0; reg < REGISTERS; reg++)
        if (has_pattern(reg))
            emit_with_frame(code, MOV_FROM_FRAME, reg, BEFORE(reg));
}

/* The flags go first, because each comparison changes them. */
static void emit_comparisons(struct code *code)
{
    emit_byte(code, 0x9C, "pushfq");
    emit_byte(code, 0xFC, "cld");
    for (unsigned reg = 0; reg < REGISTERS; reg++)
        if (has_pattern(reg))
            emit_comparison(code, reg, reg);
    emit_push_or_pop(code, true, RAX);
    emit_comparison(code, RAX, HELD_FLAGS);
    emit_bytes(code, (const uint8_t[]){0x48, 0x89, 0xE0}, 3, "mov rax, rsp");
    emit_comparison(code, RAX, RSP);
    emit_with_frame(code, MOV_FROM_FRAME, RSP, BEFORE(RSP));
    emit_push_or_pop(code, true, RAX);
    emit_comparison(code, RAX, HELD_STACK);
    for (size_t i = COUNT_OF(kept); i-- > 0;)
        emit_push_or_pop(code, true, kept[i]);
}

/* LOOP is the one instruction that counts and jumps without changing a flag. */
void emit_hold(struct code *code)
{
    emit_setup(code);
    emit_nops(code, WINDOW_HOLD_TURN - 1);
    emit_bytes(code, (const uint8_t[]){0xE2, (uint8_t)(-WINDOW_HOLD_TURN - 1)}, 2, "loop $-%d",
               WINDOW_HOLD_TURN - 1);
    emit_comparisons(code);
}
