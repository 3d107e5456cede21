/*
 * Where faults and quirks meet the healthy model. Each hook is given what the architecture would do, and
 * hands it back unchanged unless a switch says otherwise. Inside the model only.
 */
#ifndef EMU_DEVIATIONS_HOOKS_H
#define EMU_DEVIATIONS_HOOKS_H

#include "emu/architecture.h"

#define ECHO_DELAY 5000 /* instructions: longer than an NMI handler runs */

/* chance.c */
uint64_t random_below(struct pmu *pmu, uint64_t limit);
bool roll(struct pmu *pmu, enum behaviour behaviour, unsigned n);

/* Whether a behaviour shows here and now, on counter `n` or NO_COUNTER. Ask last: a yes counts as injected.
 */
static inline bool strikes(struct pmu *pmu, enum behaviour behaviour, unsigned n)
{
    return __builtin_expect(is_on(pmu, behaviour), 0) && roll(pmu, behaviour, n);
}

/* The counter has overflowed to exactly 0, and its status bit cannot be cleared until it is written or counts
 * on. */
static inline bool is_held_at_zero(const struct pmu *pmu, unsigned n)
{
    return is_on(pmu, QUIRK_STATUS_AT_ZERO) && !pmu->counters[n].value && pmu->counters[n].written;
}

/* machine.c: what the CPU says it is, the state at entry, and the world around the PMU */
void deviate_identity(struct settings *settings);
void deviate_reset(struct pmu *pmu);
void deviate_entry(struct pmu *pmu);
void deviate_exit(struct pmu *pmu); /* the hypervisor, if there is one, traps this instruction */
void deviate_tick(struct pmu *pmu);

/* cpu.c */
void deviate_nmi_taken(struct pmu *pmu);
bool deviate_unblock(struct pmu *pmu); /* true: NMIs are no longer blocked */

/* idle.c */
void deviate_power_states(const struct pmu *pmu, uint32_t leaf, uint32_t registers[4]);
void deviate_halt(struct pmu *pmu);

/* errata.c */
void errata_program(struct pmu *pmu, unsigned n, struct program *program);
void errata_ring_changed(struct pmu *pmu);
void errata_tick(struct pmu *pmu);
void errata_wrapped(struct pmu *pmu, unsigned n);
void errata_written(struct pmu *pmu, struct reg reg, uint64_t value);
void errata_echo(struct pmu *pmu);

/* counts.c */
struct rate deviate_cycles(const struct pmu *pmu);
struct rate deviate_reference_cycles(const struct pmu *pmu);
void deviate_program(struct pmu *pmu, unsigned n, struct program *program);
struct rate deviate_rate(struct pmu *pmu, unsigned n, struct rate rate);
uint64_t deviate_events(struct pmu *pmu, unsigned n, uint64_t events);
uint64_t deviate_running(struct pmu *pmu, uint64_t running);
uint64_t deviate_sum(struct pmu *pmu, unsigned n, uint64_t sum);
uint64_t deviate_wrap(struct pmu *pmu, unsigned n, uint64_t status);
void deviate_cpuid(struct pmu *pmu, uint32_t leaf, uint32_t registers[4]);

/* pmis.c */
uint64_t deviate_period(struct pmu *pmu, unsigned n, uint64_t until_pmi);      /* after a write */
uint64_t deviate_next_period(struct pmu *pmu, unsigned n, uint64_t until_pmi); /* after a request */
uint64_t deviate_skid(struct pmu *pmu);
uint64_t deviate_least_skid(const struct pmu *pmu);
bool deviate_raise(struct pmu *pmu, struct pmi pmi, uint64_t at);      /* false: it never sets out */
bool deviate_delivery(struct pmu *pmu, struct pmi pmi, uint32_t *lvt); /* false: it does not arrive now */
bool deviate_auto_mask(struct pmu *pmu, bool masks);
void deviate_watch_lvt(struct pmu *pmu);
uint64_t deviate_next_look(const struct pmu *pmu);

/* accesses.c */
void deviate_access(struct pmu *pmu, struct reg *reg);
bool deviate_gp(struct pmu *pmu, struct reg reg); /* false: the access goes ahead after all */
uint64_t deviate_read(struct pmu *pmu, struct reg reg, uint64_t value);
uint64_t deviate_rdpmc(struct pmu *pmu, struct reg reg, uint64_t value);
bool deviate_write(struct pmu *pmu, struct reg *reg, uint64_t *value); /* false: it is dropped */
void deviate_written(struct pmu *pmu, struct reg reg, uint64_t stopped_counters);

#endif
