#include "boot/serial.h"

#include "arch/x86/guard.h"
#include "arch/x86/takeover.h"
#include "boot/firmware.h"
#include "boot/memory.h"
#include "boot/notes.h"
#include "boot/tables.h"

enum {
    UART_REGISTERS = 8
};
enum {
    PCI_CLASS_SERIAL = 0x0700,
    PCI_LAST_16550_INTERFACE = 6
};
enum {
    BAR_IS_IO = 1,
    BAR_IS_64_BIT = 4
};
static struct serial_port chosen;
static bool has_written, has_warned_of_stall;

struct probe {
    const struct uart *uart;
    bool present;
};

static void run_probe(void *context)
{
    struct probe *probe = context;
    probe->present = uart_present(probe->uart);
}

static bool try_uart(struct uart uart, const char *source)
{
    if (uart.mmio &&
        (memory_is_ram(uart.address) ||
         !paging_map(uart.address, (size_t)UART_REGISTERS * uart.stride, MAP_WRITE | MAP_DEVICE)))
        return false;
    struct probe probe = {.uart = &uart};
    struct hal_fault fault;
    takeover_reclaim();
    guard_call(run_probe, &probe, &fault);
    takeover_lend();
    if (probe.present)
        chosen = (struct serial_port){uart, source};
    return probe.present;
}

bool serial_try_port(uint64_t port, const char *source)
{
    return port && try_uart((struct uart){.address = port, .stride = 1}, source);
}

static bool try_memory(uint64_t address, unsigned stride, const char *source)
{
    return address &&
           try_uart((struct uart){.mmio = true, .address = address, .stride = stride, .access_bytes = stride},
                    source);
}

static bool try_option(const struct serial_option *option)
{
    if (option->mode == SERIAL_AUTO)
        return false;
    if (option->mode == SERIAL_PORT && option->address == SERIAL_DEBUG_PORT) {
        chosen =
            (struct serial_port){{.address = option->address, .stride = 1, .is_debug_port = true}, "option"};
        return true;
    }
    struct uart uart = {option->mode == SERIAL_MMIO, option->address, option->stride,
                        .access_bytes = option->stride};
    if (try_uart(uart, "option"))
        return true;
    notes_warn("serial", "No 16550 answers at 0x%lx, so another port is looked for.", option->address);
    return false;
}

static bool try_table(const char *signature, bool (*read)(struct acpi_table *, struct uart *),
                      const char *source)
{
    struct acpi_table table = tables_find(signature);
    struct uart uart;
    if (table.bytes && read(&table, &uart)) {
        if (try_uart(uart, source))
            return true;
        table.problem = "no 16550 answers at its address";
    }
    tables_report(&table, signature, "The serial port is looked for without it.");
    return false;
}

bool serial_is_card(uint32_t class)
{
    return class >> 8 == PCI_CLASS_SERIAL && (class & 0xFF) <= PCI_LAST_16550_INTERFACE;
}

/* Cards with both kinds of BAR have the UART in the I/O one. */
bool serial_try_card(const uint32_t bars[PCI_BARS], const char *source)
{
    for (size_t i = 0; i < PCI_BARS; i += bars[i] & BAR_IS_64_BIT ? 2 : 1)
        if (bars[i] & BAR_IS_IO)
            return serial_try_port(bars[i] & 0xFFFC, source);
    uint64_t address = (bars[0] & ~0xFU) | (bars[0] & BAR_IS_64_BIT ? (uint64_t)bars[1] << 32 : 0);
    return try_memory(address, 1, source) || try_memory(address, 4, source);
}

static bool find_port(const struct serial_option *option)
{
    return try_option(option) || try_table("SPCR", acpi_spcr_uart, "spcr") ||
           try_table("DBG2", acpi_dbg2_uart, "dbg2") || firmware_offer_own_ports() ||
           serial_try_port(0x3F8, "legacy") || serial_try_port(0x2F8, "legacy") ||
           serial_try_port(0x3E8, "legacy") || serial_try_port(0x2E8, "legacy") ||
           firmware_offer_serial_cards();
}

void serial_open(const struct serial_option *option)
{
    if (option->mode == SERIAL_OFF || !find_port(option)) {
        uart_forgo();
        return;
    }
    chosen.uart.baud = option->baud;
    takeover_reclaim();
    uart_open(&chosen.uart);
    takeover_lend();
}

const struct serial_port *serial_port(void)
{
    return &chosen;
}

bool serial_carries(void (*write)(void *context), void *context)
{
    if (!chosen.source || chosen.uart.is_debug_port)
        return false;
    takeover_reclaim();
    uart_begin_loopback();
    takeover_lend();
    struct hal_fault fault;
    bool finished = guard_call(write, context, &fault);
    takeover_reclaim();
    bool received = uart_end_loopback();
    takeover_lend();
    return received || !finished;
}

void serial_write_line(const char *line)
{
    if (!has_written)
        uart_write("\r\n"); /* the firmware may have left a line unfinished */
    has_written = true;
    bool sent = uart_write(line);
    if ((uart_write("\r\n") && sent) || has_warned_of_stall)
        return;
    has_warned_of_stall = true;
    notes_warn("serial", "The serial port at 0x%lx does not drain, so its copy of the log is incomplete.",
               chosen.uart.address);
}
