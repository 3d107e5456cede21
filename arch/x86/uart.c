#include "arch/x86/uart.h"

#include "arch/x86/instructions.h"
#include "src/hal.h"

#include <string.h>

enum {
    DATA = 0,
    IER = 1,
    IIR = 2,
    FCR = 2,
    LCR = 3,
    MCR = 4,
    LSR = 5,
    DIVISOR_LOW = 0,
    DIVISOR_HIGH = 1
};

enum {
    IIR_FIFOS_ON = 0xC0,
    FCR_ENABLE = 0x01,
    LCR_8N1 = 0x03,
    LCR_SEVEN_BITS_OR_MORE = 0x02,
    LCR_DIVISOR_ACCESS = 0x80,
    MCR_DTR_RTS = 0x03,
    MCR_LOOPBACK = 0x10,
    LSR_RECEIVED = 0x01,
    LSR_ROOM = 0x20,
    LSR_IDLE = 0x40,
};

enum {
    PC_FIRST_PORT = 0x3F8,
    PC_CLOCK_HZ = 1843200,
    DEFAULT_BAUD = 115200,
    FIFO_BYTES = 16
};

/* A virtual port waits for its reader, who may be slow. But all the long waits of a run together are bounded.
 */
enum {
    DRAIN_TIMEOUT_MS = 5000,
    MAX_TIMEOUTS = 3
};

static struct uart port;
static bool is_open, is_forgone, stalled;
static unsigned timeouts, burst_bytes;

static uint8_t read_register(const struct uart *uart, unsigned index)
{
    uint64_t address = uart->address + (uint64_t)index * uart->stride;
    if (!uart->mmio)
        return inb((uint16_t)address);
    if (uart->access_bytes == 4)
        return (uint8_t)(*(volatile uint32_t *)address);
    if (uart->access_bytes == 2)
        return (uint8_t)(*(volatile uint16_t *)address);
    return *(volatile uint8_t *)address;
}

static void write_register(unsigned index, uint8_t value)
{
    uint64_t address = port.address + (uint64_t)index * port.stride;
    if (!port.mmio)
        outb((uint16_t)address, value);
    else if (port.access_bytes == 4)
        *(volatile uint32_t *)address = value;
    else if (port.access_bytes == 2)
        *(volatile uint16_t *)address = value;
    else
        *(volatile uint8_t *)address = value;
}

/* Nothing at an address reads as all ones or all zeros. */
bool uart_present(const struct uart *uart)
{
    uint8_t status = read_register(uart, LSR);
    return status != 0xFF && (status | read_register(uart, IIR)) != 0;
}

static bool wait_for(uint8_t status)
{
    uint64_t start_tsc = hal_tsc();
    while (!(read_register(&port, LSR) & status)) {
        if (stalled || timeouts == MAX_TIMEOUTS)
            return false;
        if (hal_tsc() - start_tsc > DRAIN_TIMEOUT_MS * hal_tsc_per_ms()) {
            stalled = true;
            timeouts++;
            return false;
        }
        spin_hint();
    }
    stalled = false;
    return true;
}

static void set_baud(unsigned baud)
{
    uint32_t divisor = ((port.clock_hz ? port.clock_hz : PC_CLOCK_HZ) / 16 + baud / 2) / baud;
    if (divisor == 0) /* the clock is faster than we were told, and only the firmware knows it */
        return;
    write_register(LCR, LCR_DIVISOR_ACCESS);
    write_register(DIVISOR_LOW, (uint8_t)divisor);
    write_register(DIVISOR_HIGH, (uint8_t)(divisor >> 8));
    write_register(LCR, LCR_8N1);
}

void uart_open(const struct uart *uart)
{
    port = *uart;
    is_open = true;
    if (port.is_debug_port)
        return;
    uart_flush();

    /* A port that nobody has set up has five data bits. */
    uint8_t format = read_register(&port, LCR);
    if (port.baud || !(format & LCR_SEVEN_BITS_OR_MORE) || format & LCR_DIVISOR_ACCESS) {
        set_baud(port.baud ? port.baud : port.default_baud ? port.default_baud : DEFAULT_BAUD);
        write_register(IER, 0);
        write_register(FCR, FCR_ENABLE);
    }
    write_register(MCR, read_register(&port, MCR) | MCR_DTR_RTS);
    burst_bytes = (read_register(&port, IIR) & IIR_FIFOS_ON) == IIR_FIFOS_ON ? FIFO_BYTES : 1;
}

bool uart_write(const char *text)
{
    if (is_open && port.is_debug_port) {
        size_t count = strlen(text);
        __asm__ volatile("rep outsb" : "+S"(text), "+c"(count) : "d"((uint16_t)port.address) : "memory");
    }
    while (is_open && *text) {
        if (!wait_for(LSR_ROOM))
            return false;
        for (unsigned i = 0; i < burst_bytes && *text; i++)
            write_register(DATA, (uint8_t)*text++);
    }
    return true;
}

void uart_flush(void)
{
    if (is_open && !port.is_debug_port)
        wait_for(LSR_IDLE);
}

void uart_forgo(void)
{
    is_forgone = true;
}

void uart_write_in_emergency(const char *text)
{
    static const struct uart first = {.address = PC_FIRST_PORT, .stride = 1};
    bool borrows = !is_open && !is_forgone && uart_present(&first);
    if (borrows)
        uart_open(&first);
    uart_write(text);
    is_open &= !borrows;
}

/* A receiver that never runs empty, such as a host that keeps sending, must not hold the boot up. */
static bool drain_receiver(void)
{
    unsigned count = 0;
    while (count <= FIFO_BYTES && hal_serial_poll() >= 0)
        count++;
    return count;
}

void uart_begin_loopback(void)
{
    uart_flush();
    write_register(MCR, read_register(&port, MCR) | MCR_LOOPBACK);
    drain_receiver();
}

bool uart_end_loopback(void)
{
    uart_flush();
    bool received = drain_receiver();
    write_register(MCR, read_register(&port, MCR) & (uint8_t)~MCR_LOOPBACK);
    return received;
}

int hal_serial_poll(void)
{
    return is_open && !port.is_debug_port && read_register(&port, LSR) & LSR_RECEIVED
               ? read_register(&port, DATA)
               : -1;
}
