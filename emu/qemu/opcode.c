#include "emu/qemu/opcode.h"

#include <string.h>

#define REX_R 4

struct prefixes {
    bool lock, rep;
    uint8_t rex;
    size_t size;
};

static struct prefixes read_prefixes(const uint8_t *bytes, size_t size, bool is_64_bit)
{
    static const uint8_t legacy[] = {0xF0, 0xF2, 0xF3, 0x26, 0x2E, 0x36, 0x3E, 0x64, 0x65, 0x66, 0x67};
    struct prefixes prefixes = {0};

    for (; prefixes.size < size; prefixes.size++) {
        uint8_t byte = bytes[prefixes.size];
        bool is_rex = is_64_bit && (byte & 0xF0) == 0x40;
        if (!is_rex && !memchr(legacy, byte, sizeof legacy))
            break;
        prefixes.rex = is_rex ? byte : 0;
        prefixes.lock |= byte == 0xF0;
        prefixes.rep |= byte == 0xF2 || byte == 0xF3;
    }
    return prefixes;
}

static enum opcode classify_two_byte(uint8_t opcode, uint8_t modrm, uint8_t rex)
{
    switch (opcode) {
    case 0x01:
        if (modrm == 0xC8)
            return OPCODE_MONITOR;
        return modrm == 0xC9 ? OPCODE_MWAIT : modrm == 0xD8 ? OPCODE_VMRUN : OPCODE_PLAIN;
    case 0x05: /* SYSCALL */
    case 0x07: /* SYSRET */
    case 0x34: /* SYSENTER */
    case 0x35: /* SYSEXIT */
        return OPCODE_BRANCH;
    case 0x80 ... 0x8F: /* Jcc */
        return OPCODE_CONDITIONAL;
    case 0x22:
        return (rex & REX_R) && (modrm >> 3 & 7) == 0 ? OPCODE_WRITE_CR8 : OPCODE_PLAIN;
    case 0x30:
        return OPCODE_WRMSR;
    case 0x31:
        return OPCODE_RDTSC;
    case 0x32:
        return OPCODE_RDMSR;
    case 0x33:
        return OPCODE_RDPMC;
    case 0xA2:
        return OPCODE_CPUID;
    default:
        return OPCODE_PLAIN;
    }
}

static enum opcode classify_one_byte(uint8_t opcode, uint8_t modrm, bool rep)
{
    unsigned extension = modrm >> 3 & 7;

    switch (opcode) {
    case 0x70 ... 0x7F: /* Jcc */
    case 0xE0 ... 0xE3: /* LOOP, JRCXZ */
        return OPCODE_CONDITIONAL;
    case 0x9A:          /* far CALL */
    case 0xC2 ... 0xC3: /* RET */
    case 0xCA ... 0xCB: /* far RET */
    case 0xE8 ... 0xEB: /* CALL, JMP */
        return OPCODE_BRANCH;
    case 0xCF:
        return OPCODE_IRET;
    case 0xFF:
        return extension >= 2 && extension <= 5 ? OPCODE_BRANCH : OPCODE_PLAIN;
    case 0xCC ... 0xCD:
        return OPCODE_INT;
    case 0x6C ... 0x6F: /* INS, OUTS */
    case 0xA4 ... 0xA7: /* MOVS, CMPS */
    case 0xAA ... 0xAF: /* STOS, LODS, SCAS */
        return rep ? OPCODE_REP_STRING : OPCODE_PLAIN;
    case 0x86 ... 0x87: /* XCHG locks a memory operand of itself */
        return modrm < 0xC0 ? OPCODE_LOCKED : OPCODE_PLAIN;
    case 0xF4:
        return OPCODE_HLT;
    default:
        return OPCODE_PLAIN;
    }
}

enum opcode opcode_classify(const uint8_t *bytes, size_t size, bool is_64_bit)
{
    struct prefixes prefixes = read_prefixes(bytes, size, is_64_bit);
    uint8_t rest[3] = {0};

    if (prefixes.lock)
        return OPCODE_LOCKED;
    for (size_t i = 0; i < sizeof rest && prefixes.size + i < size; i++)
        rest[i] = bytes[prefixes.size + i];
    if (rest[0] == 0x0F)
        return classify_two_byte(rest[1], rest[2], prefixes.rex);
    return classify_one_byte(rest[0], rest[1], prefixes.rep);
}
