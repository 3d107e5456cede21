/* Counts the steps of the software that a manual calls undefined, or that an erratum forbids. Inside the
 * model only. */
#ifndef EMU_AUDIT_H
#define EMU_AUDIT_H

#include "emu/architecture.h"

/* Before a write that does not fault. `value` still has its reserved bits. */
void audit_write(struct pmu *pmu, struct reg reg, uint64_t value);

/* Before a PEBS record of counter `n`. `spare` is the room for records between the threshold and the buffer's
 * end. */
void audit_record(struct pmu *pmu, unsigned n, int64_t spare);

/* What two of those steps are, for the quirks that punish them. */
bool is_live_pebs_write(const struct pmu *pmu, struct reg reg, uint64_t value);
bool has_forbidden_pebs_period(const struct pmu *pmu, unsigned n);

#endif
