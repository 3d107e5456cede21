#include "src/pmu/errata.h"

#include "src/lib/text.h"
#include "src/pmu/discover.h"
#include "src/pmu/msr.h"

#include <string.h>

/* Intel's models of family 6. */
#define NEHALEM "\x1A\x1E\x2E"
#define AUBURNDALE "\x1F"
#define WESTMERE "\x25\x2C\x2F"
#define SANDY_BRIDGE "\x2A\x2D"
#define HASWELL "\x3C\x3F\x45\x46"
#define BROADWELL "\x3D\x47\x4F\x56"
#define SKYLAKE "\x4E\x5E\x55\x8E\x9E\xA5\xA6" /* to Cascade Lake and Comet Lake */
#define OLDER_ATOMS "\x5C\x5F\x7A\x86\x96\x9C" /* of version 4 or 5, from before leaf 0x1A */

/* Intel has repeated the text for every big core since Broadwell, so one that is newer than this table has
 * it. */
static bool is_big_core_since_broadwell(const struct cpu_identity *cpu, bool listed)
{
    bool is_atom =
        pmu_core_type() == ATOM_CORE || (cpu->family == 6 && strchr(OLDER_ATOMS, (char)cpu->model));
    bool is_recent = (pmu_leaf(0xA, 0).eax & 0xFF) >= 4 || cpu->family > 15 || cpu->model >= 0x6A;
    return listed || (!cpu->amd && is_recent && !is_atom);
}

/* Later microcode aborts every transaction, and then leaves the counter alone. */
static bool has_tsx_microcode(const struct cpu_identity *cpu, bool listed)
{
    uint32_t features = pmu_leaf(7, 0).edx;
    return !cpu->amd && !(features & CPUID_RTM_ALWAYS_ABORT) && (listed || features & CPUID_TSX_FORCE_ABORT);
}

static bool has_first_microcode(const struct cpu_identity *cpu, bool listed)
{
    static const struct {
        uint8_t model, stepping;
        uint32_t revision;
    } fixes[] = {{0x11, 1, 0x0A10113E}, {0x11, 2, 0x0A10123E}, {0xA0, 1, 0x0AA00116}, {0xA0, 2, 0x0AA00212}};
    for (size_t i = 0; i < COUNT_OF(fixes); i++)
        if (cpu->model == fixes[i].model && cpu->stepping == fixes[i].stepping)
            return listed && cpu->microcode < fixes[i].revision;
    return listed;
}

/* The table lists the servers. The big cores of hybrid processors say so in leaf 0x1A. */
static bool is_since_golden_cove(const struct cpu_identity *cpu, bool listed)
{
    return listed || (!cpu->amd && (pmu_core_type() == BIG_CORE || cpu->family > 15));
}

static bool is_family_16h_to_18h(const struct cpu_identity *cpu, bool listed)
{
    (void)listed;
    return cpu->amd && cpu->family >= 0x16 && cpu->family <= 0x18;
}

/* In family 17h, the models below 30h are Zen 1, and the others Zen 2. */
static bool is_zen_1(const struct cpu_identity *cpu, bool listed)
{
    return listed && cpu->model < 0x30;
}

static bool is_zen_2(const struct cpu_identity *cpu, bool listed)
{
    return listed && cpu->model >= 0x30;
}

static bool is_zen_1_to_milan(const struct cpu_identity *cpu, bool listed)
{
    return listed || (cpu->amd && cpu->family == 0x19 && cpu->model < 0x10);
}

const struct erratum_type erratum_types[ERRATA] = {
    [ERRATUM_WRITE_TWICE] = {"write-twice", "One write to a counter may not take",
                             "Intel N15; Linux arch/x86/events/intel/p4.c", REMEDY_AVOID, .family = 15,
                             .shortest_period = 64}, /* or it could wrap between the two writes */
    [ERRATUM_NEHALEM_PERIOD] = {"nehalem-period", "A period under 32 can keep the handler from ending",
                                "Linux nhm_limit_period()", REMEDY_AVOID, .family = 6, NEHALEM AUBURNDALE,
                                .shortest_period = 32},
    [ERRATUM_PULSE] = {"needs-pulse", "A new event may count nothing unless three others ran before it",
                       "Intel AAK100, AAP53, BD53, BA72", REMEDY_AVOID, .family = 6, NEHALEM WESTMERE,
                       .hides_it = true},
    [ERRATUM_HASWELL_PERIOD] = {"status-comes-back", "A status bit comes back after a period under 32",
                                "Linux 25dfc9e357af", REMEDY_AVOID, .family = 6, HASWELL,
                                .shortest_period = 32},
    [ERRATUM_FIXED_LEAK] = {"fixed0-leak",
                            "Fixed counter 0 gains up to 32 while only the global control holds it",
                            "Intel HSM154", REMEDY_TOLERATE, .family = 6, HASWELL},
    [ERRATUM_MISSED_INSTRUCTIONS] = {"missed-instructions", "Now and then retired instructions go uncounted",
                                     "Intel HSD140, BDM61, SKL044, SKL091", REMEDY_TOLERATE, .family = 6,
                                     HASWELL BROADWELL SKYLAKE},
    [ERRATUM_REFERENCE_ECHO] = {"ref-cycles-echo",
                                "Fixed counter 2 may flag and interrupt again after its reload",
                                "Intel's text for CPU_CLK_UNHALTED.REF_TSC", REMEDY_TOLERATE, .family = 6,
                                BROADWELL SKYLAKE, is_big_core_since_broadwell},
    [ERRATUM_TSX_COUNTER] = {"tsx-counter3",
                             "Microcode overwrites counter 3 unless transactions are made to abort",
                             "Linux 400816f60c54; likwid issue 224", REMEDY_AVOID, .family = 6, SKYLAKE,
                             has_tsx_microcode, .hides_it = true},
    [ERRATUM_UPPER_COUNTERS] = {"upper-counters-dead",
                                "Without SMT, counters 4 to 7 count nothing for ring 3 alone",
                                "likwid issues 59 and 517", REMEDY_NAME, .family = 6, BROADWELL},
    [ERRATUM_SHARED_PMI_LOST] = {"shared-pmi-lost",
                                 "With several counters enabled an overflow may not interrupt",
                                 "AMD 1023; rr issue 2034", REMEDY_NAME, .amd = true, .family = 0x17},
    [ERRATUM_RESERVED_STATUS] = {"reserved-status", "Early microcode sets reserved bits of the global status",
                                 "Linux 599522d9d2e1", REMEDY_NAME, .amd = true, .family = 0x19, "\x11\xA0",
                                 has_first_microcode},
    [ERRATUM_ZERO_COMES_BACK] = {"status-at-zero",
                                 "A status bit comes back, and interrupts, while its counter stands at 0",
                                 "Xen 3ed6a063d2a5", REMEDY_TOLERATE, .family = 6,
                                 NEHALEM AUBURNDALE WESTMERE SANDY_BRIDGE},
    [ERRATUM_PRECISE_PERIOD] = {"pebs-period", "PEBS of instructions goes wrong with a period under 128",
                                "Intel HSW11, BDM11", REMEDY_AVOID, .family = 6, HASWELL BROADWELL},
    [ERRATUM_PRECISE_STEP] = {"pebs-period-step",
                              "PEBS of instructions needs a period that is a multiple of 64", "Intel BDM55",
                              REMEDY_AVOID, .family = 6, BROADWELL},
    [ERRATUM_PRECISE_FIXED] = {"pebs-fixed0-period", "PEBS on fixed counter 0 needs a period of at least 128",
                               "Linux glc_limit_period()", REMEDY_AVOID, .family = 6, "\x8F\xCF\xAD\xAE",
                               is_since_golden_cove},
    [ERRATUM_FETCH_RELOAD] = {"ibs-fetch-reload",
                              "IBS's fetch unit counts afresh only when its enable bit goes from 0 to 1",
                              "Linux 221bfce5ebbd", REMEDY_AVOID, .applies = is_family_16h_to_18h},
    [ERRATUM_IRPERF] = {"irperf-after-idle", "IRPERF may be wrong after the core has idled",
                        "AMD 1054; Linux 21b5ee59ef18", REMEDY_AVOID, .amd = true, .family = 0x17,
                        .applies = is_zen_1, .hides_it = true},
    [ERRATUM_RETIRE_OVERCOUNT] = {"retire-overcount", "Retired instructions and branches may be overcounted",
                                  "AMD 990, 1291, 1292", REMEDY_NAME, .amd = true, .family = 0x17,
                                  .applies = is_zen_1_to_milan},
    [ERRATUM_IBS_IDLE] = {"ibs-valid-lost",
                          "An IBS sample on the way into CC6 interrupts without its valid bit", "AMD 1215",
                          REMEDY_NAME, .amd = true, .family = 0x17, .applies = is_zen_2},
};

uint32_t errata_of(const struct cpu_identity *cpu)
{
    uint32_t errata = 0;
    for (unsigned i = 0; i < ERRATA && !cpu->zhaoxin; i++) {
        const struct erratum_type *type = &erratum_types[i];
        bool listed = type->name && type->amd == cpu->amd && type->family == cpu->family &&
                      (!type->models || (cpu->model && strchr(type->models, (char)cpu->model)));
        errata |= (uint32_t)(type->applies ? type->applies(cpu, listed) : listed) << i;
    }
    return errata;
}
