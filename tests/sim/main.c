/* sim MODEL OPTIONS [CPUS [INJECT_TICKS]]: prints the log of one run. DRILL in the environment is a scenario.
 */
#include "tests/sim/cpu.h"

#include <stdio.h>
#include <stdlib.h>

/* Writes the file of the model's stats= argument, as the plugin does. Only the child process that ran the
 * battery has CPUs. */
static void write_stats(void)
{
    FILE *file =
        current && current->pmu.settings->stats_path ? fopen(current->pmu.settings->stats_path, "we") : NULL;
    if (!file)
        return;
    const struct cpu *first = current - current->pmu.cpu_index;
    struct pmu_stats sum = {0};
    for (const struct cpu *cpu = first; cpu < first + hal_cpu_count(); cpu++) {
        sum.overflows += cpu->pmu.stats.overflows;
        sum.pmis += cpu->pmu.stats.pmis;
        sum.injected += cpu->pmu.stats.injected;
        sum.nmis += cpu->pmu.stats.nmis;
    }
    (void)fprintf(file, "overflows=%lu pmis=%lu injected=%lu nmis=%lu\n", sum.overflows, sum.pmis,
                  sum.injected, sum.nmis);
    (void)fclose(file);
}

int main(int argc, char **argv)
{
    unsigned long cpus = argc > 3 ? strtoul(argv[3], NULL, 10) : 2;
    if (argc < 3 || cpus < 1 || cpus > SIM_MOST_CPUS) {
        (void)fputs("usage: sim 'pmu=NAME fault=NAME ...' 'only=... ...' [CPUS [INJECT_TICKS]]\n", stderr);
        return VERDICT_ERROR;
    }
    (void)atexit(write_stats);
    struct sim_result result = sim_run(
        (struct sim_request){argv[1], argv[2], getenv("DRILL"), .cpus = (unsigned)cpus,
                             .inject_ticks = argc > 4 ? strtoull(argv[4], NULL, 10) : 0, .prints = true});
    if (result.refused)
        (void)fputs("sim: the model or the image refuses these arguments\n", stderr);
    if (result.undefined)
        (void)fprintf(stderr, "sim: %lu undefined steps, such as: %s\n", result.undefined,
                      result.first_undefined);
    if (result.injected)
        printf("# sim injected=%lu merged=%lu\n", result.injected, result.merged);
    return (int)result.verdict;
}
