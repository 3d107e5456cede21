/*
 * An event on its counter. Threads share one count of events left: each loads it when it is switched in, and
 * subtracts what it used when it is switched out.
 */
#include "src/driver/internal.h"
#include "src/hal/access.h"

enum {
    STOP_WAIT_US = 50
};

/* A slot and its counter at one moment. */
struct reading {
    int64_t value, loaded, used;
    uint64_t samples;
    uint32_t reloads;
};

static int64_t first_period(const struct driver *driver, const struct driver_event *event)
{
    int64_t left = event->left;
    /* Out of range only if saving went wrong, and then loaded as faithfully as the driver of the day did. */
    if (left <= 0 || left > event->period)
        return left;
    if (left < driver->pmu->shortest_period)
        return driver->pmu->shortest_period;
    return left > INT32_MAX ? INT32_MAX : left;
}

void start_event(struct driver *driver, struct driver_placement *placement)
{
    const struct driver_event *event = placement->event;
    unsigned counter = placement->assigned;
    int64_t value =
        event->period ? pmu_signed(driver->pmu, counter, (uint64_t)-first_period(driver, event)) : 0;
    int64_t promised =
        event->period > driver->pmu->shortest_period ? event->period : driver->pmu->shortest_period;
    placement->counter = (uint8_t)counter;

    probe_note(driver->probe, REC_START, counter, event->period ? (uint64_t)promised : 0, 0);
    driver_apply(driver, driver_plan_load(driver, counter, value, event->period));
    driver->direct &= ~BIT(counter);
    driver->slots[counter].keeps_phase = true;
    driver_apply(driver, driver_plan_start(driver, counter, event->config));
}

static void wait_for_reload(struct probe *probe, const struct driver_slot *slot, uint32_t reloads)
{
    uint64_t start = hal_tsc();
    while (slot->reloads == reloads && hal_tsc() - start < hal_tsc_per_ms() * STOP_WAIT_US / 1000)
        access_spin(1);
    probe_note(probe, REC_UNTIMED, 0, 0, 0);
}

static struct reading look_at(const struct driver_slot *slot)
{
    struct reading reading = {0};
    do {
        reading.reloads = slot->reloads;
        reading.loaded = slot->loaded;
        reading.used = slot->used;
        reading.samples = slot->samples;
    } while (slot->reloads != reading.reloads);
    return reading;
}

/* A reload after the read finds the very value that was read, and the reading stands. After any other, read
 * again. */
static bool is_whole(const struct driver_slot *slot, const struct reading *reading)
{
    uint32_t reloads = slot->reloads - reading->reloads;
    return reloads == 0 || (reloads == 1 && slot->served == reading->value);
}

static struct reading stop_and_read(struct driver *driver, unsigned counter)
{
    const struct pmu *pmu = driver->pmu;
    const struct driver_slot *slot = &driver->slots[counter];
    pmu_reg value_reg = pmu->counters[counter].value;
    struct driver_write stop = driver_plan_stop(driver, counter, DRIVER_STOP_ENABLE);
    struct reading reading = look_at(slot);
    reading.value =
        pmu_signed(pmu, counter, probe_write_then_read(driver->probe, stop.reg, stop.value, value_reg));
    if (chosen(driver, CHOICE_STOP) == STOP_WAITS && reading.loaded < 0 && reading.value >= 0)
        wait_for_reload(driver->probe, slot, reading.reloads);
    driver->view.active = stop.after.active;

    while (!is_whole(slot, &reading)) {
        reading = look_at(slot);
        reading.value = pmu_signed(pmu, counter, probe_read(driver->probe, value_reg));
    }
    return reading;
}

static int64_t left_after(const struct driver *driver, int64_t left, int64_t used, int64_t period)
{
    left -= used;
    if (left < 0)
        left = period - 1 - (-left - 1) % period;
    return left == 0 && chosen(driver, CHOICE_ZERO) == ZERO_REFILLS ? period : left;
}

static int64_t save_left(const struct driver *driver, struct driver_event *event, int64_t used)
{
    int64_t left = event->left;
    while (!atomic_compare_exchange_weak(&event->left, &left, left_after(driver, left, used, event->period)))
        continue;
    return left_after(driver, left, used, event->period);
}

void stop_event(struct driver *driver, struct driver_placement *placement)
{
    struct driver_event *event = placement->event;
    unsigned counter = placement->counter;
    if (counter == PMU_NO_COUNTER)
        return;
    struct reading reading = stop_and_read(driver, counter);
    int64_t used = reading.used + reading.value - reading.loaded;
    bool wrapped = reading.loaded < 0 && reading.value >= 0;
    event->total += used;
    event->samples +=
        (int64_t)reading.samples + (wrapped && event->period ? 1 + reading.value / event->period : 0);
    driver_tell_stopped(driver, BIT(counter));
    if (wrapped)
        expect_nmis(driver, 1);
    if (wrapped && reading.value > 0 && chosen(driver, CHOICE_WRAPPED) == WRAPPED_IS_HUGE)
        used -= (int64_t)driver->pmu->counters[counter].mask + 1;

    probe_note(driver->probe, REC_SAVE, counter, event->period ? (uint64_t)save_left(driver, event, used) : 0,
               0);
    give_up(driver, counter);
    placement->counter = PMU_NO_COUNTER;
}
