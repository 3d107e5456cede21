#include "boot/power.h"

#include "arch/x86/idle.h"
#include "arch/x86/instructions.h"
#include "arch/x86/tsc.h"
#include "boot/firmware.h"
#include "boot/parse/power.h"
#include "boot/tables.h"
#include "src/hal.h"

enum {
    TIMER_HZ = 3579545,
    TIMER_MASK = 0xFFFFFF,
    MOST_EQUAL_READS = 1000, /* each read takes about one tick */
    MOST_AML_TABLES = 256,
    SLEEP_TYPE_SHIFT = 10,
    SLEEP_ENABLE = 1 << 13,
    POWER_OFF_US = 1000 * 1000
};

static uint16_t timer_port;

static struct acpi_power read_fadt(void)
{
    struct acpi_table fadt = tables_find("FACP");
    return acpi_fadt_power(&fadt);
}

/* Some firmware names a timer that it has turned off. */
static bool timer_runs(void)
{
    uint32_t first = inl(timer_port);
    for (unsigned i = 0; i < MOST_EQUAL_READS; i++)
        if (inl(timer_port) != first)
            return true;
    return false;
}

static void stall_by_timer(unsigned us)
{
    uint32_t start = inl(timer_port);
    while (((inl(timer_port) - start) & TIMER_MASK) < (uint64_t)us * TIMER_HZ / 1000000)
        spin_hint();
}

/* The timer comes first, because U-Boot's Stall() only guesses the TSC's rate. */
bool power_calibrate_tsc(void)
{
    timer_port = read_fadt().timer_port;
    return tsc_calibrate(timer_port && timer_runs() ? stall_by_timer : firmware_stall);
}

void power_find_idle_states(void)
{
    uint16_t ports[HAL_MOST_IDLE_STATES];
    size_t count = 0;
    for (unsigned i = 0; i < MOST_AML_TABLES; i++) {
        struct acpi_table table = tables_find_aml(i);
        if (table.bytes && !table.bad_checksum)
            count = acpi_add_idle_ports(&table, ports, count, HAL_MOST_IDLE_STATES);
        else if (!table.bytes && i)
            break;
    }
    idle_list_states(ports, count);
}

static void enter_soft_off(void)
{
    struct acpi_table dsdt = tables_find_aml(0);
    uint16_t port = read_fadt().control_port;
    int type = dsdt.bytes ? acpi_soft_off_type(&dsdt) : -1;
    if (!port || type < 0)
        return;
    outw(port, (uint16_t)((type & 7) << SLEEP_TYPE_SHIFT | SLEEP_ENABLE));
    firmware_stall(POWER_OFF_US);
}

/* The firmware goes first, since it may have devices to prepare. */
void power_off(void)
{
    firmware_power_off();
    enter_soft_off();
}
