/*
 * The rules by which real drivers decide that an NMI is the PMU's. An NMI is "empty" if the handler finds no
 * overflow. A driver may forgive an empty NMI, or report it as unknown. Our own rule keeps a credit for each
 * NMI that is still due.
 */
#include "src/driver/internal.h"
#include "src/result/tolerance.h"

enum {
    LATENCY_WINDOW_MS = 100
};

void expect_nmis(struct driver *driver, unsigned count)
{
    if (count)
        atomic_fetch_add_explicit(&driver->credits[driver->generation & 1], (int)count, memory_order_relaxed);
}

/* A credit expires after LATEST_NMI_EPOCHS ticks or up to twice that. Ticks under a masked LVTPC do not
 * count. */
void driver_tick(struct driver *driver)
{
    if (driver->lvt != HAL_LVT_NMI || ++driver->ticks % LATEST_NMI_EPOCHS)
        return;
    driver->credits[(driver->generation + 1) & 1] = 0;
    driver->generation++;
}

/* Every NMI spends the oldest credit. If there is no credit, the NMI is not the PMU's. */
static bool spend_credit(struct driver *driver)
{
    for (unsigned age = 2; age-- > 0;) {
        atomic_int *credits = &driver->credits[(driver->generation + age) & 1];
        if (*credits > 0) {
            atomic_fetch_sub_explicit(credits, 1, memory_order_relaxed);
            return true;
        }
    }
    return false;
}

/* Linux 2.6.36 forgives a marked NMI. An NMI that served several counters marks the next NMI. A marked NMI
 * that served one counter passes the mark on. */
static bool is_marked(struct driver_memory *memory, unsigned handled, unsigned passes)
{
    bool marked = ++memory->number == memory->marked;
    if (handled > 1)
        memory->marked_count = passes;
    else if (marked && memory->marked_count && (handled || passes > 1))
        memory->marked_count--;
    else
        return marked;
    memory->marked = memory->number + 1;
    return marked;
}

/* Linux since 3.2 forgives an NMI at the same RIP as an NMI that served several counters. */
static bool follows_several(struct driver_memory *memory, const struct hal_nmi_frame *frame, unsigned handled)
{
    bool back_to_back = frame->rip == memory->rip;
    memory->rip = frame->rip;
    memory->swallow = (back_to_back && memory->swallow) || handled > 1;
    return back_to_back && memory->swallow;
}

static bool is_at_same_place(struct driver_memory *memory, const struct hal_nmi_frame *frame,
                             unsigned handled)
{
    bool same = frame->rip == memory->rip && frame->rsp == memory->rsp;
    memory->rip = same || handled ? frame->rip : 0;
    memory->rsp = frame->rsp;
    return same;
}

/* FreeBSD forgives one empty NMI for each running counter, up to two, after an NMI that it handled. */
static bool has_spare(struct driver *driver, unsigned handled)
{
    unsigned active = count_bits(driver->view.active);
    struct driver_memory *memory = &driver->memory;
    if (handled)
        memory->spare = active < 2 ? active : 2;
    else if (memory->spare)
        return memory->spare--;
    return false;
}

/* This runs for every NMI, because the rules have a memory. The result matters only for an empty NMI. */
static bool would_forgive(struct driver *driver, const struct hal_nmi_frame *frame, unsigned handled,
                          bool masked)
{
    bool counted = spend_credit(driver);
    switch (chosen(driver, CHOICE_FORGIVE)) {
    case FORGIVE_COUNTED:
        return counted;
    case FORGIVE_ALL:
        return true;
    case FORGIVE_SECOND:
        return is_marked(&driver->memory, handled, 1);
    case FORGIVE_THREE:
        return is_marked(&driver->memory, handled, 2);
    case FORGIVE_SAME_RIP_RSP:
        return is_at_same_place(&driver->memory, frame, handled);
    case FORGIVE_MASKED:
        return masked;
    case FORGIVE_SAME_RIP:
        return follows_several(&driver->memory, frame, handled);
    case FORGIVE_ACTIVE:
        return has_spare(driver, handled);
    default:
        return false;
    }
}

static bool in_latency_window(struct driver *driver, unsigned handled)
{
    if (chosen(driver, CHOICE_LATENCY) != LATENCY_WINDOW || !pmu_has(driver->pmu, PMU_AMD))
        return false;
    uint64_t now = hal_tsc();
    if (handled)
        driver->memory.handled_tsc = now;
    return driver->memory.handled_tsc &&
           now - driver->memory.handled_tsc < LATENCY_WINDOW_MS * hal_tsc_per_ms();
}

enum disposition decide_claim(struct driver *driver, const struct hal_nmi_frame *frame, unsigned handled,
                              unsigned sampled, bool masked)
{
    bool in_window = in_latency_window(driver, handled);
    handled += sampled;
    bool claimed_blindly = in_window || chosen(driver, CHOICE_FORGIVE) == FORGIVE_ALL;
    unsigned foreign = 0;
    if (chosen(driver, CHOICE_FOREIGN) == ASK_ALWAYS || !(handled || claimed_blindly))
        foreign = probe_acknowledge_mail(driver->probe);
    expect_nmis(driver, foreign);
    bool forgiven = would_forgive(driver, frame, handled + foreign, masked);
    return handled || foreign ? NMI_HANDLED : forgiven || in_window ? NMI_FORGIVEN : NMI_UNKNOWN;
}
