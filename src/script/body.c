/* A scenario's body: its blocks, and which statements may stand in which. */
#include "src/hal/window.h"
#include "src/script/parser.h"

struct statement blank_statement(const struct parser *p)
{
    return (struct statement){
        .variable = NO_VARIABLE, .result = NO_VARIABLE, .line = (uint16_t)p->line_number};
}

void add_statement(struct parser *p, const struct statement *statement)
{
    struct scenario *s = p->scenario;
    if (has_room(p, s->statement_count, SCRIPT_MAX_STATEMENTS, "statements"))
        s->statements[s->statement_count++] = *statement;
}

static struct statement *open_block(struct parser *p)
{
    return p->depth ? &p->scenario->statements[p->blocks[p->depth - 1]] : NULL;
}

bool is_read_in_open_window(struct parser *p, int variable)
{
    const struct statement *block = open_block(p);
    const struct statement *end = p->scenario->statements + p->scenario->statement_count;
    if (!block || block->kind != DO_WINDOW)
        return false;
    for (const struct statement *step = block + 1; step < end; step++)
        if (step->result == variable)
            return true;
    return false;
}

static void add_block(struct parser *p, struct statement *block)
{
    struct scenario *s = p->scenario;
    if (block->kind == DO_WINDOW &&
        has_room(p, s->window_count, SCRIPT_MAX_WINDOWS, "windows and lone steps"))
        block->mode = (uint8_t)s->window_count++;
    add_statement(p, block);
}

/* Even after a mistake in its line, or its `end` would be another. */
void begin_block(struct parser *p, struct statement *block)
{
    bool failed = p->failed;

    p->failed &= p->is_full;
    add_block(p, block);
    if (has_room(p, p->depth, SCRIPT_MAX_DEPTH, "blocks inside each other"))
        p->blocks[p->depth++] = (uint16_t)(p->scenario->statement_count - 1);
    p->failed |= failed;
}

static void end_block(struct parser *p)
{
    struct statement *block = open_block(p);
    if (!block) {
        if (!p->errors) /* else it may be the end of a line that was not understood */
            fail_at(p, p->token, "'end' without a block to end");
        return;
    }
    block->end = (uint16_t)p->scenario->statement_count;
    if (!block->otherwise)
        block->otherwise = block->end;
    /* A loop's counter goes out of scope, and its name is free again. */
    if (block->kind == DO_FOR || block->kind == DO_HOOK)
        p->scenario->variables[block->variable].name[0] = '\0';
    p->in_handler &= block->kind != DO_HANDLER;
    p->in_hook &= block->kind != DO_HOOK;
    p->depth--;
}

static void parse_else(struct parser *p)
{
    struct statement *block = open_block(p);
    if (block && (block->kind == DO_IF || block->kind == DO_ON) && !block->otherwise)
        block->otherwise = (uint16_t)p->scenario->statement_count;
    else
        fail_at(p, p->token, "'else' without an 'if' or an 'on' before it");
}

static void parse_window(struct parser *p, struct statement *block)
{
    block->kind = DO_WINDOW;
    block->user = accept(p, "user");
    block->guest = !block->user && accept(p, "guest");
    block->intercepts = block->guest && accept(p, "intercept");
    p->scenario->has_guest |= block->guest;
    if (block->guest)
        need_feature(p, PMU_SVM);
}

static bool parse_block(struct parser *p, struct statement *block)
{
    if (!p->in_handler && accept(p, "window")) {
        parse_window(p, block);
    } else if (accept(p, "if")) {
        block->kind = DO_IF;
        block->value = parse_expr(p);
    } else if (!p->in_handler && accept(p, "on")) {
        block->kind = DO_ON;
        block->value = parse_cpu(p);
    } else if (accept(p, "loop")) {
        block->kind = DO_LOOP;
        block->value = parse_bounded(p, 0, SCRIPT_MAX_WORK);
    } else if (accept(p, "for")) {
        block->kind = DO_FOR;
        block->others = !p->in_handler && accept(p, "other");
        block->variable = declare_counter(p);
    } else {
        return false;
    }
    return true;
}

bool parse_structure(struct parser *p)
{
    struct statement block = blank_statement(p);

    if (accept(p, "end"))
        end_block(p);
    else if (accept(p, "else"))
        parse_else(p);
    else if (parse_block(p, &block))
        begin_block(p, &block);
    else
        return false;
    return true;
}

static void check_sequence(struct parser *p, const struct statement *window, const struct statement *step)
{
    if (step->kind == DO_EXECUTE && window->user)
        fail_at(p, p->token, "'execute' is for ring 0");
    else if (step->kind == DO_EXECUTE && step->mode == SEQUENCE_VMMCALL && !window->guest)
        fail_at(p, p->token, "only a 'window guest' has a host to call");
}

static void parse_window_line(struct parser *p, const struct statement *window)
{
    struct statement step = blank_statement(p);
    const char *start = p->at;
    bool writes_lvtpc = list_item_is(peek_word(p), "mask") || list_item_is(peek_word(p), "unmask");
    if (!(writes_lvtpc ? parse_action : parse_step)(p, &step))
        fail_expected(p, "'end' or a step of a window, such as 'start', 'stop', 'load', 'write' or 'work'");
    else if (window->user && (is_drivers_step(&step) || step.adopted || writes_lvtpc))
        fail_at(p, start, "the driver does not run in ring 3");
    else if (step.user && !window->user)
        fail_at(p, start, "'run' is in ring 3, and this window is not: use 'work', or 'window user'");
    check_sequence(p, window, &step);
    p->token = start;
    unsigned steps = p->scenario->statement_count - p->blocks[p->depth - 1] - 1;
    if (has_room(p, steps, WINDOW_MAX_STEPS, "steps in a window"))
        add_statement(p, &step);
}

/* Outside a window the driver acts through its own code, and any other step is a window by itself. */
static bool parse_lone_step(struct parser *p)
{
    struct statement window = blank_statement(p);
    struct statement step = blank_statement(p);
    window.kind = DO_WINDOW;
    window.guarded = accept(p, "try");
    window.user = accept(p, "user");
    bool prefixed = window.guarded || window.user;
    at_end(p);
    const char *start = p->at;
    bool found = parse_step(p, &step);
    if (prefixed && (!found || is_drivers_step(&step) || step.adopted))
        fail_at(p, start,
                "expected 'write', 'read', 'rdpmc', 'work', 'branches', 'cpuid', 'locked' or 'trap' here");
    if (!found)
        return false;
    if (is_drivers_step(&step)) {
        add_statement(p, &step);
        return true;
    }
    check_sequence(p, &window, &step);
    window.user |= step.user;
    window.otherwise = window.end = (uint16_t)(p->scenario->statement_count + 2);
    p->token = start;
    add_block(p, &window);
    add_statement(p, &step);
    return true;
}

void parse_body_line(struct parser *p)
{
    struct statement statement = blank_statement(p);
    const struct statement *block = open_block(p);
    p->in_body = true;
    if (p->scenario->programs)
        fail_at(p, p->at, "'explore' makes its own programs, so the scenario can have no body");
    else if (p->scenario->like && !p->inheriting)
        fail_at(p, p->at, "'like' takes another scenario's body, so this one can have none");
    else if (block && block->kind == DO_WINDOW && !list_item_is(peek_word(p), "end"))
        parse_window_line(p, block);
    else if (parse_structure(p))
        return;
    else if (parse_action(p, &statement))
        add_statement(p, &statement);
    else if (!parse_judgement(p) && !parse_lone_step(p))
        fail_expected(p, "a statement");
}
