/* PCI configuration space, through the ports that every PC has. */
#ifndef ARCH_X86_PCI_H
#define ARCH_X86_PCI_H

#include <stdint.h>

enum {
    PCI_ID = 0,
    PCI_REVISION_AND_CLASS = 8,
    PCI_FIRST_BAR = 0x10,
    PCI_BARS = 6
};

/* `function` is the bus, device and function as one 16-bit number. An absent function reads as all ones. */
uint32_t pci_read(unsigned function, unsigned offset);

#endif
