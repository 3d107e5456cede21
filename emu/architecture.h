/* The three register layouts: AMD's, Intel's architectural one and NetBurst's. Inside the model only. */
#ifndef EMU_ARCHITECTURE_H
#define EMU_ARCHITECTURE_H

#include "emu/state.h"

#define SELECTOR_USR bit(16)
#define SELECTOR_OS bit(17)
#define SELECTOR_EDGE bit(18)
#define SELECTOR_INT bit(20)
#define SELECTOR_ANY_THREAD bit(21)
#define SELECTOR_EN bit(22)
#define SELECTOR_INV bit(23)
#define SELECTOR_ADAPTIVE bit(34)
#define SELECTOR_GUEST_ONLY bit(40)
#define SELECTOR_HOST_ONLY bit(41)

#define CCCR_OVF bit(31)
#define STATUS_FROZEN bit(59)
#define STATUS_COND_CHANGED bit(63)
#define DEBUGCTL_FREEZE_ON_PMI bit(12)
#define DEBUGCTL_FREEZE_IN_SMM bit(14)
#define CAPABILITY_FREEZE_IN_SMM bit(12)
#define CAPABILITY_FULL_WIDTH bit(13)
#define LS_CFG_NO_SPEC_LOCK_MAP bit(54)

enum {
    EAX,
    EBX,
    ECX,
    EDX
};

enum reg_kind {
    REG_FOREIGN, /* nothing to do with a PMU */
    REG_ABSENT,  /* some other PMU has it */
    REG_COUNTER,
    REG_COUNTER_NARROW, /* takes EAX, sign-extended */
    REG_SELECTOR,
    REG_CCCR,
    REG_ESCR,
    REG_FIXED_CTRL,
    REG_GLOBAL_CTRL,
    REG_STATUS,
    REG_STATUS_CLEAR,
    REG_STATUS_SET,
    REG_IN_USE,
    REG_CAPABILITIES,
    REG_DEBUGCTL,
    REG_MISC_ENABLE,
    REG_PEBS_ENABLE,
    REG_PEBS_DATA,
    REG_DS_AREA,
    REG_IBS,
    REG_EXTENDED_APIC,
    REG_SMI_COUNT,
    REG_LS_CFG,
    REG_TSX_FORCE_ABORT,
    REG_HWCR,
    REG_IRPERF,
    REG_APERF_OR_MPERF,
};

/* An MSR, decoded. */
struct reg {
    enum reg_kind kind;
    unsigned n;        /* the counter, or the ESCR */
    uint64_t writable; /* the bits that a write can set */
    uint64_t faulting; /* the bits that raise #GP; the rest are dropped */
    bool read_only;    /* every write raises #GP */
    bool legacy;       /* reached through AMD's first block of MSRs */
};

struct architecture {
    const char *vendor;
    bool masks_lvt; /* on every PMI */
    const struct event *events;

    /* REG_FOREIGN also for the registers of other PMUs. */
    struct reg (*decode)(const struct pmu *pmu, uint32_t msr);
    struct program (*program)(const struct pmu *pmu, unsigned n);

    /* The highest leaf that the PMU needs in the basic and in the extended range, or 0. */
    uint32_t (*last_leaf)(const struct pmu *pmu, bool extended);
    void (*cpuid)(const struct pmu *pmu, uint32_t leaf, uint32_t subleaf, uint32_t registers[4]);
};

extern const struct architecture amd_architecture, intel_architecture, netburst_architecture;

static inline const struct architecture *architecture_of(const struct pmu *pmu)
{
    return pmu->settings->generation.architecture;
}

/* The selector's fields that AMD and Intel share, with the event already looked up. */
static inline struct program selector_program(uint64_t selector, enum source source)
{
    return (struct program){
        .source = source,
        .enabled = selector & SELECTOR_EN,
        .interrupts = selector & SELECTOR_INT,
        .kernel = selector & SELECTOR_OS,
        .user = selector & SELECTOR_USR,
        .host = true,
        .guest = true,
        .cmask = (uint8_t)(selector >> 24),
        .invert = selector & SELECTOR_INV,
        .edge = selector & SELECTOR_EDGE,
    };
}

#endif
