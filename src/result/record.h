/* One thing that happened on a CPU. The probe writes records, and the checker reads nothing else. */
#ifndef SRC_RESULT_RECORD_H
#define SRC_RESULT_RECORD_H

#include <stdbool.h>
#include <stdint.h>

enum record_kind {
    REC_READ,    /* reg, value */
    REC_WRITE,   /* reg, value */
    REC_OTHER,   /* value: an access to a register that the checker does not follow */
    REC_WORK,    /* value: instructions, and branches in the upper half; extra: the certain instructions */
    REC_UNTIMED, /* the image has waited. value: the instructions that are known to have run; more may have */
    REC_LVT_READ,     /* value */
    REC_LVT_WRITE,    /* value */
    REC_NMI,          /* value: RIP; extra: how many records of the main line were done */
    REC_SNAPSHOT_END, /* value: LVTPC; extra: the instructions done of the interrupted work
                       */
    REC_NMI_END,      /* extra: enum disposition; value: the line at which a handler went wrong */
    REC_SENT,         /* value: flagged NMIs sent to this CPU so far; extra: anonymous ones */
    REC_ACKNOWLEDGED, /* value: the flagged NMIs that a handler has seen so far */
    REC_EPOCH,        /* the CPU has run for an epoch */
    REC_HALT,         /* a halt is over. value: enum halt_flag */
    REC_BUFFER,       /* a read of the PEBS buffer's state: see struct buffer_look */
    REC_SVM,          /* EFER.SVME is set, for the rest of the trial */
    REC_TRIAL_END,
    REC_UNSURE, /* the order of the records from here to the next REC_RESET is not known */
    REC_RESET,  /* the PMU is in its clean state, with LVTPC masked */
    /* What the driver says of itself. `reg` is a counter. */
    REC_START,       /* value: the sampling period, or 0 */
    REC_PERIOD,      /* value: the period that it will reload a counter with, or 0 for none */
    REC_SAVE,        /* value: the events left that it saved */
    REC_THROTTLE,    /* it has stopped sampling on purpose */
    REC_LEFT_MASKED, /* it ends the trial with LVTPC masked. There is no `reg` */
    REC_SWITCH,      /* value: the task's variable, or NO_VARIABLE */
    /* Failures that the image has noticed by itself. */
    REC_REFUSED, /* a write of the driver raised #GP. value: RIP; extra: the MSR */
    REC_STORM,   /* value: the NMIs of a trial in which they did not stop */
    REC_UNMET,   /* an `expect` does not hold. value: its left side; extra: enum unmet_flag */
    REC_DAMAGE,  /* the interrupted code has changed. extra: enum damage, which explains `reg` and `value` */
    RECORD_KINDS,
};

extern const char *const record_names[RECORD_KINDS];

enum record_flag {
    RECORD_TIGHT = 1, /* no unrecorded instruction ran since the record before */
    RECORD_USER = 2,
    RECORD_RDPMC = 4,
    RECORD_SNAPSHOT = 8,  /* a read for the checker, not the driver's or the scenario's */
    RECORD_OVERFLOW = 16, /* in a trace: this is where the checker learnt of an overflow */
    RECORD_NESTED = 32,   /* an NMI that the CPU let into the handler of the one before */
    RECORD_GUEST = 64,
    RECORD_IN_SHADOW = 128, /* an NMI that came straight after a MOV to SS */
};

enum damage {
    DAMAGE_REGISTER,  /* reg: its number; value: the bits that changed */
    DAMAGE_FLAGS,     /* value: likewise */
    DAMAGE_STACK,     /* value: likewise, in RSP or in the word that it points to */
    DAMAGE_TRAP_FLAG, /* it was set, and a debug exception followed */
    DAMAGE_TRAPS,     /* reg: the exceptions that a window asked for; value: those that came */
    DAMAGE_EXCEPTION, /* reg: its vector; value: RIP */
};

enum unmet_flag {
    UNMET_USUALLY = 1,
    UNMET_BLAMES_DRIVER = 2,
    UNMET_DIFFERS = 4 /* nobody promises it, so it is a finding only with strict=yes */
};

/* As in struct hal_halt. */
enum halt_flag {
    HALT_NMI = 1,
    HALT_TIMER = 2,
    HALT_NMI_FIRST = 4
};

enum disposition {
    NMI_HANDLED,
    NMI_FORGIVEN,
    NMI_UNKNOWN,
    NMI_OBSERVED,
    /* A handler that is text has gone wrong, and the image has acknowledged the NMI for it. */
    NMI_ENDLESS,
    NMI_FAULTED,
    NMI_UNACKNOWLEDGED,
    DISPOSITIONS,
};

struct record {
    uint64_t value;
    uint64_t tsc, until_tsc; /* it happened between the two */
    uint32_t extra;          /* only of the kinds that name it */
    uint32_t overhead_units; /* counts the image's own work, to bound the events that it causes */
    uint16_t line;
    uint8_t kind, flags, reg;
};

static inline bool record_is_access(const struct record *record)
{
    return record->kind == REC_READ || record->kind == REC_WRITE;
}

/* In bytes. A REC_BUFFER has the four in its value, in this order from bit 0. */
struct buffer_look {
    uint16_t used, threshold, capacity, record;
};

static inline uint64_t buffer_look_pack(struct buffer_look look)
{
    return look.used | (uint64_t)look.threshold << 16 | (uint64_t)look.capacity << 32 |
           (uint64_t)look.record << 48;
}

static inline struct buffer_look buffer_look_unpack(uint64_t value)
{
    return (struct buffer_look){(uint16_t)value, (uint16_t)(value >> 16), (uint16_t)(value >> 32),
                                (uint16_t)(value >> 48)};
}

#endif
