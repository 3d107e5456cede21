/* Registers and bits: SDM volume 3, "Advanced Programmable Interrupt Controller". */
#include "arch/x86/lapic.h"

#include "arch/x86/entry.h"

enum {
    APIC_ID = 0x20,
    APIC_TPR = 0x80,
    APIC_EOI = 0xB0,
    APIC_SPURIOUS = 0xF0,
    APIC_ICR = 0x300,
    APIC_ICR_HIGH = 0x310,
    APIC_LVT_TIMER = 0x320,
    APIC_LVT_PC = 0x340,
    APIC_LVT_LINT0 = 0x350,
    APIC_LVT_LINT1 = 0x360,
    APIC_TIMER_INITIAL = 0x380,
    APIC_TIMER_CURRENT = 0x390,
    APIC_TIMER_DIVIDE = 0x3E0,
    APIC_EXTENDED_LVTS = 0x500,
};

enum {
    BASE_X2APIC = 1 << 10,
    BASE_ENABLED = 1 << 11,
    SPURIOUS_ENABLED = 1 << 8,
    ICR_BUSY = 1 << 12,
    LVT_STATUS_BITS = 1 << 12 | 1 << 14,
    LVT_MODE = 7 << 8,
    LVT_EXTINT = 7 << 8,
    PORT_8259_MASK = 0x21, /* of the first, through which the second interrupts too */
    TIMER_PERIODIC = 1 << 17,
    TIMER_DEADLINE = 1 << 18,
    DIVIDE_BY_16 = 3,
    TPR_ONLY_OUR_VECTORS = 0xE0, /* the firmware's stay pending until it has the CPU again */
};

enum {
    SEND_TIMEOUT_MS = 10,
    CALIBRATION_MS = 2,
    CALIBRATION_READS = 8
};

static struct lapic_entry_state at_entry;
static uint32_t counts_per_ms;

static struct {
    uint32_t tpr, lint0, timer, timer_initial, timer_divide;
    uint64_t deadline_tsc;
    uint8_t pic_mask;
} firmware;

static inline uint32_t read_register(uint32_t offset)
{
    if (at_entry.x2apic)
        return (uint32_t)rdmsr(MSR_X2APIC_FIRST + offset / 16);
    return *(volatile uint32_t *)(at_entry.address + offset);
}

static inline void write_register(uint32_t offset, uint32_t value)
{
    if (at_entry.x2apic)
        wrmsr(MSR_X2APIC_FIRST + offset / 16, value);
    else
        *(volatile uint32_t *)(at_entry.address + offset) = value;
}

static uint32_t read_lvt(uint32_t offset)
{
    return read_register(offset) & ~(uint32_t)LVT_STATUS_BITS;
}

uint32_t hal_lvtpc_read(void)
{
    return read_register(APIC_LVT_PC);
}

void hal_lvtpc_write(uint32_t value)
{
    write_register(APIC_LVT_PC, value);
}

uint32_t hal_lvtpc_address(void)
{
    return at_entry.x2apic ? HAL_X2APIC_LVTPC : (uint32_t)at_entry.address + APIC_LVT_PC;
}

uint32_t hal_extended_lvt_read(unsigned entry)
{
    return read_lvt(APIC_EXTENDED_LVTS + 16 * entry);
}

void hal_extended_lvt_write(unsigned entry, uint32_t value)
{
    write_register(APIC_EXTENDED_LVTS + 16 * entry, value);
}

static void enable(void)
{
    write_register(APIC_LVT_PC, HAL_LVT_MASKED | HAL_LVT_NMI);
    write_register(APIC_SPURIOUS, SPURIOUS_ENABLED | VECTOR_SPURIOUS);
}

void lapic_begin(void)
{
    uint64_t base = rdmsr(MSR_APIC_BASE);
    at_entry.enabled = base & BASE_ENABLED;
    at_entry.x2apic = base & BASE_X2APIC;
    at_entry.address = base & ~(uint64_t)(PAGE_BYTES - 1);
    if (!at_entry.enabled)
        return;
    at_entry.id = at_entry.x2apic ? read_register(APIC_ID) : read_register(APIC_ID) >> 24;
    at_entry.spurious = read_register(APIC_SPURIOUS);
    at_entry.lvtpc = read_lvt(APIC_LVT_PC);
    at_entry.lint1 = read_lvt(APIC_LVT_LINT1);
    enable();
}

void lapic_end(void)
{
    if (!at_entry.enabled)
        return;
    write_register(APIC_LVT_PC, at_entry.lvtpc);
    write_register(APIC_SPURIOUS, at_entry.spurious);
}

const struct lapic_entry_state *lapic_at_entry(void)
{
    return &at_entry;
}

static void claim_timer_and_priority(void)
{
    write_register(APIC_TPR, TPR_ONLY_OUR_VECTORS);
    write_register(APIC_TIMER_INITIAL, 0);
    write_register(APIC_LVT_TIMER, TIMER_PERIODIC | VECTOR_WAKE);
    write_register(APIC_TIMER_DIVIDE, DIVIDE_BY_16);
}

static bool uses_8259(void)
{
    return (firmware.lint0 & (LVT_MODE | HAL_LVT_MASKED)) == LVT_EXTINT;
}

/* An ExtINT that the APIC has latched is taken in spite of LINT0's mask. If the 8259 then gave the firmware's
 * timer to our gate, that would stay in service for ever. Masked, it gives its spurious vector. */
static void mask_8259(void)
{
    if (!uses_8259())
        return;
    firmware.pic_mask = inb(PORT_8259_MASK);
    outb(PORT_8259_MASK, 0xFF);
}

void lapic_reclaim(void)
{
    firmware.tpr = read_register(APIC_TPR);
    firmware.lint0 = read_lvt(APIC_LVT_LINT0);
    firmware.timer = read_lvt(APIC_LVT_TIMER);
    firmware.timer_initial = read_register(APIC_TIMER_INITIAL);
    firmware.timer_divide = read_register(APIC_TIMER_DIVIDE);
    if (firmware.timer & TIMER_DEADLINE)
        firmware.deadline_tsc = rdmsr(MSR_TSC_DEADLINE);

    mask_8259();
    /* The 8259's interrupts pass the TPR by. An NMI that is wired to this pin is evidence, and stays. */
    if ((firmware.lint0 & LVT_MODE) != HAL_LVT_NMI)
        write_register(APIC_LVT_LINT0, firmware.lint0 | HAL_LVT_MASKED);
    claim_timer_and_priority();
}

void lapic_lend(void)
{
    lapic_stop_timer();
    write_register(APIC_TIMER_DIVIDE, firmware.timer_divide);
    write_register(APIC_LVT_TIMER, firmware.timer);
    if (firmware.timer & TIMER_DEADLINE) {
        /* The mode must be set before the deadline. A locked instruction does not order this WRMSR. */
        __asm__ volatile("mfence" : : : "memory");
        wrmsr(MSR_TSC_DEADLINE, firmware.deadline_tsc);
    } else {
        write_register(APIC_TIMER_INITIAL, firmware.timer_initial);
    }
    write_register(APIC_LVT_LINT0, firmware.lint0);
    write_register(APIC_TPR, firmware.tpr);
    if (uses_8259())
        outb(PORT_8259_MASK, firmware.pic_mask);
}

void lapic_join(void)
{
    /* The way from x2APIC to xAPIC leads through the disabled state, and the way back through xAPIC. */
    uint64_t wanted = at_entry.address | BASE_ENABLED | (at_entry.x2apic ? BASE_X2APIC : 0);
    uint64_t found = rdmsr(MSR_APIC_BASE);
    if (found != wanted) {
        if (found & BASE_X2APIC)
            wrmsr(MSR_APIC_BASE, at_entry.address);
        wrmsr(MSR_APIC_BASE, at_entry.address | BASE_ENABLED);
        wrmsr(MSR_APIC_BASE, wanted);
    }
    enable();
    claim_timer_and_priority();
}

struct timer_reading {
    uint64_t tsc;
    uint32_t count;
};

/* The quickest of several reads, since an SMI or the host may stall any one of them. */
static struct timer_reading read_timer(void)
{
    struct timer_reading best = {0};
    uint64_t best_tsc = UINT64_MAX;
    for (unsigned i = 0; i < CALIBRATION_READS; i++) {
        struct timer_reading reading = {.tsc = hal_tsc()};
        reading.count = read_register(APIC_TIMER_CURRENT);
        uint64_t took_tsc = hal_tsc() - reading.tsc;
        if (took_tsc < best_tsc) {
            best_tsc = took_tsc;
            best = reading;
        }
    }
    return best;
}

void lapic_calibrate_timer(void)
{
    write_register(APIC_TIMER_INITIAL, UINT32_MAX);
    struct timer_reading first = read_timer();
    while (hal_tsc() - first.tsc < CALIBRATION_MS * hal_tsc_per_ms())
        spin_hint();
    struct timer_reading last = read_timer();
    lapic_stop_timer();
    counts_per_ms = (uint32_t)(hal_tsc_per_ms() * (first.count - last.count) / (last.tsc - first.tsc));
}

uint32_t lapic_read_lint(unsigned pin)
{
    return read_register(pin ? APIC_LVT_LINT1 : APIC_LVT_LINT0);
}

void lapic_start_timer(uint8_t vector, unsigned ms)
{
    write_register(APIC_LVT_TIMER, TIMER_PERIODIC | vector);
    write_register(APIC_TIMER_INITIAL, counts_per_ms * ms);
}

void lapic_stop_timer(void)
{
    write_register(APIC_TIMER_INITIAL, 0);
}

void lapic_end_of_interrupt(void)
{
    write_register(APIC_EOI, 0);
}

static void wait_until_sent(void)
{
    uint64_t start_tsc = hal_tsc();
    while (read_register(APIC_ICR) & ICR_BUSY && hal_tsc() - start_tsc < SEND_TIMEOUT_MS * hal_tsc_per_ms())
        spin_hint();
}

void lapic_send(uint32_t apic_id, uint32_t command)
{
    if (at_entry.x2apic) {
        /* Unlike other WRMSRs, this one does not wait for earlier stores. */
        __asm__ volatile("mfence; lfence" : : : "memory");
        wrmsr(MSR_X2APIC_FIRST + APIC_ICR / 16, (uint64_t)apic_id << 32 | command);
        return;
    }
    atomic_signal_fence(memory_order_seq_cst);
    wait_until_sent();
    uint32_t interrupted_destination = read_register(APIC_ICR_HIGH);
    write_register(APIC_ICR_HIGH, apic_id << 24);
    write_register(APIC_ICR, command);
    wait_until_sent();
    write_register(APIC_ICR_HIGH, interrupted_destination);
}

void hal_send_nmi(unsigned cpu)
{
    lapic_send(cpu_at(cpu)->apic_id, IPI_NMI);
}
