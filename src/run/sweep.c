/* A scenario's trials: every repeat, of every choice of counters, at every point of its sweeps. */
#include "src/run/worker.h"

static bool passes_filters(const struct pmu *pmu, unsigned number, unsigned filters)
{
    const struct pmu_counter *counter = &pmu->counters[number];
    unsigned kinds =
        (number < PMU_FIRST_FIXED ? ONLY_GENERAL : ONLY_FIXED) | (counter->narrow ? ONLY_NARROW : 0) |
        (counter->value != counter->narrow ? ONLY_WIDE : 0) | (counter->alias_value ? ONLY_ALIASED : 0);
    return !(filters & ~kinds);
}

uint64_t counters_for(const struct worker *w, uint8_t variable)
{
    const struct variable *wanted = &scenario_of(w)->variables[variable];
    uint64_t counters = 0;
    for (unsigned event = 0; event < PMU_EVENTS; event++)
        counters |= w->team->able[event];
    for (uint64_t set = wanted->events; set;)
        counters &= w->team->able[take_bit(&set)];
    for (uint64_t set = wanted->filters ? counters : 0; set;) {
        unsigned counter = take_bit(&set);
        if (!passes_filters(&team_member(w, 0)->pmu, counter, wanted->filters))
            counters &= ~BIT(counter);
    }
    return counters;
}

static void go_to_point(struct worker *w, uint64_t point)
{
    const struct scenario *scenario = scenario_of(w);
    for (unsigned i = 0; i < scenario->sweep_count; i++) {
        const struct sweep *sweep = &scenario->sweeps[i];
        uint32_t index = (uint32_t)(point % sweep->points);
        point /= sweep->points;
        if (i == 0 && w->cpu == 0)
            w->sweep_point = index;
        w->scope.variables[sweep->variable] = sweep_value(sweep, index);
    }
}

/* With thin=N the choices of counters take the points in turns, and each needs no more than this many. */
enum {
    THIN_POINTS = 80
};

struct turns {
    unsigned choices;
    uint64_t stride;
    bool counting; /* only find out how many choices there are */
};

static uint64_t points_of(const struct scenario *scenario)
{
    uint64_t points = 1;
    for (unsigned i = 0; i < scenario->sweep_count; i++)
        points *= scenario->sweeps[i].points;
    return points;
}

HOT static void run_points(struct worker *w, struct turns *turns)
{
    unsigned choice = turns->choices++;
    uint64_t points = points_of(scenario_of(w));
    /* Every choice gets a trial, however few the points. */
    uint64_t first = turns->counting ? points : choice % turns->stride % points;
    for (uint64_t point = first; point < points && !w->stopped; point += turns->stride) {
        go_to_point(w, point);
        run_trial(w);
    }
}

static void choose_counters(struct worker *w, unsigned level, uint64_t taken, struct turns *turns)
{
    const struct scenario *scenario = scenario_of(w);
    if (level == scenario->counter_count) {
        run_points(w, turns);
        return;
    }
    const struct counter_choice *choice = &scenario->counters[level];
    uint64_t counters = counters_for(w, choice->variable) & ~taken;
    if (!choice->each && counters) {
        uint64_t later = level ? counters & ~low_bits(counter_of(w, choice[-1].variable)) : 0;
        counters = BIT(lowest_bit(later ? later : counters));
    }
    while (counters && !w->stopped) {
        unsigned counter = take_bit(&counters);
        w->scope.variables[choice->variable] = counter;
        choose_counters(w, level + 1, taken | BIT(counter), turns);
    }
}

void run_trials(struct worker *w)
{
    unsigned thin = w->machine->options->thin;
    struct turns turns = {.stride = 1, .counting = true};
    choose_counters(w, 0, 0, &turns);
    if (!turns.choices)
        return;
    uint64_t sparse = (points_of(scenario_of(w)) + THIN_POINTS - 1) / THIN_POINTS;
    uint64_t stride = sparse > turns.choices ? sparse : turns.choices;
    stride = stride < thin ? stride : thin;
    uint64_t repeats = ((uint64_t)scenario_of(w)->repeat * w->machine->scale + thin - 1) / thin;
    w->sweep_point = RESULT_SWEEP;
    for (; repeats && !w->stopped; repeats--)
        choose_counters(w, 0, 0, &(struct turns){.stride = stride});
}
