#include "src/battery/generate.h"

#include "src/lib/random.h"
#include "src/lib/text.h"

#include <string.h>

enum {
    SIMPLE_PROGRAMS = 3
};

struct writer {
    struct draft *program;
    const struct draft_limits *limits;
    uint64_t random;
    bool raw; /* registers are written behind the driver's back, so it must not be the handler */
    bool two_cpus, in_block, started, in_guest;
};

static void line(struct writer *w, const char *format, ...) PRINTF_LIKE(2, 3);
static void line(struct writer *w, const char *format, ...)
{
    char *text = w->program->lines[w->program->count++];
    size_t indent = w->in_block ? 4 : 0;
    memset(text, ' ', indent);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text + indent, DRAFT_LINE_BYTES - indent, format, arguments);
    va_end(arguments);
}

static unsigned below(struct writer *w, unsigned bound)
{
    return (unsigned)random_below(&w->random, bound);
}

static bool has(const struct writer *w, enum pmu_feature feature)
{
    return w->limits->features >> feature & 1;
}

#define PICK(w, ...) \
    pick(w, (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))

static const char *pick(struct writer *w, const char *const *choices, size_t count)
{
    return choices[below(w, (unsigned)count)];
}

static const char *any_counter(struct writer *w)
{
    return PICK(w, "c", "c", "d");
}

/* So that few wraps are overwritten unseen, and the count of overflows stays close to the truth. */
static void look_first(struct writer *w, const char *counter)
{
    if (w->started)
        line(w, "read v counter %s", counter);
}

static void write_load(struct writer *w, const char *counter)
{
    look_first(w, counter);
    unsigned choice = below(w, 12);
    if (choice < 7)
        line(w, "load %s -k - %s", counter, PICK(w, "0", "0", "0", "20", "100", "300", "2000"));
    else if (choice < 9 && !w->raw)
        line(w, "load %s -k period %u", counter, 5000 + below(w, 3000));
    else
        line(w, "load %s %s", counter, PICK(w, "0", "1", "-1", "0x7fffffff - k", "-0x7fffffff", "k << 20"));
}

static void write_start(struct writer *w, const char *counter)
{
    const char *event = *counter == 'd' && w->limits->branches && !below(w, 3) ? "branches" : "any";
    w->started = true;
    const char *interrupt = PICK(w, " interrupt", " interrupt", " interrupt", "");
    const char *side = has(w, PMU_GUEST_ONLY) ? PICK(w, "", "", "", "", " guest", " host") : "";
    if (*counter == 'd' && has(w, PMU_SELECTORS) && !below(w, 8))
        event = has(w, PMU_AMD) ? PICK(w, "0xd1", "0x18000c0") : PICK(w, "0x01c4", "0x18000c0");
    line(w, "start %s %s%s%s%s", counter, event, interrupt, side,
         PICK(w, "", "", "", "", " user", " kernel"));
}

static void write_raw(struct writer *w, const char *counter)
{
    unsigned choice = below(w, 6);
    look_first(w, choice == 1 || choice == 2 ? "d" : counter);
    if (choice == 0 && has(w, PMU_GLOBAL))
        line(w, "write global-clear bit %s", counter);
    else if (choice == 1 && has(w, PMU_NARROW))
        line(w, "write narrow d %s", PICK(w, "-k", "-k & 0xffffffff", "k << 32 | 7"));
    else if (choice == 2 && has(w, PMU_ALIASES))
        line(w, "write alias counter d -k & top d");
    else if (choice == 3 && has(w, PMU_SELECTORS))
        line(w, "write selector d %s", PICK(w, "0x5300c0", "0x4300c0", "0x1700c0", "0x28700c0"));
    else if (choice == 4 && has(w, PMU_STATUS_SET))
        line(w, "write global-set bit %s", counter);
    else if (choice == 5 && has(w, PMU_AMD) && has(w, PMU_FILTERS))
        line(w, "write selector %s 0x1_004300c0", counter);
    else
        line(w, "write counter %s (%s) & top %s", counter, PICK(w, "-k", "(1 << 32) - k", "k << 31"),
             counter);
}

static void write_step(struct writer *w)
{
    const char *counter = any_counter(w);
    unsigned choice = below(w, 16);
    if (choice < 3)
        write_start(w, counter);
    else if (choice < 5)
        line(w, "stop %s%s", counter, PICK(w, "", "", " zero", " rings"));
    else if (choice < 7)
        write_load(w, counter);
    else if (choice == 7 && has(w, PMU_GLOBAL))
        line(w, "%s", PICK(w, "pause", "resume", "resume", "stop c global"));
    else if (choice == 8)
        line(w, "%s %s", PICK(w, "read v counter", "rdpmc v index"), counter);
    else if (choice < 12 && w->raw)
        write_raw(w, counter);
    else if (choice == 12)
        line(w, "%s %u", PICK(w, "cpuid", "branches"), 1 + below(w, 24));
    else if (choice == 13 && w->in_guest)
        line(w, "execute vmmcall");
    else if (choice == 13)
        line(w, "execute %s",
             PICK(w, "sti", "mov-ss", "single-step", "breakpoint", "page-fault", "iret", "syscall", "rep",
                  "io"));
    else
        line(w, "work %s", PICK(w, "3", "10", "30", "200", "2000"));
}

static void write_window(struct writer *w, const char *started)
{
    w->in_guest = has(w, PMU_SVM) && !below(w, 5);
    line(w, "window%s", w->in_guest ? PICK(w, " guest", " guest intercept") : "");
    w->in_block = true;
    if (started)
        write_start(w, started);
    for (unsigned steps = 1 + below(w, 4); steps; steps--)
        write_step(w);
    w->in_block = w->in_guest = false;
    line(w, "end");
}

/* An access that the architecture refuses. It must fault, and the checker sees to it that nothing changes. */
static void write_refused(struct writer *w)
{
    bool intel = has(w, PMU_INTEL) && has(w, PMU_SELECTORS);
    unsigned choice = below(w, 5);
    if (choice == 0 && intel)
        line(w, "try write selector d 1 << %u", 48 + below(w, 16));
    else if (choice == 1 && intel && has(w, PMU_GLOBAL))
        line(w, "try write %s 1 << 31", PICK(w, "global-control", "global-clear", "global-status"));
    else if (choice == 2 && has(w, PMU_FULL_WIDTH))
        line(w, "try write counter d top d + k");
    else if (has(w, PMU_FILTERS))
        line(w, "try %s", PICK(w, "user rdpmc v index c", "rdpmc v 63"));
    else
        return;
    line(w, "expect faulted");
}

static void write_move(struct writer *w)
{
    const char *counter = any_counter(w);
    unsigned choice = below(w, 13);
    if (choice < 3) {
        write_load(w, counter);
        write_window(w, counter);
    } else if (choice < 5) {
        write_window(w, NULL);
    } else if (choice < 7) {
        write_step(w);
    } else if (choice == 7) {
        line(w, "%s", w->two_cpus ? "send next" : PICK(w, "mask", "unmask", "unmask", "send self", "nest 1"));
    } else if (choice == 8) {
        line(w, "run %s", PICK(w, "30", "3000"));
    } else if (choice == 9 && w->raw) {
        write_refused(w);
    } else {
        line(w, "%s", PICK(w, "settle", "settle", "check", "work 3000", "work 8000"));
    }
}

static void write_counter_program(struct writer *w)
{
    w->raw = below(w, 2);
    w->two_cpus = w->limits->cpus > 1 && !below(w, 8);
    if (w->two_cpus)
        line(w, "cpus 2");
    if (w->raw)
        line(w, "handler ack");
    line(w, "each counter c");
    line(w, "one counter d general%s",
         w->raw && has(w, PMU_ALIASES)  ? " aliased"
         : w->raw && has(w, PMU_NARROW) ? " narrow"
                                        : "");
    line(w, "sweep k 1..%d", w->two_cpus ? 12 : 40);
    write_load(w, "c");
    write_window(w, "c");
    for (unsigned moves = 1 + below(w, 7); moves; moves--)
        write_move(w);
    line(w, "settle");
    line(w, "unmask"); /* or the program itself would have silenced its sampling */
}

/* The sweep carries the wrap across the whole of a task's first turn on the CPU, the switch out included. */
static void write_task_program(struct writer *w, uint64_t number)
{
    bool simple = number < SIMPLE_PROGRAMS;
    w->two_cpus = !simple && w->limits->cpus > 1 && !below(w, 3);
    unsigned first = simple ? 300 + 700 * (unsigned)number : 300 + below(w, 2000);
    if (w->two_cpus)
        line(w, "cpus 2");
    line(w, "sweep k %u..%u", first, first + (simple ? 699 : w->two_cpus ? 60 : 300));
    line(w, "event e instructions period 8000%s", simple ? "" : PICK(w, "", "", " kernel", " user"));
    line(w, "event f %s period %u", PICK(w, "instructions", "cycles"), 5000 + below(w, 3000));
    line(w, "task t e%s per-cpu", simple || below(w, 2) ? "" : " f");
    line(w, "rewind e k");
    for (unsigned turns = simple ? 2 : 2 + below(w, 2); turns; turns--) {
        line(w, "switch t");
        line(w, "run %u", 20 + below(w, simple ? 40 : 1500));
        if (!simple && !below(w, 3))
            line(w, "%s", PICK(w, "add f", "remove f", "settle", "send self"));
        line(w, "switch idle");
        line(w, "work 12000"); /* more than a period, so that a counter left running wraps */
        if (w->two_cpus)
            line(w, "sync");
    }
    line(w, "settle");
}

/* A sampler `s` beside a counter, each loaded and started at random places among the other's NMIs. */
static void write_sampler_program(struct writer *w)
{
    bool ibs = has(w, PMU_IBS);
    const char *stop = ibs ? "stop s" : "stop s global"; /* PEBS's selector must not change while it counts */
    line(w, "each counter s %s", ibs ? "ibs" : "precise");
    line(w, "one counter c general");
    line(w, "sweep k 1..40");
    if (!ibs)
        line(w, "buffer %s of 8%s", PICK(w, "1", "1", "2", "4"),
             has(w, PMU_ADAPTIVE_PEBS) ? PICK(w, "", " adaptive") : "");
    for (unsigned turns = 1 + below(w, 3); turns; turns--) {
        line(w, "load s -%u%s", 160 + 16 * below(w, 8), PICK(w, "", "", " period 8000"));
        line(w, "load c -k - %s", PICK(w, "160", "200", "640"));
        line(w, "window");
        w->in_block = true;
        line(w, "start s any%s", ibs ? "" : " precise");
        line(w, "start c any interrupt");
        line(w, "work k + %s", PICK(w, "130", "200", "620", "3000"));
        line(w, "%s", PICK(w, stop, stop, "stop c", "cpuid", "execute iret"));
        w->in_block = false;
        line(w, "end");
        line(w, "%s", PICK(w, "settle", "settle", "check", "send self", "work 9000"));
        line(w, "stop c");
        if (!ibs) {
            line(w, "stop s");
            line(w, "resume");
        }
        line(w, "settle");
    }
}

void draft_generate(struct draft *ret_program, const struct draft_limits *limits, uint64_t seed,
                    uint64_t number)
{
    struct writer writer = {
        .program = ret_program, .limits = limits, .random = random_mix(random_mix(seed, 1), number)};
    ret_program->count = 0;
    if (number < SIMPLE_PROGRAMS || !below(&writer, 8))
        write_task_program(&writer, number);
    else if ((has(&writer, PMU_IBS) || has(&writer, PMU_PEBS)) && !below(&writer, 8))
        write_sampler_program(&writer);
    else
        write_counter_program(&writer);
}

void draft_text(const struct draft *program, unsigned repeat, char ret_text[DRAFT_BYTES])
{
    text_format(ret_text, DRAFT_BYTES, "scenario explore/found\nrepeat %u\n", repeat);
    for (unsigned i = 0; i < program->count; i++)
        text_append(ret_text, DRAFT_BYTES, "%s\n", program->lines[i]);
}

static void remove_one(struct draft *program, unsigned line)
{
    program->count--;
    memmove(program->lines[line], program->lines[line + 1],
            (program->count - line) * sizeof program->lines[0]);
}

void draft_remove(struct draft *program, unsigned line)
{
    if (strncmp(program->lines[line], "window", strlen("window")) == 0) {
        unsigned end = line + 1;
        for (; end < program->count && program->lines[end][0] == ' '; end++)
            memmove(program->lines[end], program->lines[end] + 4, DRAFT_LINE_BYTES - 4);
        if (end < program->count)
            remove_one(program, end);
    }
    /* Without its access, the expectation would fail on any machine. */
    if (memcmp(program->lines[line], "try ", 4) == 0 && line + 1 < program->count &&
        strcmp(program->lines[line + 1], "expect faulted") == 0)
        remove_one(program, line + 1);
    remove_one(program, line);
}
