/* The idle states of hal_idle(). Boot CPU only, before any job. */
#ifndef ARCH_X86_IDLE_H
#define ARCH_X86_IDLE_H

#include <stddef.h>
#include <stdint.h>

/* Lists HLT, the C-states that CPUID announces for MWAIT, and then those that a read of one of these ports
 * enters. */
void idle_list_states(const uint16_t *ports, size_t port_count);

/* The states in their order, as in "hlt,mwait:0x20,io:0x414". */
void idle_describe(char *ret_text, size_t size);

#endif
