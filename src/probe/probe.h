/*
 * Every access to one CPU's PMU goes through its probe, which records it. The main line and the NMI handler
 * each write a ring of their own, so neither can tear the other's record; an NMI notes how many of the main
 * line's records were done when it landed, and probe_take() merges the two by that. Unless a comment says
 * otherwise, all of it is safe in an NMI.
 */
#ifndef SRC_PROBE_PROBE_H
#define SRC_PROBE_PROBE_H

#include "src/hal/access.h"
#include "src/pmu/pmu.h"
#include "src/probe/mailbox.h"
#include "src/result/record.h"

enum {
    PROBE_RECORDS = 4096,                 /* in each ring; a power of two */
    PROBE_NMI_RESERVE = 16 * PMU_COUNTERS /* more than the records of one NMI */
};

struct probe_ring {
    struct access_tally head; /* records that are done */
    volatile uint32_t tail;   /* and taken */
    uint64_t tsc;
    unsigned sent; /* the mailbox's total at this ring's last REC_SENT */
    struct record records[PROBE_RECORDS];
};

struct probe {
    struct mailbox mailbox;
    const struct pmu *pmu;
    struct probe_ring *ring;   /* of the code that is running; a handler restores it before it returns */
    volatile uint64_t watched; /* counters written in this trial */
    uint32_t overhead_units;   /* as in struct record; the main line counts them */
    uint16_t line;
    uint64_t until_tsc; /* later than the first `until_done` records of both rings together */
    uint32_t until_done;
    struct probe_ring main, nmi;
};

void probe_init(struct probe *probe, const struct pmu *pmu);

uint64_t probe_read(struct probe *probe, pmu_reg reg);
uint64_t probe_snapshot_read(struct probe *probe, pmu_reg reg); /* a read that only the checker needs */
void probe_write(struct probe *probe, pmu_reg reg, uint64_t value);
uint64_t probe_write_then_read(struct probe *probe, pmu_reg reg, uint64_t value, pmu_reg read_reg);
uint32_t probe_lvt_read(struct probe *probe);
void probe_lvt_write(struct probe *probe, uint32_t value);
void probe_note(struct probe *probe, enum record_kind kind, unsigned reg, uint64_t value, uint32_t extra);

/* For a handler's own accesses, which may fault. A `reg` of 0 reads `msr`, which the checker does not follow.
 */
bool probe_try_read(struct probe *probe, pmu_reg reg, uint32_t msr, uint64_t *ret_value);
bool probe_try_write(struct probe *probe, pmu_reg reg, uint64_t value);

/* Records a value that was read when the NMI ring stood at `nmi_head`. If an NMI has come since, the value is
 * stale, and is not judged. */
void probe_note_look(struct probe *probe, enum record_kind kind, uint64_t value, uint32_t nmi_head);

/* Retires at least that many instructions in ring 0, and returns how many. */
uint32_t probe_spin(struct probe *probe, uint32_t instructions);

/* Records NMIs that were sent to this CPU since the last look. */
void probe_check_mail(struct probe *probe);

/* For a handler: looks up the flag of sent NMIs, and returns how many are new. */
unsigned probe_acknowledge_mail(struct probe *probe);

/* These record the start of an NMI, the end of its snapshot, and its end. src/result/record.h explains the
 * numbers. */
void probe_enter_nmi(struct probe *probe, const struct hal_nmi_frame *frame, uint32_t main_done,
                     uint8_t flags);
uint32_t probe_end_snapshot(struct probe *probe, uint32_t worked);
void probe_leave_nmi(struct probe *probe, enum disposition disposition, unsigned line);

/* SMIs since the machine was reset; 0 if the processor does not count them. */
uint32_t probe_count_smis(struct probe *probe);

/* Main line only: records what generated code has done, all at once. */
void probe_add_records(struct probe *probe, const struct record *records, unsigned count);

/* Main line only: NMIs that landed just before the main line's record `index` count as just after it. */
void probe_put_nmis_after(struct probe *probe, uint32_t index);

/*
 * Main line only. Each call gives the next record of either ring, in the order in
 * which they happened, and NULL after the last. A record is good until the next call.
 */
const struct record *probe_take(struct probe *probe);

static inline uint32_t ring_backlog(const struct probe_ring *ring)
{
    return ring->head.done - ring->tail;
}

static inline bool probe_has_room_for_nmi(const struct probe *probe)
{
    return ring_backlog(&probe->nmi) < PROBE_RECORDS - PROBE_NMI_RESERVE;
}

static inline void probe_watch(struct probe *probe, pmu_reg reg)
{
    unsigned counter = probe->pmu->registers[reg].counter;
    if (counter != PMU_NO_COUNTER && !(probe->watched & BIT(counter)))
        probe->watched |= BIT(counter);
}

#endif
