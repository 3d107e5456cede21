/* Every fault and quirk shows when it is on, only where its scope says, and never when it is off. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/model_symptoms.h"

#define TRIES_PER_CHANCE 12 /* a rare fault hides that long once in 160,000 seeds */
#define QUIET_TRIES 2

struct place {
    unsigned cpu, counter;
    uint64_t event;
};

static symptom *symptom_of(enum behaviour behaviour)
{
    symptom *const *const tables[] = {interrupt_symptoms, counting_symptoms, register_symptoms,
                                      quirk_symptoms,     erratum_symptoms,  entry_symptoms,
                                      sampler_symptoms,   cpu_symptoms};

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (tables[i][behaviour])
            return tables[i][behaviour];
    fail_msg("behaviour %d has no symptom", behaviour);
    abort();
}

static void tidy_up(struct rig *rig)
{
    pmu_set_context(&rig->pmu, 0);
    for (uint64_t set = rig->pmu.enabled; set;)
        control(rig, take_lowest(&set), 0);
    for (uint64_t set = rig->pmu.present; set;) {
        unsigned n = take_lowest(&set);
        if (value_of(rig, n))
            load(rig, n, 0);
    }
    if (has_trait(&rig->pmu, TRAIT_GLOBAL))
        clear_status(rig, rig->pmu.present);
    set_global(rig, rig->pmu.present);
    run(rig, 100);
    rig->lvt = LVT_NMI;
    rig->nmis = rig->neighbour_nmis = 0;
}

static bool shows(const struct catalog_switch *one, const char *pmu, const char *argument, struct place place,
                  unsigned tries)
{
    struct rig *rig = rig_on_cpu(pmu, argument, place.cpu);

    rig->event = place.event;
    if (entry_symptoms[one->behaviour])
        return symptom_of(one->behaviour)(rig, place.counter);
    while (tries--) {
        tidy_up(rig);
        if (symptom_of(one->behaviour)(rig, place.counter)) {
            assert_int_equal(rig->pmu.stats.injected > 0, one->behaviour < QUIRK_FIRST);
            return true;
        }
    }
    return false;
}

static struct place place_of(const struct catalog_switch *one, const char *pmu)
{
    switch (one->scope) {
    case SCOPE_LAST_COUNTER:
        return (struct place){.counter = last_general(&rig_new(pmu, "")->pmu)};
    case SCOPE_FIXED_COUNTERS:
        return (struct place){.counter = FIXED(0)};
    case SCOPE_THIRD_FIXED:
        return (struct place){.counter = FIXED(2)};
    case SCOPE_SECOND_CPU:
        return (struct place){.cpu = 1};
    case SCOPE_CYCLES:
        return (struct place){.event = is_amd(rig_new(pmu, "")) ? 0x76 : 0x3C};
    case SCOPE_BRANCHES:
        return (struct place){.event = branch_event(rig_new(pmu, ""))};
    default:
        return (struct place){0};
    }
}

static void check_on(const struct catalog_switch *one, const char *pmu)
{
    struct place place = place_of(one, pmu);
    char argument[64];

    /* Haswell's own quirks cannot be turned off, so its predecessor stands in. */
    const char *healthy = one->needs & TRAIT_HASWELL ? "intel-nehalem" : pmu;

    snprintf(argument, sizeof argument, "%s=%s", one->behaviour < QUIRK_FIRST ? "fault" : "quirk", one->name);
    if (!shows(one, pmu, argument, place, one->one_in == 1 ? 1 : TRIES_PER_CHANCE * one->one_in))
        fail_msg("it does not show on %s", pmu);
    if (shows(one, healthy, "", place, QUIET_TRIES))
        fail_msg("it shows on a healthy %s", healthy);
    if (one->scope != SCOPE_EVERYWHERE &&
        shows(one, pmu, argument, (struct place){0}, TRIES_PER_CHANCE * one->one_in))
        fail_msg("it shows outside its scope on %s", pmu);
}

static void shows_only_when_on(void **state)
{
    static const char *const others[] = {"amd-zen4", "intel-core2", "intel-icelake"};
    const struct catalog_switch *one = *state;

    check_on(one, catalog_pick_pmu(&one, 1)->name);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (catalog_applies(one, catalog_find_pmu(others[i])))
            check_on(one, others[i]);
}

static uint64_t overflows_until_one_is_lost(const char *arguments)
{
    struct rig *rig = rig_new("amd-zen2", arguments);

    while (rig->nmis == rig->pmu.stats.overflows)
        overflow(rig, 0, SAMPLING);
    return rig->pmu.stats.overflows;
}

static void rare_faults_keep_their_rate_and_follow_the_seed(void **state)
{
    struct rig *rig = rig_new("amd-zen2", "fault=lost-nmi-rare");

    (void)state;
    for (int i = 0; i < 20000; i++)
        overflow(rig, 0, SAMPLING);
    assert_in_range(rig->pmu.stats.injected, 150, 250);
    assert_int_equal(rig->pmu.stats.pmis, 20000 - rig->pmu.stats.injected);

    uint64_t first = overflows_until_one_is_lost("fault=lost-nmi-very-rare,seed=5");
    assert_int_equal(overflows_until_one_is_lost("fault=lost-nmi-very-rare,seed=5"), first);
    assert_int_not_equal(overflows_until_one_is_lost("fault=lost-nmi-very-rare,seed=6"), first);
}

int main(void)
{
    struct CMUnitTest tests[catalog_fault_count + catalog_quirk_count + 1];

    for (size_t i = 0; i + 1 < COUNT_OF(tests); i++) {
        const struct catalog_switch *one =
            i < catalog_fault_count ? &catalog_faults[i] : &catalog_quirks[i - catalog_fault_count];
        tests[i] = (struct CMUnitTest){one->name, shows_only_when_on, .initial_state = (void *)one};
    }
    tests[COUNT_OF(tests) - 1] =
        (struct CMUnitTest)cmocka_unit_test(rare_faults_keep_their_rate_and_follow_the_seed);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
