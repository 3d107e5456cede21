/* The NMI handler: finds the counters that have wrapped, reloads them, and lets the PMU interrupt again. */
#include "src/driver/internal.h"
#include "src/pmu/control.h"

struct pass {
    unsigned found;   /* overflows, by any evidence */
    unsigned handled; /* those that claim the NMI */
};

static int64_t next_period(struct driver *driver, unsigned counter, int64_t past_zero)
{
    struct driver_slot *slot = &driver->slots[counter];
    if (driver->burst > THROTTLE_NMIS && slot->period < DRIVER_LONG_PERIOD) {
        probe_note(driver->probe, REC_THROTTLE, counter, 0, 0);
        return DRIVER_LONG_PERIOD;
    }
    int64_t period = slot->keeps_phase ? slot->period - past_zero % slot->period : slot->period;
    if (period < driver->pmu->shortest_period)
        return driver->pmu->shortest_period;
    return period > INT32_MAX ? INT32_MAX : period;
}

static void load_next_period(struct driver *driver, unsigned counter, int64_t past_zero)
{
    struct driver_slot *slot = &driver->slots[counter];
    slot->used += past_zero - slot->loaded;
    slot->samples += 1 + (uint64_t)(slot->keeps_phase ? past_zero / slot->period : 0);
    slot->loaded = -next_period(driver, counter, past_zero);
    slot->served = past_zero;
    slot->reloads++;
    write_counter(driver, counter, slot->loaded);
}

void reload_counter(struct driver *driver, unsigned counter, uint64_t value)
{
    if (pmu_signed(driver->pmu, counter, value) >= 0)
        load_next_period(driver, counter, pmu_signed(driver->pmu, counter, value));
}

static void reload(struct driver *driver, unsigned counter, int64_t past_zero)
{
    pmu_reg control = driver->pmu->counters[counter].control;
    uint64_t enable = pmu_enable_bits(driver->pmu, counter);
    bool rewrites = chosen(driver, CHOICE_SELECTOR) != KEEP_SELECTOR && counter < PMU_FIRST_FIXED;
    uint64_t selector = rewrites ? probe_read(driver->probe, control) : 0;
    if (rewrites)
        probe_write(driver->probe, control, selector & ~enable);
    load_next_period(driver, counter, past_zero);
    if (rewrites)
        probe_write(driver->probe, control,
                    selector | (chosen(driver, CHOICE_SELECTOR) == FORCE_ENABLE ? enable : 0));
}

/* A status bit alone is not enough: the counter may have been loaded again since. */
static bool serve(struct driver *driver, unsigned counter)
{
    int64_t value =
        pmu_signed(driver->pmu, counter, probe_read(driver->probe, driver->pmu->counters[counter].value));
    if (value >= 0)
        reload(driver, counter, value);
    return value >= 0;
}

static uint64_t servable(const struct driver *driver)
{
    uint64_t counters = driver->owned & driver->view.armed & driver->pmu->usable;
    return chosen(driver, CHOICE_STOPPED) == SERVE_STOPPED ? counters : counters & driver->view.active;
}

static bool clear_flag(struct driver *driver, unsigned counter)
{
    pmu_reg control = driver->pmu->counters[counter].control;
    uint64_t value = probe_read(driver->probe, control);
    if (value & driver->pmu->overflow_flag)
        probe_write(driver->probe, control, value & ~driver->pmu->overflow_flag);
    return value & driver->pmu->overflow_flag;
}

static struct pass scan_counters(struct driver *driver)
{
    uint64_t counters = servable(driver);
    unsigned found = 0;
    for (uint64_t set = driver->pmu->overflow_flag ? driver->pmu->usable : counters; set;) {
        unsigned counter = take_bit(&set);
        bool flagged = driver->pmu->overflow_flag && clear_flag(driver, counter);
        found += (counters & BIT(counter) && serve(driver, counter)) || flagged;
        if (found && chosen(driver, CHOICE_SERVE) == SERVE_FIRST)
            break;
    }
    return (struct pass){found, found};
}

static void unmask(struct driver *driver)
{
    probe_lvt_write(driver->probe, driver->lvt);
}

static uint64_t read_status(struct driver *driver)
{
    return probe_read(driver->probe, driver->pmu->shared[ROLE_GLOBAL_STATUS]) & pmu_pmi_flags(driver->pmu);
}

/*
 * Two errata keep a status bit set, and then interrupt without end. Haswell does so after a short period,
 * which a scenario may load. Older processors do so while a counter that nobody reloads stands at 0.
 */
static void free_stuck_flags(struct driver *driver, uint64_t cleared)
{
    const struct pmu *pmu = driver->pmu;
    uint64_t stuck = read_status(driver) & cleared & pmu->usable;
    for (uint64_t set = stuck; set;) {
        unsigned counter = take_bit(&set);
        int64_t value = pmu_signed(pmu, counter, probe_read(driver->probe, pmu->counters[counter].value));
        write_counter(driver, counter, value < 0 ? value - pmu->shortest_period : value + !value);
    }
    if (stuck)
        probe_write(driver->probe, pmu->shared[ROLE_GLOBAL_CLEAR], stuck);
}

/* The status is cleared after the reload, or a short period could bring it straight back. */
static struct pass serve_status(struct driver *driver, bool unmask_while_stopped)
{
    const struct pmu *pmu = driver->pmu;
    pmu_reg control = pmu->shared[ROLE_GLOBAL_CONTROL];
    uint64_t enabled = probe_read(driver->probe, control);
    probe_write(driver->probe, control, enabled & pmu->owned);

    uint64_t status = read_status(driver);
    /* A counter that samples into the PEBS buffer is served by the buffer's status bit, and not by its own.
     */
    uint64_t wrapped = status & pmu->usable & ~precise_counters(driver);
    unsigned filled = status & ~pmu->usable ? driver_drain(driver) : 0;
    struct pass pass = {count_bits(wrapped) + filled, filled > 0};
    for (uint64_t set = wrapped & servable(driver); set;)
        pass.handled += serve(driver, take_bit(&set));
    if (chosen(driver, CHOICE_STATUS) == STATUS_CLAIMS)
        pass.handled = count_bits(wrapped | (status & ~pmu->usable));
    if (status)
        probe_write(driver->probe, pmu->shared[ROLE_GLOBAL_CLEAR], status);
    if ((status && pmu_has_erratum(pmu, ERRATUM_HASWELL_PERIOD)) ||
        (wrapped & ~servable(driver) && pmu_has(pmu, PMU_INTEL)))
        free_stuck_flags(driver, status);

    if (unmask_while_stopped)
        unmask(driver);
    probe_write(driver->probe, control, enabled);
    return pass;
}

static struct pass serve_counters(struct driver *driver, bool unmask_too)
{
    if (pmu_has(driver->pmu, PMU_GLOBAL))
        return serve_status(driver, unmask_too);
    struct pass pass = scan_counters(driver);
    if (unmask_too)
        unmask(driver);
    return pass;
}

/* An overflow that came while LVTPC was masked may never interrupt, or may do so twice. */
static unsigned serve_missed(struct driver *driver)
{
    if (pmu_has(driver->pmu, PMU_GLOBAL) && !read_status(driver))
        return 0;
    struct pass pass = serve_counters(driver, pmu_has(driver->pmu, PMU_GLOBAL));
    expect_nmis(driver, 2 * pass.found);
    return pass.handled;
}

static uint64_t take_running_bits(struct driver *driver)
{
    uint64_t stopped = driver->started & ~driver->view.active;
    if (stopped)
        driver->started &= ~stopped;
    return stopped;
}

enum disposition driver_handle_nmi(struct driver *driver, const struct hal_nmi_frame *frame, bool masked)
{
    unsigned order = chosen(driver, CHOICE_UNMASK);
    bool stopped_first = driver->pmu->unmask_while_stopped && pmu_has(driver->pmu, PMU_GLOBAL);
    if (order == UNMASK_AND_CHECK && stopped_first)
        order = UNMASK_MID;
    driver->burst++;

    if (masked && order == UNMASK_EARLY)
        unmask(driver);
    struct pass pass = serve_counters(driver, masked && order == UNMASK_MID);
    expect_nmis(driver, pass.found);
    if (masked && (order == UNMASK_LATE || order == UNMASK_AND_CHECK))
        unmask(driver);
    if (masked && order == UNMASK_AND_CHECK)
        pass.handled += serve_missed(driver);
    unsigned sampled = ibs_serve(driver);
    expect_nmis(driver, sampled);
    uint64_t stopped = take_running_bits(driver);
    return decide_claim(driver, frame, pass.handled + count_bits(stopped & driver->pmu->usable),
                        sampled + count_bits(stopped & driver->pmu->samplers), masked);
}
