/* Finds the serial port and sends the log to it. Boot CPU only. */
#ifndef BOOT_SERIAL_H
#define BOOT_SERIAL_H

#include "arch/x86/uart.h"
#include "src/options/options.h"

struct serial_port {
    struct uart uart;
    const char
        *source; /* what led to it: option, spcr, dbg2, firmware, legacy or pci; NULL if there is none */
};

/* While the firmware has the CPU. */
void serial_open(const struct serial_option *option);

const struct serial_port *serial_port(void);

/* Whether `write` sends anything to the log's port, or raises an exception. Nothing leaves the port
 * meanwhile. */
bool serial_carries(void (*write)(void *context), void *context);

/* With the CPU reclaimed, since only our page tables are sure to map the port. */
void serial_write_line(const char *line);

#endif
