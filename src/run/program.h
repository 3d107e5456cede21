/*
 * A program is a scenario as a flat list of operations for one PMU. Blocks have become jumps, and kinds of
 * counter have become sets of counters. The interpreter, the window compiler and `pmudrill export` all read
 * this list.
 */
#ifndef SRC_RUN_PROGRAM_H
#define SRC_RUN_PROGRAM_H

#include "src/hal/window.h"
#include "src/script/scenario.h"

enum {
    PROGRAM_MAX_OPS = 3 * SCRIPT_MAX_STATEMENTS,
    HANDLER_MAX_OPS = 3 * SCRIPT_MAX_HANDLER_STATEMENTS + 1,
    CODE_BYTES = (SCRIPT_MAX_STATEMENTS + 1) * WINDOW_STEP_BYTES
};

enum op_kind {
    OP_DRIVE,  /* an access that the driver makes */
    OP_ACCESS, /* an access that the scenario spells out; only in a window or a handler */
    OP_WORK,   /* only in a window */
    OP_WINDOW, /* its steps follow it */
    OP_LVTPC,  /* in a window or outside one */
    OP_ALLOW_RDPMC,
    OP_EVENTS,
    OP_BUFFER,
    OP_SERVE, /* only in a handler */
    OP_WAIT,
    OP_SEND,
    OP_CHECK,
    OP_SET,
    OP_JUMP,
    OP_LOOP, /* sets a loop up */
    OP_NEXT, /* begins its next turn, or jumps out */
    OP_SKIP,
};

enum drive_verb {
    DRIVE_LOAD,
    DRIVE_START,
    DRIVE_STOP,
    DRIVE_PAUSE,
    DRIVE_RESUME
};

struct op_drive {
    enum drive_verb verb;
    uint8_t counter; /* a variable, or NO_VARIABLE for all counters */
    uint8_t way;     /* enum stop_way */
    struct pmu_config config;
    expr_id value, period; /* for a start, `value` is the raw event */
};

enum access_verb {
    ACCESS_WRITE,
    ACCESS_READ,
    ACCESS_RDPMC
};

struct op_access {
    enum access_verb verb;
    uint8_t counter, result; /* variables, or NO_VARIABLE */
    uint8_t role;            /* with `alias`, the register's name, unless there is an `address` */
    bool alias, adopted;
    expr_id address, value; /* RDPMC's index is its address */
};

enum events_verb {
    EVENTS_SWITCH,
    EVENTS_ADD,
    EVENTS_REMOVE,
    EVENTS_DISABLE,
    EVENTS_ENABLE,
    EVENTS_REWIND,
    EVENTS_RELEASE
};

struct op_events {
    enum events_verb verb;
    uint8_t object; /* a task, an event or a counter's variable */
    expr_id value;
    const struct variable_list *group;
};

enum wait_verb {
    WAIT_SETTLE,
    WAIT_NMIS,
    WAIT_DRAIN,
    WAIT_EARLIER_TRIALS,
    WAIT_SLEEP,
    WAIT_TEAM
};

enum send_verb {
    SEND_TO_SELF,
    SEND_TO_NEXT,
    SEND_TO_NUMBERED,
    SEND_FROM_HANDLER,
    SEND_AND_HOLD /* to itself, with a handler that waits for the machine to move */
};

enum check_verb {
    CHECK_REGISTERS,
    CHECK_EXPECTATION,
    CHECK_MARK
};

enum jump_verb {
    JUMP_ALWAYS,
    JUMP_OUT_OF_LOOP,
    JUMP_IF_ZERO,
    JUMP_IF_OTHER_CPU
};

struct op_loop {
    uint8_t depth;
    uint8_t counter; /* the variable that takes each of `counters`; NO_VARIABLE for a number of turns */
    bool others;     /* without the counters that the header chose */
    expr_id turns;
    uint16_t exit;
    uint64_t counters;
};

/* Returns false after the last turn. *left holds the turns or the counters that remain. */
static inline bool loop_begin_turn(const struct op_loop *loop, uint64_t *left, int64_t *variables)
{
    if (!*left)
        return false;
    if (loop->counter == NO_VARIABLE)
        --*left;
    else
        variables[loop->counter] = take_bit(left);
    return true;
}

struct op {
    enum op_kind kind;
    uint16_t line;
    union {
        struct op_drive drive;
        struct op_access access;
        struct {
            enum step_kind kind;
            unsigned count; /* as window_add() takes it */
            expr_id amount; /* the work or the idle state, if that is known only in a trial; else 0 */
        } work;
        struct {
            uint8_t index, steps;
            bool user, guarded, guest, intercepts;
        } window;
        struct {
            uint32_t keep, set;
        } lvtpc;
        struct op_events events;
        struct {
            expr_id threshold, capacity;
            bool adaptive;
        } buffer;
        struct {
            enum service service;
            uint8_t counter;
        } serve;
        struct {
            enum wait_verb verb;
            expr_id count;
        } wait;
        struct {
            enum send_verb verb;
            bool anonymous;
            expr_id value;
        } send;
        struct {
            enum check_verb verb;
            const struct statement *statement;
        } check;
        struct {
            uint8_t variable;
            expr_id value;
            expr_id element; /* if not 0, this element of the tables is set in place of the variable */
        } set;
        struct {
            enum jump_verb verb;
            expr_id value;
            uint16_t to;
        } jump;
        struct op_loop loop;
        const char *reason; /* of a skip */
    };
};

/* The counters that every CPU of a trial has. */
struct common_counters {
    uint64_t able[PMU_EVENTS];
    uint64_t kinds[COUNTER_KINDS];
};

struct program {
    unsigned count;
    uint64_t numbers;                      /* the variables that start each trial at 0 */
    uint64_t choices[SCRIPT_MAX_COUNTERS]; /* what each counter of the header can be */
    struct op ops[PROGRAM_MAX_OPS];
};

/* The NMI handler begins at the first operation. Its `on` blocks follow it. */
struct handler_program {
    struct op ops[HANDLER_MAX_OPS];
    struct hook_ops {
        uint16_t first, end;
        uint8_t counter; /* the variable that names the counter */
    } hooks[HOOKS];
};

/* common_counters.c */
struct common_counters counters_of(const struct pmu *pmu);
void keep_common_counters(struct common_counters *common, const struct pmu *pmu);
uint64_t all_common_counters(const struct common_counters *common);
uint64_t counters_for(const struct common_counters *common, const struct variable *wanted);

/* lower.c. The program points into the scenario. */
void lower(const struct scenario *scenario, const struct common_counters *common,
           struct program *ret_program);

/* Does the same for the scenario's handler. Every path through the result ends by claiming or disowning the
 * NMI. */
void lower_handler(const struct scenario *scenario, const struct common_counters *common,
                   struct handler_program *ret_program);

/* operands.c: for when a trial has chosen its counters. The first returns 0 if the PMU has no such register.
 */
pmu_reg register_for(const struct pmu *pmu, const struct op_access *access, unsigned counter);
enum pmu_event event_for(const struct pmu *pmu, unsigned event, unsigned counter);

/* compile.c: the machine code of the windows, which is the same for every PMU. `code` has CODE_BYTES. */
void compile_windows(const struct program *program, struct code code, struct window *ret_windows);

#endif
