/* A polled 16550, on I/O ports or in memory. One CPU at a time, and not in an NMI. */
#ifndef ARCH_X86_UART_H
#define ARCH_X86_UART_H

#include <stdbool.h>
#include <stdint.h>

struct uart {
    bool mmio;
    uint64_t address;
    unsigned stride;       /* bytes from one register to the next */
    unsigned access_bytes; /* 1, 2 or 4, in memory */
    unsigned baud;         /* 0 keeps the rate, if the port was set up */
    unsigned default_baud; /* for a port that was not; 0 is 115200 */
    uint32_t clock_hz;     /* 0 is the PC's 1.8432 MHz */
    bool is_debug_port;    /* not a 16550, but an emulator's port that takes any number of bytes at once */
};

/* Whether a 16550 answers there. Writes nothing. */
bool uart_present(const struct uart *uart);

/* Makes it the port of the functions below and of hal_serial_poll(). Until then they do nothing. */
void uart_open(const struct uart *uart);

/* False if the port does not drain. It then drops text, without waiting, until it does. */
bool uart_write(const char *text);

/* Any CPU, at any time. Before a port has been chosen or turned off, it tries the PC's first one. */
void uart_write_in_emergency(const char *text);

/* Says that the run has no port, not even for an emergency. */
void uart_forgo(void);

/* In between, the port receives what is sent to it, and nothing leaves. The second returns whether anything
 * was sent. */
void uart_begin_loopback(void);
bool uart_end_loopback(void);

/* Waits until the last bit has left, as before a reset. */
void uart_flush(void);

#endif
