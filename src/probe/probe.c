#include "src/probe/probe.h"

#include "src/pmu/msr.h"

void probe_init(struct probe *probe, const struct pmu *pmu)
{
    probe->pmu = pmu;
    probe->ring = &probe->main;
}

static struct record *ring_record(struct probe_ring *ring, uint32_t index)
{
    return &ring->records[index % PROBE_RECORDS];
}

/* Makes the next `count` records visible. They are written, and what they describe has happened. */
static void commit(struct probe_ring *ring, unsigned count)
{
    atomic_signal_fence(memory_order_seq_cst);
    ring->head.done += count;
}

/* Starts a record `ahead` places after the last one that is done. */
static struct record *prepare(struct probe *probe, unsigned ahead, enum record_kind kind, unsigned reg,
                              uint8_t flags)
{
    struct probe_ring *ring = probe->ring;
    struct record *record = ring_record(ring, ring->head.done + ahead);
    record->tsc = ring->tsc;
    record->overhead_units = probe->overhead_units;
    record->line = probe->line;
    record->kind = (uint8_t)kind;
    record->flags = flags;
    record->reg = (uint8_t)reg;
    return record;
}

static uint64_t read_as(struct probe *probe, pmu_reg reg, uint8_t flags)
{
    struct access_tally *tally = &probe->ring->head;
    uint32_t msr = probe->pmu->registers[reg].msr;
    struct record *record = prepare(probe, 0, REC_READ, reg, flags);
    return record->value = access_read(msr, tally);
}

uint64_t probe_read(struct probe *probe, pmu_reg reg)
{
    return read_as(probe, reg, 0);
}

uint64_t probe_snapshot_read(struct probe *probe, pmu_reg reg)
{
    return read_as(probe, reg, RECORD_SNAPSHOT);
}

void probe_write(struct probe *probe, pmu_reg reg, uint64_t value)
{
    struct access_tally *tally = &probe->ring->head;
    uint32_t msr = probe->pmu->registers[reg].msr;
    probe_watch(probe, reg);
    prepare(probe, 0, REC_WRITE, reg, 0)->value = value;
    access_write(msr, value, tally);
}

uint64_t probe_write_then_read(struct probe *probe, pmu_reg reg, uint64_t value, pmu_reg read_reg)
{
    const struct pmu_register *registers = probe->pmu->registers;
    prepare(probe, 0, REC_WRITE, reg, 0)->value = value;
    struct record *read = prepare(probe, 1, REC_READ, read_reg, 0);
    read->value =
        access_write_then_read(registers[reg].msr, value, &probe->ring->head, registers[read_reg].msr);
    return read->value;
}

static struct record *note(struct probe *probe, enum record_kind kind, unsigned reg, uint64_t value,
                           uint32_t extra)
{
    struct probe_ring *ring = probe->ring;
    struct record *record = prepare(probe, 0, kind, reg, 0);
    record->value = value;
    record->extra = extra;
    commit(ring, 1);
    return record;
}

void probe_note(struct probe *probe, enum record_kind kind, unsigned reg, uint64_t value, uint32_t extra)
{
    note(probe, kind, reg, value, extra);
}

bool probe_try_read(struct probe *probe, pmu_reg reg, uint32_t msr, uint64_t *ret_value)
{
    bool done = hal_rdmsr_safe(msr, ret_value);
    note(probe, done && reg ? REC_READ : REC_OTHER, reg, done ? *ret_value : 0, 0);
    return done;
}

bool probe_try_write(struct probe *probe, pmu_reg reg, uint64_t value)
{
    probe_watch(probe, reg);
    bool done = hal_wrmsr_safe(probe->pmu->registers[reg].msr, value);
    note(probe, done ? REC_WRITE : REC_OTHER, reg, value, 0);
    return done;
}

/* An access to the APIC and its record are two steps, so an NMI can come between them. */
static bool nmi_came_since(const struct probe *probe, uint32_t nmi_head)
{
    return probe->ring == &probe->main && probe->nmi.head.done != nmi_head;
}

void probe_note_look(struct probe *probe, enum record_kind kind, uint64_t value, uint32_t nmi_head)
{
    struct record *record = note(probe, kind, 0, value, 0);
    if (nmi_came_since(probe, nmi_head))
        record->kind = REC_OTHER;
}

uint32_t probe_lvt_read(struct probe *probe)
{
    uint32_t nmi_head = probe->nmi.head.done;
    uint32_t value = hal_lvtpc_read();
    probe_note_look(probe, REC_LVT_READ, value, nmi_head);
    return value;
}

/* An NMI can land between the write and its record. An unmask is therefore recorded before the write, and a
 * mask after it, so that the checker never takes LVTPC for masked while it is not. */
void probe_lvt_write(struct probe *probe, uint32_t value)
{
    if (value == HAL_LVT_NMI) {
        probe_note(probe, REC_LVT_WRITE, 0, value, 0);
        hal_lvtpc_write(value);
        return;
    }
    uint32_t nmi_head = probe->nmi.head.done;
    hal_lvtpc_write(value);
    probe_note(probe, REC_LVT_WRITE, 0, value, 0);
    if (nmi_came_since(probe, nmi_head))
        probe_note(probe, REC_UNSURE, 0, 0, 0);
}

uint32_t probe_spin(struct probe *probe, uint32_t instructions)
{
    uint32_t turns = instructions / ACCESS_SPIN_INSTRUCTIONS + 1;
    uint32_t retired = turns * ACCESS_SPIN_INSTRUCTIONS;
    access_spin(turns);
    probe_note(probe, REC_WORK, 0, (uint64_t)turns << 32 | retired, retired);
    return retired;
}

void probe_check_mail(struct probe *probe)
{
    unsigned flagged = probe->mailbox.flagged;
    unsigned anonymous = probe->mailbox.anonymous;
    if (probe->ring->sent == flagged + anonymous)
        return;
    probe->ring->sent = flagged + anonymous;
    probe_note(probe, REC_SENT, 0, flagged, anonymous);
}

unsigned probe_acknowledge_mail(struct probe *probe)
{
    unsigned fresh = mailbox_acknowledge(&probe->mailbox);
    if (fresh)
        probe_note(probe, REC_ACKNOWLEDGED, 0, probe->mailbox.acknowledged, 0);
    return fresh;
}

void probe_enter_nmi(struct probe *probe, const struct hal_nmi_frame *frame, uint32_t main_done,
                     uint8_t flags)
{
    probe->ring = &probe->nmi;
    probe->nmi.tsc = hal_tsc();
    note(probe, REC_NMI, 0, frame->rip, main_done)->flags = flags | (frame->nested ? RECORD_NESTED : 0);
}

uint32_t probe_end_snapshot(struct probe *probe, uint32_t worked)
{
    uint32_t lvt = hal_lvtpc_read();
    probe_note(probe, REC_SNAPSHOT_END, 0, lvt, worked);
    return lvt;
}

void probe_leave_nmi(struct probe *probe, enum disposition disposition, unsigned line)
{
    probe_note(probe, REC_NMI_END, 0, line, disposition);
    probe->ring = &probe->main;
}

uint32_t probe_count_smis(struct probe *probe)
{
    if (!probe->pmu->counts_smis)
        return 0;
    uint32_t smis = (uint32_t)hal_rdmsr(MSR_SMI_COUNT);
    probe_note(probe, REC_OTHER, 0, smis, 0);
    return smis;
}

void probe_add_records(struct probe *probe, const struct record *records, unsigned count)
{
    struct probe_ring *ring = &probe->main;
    for (unsigned i = 0; i < count; i++) {
        struct record *record = ring_record(ring, ring->head.done + i);
        *record = records[i];
        record->tsc = ring->tsc;
        record->overhead_units = probe->overhead_units;
    }
    commit(ring, count);
}

void probe_put_nmis_after(struct probe *probe, uint32_t index)
{
    for (uint32_t at = probe->nmi.tail; at != probe->nmi.head.done; at++) {
        atomic_signal_fence(memory_order_seq_cst);
        struct record *record = ring_record(&probe->nmi, at);
        if (record->kind == REC_NMI && record->extra == index)
            record->extra++;
    }
}

static struct probe_ring *next_ring(struct probe *probe)
{
    bool main_waits = ring_backlog(&probe->main);
    if (!ring_backlog(&probe->nmi))
        return main_waits ? &probe->main : NULL;
    atomic_signal_fence(memory_order_seq_cst);
    const struct record *next = ring_record(&probe->nmi, probe->nmi.tail);
    bool main_first = main_waits && next->kind == REC_NMI && (int32_t)(next->extra - probe->main.tail) > 0;
    return main_first ? &probe->main : &probe->nmi;
}

const struct record *probe_take(struct probe *probe)
{
    struct probe_ring *ring = next_ring(probe);
    if (!ring)
        return NULL;
    struct record *record = ring_record(ring, ring->tail++);
    if ((int32_t)(probe->main.tail + probe->nmi.tail - probe->until_done) > 0) {
        probe->until_done = probe->main.head.done + probe->nmi.head.done;
        probe->until_tsc = hal_tsc();
    }
    record->until_tsc = probe->until_tsc;
    probe->overhead_units++;
    return record;
}
