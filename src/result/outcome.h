/* What came of one scenario: on one CPU, and after the merge on all of them. */
#ifndef SRC_RESULT_OUTCOME_H
#define SRC_RESULT_OUTCOME_H

#include "src/hal.h"
#include "src/result/calibration.h"
#include "src/result/clues.h"
#include "src/result/finding.h"
#include "src/result/histogram.h"
#include "src/result/totals.h"
#include "src/result/trace.h"
#include "src/script/scenario.h"

enum {
    RESULT_FINDINGS = 32,
    RESULT_FINDINGS_ALIKE = 2,
    RESULT_SWEEP = 4096,
    RESULT_TIMELINE = 160,
    RESULT_SKIP_BYTES = 120
};

enum sweep_outcome {
    OUTCOME_UNTRIED,
    OUTCOME_NONE,
    OUTCOME_BEFORE,
    OUTCOME_AT,
    OUTCOME_AFTER,
    OUTCOME_FINDING
};

struct placed_finding {
    struct finding finding;
    unsigned cpu;
    uint64_t trial;
    int64_t point[SCRIPT_MAX_SWEEPS];
    uint64_t after; /* the bit of the mechanism that its trial showed first, unless that is its own */
};

_Static_assert(MECHANISMS <= 64, "a set of mechanisms is one word");

/* All findings of one mechanism, kept or not. */
struct spread {
    uint64_t count;
    uint64_t counters;
    unsigned cpus, first_cpu;
    uint16_t line;       /* 0 unless all have the same */
    int64_t least, most; /* of the first sweep's points */
    uint64_t followed;   /* the findings that came after one with another mechanism, in the same trial */
    uint64_t after;      /* a bit for each of those other mechanisms */
};

struct run_error {
    const char *kind; /* NULL if there was none */
    unsigned cpu, line;
    bool faulted;
    struct hal_fault fault;
    char text[200];
};

struct outcome {
    struct totals totals;
    struct spread found[MECHANISMS];
    unsigned finding_count;
    struct placed_finding findings[RESULT_FINDINGS];
    struct nmi_clues clues; /* at the first unexplained NMI */
    struct run_error error;
    char skip[RESULT_SKIP_BYTES]; /* empty if it ran */
    struct mark_count {
        uint64_t hits, tries;
        struct refusal refusal; /* of a difference, on `cpu` */
        unsigned cpu;
    } marks[SCRIPT_MAX_MARKS];
    struct histogram records[SCRIPT_MAX_RECORDS];
};

struct timeline_entry {
    struct record record;
    unsigned cpu;
};

struct result {
    struct outcome all;
    bool fatal; /* a CPU is lost, so no other scenario can run */
    uint8_t sweep[RESULT_SWEEP];

    /* Of the first finding: */
    struct pmu_state dump;
    unsigned timeline_count;
    struct timeline_entry timeline[RESULT_TIMELINE];
    struct learnt learnt;
    struct trace trace; /* of its CPU. Last, since it is large and is not cleared */
};

/* One CPU's PMU: what it has, how it was found, and how it is between trials. */
struct pmu_facts {
    struct pmu pmu;
    struct pmu_state entry, clean;
    uint64_t unqualified; /* the counters that failed their trial run with PEBS */
    struct hal_cpuid leaves[PMU_LEAVES];
    uint64_t idle_nmis, idle_rip; /* NMIs that came while no scenario ran, and where the first landed */
    struct nmi_clues idle_clues;
};

void result_clear(struct result *result);
void outcome_clear(struct outcome *outcome, const struct scenario *scenario);

/* Keeps the first few findings that are alike, and counts them all. */
void outcome_add_finding(struct outcome *outcome, const struct placed_finding *finding);

void outcome_merge(struct outcome *all, const struct outcome *one, const struct scenario *scenario);
uint64_t outcome_count(const struct outcome *outcome, enum finding_kind kind);

#endif
