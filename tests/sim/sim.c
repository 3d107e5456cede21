/* The platform's side, and what is kept of the log. */
#include "src/battery/battery.h"
#include "src/report/log.h"
#include "tests/sim/cpu.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sim_request request;
static struct sim_result *result;

/* It outlasts a reset, as a stick does. */
static struct {
    struct sim_result result;
    bool was_reset;
    char log[4 << 20];
} * shared;
static char *end_of_log, *earlier_log, *skips_until;

void *platform_alloc(size_t bytes, enum platform_memory kind)
{
    (void)kind;
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void copy_word(char *to, size_t size, const char *from)
{
    (void)snprintf(to, size, "%.*s", (int)strcspn(from, " "), from);
}

void platform_log(const char *line)
{
    static char scenario[sizeof result->catcher];
    if (skips_until && strcmp(line, skips_until) == 0) {
        skips_until = NULL;
    } else if (request.prints && !skips_until) {
        puts(line);
    }
    if (strlen(line) + 2 < (size_t)(shared->log + sizeof shared->log - end_of_log))
        end_of_log += sprintf(end_of_log, "%s\n", line);
    if (strstr(line, "# begin scenario=") == line)
        copy_word(scenario, sizeof scenario, strchr(line, '=') + 1);
    if (strstr(line, "# finding=") == line && strstr(line, " blame=platform ") && !*result->catcher) {
        copy_word(result->catcher, sizeof result->catcher, scenario);
        copy_word(result->mechanism, sizeof result->mechanism,
                  strstr(line, " mechanism=") + strlen(" mechanism="));
    }
    if (strstr(line, "# pmudrill verdict=") == line) {
        result->strays = strtoull(strstr(line, " stray=") + strlen(" stray="), NULL, 10);
        result->blind = strtod(strstr(line, " blind=") + strlen(" blind="), NULL);
    }
}

const char *platform_name(void)
{
    return "emulated";
}

bool platform_has_modelled_pmu(void)
{
    return true;
}

void platform_describe(void)
{
    log_line("# machine identity=0x000000");
}

void platform_step(const char *activity)
{
    (void)activity;
}

void platform_describe_senders(void)
{
}

const char *platform_missing_cpus(void)
{
    return NULL;
}

char *platform_earlier_log(void)
{
    return earlier_log;
}

const char *platform_opening_lines(void)
{
    return shared->log;
}

void platform_tell(const char *sentence)
{
    (void)sentence;
}

void platform_checkpoint(const struct progress *progress)
{
    if (!progress->done || !progress->scenario)
        cpus_inject(progress->scenario ? request.inject_ticks : 0, result);
}

uint64_t hal_tsc_per_ms(void)
{
    return 1000000;
}

int hal_serial_poll(void)
{
    return 'M';
}

void sim_reset(void)
{
    shared->was_reset = true;
    exit(0);
}

static void run_here(void)
{
    static struct settings settings;
    static struct options options;
    struct options_error error;
    const char *words[SETTINGS_MAX_SWITCHES];
    int count = 0;
    for (char *word = strtok(strdup(request.model), " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    options_defaults(&options);
    result->refused =
        !settings_parse(&settings, count, words) || !options_parse_words(&options, request.options, &error);
    if (result->refused)
        return;
    end_of_log = shared->log;
    options.resume = shared->was_reset;
    if (shared->was_reset) {
        earlier_log = strdup(shared->log);
        *strrchr(shared->log, '\n') = '\0';
        skips_until = strdup(strrchr(shared->log, '\n') + 1);
    }
    shared->was_reset = false;
    srand48((long)options.seed);
    cpus_start(&settings, request.cpus);
    struct script_file file = {"sim.drill", request.drill, request.drill ? strlen(request.drill) : 0};
    result->verdict = battery_run(&options, &file, request.drill != NULL);
    result->strikes = current->pmu.stats.injected;
    for (const struct cpu *cpu = current; cpu < current + request.cpus; cpu++) {
        result->undefined += cpu->pmu.stats.undefined;
        result->first_undefined =
            cpu->pmu.stats.undefined ? cpu->pmu.stats.first_undefined : result->first_undefined;
    }
}

struct sim_result sim_run(struct sim_request wanted)
{
    if (!shared)
        shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    request = wanted;
    result = &shared->result;
    *result = (struct sim_result){.verdict = VERDICT_ERROR, .log = shared->log};
    do {
        (void)fflush(stdout);
        pid_t child = fork();
        assert(child >= 0);
        if (!child) {
            run_here();
            exit(0);
        }
        int status;
        waitpid(child, &status, 0);
        assert(status == 0);
    } while (shared->was_reset);
    return *result;
}
