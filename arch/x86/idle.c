/* SDM volume 2, "MWAIT", and ACPI 6, "Processor Power States". */
#include "arch/x86/idle.h"

#include "arch/x86/instructions.h"
#include "src/hal.h"
#include "src/lib/text.h"

enum {
    LEAF_MWAIT = 5,
    LEAF_POWER = 6,
    FEATURE_MWAIT = 1 << 3,  /* leaf 1's ECX */
    FEATURE_STATES = 1 << 0, /* leaf 5's ECX: EDX has the number of substates of each C-state */
    FEATURE_ARAT = 1 << 2,   /* leaf 6's EAX: the APIC's timer runs in every C-state */
    DEEPEST_C_STATE = 7
};

enum way {
    BY_HLT,
    BY_MWAIT,
    BY_PORT
};

static struct state {
    enum way way;
    uint16_t argument; /* MWAIT's hint, or the port */
} states[HAL_MOST_IDLE_STATES];
static unsigned count = 1;

static struct hal_cpuid leaf(uint32_t number)
{
    return hal_cpuid(0, 0).eax >= number ? hal_cpuid(number, 0) : (struct hal_cpuid){0};
}

/* If the list is full, a deeper state replaces the last one. */
static void add(enum way way, unsigned argument)
{
    count += count < HAL_MOST_IDLE_STATES;
    states[count - 1] = (struct state){way, (uint16_t)argument};
}

/* Only the APIC's timer is sure to end an idle step, so a state in which that timer may stop is left out. */
void idle_list_states(const uint16_t *ports, size_t port_count)
{
    bool timer_runs = leaf(LEAF_POWER).eax & FEATURE_ARAT;
    bool has_mwait = leaf(1).ecx & FEATURE_MWAIT && leaf(LEAF_MWAIT).ecx & FEATURE_STATES;
    for (unsigned state = 1; has_mwait && state <= (timer_runs ? DEEPEST_C_STATE : 1); state++)
        if (leaf(LEAF_MWAIT).edx >> 4 * state & 0xF)
            add(BY_MWAIT, (state - 1) << 4);
    for (size_t i = 0; timer_runs && i < port_count; i++)
        add(BY_PORT, ports[i]);
}

void idle_describe(char *ret_text, size_t size)
{
    text_format(ret_text, size, "hlt");
    for (unsigned i = 1; i < count; i++)
        text_append(ret_text, size, ",%s:0x%x", states[i].way == BY_MWAIT ? "mwait" : "io",
                    states[i].argument);
}

unsigned hal_idle_states(void)
{
    return count;
}

void hal_idle(unsigned state)
{
    static _Alignas(64) char never_written[64];

    switch (states[state].way) {
    case BY_HLT:
        __asm__ volatile("sti; hlt; cli" : : : "memory");
        break;
    case BY_MWAIT:
        __asm__ volatile("monitor" : : "a"(never_written), "c"(0), "d"(0));
        __asm__ volatile("sti; mwait; cli" : : "a"((uint32_t)states[state].argument), "c"(0) : "memory");
        break;
    case BY_PORT: /* A pending interrupt ends this state although interrupts are off. */
        inb(states[state].argument);
        break;
    }
}
