/*
 * For each behaviour of the model, a short program that tells whether it shows on counter `n`. It starts from
 * stopped, zeroed counters with the global control all set, except where it looks at the state at entry.
 */
#ifndef TESTS_UNIT_MODEL_SYMPTOMS_H
#define TESTS_UNIT_MODEL_SYMPTOMS_H

#include "tests/unit/model_rig.h"

typedef bool symptom(struct rig *rig, unsigned n);

/* Each is indexed by behaviour, and is NULL for those of the other tables. */
extern symptom *const interrupt_symptoms[BEHAVIOUR_COUNT];
extern symptom *const counting_symptoms[BEHAVIOUR_COUNT];
extern symptom *const register_symptoms[BEHAVIOUR_COUNT];
extern symptom *const quirk_symptoms[BEHAVIOUR_COUNT];
extern symptom *const erratum_symptoms[BEHAVIOUR_COUNT];
extern symptom *const sampler_symptoms[BEHAVIOUR_COUNT];
extern symptom *const cpu_symptoms[BEHAVIOUR_COUNT];
extern symptom *const entry_symptoms[BEHAVIOUR_COUNT];

#endif
