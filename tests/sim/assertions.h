#ifndef TESTS_SIM_ASSERTIONS_H
#define TESTS_SIM_ASSERTIONS_H

#include "tests/sim/sim.h"
#include "tests/unit/core_test.h"

#include <string.h>

/* The run has this verdict, and its log contains the text. */
static inline void assert_ends(struct sim_result result, enum verdict verdict, const char *text)
{
    if (result.verdict != verdict || !strstr(result.log, text))
        fail_msg("expected verdict %d and '%s' in:\n%s", verdict, text, result.log);
}

#endif
