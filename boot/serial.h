/* Finds the serial port and sends the log to it. Boot CPU only. */
#ifndef BOOT_SERIAL_H
#define BOOT_SERIAL_H

#include "arch/x86/pci.h"
#include "arch/x86/uart.h"
#include "src/options/options.h"

struct serial_port {
    struct uart uart;
    const char
        *source; /* what led to it: option, spcr, dbg2, firmware, legacy or pci; NULL if there is none */
};

/* While the firmware has the CPU. */
void serial_open(const struct serial_option *option);

/* For the firmware's offers. Each takes the port if a 16550 answers there, and returns whether it did. */
bool serial_try_port(uint64_t port, const char *source);
bool serial_try_card(const uint32_t bars[PCI_BARS], const char *source);

/* Whether a PCI class, as 0xCCSSPP, is that of a 16550. */
bool serial_is_card(uint32_t class);

const struct serial_port *serial_port(void);

/* Whether `write` sends anything to the log's port, or raises an exception. Nothing leaves the port
 * meanwhile. */
bool serial_carries(void (*write)(void *context), void *context);

/* With the CPU reclaimed, since only our page tables are sure to map the port. */
void serial_write_line(const char *line);

#endif
