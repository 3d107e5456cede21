/* Puts on record what an NMI has changed in the code that it interrupted. */
#include "src/lib/random.h"
#include "src/run/internal.h"

enum {
    FLAGS_ALWAYS_SET = 2,
    FLAGS_TO_VARY = 0xCD5 /* the six arithmetic flags, and the direction flag */
};

void prepare_hold(struct runner *r)
{
    struct window_frame *frame = &r->user->frame;
    uint64_t random = r->seed + r->trials;
    for (unsigned word = 0; word < HELD_WORDS; word++) {
        frame->before[word] = random_next(&random);
        frame->changed[word] = 0;
    }
    frame->before[HELD_FLAGS] = (frame->before[HELD_FLAGS] & FLAGS_TO_VARY) | FLAGS_ALWAYS_SET;
}

void note_held_state(struct runner *r)
{
    const uint64_t *changed = r->user->frame.changed;
    for (unsigned word = 0; word < HELD_WORDS; word++) {
        bool is_stack = word == HELD_STACK || word == HAL_RSP;
        if (changed[word])
            probe_note(&r->probe, REC_DAMAGE, word, changed[word],
                       word == HELD_FLAGS ? DAMAGE_FLAGS
                       : is_stack         ? DAMAGE_STACK
                                          : DAMAGE_REGISTER);
    }
}

void note_traps(struct runner *r, const struct window *window, unsigned traps)
{
    if (traps != window_traps(window))
        probe_note(&r->probe, REC_DAMAGE, window_traps(window), traps, DAMAGE_TRAPS);
}

void note_stray_traps(struct runner *r)
{
    if (hal_take_stray_traps())
        probe_note(&r->probe, REC_DAMAGE, 0, 0, DAMAGE_TRAP_FLAG);
}
