/* CPUs that go through their trials in step. */
#include "src/run/worker.h"

/* A waiting CPU soon halts, in case the one that it waits for needs the same host processor. */
enum {
    SPIN_US = 100
};

/* No statement is this long, so a member that has not left by then is lost. */
enum {
    LEAVE_MS = 30 * 1000
};

static void form_team(struct machine *machine, unsigned size, unsigned first, unsigned stride)
{
    struct team *team = &machine->workers[first]->own_team;
    team->arrived = team->left = team->holding = 0;
    team->abandoned = team->found = false;
    team->size = size;
    team->first = first;
    team->stride = stride;
    for (unsigned event = 0; event < PMU_EVENTS; event++)
        team->able[event] = ~0ULL;
    for (unsigned rank = 0; rank < size; rank++) {
        struct worker *w = machine->workers[first + rank * stride];
        w->team = team;
        w->rank = rank;
        for (unsigned event = 0; event < PMU_EVENTS; event++)
            team->able[event] &= w->pmu.able[event] & w->pmu.usable;
    }
}

/*
 * Members are as far apart as can be, so that teams span sockets and kinds of core. CPUs that are left over
 * get a second round with their neighbours.
 */
bool form_teams(struct machine *machine, unsigned round)
{
    unsigned cpus = machine->cpu_count;
    unsigned size = machine->scenario->team ? machine->scenario->team : cpus;
    if (round > (cpus % size ? 1U : 0U))
        return false;
    for (unsigned cpu = 0; cpu < cpus; cpu++)
        machine->workers[cpu]->team = NULL;
    if (round == 1)
        form_team(machine, size, cpus - size, 1);
    for (unsigned first = 0; round == 0 && first < cpus / size; first++)
        form_team(machine, size, first, cpus / size);
    return true;
}

struct worker *team_member(const struct worker *w, unsigned rank)
{
    return w->machine->workers[w->team->first + rank * w->team->stride];
}

/* One turn of a wait for *word to change. */
static void doze(struct worker *w, const atomic_uint *word, unsigned value, uint64_t since_tsc)
{
    if (hal_tsc() - since_tsc < hal_tsc_per_ms() * SPIN_US / 1000)
        return;
    judge(w);
    w->sleeping = true;
    if (*word == value)
        hal_sleep();
    w->sleeping = false;
    note_awake(w);
}

static void wake_team(const struct worker *w)
{
    for (unsigned rank = 0; rank < w->team->size; rank++)
        if (team_member(w, rank)->sleeping)
            hal_wake(team_member(w, rank)->cpu);
}

APART void team_sync(struct worker *w)
{
    struct team *team = w->team;
    if (team->size == 1)
        return;
    unsigned generation = team->generation;
    if (atomic_fetch_add(&team->arrived, 1) + 1 == team->size) {
        team->arrived = 0;
        team->generation++;
        wake_team(w);
    }
    for (uint64_t start = hal_tsc(); team->generation == generation;) {
        if (team->abandoned || w->fused || out_of_time(w)) {
            worker_stop(w);
            break;
        }
        doze(w, &team->generation, generation, start);
    }
    note_awake(w);
}

void team_leave(struct worker *w)
{
    struct team *team = w->team;
    uint64_t start = hal_tsc();
    team->left++;
    wake_team(w);
    for (unsigned left; (left = team->left) < team->size && hal_tsc() - start < LEAVE_MS * hal_tsc_per_ms();)
        doze(w, &team->left, left, start);
}
