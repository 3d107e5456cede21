/* What each switch is known to get wrong on healthy hardware, in the kernels that have it. */
#include "src/driver/weakness.h"

#include "src/lib/text.h"

#define SWALLOWS (BIT(HOW_FLAG_IGNORED) | BIT(HOW_CLAIMED_BLINDLY))
#define DISOWNS BIT(HOW_DISOWNED)
#define GOES_QUIET (BIT(HOW_FAR_FROM_WRAP) | BIT(HOW_EXPECTATION))

static const struct weakness {
    enum policy_choice choice;
    uint8_t value;
    uint64_t features; /* that the PMU must have for the switch to matter */
    uint64_t mechanisms;
} weaknesses[] = {
    {CHOICE_SELECTOR, FORCE_ENABLE, 0, DISOWNS | BIT(HOW_EXPECTATION)},
    {CHOICE_SERVE, SERVE_FIRST, 0, BIT(HOW_CLAIMED_BLINDLY)},
    {CHOICE_FORGIVE, FORGIVE_NONE, 0, DISOWNS},
    {CHOICE_FORGIVE, FORGIVE_ALL, 0, SWALLOWS},
    {CHOICE_FORGIVE, FORGIVE_SECOND, 0, DISOWNS | BIT(HOW_CLAIMED_BLINDLY)},
    {CHOICE_FORGIVE, FORGIVE_THREE, 0, DISOWNS | BIT(HOW_CLAIMED_BLINDLY)},
    {CHOICE_FORGIVE, FORGIVE_SAME_RIP_RSP, 0, DISOWNS | BIT(HOW_CLAIMED_BLINDLY)},
    {CHOICE_FORGIVE, FORGIVE_MASKED, 0, DISOWNS},
    {CHOICE_FORGIVE, FORGIVE_SAME_RIP, 0, DISOWNS},
    {CHOICE_FORGIVE, FORGIVE_ACTIVE, 0, DISOWNS | BIT(HOW_CLAIMED_BLINDLY)},
    {CHOICE_STOPPED, RUNNING_BIT, 0, SWALLOWS},
    {CHOICE_LATENCY, LATENCY_WINDOW, BIT(PMU_AMD), SWALLOWS},
    {CHOICE_FOREIGN, ASK_LAST, 0, BIT(HOW_FLAG_IGNORED)},
    {CHOICE_UNMASK, UNMASK_EARLY, BIT(PMU_AUTO_MASK), DISOWNS},
    {CHOICE_UNMASK, UNMASK_LATE, BIT(PMU_AUTO_MASK), GOES_QUIET},
    {CHOICE_ZERO, ZERO_STAYS, 0, GOES_QUIET},
    {CHOICE_WRAPPED, WRAPPED_IS_HUGE, 0, GOES_QUIET},
    {CHOICE_PULSE, PULSE_0X3, BIT(PMU_INTEL), GOES_QUIET},
    {CHOICE_PULSE, PULSE_0X7, BIT(PMU_INTEL), GOES_QUIET},
    {CHOICE_PULSE, PULSE_0X7_CLEAR, BIT(PMU_INTEL), GOES_QUIET},
    {CHOICE_ROLLBACK, ROLLBACK_FORGETS, 0, BIT(HOW_STARTED_TWICE)},
    {CHOICE_RELEASE, MASK_ON_RELEASE, 0, BIT(HOW_LEFT_MASKED)},
    {CHOICE_IBS_START, START_KEEPS, BIT(PMU_IBS), DISOWNS},
    {CHOICE_PEBS_BIT, PEBS_LEFT_ON, BIT(PMU_PEBS), DISOWNS},
};

static const char *name_of(const struct weakness *weakness)
{
    const struct policy_switch *found = policy_switches;
    while (found->choice != weakness->choice || found->value != weakness->value)
        found++;
    return found->name;
}

void policy_weaknesses(const struct policy *policy, bool has_text_handler, const struct pmu *pmu,
                       struct weaknesses *ret_weaknesses)
{
    *ret_weaknesses = (struct weaknesses){0};
    for (const struct weakness *weakness = weaknesses; weakness < weaknesses + COUNT_OF(weaknesses);
         weakness++) {
        if (policy->choice[weakness->choice] != weakness->value ||
            weakness->features & ~(uint64_t)pmu->features ||
            (has_text_handler && policy_is_handlers(weakness->choice)))
            continue;
        for (uint64_t set = weakness->mechanisms; set;) {
            char *list = ret_weaknesses->switches[take_bit(&set)];
            text_append(list, sizeof ret_weaknesses->switches[0], "%s%s", *list ? "," : "",
                        name_of(weakness));
        }
    }
}
