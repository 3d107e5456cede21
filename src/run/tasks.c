/* A scenario's events, and the ring 3 threads that carry them from CPU to CPU. */
#include "src/run/worker.h"

static void make_event(struct worker *w, const struct event_declaration *declared, struct driver_event *event)
{
    w->probe.line = declared->line;
    int64_t period = declared->period ? bounded_value(w, declared->period, 1, INT64_MAX / 2, "a period") : 0;
    *event = (struct driver_event){
        .config = {.event = declared->event,
                   .rings = declared->rings,
                   .interrupt = period > 0,
                   .enabled = true},
        .software = declared->event == EVENT_SOFTWARE,
        .allowed = declared->counters ? (uint64_t)value_of(w, declared->counters) : ~0ULL,
        .period = period,
        .left = period,
    };
    if (!event->software && !(event->allowed & w->team->able[declared->event]))
        worker_error(w, "scenario",
                     "no counter can take the event '%s': it allows 0x%lx, and 0x%lx can count %s",
                     scenario_of(w)->variables[declared->variable].name, event->allowed,
                     w->team->able[declared->event], pmu_event_names[declared->event]);
}

APART void make_objects(struct worker *w)
{
    const struct scenario *scenario = scenario_of(w);
    struct objects *objects = objects_of(w);
    for (unsigned i = 0; w->rank == 0 && i < scenario->event_count; i++)
        make_event(w, &scenario->events[i], &objects->events[i]);
    for (unsigned i = 0; i < scenario->task_count; i++) {
        const struct task_declaration *declared = &scenario->tasks[i];
        if (declared->per_cpu || w->rank == 0)
            *(declared->per_cpu ? &w->own_tasks[i] : &objects->tasks[i]) =
                (struct task){.declaration = declared};
    }
}

void add_events(struct worker *w, const struct variable_list *group)
{
    struct driver_event *events[SCRIPT_MAX_GROUP];
    for (unsigned i = 0; i < group->count; i++)
        events[i] = &objects_of(w)->events[group->items[i]];
    w->trial.added = driver_add_group(&w->driver, events, group->count);
}

void remove_events(struct worker *w, const struct variable_list *group)
{
    for (unsigned i = 0; i < group->count; i++)
        driver_remove(&w->driver, &objects_of(w)->events[group->items[i]]);
}

void switch_task(struct worker *w, uint8_t task)
{
    const struct scenario *scenario = scenario_of(w);
    struct task *old = w->trial.task;
    w->trial.task = NULL;
    if (old) {
        remove_events(w, &old->declaration->events);
        old->running = false;
    }
    note_time(w);
    probe_note(&w->probe, REC_SWITCH, 0, task == NO_VARIABLE ? NO_VARIABLE : scenario->tasks[task].variable,
               0);
    if (task == NO_VARIABLE)
        return;

    struct task *next = scenario->tasks[task].per_cpu ? &w->own_tasks[task] : &objects_of(w)->tasks[task];
    if (atomic_exchange(&next->running, true)) {
        worker_error(w, "scenario",
                     "the task '%s' is running on another CPU: switch it out there, then 'sync'",
                     scenario->variables[scenario->tasks[task].variable].name);
        return;
    }
    w->trial.task = next;
    add_events(w, &next->declaration->events);
}
