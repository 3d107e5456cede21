/* Takes every CPU's PMU for the run, and gives it back. */
#include "src/platform.h"
#include "src/run/worker.h"

/* A worker looks at the clock far more often than this, unless it was halted or its host took the CPU away.
 */
enum {
    PAUSE_MS = 80
};

static bool refuse(struct run_error *error, const char *kind, unsigned cpu, const char *text)
{
    *error = (struct run_error){.kind = kind, .cpu = cpu};
    text_format(error->text, sizeof error->text, "%s", text);
    return false;
}

bool machine_run(struct machine *machine, void (*job)(unsigned cpu, void *machine),
                 struct run_error *ret_error)
{
    struct hal_job_result result = hal_run_everywhere(job, machine);
    if (result.end == HAL_JOB_DONE)
        return true;
    if (result.end == HAL_JOB_STUCK)
        return refuse(ret_error, "stuck", result.cpu, "a CPU stopped answering");
    refuse(ret_error, "exception", result.cpu, "an exception in the image");
    ret_error->faulted = true;
    ret_error->fault = result.fault;
    return false;
}

static bool allocate(struct machine *machine)
{
    machine->workers = platform_alloc(machine->cpu_count * sizeof(void *), PLATFORM_DATA);
    machine->code = platform_alloc(CODE_BYTES, PLATFORM_CODE);
    if (!machine->workers || !machine->code)
        return false;
    for (unsigned cpu = 0; cpu < machine->cpu_count; cpu++) {
        struct worker *w = machine->workers[cpu] = platform_alloc(sizeof *w, PLATFORM_DATA);
        if (!w)
            return false;
        w->machine = machine;
        w->cpu = cpu;
        w->user = platform_alloc(sizeof *w->user, PLATFORM_USER_DATA);
        if (!w->user)
            return false;
    }
    return true;
}

static void survey(unsigned cpu, void *context)
{
    struct machine *machine = context;
    struct worker *w = machine->workers[cpu];
    pmu_discover(&w->pmu);
    pmu_survey(&w->pmu, machine->options->take_owned, &w->entry);
}

bool machine_survey(struct machine *machine, const struct options *options, struct run_error *ret_error)
{
    machine->options = options;
    machine->cpu_count = hal_cpu_count();
    machine->pause_tsc = PAUSE_MS * hal_tsc_per_ms();
    if (!allocate(machine))
        return refuse(ret_error, "memory", 0, "not enough memory for this many CPUs: try cpus=N");
    return machine_run(machine, survey, ret_error);
}

static void take(unsigned cpu, void *context)
{
    struct worker *w = ((struct machine *)context)->workers[cpu];
    pmu_take(&w->pmu, &w->entry);
    pmu_clean_state(&w->pmu, &w->entry, &w->clean);
    uint64_t rip;
    if (pmu_could_interrupt(&w->pmu, &w->entry))
        w->inherited_nmis = hal_idle_nmis(cpu, &rip);
    probe_init(&w->probe, &w->pmu, &w->mailbox);
    w->ledger = (struct ledger){.pmu = &w->pmu, .found = worker_found, .context = w};
    w->scope = (struct expr_scope){.term = worker_term, .context = w};
}

bool machine_take(struct machine *machine, struct run_error *ret_error)
{
    if (!machine_run(machine, take, ret_error))
        return false;
    for (unsigned cpu = 0; cpu < machine->cpu_count; cpu++) {
        const struct pmu *pmu = &machine->workers[cpu]->pmu;
        if (!pmu->present)
            return refuse(ret_error, "no-pmu", cpu,
                          "no PMU: CPUID announces no performance counters. Under KVM, use -cpu host,pmu=on");
        if (!pmu->usable && pmu->missing)
            return refuse(
                ret_error, "no-pmu", cpu,
                "no PMU: the counters fault, or do not hold what is written to them. Under KVM, use "
                "-cpu host,pmu=on and kvm.enable_pmu=Y");
        if (!(pmu->usable & pmu->able[PMU_INSTRUCTIONS]))
            return refuse(ret_error, "no-pmu", cpu, "no PMU to test: no free counter can count instructions");
    }
    return true;
}

uint64_t machine_idle_nmis(const struct machine *machine, unsigned cpu, uint64_t *ret_rip)
{
    return hal_idle_nmis(cpu, ret_rip) - machine->workers[cpu]->inherited_nmis;
}

static void give_back(unsigned cpu, void *context)
{
    struct worker *w = ((struct machine *)context)->workers[cpu];
    hal_lvtpc_write(HAL_LVT_MASKED);
    pmu_write_state(&w->pmu, &w->entry);
}

void machine_give_back(struct machine *machine)
{
    hal_run_everywhere(give_back, machine);
}
