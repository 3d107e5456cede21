/* A pretended CPU around the model. One TSC tick is one instruction, and the CPUs take turns. */
#ifndef TESTS_SIM_CPU_H
#define TESTS_SIM_CPU_H

#include "emu/pmu.h"
#include "src/hal.h"
#include "tests/sim/sim.h"

#include <ucontext.h>

struct cpu {
    struct pmu pmu;
    uint64_t clock, branches, conditionals, stalled;
    uint64_t look_at; /* it may retire up to here without asking the model */
    struct hal_nmi_frame frame;
    hal_nmi_handler *handler;
    void *handler_context;
    uint64_t idle_nmis;
    struct interrupted registers; /* what the model can damage */
    unsigned traps, stray_traps;
    ucontext_t context;
    uint32_t lvt;
    bool nmi_pending, nmis_blocked, pending_is_foreign, in_handler, nested;
    bool vector_pending, user_rdpmc, woken, has_job;
    bool in_guest, intercepts_nmis;
};

extern struct cpu *current; /* the one that has its turn */

void cpus_start(const struct settings *settings, unsigned count);
void cpus_inject(uint64_t mean_ticks, struct sim_result *tally);

/* The model, brought up to date. */
struct pmu *model(void);

/* So many instructions may retire at once: at least one. */
uint64_t room(void);
void retire(uint64_t instructions, uint64_t conditionals);

/* Between two instructions: interrupts, and the other CPUs' turns. */
void pause_between(void);

/* Code of the image's own. */
void run_own(uint64_t instructions);

void enter_ring(bool user);
void enter_guest(bool guest);

/* sim.c: the machine dies. */
_Noreturn void sim_reset(void);

#endif
