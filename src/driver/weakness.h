#ifndef SRC_DRIVER_WEAKNESS_H
#define SRC_DRIVER_WEAKNESS_H

#include "src/driver/policy.h"
#include "src/result/finding.h"

void policy_weaknesses(const struct policy *policy, bool has_text_handler, const struct pmu *pmu,
                       struct weaknesses *ret_weaknesses);

#endif
