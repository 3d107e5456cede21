#include "arch/x86/cpu.h"

_Static_assert(offsetof(struct cpu, guard) == 0x400, "CPU_GUARD in layout.inc");
_Static_assert(offsetof(struct cpu, tss.rsp) == 0x40C, "CPU_RSP0 in layout.inc");
_Static_assert(offsetof(struct cpu, in_nmi) == 0x480, "CPU_IN_NMI in layout.inc");
_Static_assert(offsetof(struct cpu, nmi_nested) == 0x481, "CPU_NMI_NESTED in layout.inc");
_Static_assert(offsetof(struct cpu, nmi_at_return) == 0x482, "CPU_NMI_AT_RETURN in layout.inc");

/* Flat, with the accessed bit already set (SDM volume 3, "Segment Descriptors"). */
#define DESCRIPTOR_CODE 0x00AF9B000000FFFFUL
#define DESCRIPTOR_DATA 0x00CF93000000FFFFUL
#define DESCRIPTOR_RING_3 (3UL << 45)
#define DESCRIPTOR_TSS (0x89UL << 40)

static struct cpu **cpus;
static unsigned cpu_count = 1;

void cpu_prepare(struct cpu_area *area)
{
    struct cpu *cpu = &area->cpu;
    cpu->tss.ist[IST_DOUBLE_FAULT - 1] = (uintptr_t)area->double_fault_stack + IST_STACK_BYTES;
    cpu->tss.ist[IST_MACHINE_CHECK - 1] = (uintptr_t)area->machine_check_stack + IST_STACK_BYTES;
    cpu->tss.io_map_offset = sizeof cpu->tss;

    uint64_t tss = (uintptr_t)&cpu->tss;
    cpu->gdt[SELECTOR_CODE / 8] = DESCRIPTOR_CODE;
    cpu->gdt[SELECTOR_DATA / 8] = DESCRIPTOR_DATA;
    cpu->gdt[SELECTOR_USER_CODE / 8] = DESCRIPTOR_CODE | DESCRIPTOR_RING_3;
    cpu->gdt[SELECTOR_USER_DATA / 8] = DESCRIPTOR_DATA | DESCRIPTOR_RING_3;
    cpu->gdt[SELECTOR_TSS / 8] =
        DESCRIPTOR_TSS | (sizeof cpu->tss - 1) | (tss & 0xFFFFFF) << 16 | (tss >> 24 & 0xFF) << 56;
    cpu->gdt[SELECTOR_TSS / 8 + 1] = tss >> 32;
}

void cpu_load_tables(struct cpu *cpu, struct table_register idt)
{
    lgdt((struct table_register){GDT_BYTES - 1, cpu->gdt});
    lidt(idt);
    ltr(SELECTOR_TSS);
}

void cpu_set_list(struct cpu **list, unsigned count)
{
    cpus = list;
    cpu_count = count;
}

struct cpu *cpu_at(unsigned index)
{
    return cpus[index];
}

unsigned hal_cpu_count(void)
{
    return cpu_count;
}
