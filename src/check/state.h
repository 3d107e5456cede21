/* The parts of `struct checker`: what it remembers of causes, NMIs, LVTPC and each source of NMIs. */
#ifndef SRC_CHECK_STATE_H
#define SRC_CHECK_STATE_H

#include "src/check/counters/state.h"
#include "src/hal.h"
#include "src/result/finding.h"
#include "src/result/record.h"

enum {
    SOURCES = 4,
    CAUSES = 256
};

/* A record's topic selects the rules that judge it. It is the record's kind, or an access to a register's
 * role. */
#define READ_OF(role) (RECORD_KINDS + 2U * (role) + REC_READ)
#define WRITE_OF(role) (RECORD_KINDS + 2U * (role) + REC_WRITE)
enum {
    TOPICS = READ_OF(PMU_ROLES)
};

struct checker;
typedef void rule(struct checker *checker, const struct record *record);

enum duty {
    DUTY_MAY,
    DUTY_SHOULD, /* a write could have dropped the NMI, but the NMI was overdue by then */
    DUTY_MUST,
};

/* A reason for which one NMI may or must still come. */
struct cause {
    /* The source fills in these. */
    const struct source *source;
    uint8_t counter;            /* or PMU_NO_COUNTER */
    uint8_t duty;               /* enum duty */
    uint8_t tolerance;          /* is counted if an NMI takes this cause */
    uint8_t if_absent;          /* the tolerance that is counted if no NMI takes it */
    uint8_t tag;                /* `tag` and `group` mean what the source wants */
    bool unlikely;              /* an NMI takes any other cause of the same trial first */
    bool expires_with_trial;    /* the NMI is so improbable that it is not accepted late as well */
    bool by_handler;            /* the handler's own step raised the NMI, which no scenario can expect */
    bool is_latched;            /* a handler has waited for the NMI, so the CPU holds it until the IRET */
    bool behind_mask;           /* LVTPC was masked when the cause began */
    bool unmasked;              /* and has been unmasked since */
    bool lvtpc_mask_unreliable; /* the main line wrote LVTPC, perhaps over the mask bit that the PMI set */
    uint16_t group;

    /* The checker fills in these. */
    uint32_t count; /* equal causes share one entry */
    uint64_t trial;
    uint64_t deadline; /* an epoch */
    int64_t began;     /* by checker.progress */
    uint64_t exposure; /* causes.exposure when it began */
};

struct causes {
    unsigned count;
    uint64_t timely_nmis, longest_skid; /* of the NMIs that were owed and had only one possible cause */
    uint64_t exposure;                  /* all TSC ticks in which a foreign NMI would have found a cause */
    uint64_t blind_until;               /* the exposure up to which blind time has been counted */
    struct cause list[CAUSES];
};

struct nmi {
    uint64_t rip, tsc;
    uint64_t trial, work; /* when it came */
    bool running;         /* its handler has not returned */
    bool back_to_back;    /* the main line ran nothing between the NMI before and this one */
    bool explained, has_one_cause, by_pmu, ambiguous;
    bool early;      /* it came sooner than the usual skid, so it may have been a stray NMI */
    bool by_erratum; /* an erratum or a difference raised it, so the driver may have found nothing to claim it
                        by */
    uint8_t counter;
};

/* The local APIC's entry for performance counter interrupts. */
struct lvtpc {
    uint32_t value;
    uint64_t open_until;          /* checker.progress when it was last masked */
    uint64_t unmasked_at;         /* checker.main_records when it was last unmasked */
    uint64_t unmasked_work;       /* and the instructions until then */
    bool masked_for_long;         /* an epoch has ended under the present mask */
    bool held_may_come;           /* no PMI from behind the mask has come since the last unmask */
    const struct source *holding; /* the source whose cause expired under the present mask, or NULL */

    /* On a PMU whose PMIs must mask LVTPC: how many did, and how many did not. */
    uint64_t masking_pmis, open_pmis;

    /* An NMI left LVTPC unmasked while a PMI was owed. The NMI was either that PMI or a foreign one. */
    bool undecided;
    struct finding open_nmi;
};

/* NMIs that were sent on purpose. */
struct sent {
    unsigned flagged, anonymous;       /* sent so far */
    unsigned acknowledged, recognised; /* of each of the two kinds, those that a handler has reported */
};

struct ibs_unit {
    uint64_t control;  /* as last written, with the valid bit as last read */
    uint64_t deadline; /* the epoch by which that sample must have come */
    bool is_stopping;  /* it was overwritten while it counted, and may still finish that sample */
    bool was_cleared;  /* the last write cleared the valid bit */
};

struct pebs {
    unsigned used;    /* bytes in the buffer when it was last read */
    unsigned history; /* what has happened since then: see pebs.c */
    bool is_flagged;  /* the buffer's status bit must be set */
    bool lacks_flag;  /* but the last read of the status showed no bit that could have raised a PMI */
};

#endif
