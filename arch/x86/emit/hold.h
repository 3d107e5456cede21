/* The machine code of STEP_HOLD. */
#ifndef ARCH_X86_EMIT_HOLD_H
#define ARCH_X86_EMIT_HOLD_H

#include "src/hal/window.h"

/* ECX holds the number of turns. The code keeps RSI and the registers that a C function must keep. */
void emit_hold(struct code *code);

#endif
