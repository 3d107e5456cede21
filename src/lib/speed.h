/* Hints for the code that runs in every trial. docs/speed.md says what is dear, and why. */
#ifndef SRC_LIB_SPEED_H
#define SRC_LIB_SPEED_H

/* One body with all that it calls inside, except what is APART or COLD. It starts a page. */
#define HOT __attribute__((flatten, noinline, hot, aligned(4096)))
#define APART __attribute__((noinline))
#define COLD __attribute__((cold, noinline))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#endif
