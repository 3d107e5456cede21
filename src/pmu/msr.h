/* The PMU's model-specific registers and their bits, under the manuals' names. */
#ifndef SRC_PMU_MSR_H
#define SRC_PMU_MSR_H

enum {
    MSR_SMI_COUNT = 0x34,
    MSR_MICROCODE = 0x8B,
    IA32_PMC0 = 0xC1,
    MSR_TSX_FORCE_ABORT = 0x10F,
    IA32_PERFEVTSEL0 = 0x186,
    IA32_MISC_ENABLE = 0x1A0,
    IA32_DEBUGCTL = 0x1D9,
    IA32_FIXED_CTR0 = 0x309,
    IA32_PERF_CAPABILITIES = 0x345,
    IA32_FIXED_CTR_CTRL = 0x38D,
    IA32_PERF_GLOBAL_STATUS = 0x38E,
    IA32_PERF_GLOBAL_CTRL = 0x38F,
    IA32_PERF_GLOBAL_STATUS_RESET = 0x390,
    IA32_PERF_GLOBAL_STATUS_SET = 0x391,
    IA32_PERF_GLOBAL_INUSE = 0x392,
    IA32_PEBS_ENABLE = 0x3F1,
    MSR_PEBS_DATA_CFG = 0x3F2,
    IA32_A_PMC0 = 0x4C1,
    IA32_DS_AREA = 0x600,
    IA32_PMC_V6_GP0_CTR = 0x1900,
    IA32_PMC_V6_GP0_CFG_A = 0x1901,
    IA32_PMC_V6_FX0_CTR = 0x1980,

    NETBURST_COUNTER0 = 0x300,
    NETBURST_CCCR0 = 0x360,
    NETBURST_FSB_ESCR0 = 0x3A2,
    NETBURST_CRU_ESCR0 = 0x3B8,
    NETBURST_CRU_ESCR2 = 0x3CC,
};

#define AMD_LEGACY_PERF_CTL0 0xC0010000U
#define AMD_LEGACY_PERF_CTR0 0xC0010004U
#define AMD_PERF_CTL0 0xC0010200U
#define AMD_PERF_CTR0 0xC0010201U
#define AMD_PERF_CNTR_GLOBAL_STATUS 0xC0000300U
#define AMD_PERF_CNTR_GLOBAL_CTL 0xC0000301U
#define AMD_PERF_CNTR_GLOBAL_STATUS_CLR 0xC0000302U
#define AMD_PERF_CNTR_GLOBAL_STATUS_SET 0xC0000303U
#define AMD_HWCR 0xC0010015U
#define HWCR_IRPERF_ENABLE (1ULL << 30)
#define CPUID_IRPERF (1U << 1) /* leaf 0x80000008's EBX */
#define CPUID_APERF_MPERF 1U   /* leaf 6's ECX */
#define AMD_VM_CR 0xC0010114U
#define AMD_IBS_FETCH_CTL 0xC0011030U
#define AMD_IBS_OP_CTL 0xC0011033U
#define AMD_IBS_CONTROL 0xC001103AU

#define CPUID_RTM_ALWAYS_ABORT (1U << 11) /* these two in leaf 7's EDX */
#define CPUID_TSX_FORCE_ABORT (1U << 13)
#define CPUID_HLE_OR_RTM (1U << 4 | 1U << 11) /* leaf 7's EBX */
#define CPUID_NO_ANY_THREAD (1U << 15)        /* leaf 0xA's EDX */
#define CPUID_SVM (1U << 2)                   /* leaf 0x80000001's ECX */
#define VM_CR_SVMDIS (1ULL << 4)
#define RTM_FORCE_ABORT 1ULL
#define MISC_ENABLE_PERFMON (1ULL << 7)
#define PERF_CAPABILITIES_FW_WRITE (1ULL << 13)
#define PERF_CAPABILITIES_PEBS_FORMAT(capabilities) ((unsigned)((capabilities) >> 8 & 0xF))
#define PEBS_FIRST_ADAPTIVE_FORMAT 4U
#define PEBS_MEMORY_AND_REGISTERS 3ULL /* two groups of an adaptive record */
#define DEBUGCTL_FREEZE_ON_PMI (1ULL << 12)
#define DEBUGCTL_FREEZE_IN_SMM (1ULL << 14)
#define RDPMC_FIXED (1U << 30)

/* Top-down metrics, PEBS and tracing; then frozen branch records and counters, SGX, uncore, the debug store
 * and CondChgd. AMD has the two for freezing. */
#define INTEL_STATUS_FLAGS (1ULL << 48 | 3ULL << 54 | 0x3FULL << 58)
#define STATUS_PEBS_BUFFER (1ULL << 62)
#define AMD_STATUS_FLAGS (3ULL << 58)
#define IN_USE_PMI (1ULL << 63)
#define IN_USE_LATER_FIXED (0x1FFFULL << 35) /* the manual of 2016 has bits for three fixed counters */

#define EVTSEL_EVENT 0xFFULL
#define EVTSEL_CODE 0xFFFFU /* the event and its unit mask */
#define EVTSEL_USR (1ULL << 16)
#define EVTSEL_OS (1ULL << 17)
#define EVTSEL_EDGE (1ULL << 18)
#define EVTSEL_PIN (1ULL << 19)
#define EVTSEL_INT (1ULL << 20)
#define EVTSEL_ANY_THREAD (1ULL << 21)
#define EVTSEL_EN (1ULL << 22)
#define EVTSEL_INV (1ULL << 23)
#define EVTSEL_CMASK (0xFFULL << 24)
#define EVTSEL_TRANSACTIONS (3ULL << 32)
#define EVTSEL_ADAPTIVE (1ULL << 34)
#define EVTSEL_SECOND_UNIT_MASK (0xFFULL << 40)
#define EVTSEL_AMD_EVENT_HIGH (0xFULL << 32)                    /* the event's bits 11:8 */
#define EVTSEL_AMD_MERGE (EVTSEL_AMD_EVENT_HIGH | EVTSEL_EVENT) /* event 0xFFF */
#define EVTSEL_AMD_SIDES_SHIFT 40
#define EVTSEL_AMD_SIDES (3ULL << EVTSEL_AMD_SIDES_SHIFT)
#define EVTSEL_DRIVERS_BITS (EVTSEL_OS | EVTSEL_USR | EVTSEL_INT | EVTSEL_EN) /* no part of an event */
#define EVTSEL_PRECISE_INSTRUCTIONS 0x01C0U                                   /* before the PEBS baseline */

#define IBS_FETCH_ENABLE (1ULL << 48)
#define IBS_OP_ENABLE (1ULL << 17) /* each unit's valid bit is the next */
#define IBS_OP_COUNTS_OPS (1ULL << 19)
#define IBS_LVT_IS_VALID 0x100U /* of AMD_IBS_CONTROL */
#define IBS_MAX_COUNT 0xFFFFULL
#define IBS_COUNT_UNIT 16 /* events for each step of the maximum */

#define FIXED_OS 1ULL
#define FIXED_USR 2ULL
#define FIXED_ANY_THREAD 4ULL
#define FIXED_PMI 8ULL

#define CCCR_ENABLE (1ULL << 12)
#define CCCR_ANY_THREAD (3ULL << 16)
#define CCCR_PMI_THREAD0 (1ULL << 26)
#define CCCR_OVF (1ULL << 31)

#endif
