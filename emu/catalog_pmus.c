#include "emu/catalog.h"

/* check=off: TCG lacks some features of each named CPU, and would print a warning for every one. */
#define QEMU_CPU(base) base ",check=off"

#define DEFAULT_SKID 12
#define MACHINE_SKID 60

#define AMD (TRAIT_COUNTERS | TRAIT_AMD | TRAIT_SELECTORS)
#define AMD_ZEN (AMD | TRAIT_PERFCTR_CORE | TRAIT_ZEN | TRAIT_RECENT | TRAIT_IBS)
#define INTEL_V1 (TRAIT_COUNTERS | TRAIT_INTEL | TRAIT_SELECTORS)
#define INTEL_V2 (INTEL_V1 | TRAIT_GLOBAL | TRAIT_FIXED)
#define INTEL_V3 (INTEL_V2 | TRAIT_SMI_COUNT)
#define INTEL_V4 (INTEL_V3 | TRAIT_FULL_WIDTH | TRAIT_STATUS_SET | TRAIT_RECENT | TRAIT_ECHO_ERA)
#define OLD_PEBS (TRAIT_PEBS | TRAIT_PEBS_PERIOD | TRAIT_ANY_THREAD)
#define BROADWELL \
    (INTEL_V3 | TRAIT_FULL_WIDTH | TRAIT_BROADWELL | TRAIT_INEXACT_ERA | TRAIT_ECHO_ERA | OLD_PEBS)
#define HASWELL (INTEL_V3 | TRAIT_FULL_WIDTH | TRAIT_HASWELL | TRAIT_INEXACT_ERA | OLD_PEBS)
#define SKYLAKE (INTEL_V4 | TRAIT_SKYLAKE | TRAIT_INEXACT_ERA | TRAIT_PEBS | TRAIT_ANY_THREAD)
#define INTEL_V5 (INTEL_V4 | TRAIT_FOURTH_FIXED | TRAIT_PEBS)
#define GOLDEN_COVE (INTEL_V5 | TRAIT_PEBS_PERIOD)
#define AMD_V2 (AMD_ZEN | TRAIT_GLOBAL | TRAIT_STATUS_SET)

/* A whole machine has a generation's registers, the habits that are documented for it, and those of any. */
#define MACHINE(generation, ...)                                                                           \
    generation, (const char *const[])                                                                      \
    {                                                                                                      \
        "fast-cycles", "skid-jitter", "slow-ipi", "unequal-tscs", "interrupt-overcount", __VA_ARGS__, NULL \
    }
#define METAL "long-smi", "smi-unblocks-nmi", "stop-drops-pmi"
#define INTEL_METAL METAL, "smi", "cond-changed-at-entry", "pebs-live-write", "power-states"
#define AMD_METAL METAL, "late-nmi", "empty-nmi", "inexact-start", "wrmsr-uncounted", "ibs-late-sample"
#define PMU_ALONE NULL, NULL

const struct catalog_pmu catalog_pmus[] = {
    {"amd-k10", "AMD family 10h (Phenom): 4 legacy counters", QEMU_CPU("phenom"), DEFAULT_SKID, AMD,
     PMU_ALONE},
    {"amd-15h", "AMD family 15h (Piledriver): 6 counters, events tied to some of them",
     QEMU_CPU("Opteron_G5"), DEFAULT_SKID, AMD | TRAIT_PERFCTR_CORE, PMU_ALONE},
    {"amd-zen2", "AMD Zen 2: 6 counters, no global registers", QEMU_CPU("EPYC-Rome"), DEFAULT_SKID,
     AMD_ZEN | TRAIT_ZEN2, PMU_ALONE},
    {"amd-zen4", "AMD Zen 4: 6 counters with PerfMonV2's global control and status", QEMU_CPU("EPYC-Milan"),
     DEFAULT_SKID, AMD_V2, PMU_ALONE},
    {"intel-netburst", "Intel Pentium 4: 18 counters of 40 bits with ESCRs and CCCRs", QEMU_CPU("core2duo"),
     DEFAULT_SKID, TRAIT_COUNTERS | TRAIT_INTEL, PMU_ALONE},
    {"intel-v1", "Intel version 1 (Core Duo): 2 counters of 40 bits, no global registers",
     QEMU_CPU("core2duo"), DEFAULT_SKID, INTEL_V1, PMU_ALONE},
    {"intel-core2", "Intel Core 2, version 2: 2 general and 3 fixed counters of 40 bits", QEMU_CPU("Penryn"),
     DEFAULT_SKID, INTEL_V2, PMU_ALONE},
    {"intel-nehalem", "Intel Nehalem, version 3: 4 general and 3 fixed counters; its silent events count",
     QEMU_CPU("Nehalem"), DEFAULT_SKID, INTEL_V3 | TRAIT_NEHALEM | TRAIT_PEBS, PMU_ALONE},
    {"intel-haswell", "Intel Haswell, version 3: full-width writes, short-period and early-unmask errata",
     QEMU_CPU("Haswell-noTSX"), DEFAULT_SKID, HASWELL, PMU_ALONE},
    {"intel-skylake", "Intel Skylake, version 4: 4 general and 3 fixed counters, status set and in-use",
     QEMU_CPU("Skylake-Client"), DEFAULT_SKID, SKYLAKE, PMU_ALONE},
    {"intel-icelake", "Intel Ice Lake, version 5: 8 general and 4 fixed counters", QEMU_CPU("Skylake-Client"),
     DEFAULT_SKID, INTEL_V5, PMU_ALONE},
    {"intel-hybrid", "Intel Alder Lake: 8 and 4 counters on even CPUs, 6 and 3 on odd ones",
     QEMU_CPU("Skylake-Client"), DEFAULT_SKID, INTEL_V4, PMU_ALONE},
    {"intel-v6", "Intel version 6: counter bitmaps with a hole, and the MSR aliases at 0x1900",
     QEMU_CPU("Skylake-Client"), DEFAULT_SKID, INTEL_V4, PMU_ALONE},
    {"machine-haswell", "A whole Haswell: its errata, SMIs, a long tail of skids, slow IPIs and unequal TSCs",
     QEMU_CPU("Haswell-noTSX"), MACHINE_SKID, HASWELL,
     MACHINE("intel-haswell", INTEL_METAL, "fixed0-leak", "missed-instructions", "pebs-short-period")},
    {"machine-broadwell", "A whole Broadwell, likewise", QEMU_CPU("Broadwell-noTSX"), MACHINE_SKID, BROADWELL,
     MACHINE("intel-broadwell", INTEL_METAL, "ref-cycles-echo", "missed-instructions", "pebs-short-period")},
    {"machine-skylake", "A whole Skylake, likewise", QEMU_CPU("Skylake-Client"), MACHINE_SKID, SKYLAKE,
     MACHINE("intel-skylake", INTEL_METAL, "ref-cycles-echo", "tsx-counter3", "missed-instructions",
             "pebs-status-stays", "ring-change-loss")},
    {"machine-sapphire-rapids", "A whole Sapphire Rapids, likewise", QEMU_CPU("Skylake-Client"), MACHINE_SKID,
     GOLDEN_COVE,
     MACHINE("intel-sapphire-rapids", INTEL_METAL, "pebs-short-period", "ref-cycles-echo", "in-use-three",
             "status-after-zero")},
    {"machine-raptor-lake", "A whole Raptor Lake, likewise, with small cores as its odd CPUs",
     QEMU_CPU("Skylake-Client"), MACHINE_SKID, GOLDEN_COVE,
     MACHINE("intel-raptor-lake", INTEL_METAL, "ref-cycles-echo", "in-use-three", "pmi-after-zero",
             "pebs-short-period")},
    {"machine-lunar-lake",
     "A whole Lunar Lake, likewise, with small cores and their top-down counters as its odd CPUs",
     QEMU_CPU("Skylake-Client"), MACHINE_SKID, GOLDEN_COVE,
     MACHINE("intel-lunar-lake", INTEL_METAL, "ref-cycles-echo", "in-use-three", "pebs-short-period")},
    {"machine-zen2", "A whole Zen 2, likewise", QEMU_CPU("EPYC-Rome"), MACHINE_SKID, AMD_ZEN | TRAIT_ZEN2,
     MACHINE("amd-zen2", AMD_METAL, "spec-lock-map", "ibs-fetch-reload")},
    {"machine-zen5", "A whole Zen 5, likewise", QEMU_CPU("EPYC-Milan"), MACHINE_SKID, AMD_V2,
     MACHINE("amd-zen5", AMD_METAL, "status-at-entry")},
    {"machine-kvm-intel", "A whole guest of KVM on a Skylake, which its host pauses",
     QEMU_CPU("Skylake-Client"), MACHINE_SKID, SKYLAKE & ~(TRAIT_STATUS_SET | TRAIT_PEBS | TRAIT_ANY_THREAD),
     MACHINE("intel-skylake", "kvm-guest", "long-smi", "host-pause", "global-ctrl-zero",
             "missed-instructions", "ring-change-loss")},
    {"none", "No PMU, as in plain QEMU: its MSRs read 0 and drop writes", QEMU_CPU("EPYC-Rome"), 0, 0,
     PMU_ALONE},
};

const size_t catalog_pmu_count = sizeof catalog_pmus / sizeof *catalog_pmus;
