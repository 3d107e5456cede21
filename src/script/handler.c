/* The `handler` line, and the block that runs in the NMI. */
#include "src/script/parser.h"

#include <string.h>

void parse_handler(struct parser *p)
{
    static const char *const kinds[] = {
        [HANDLER_DRIVER] = "driver", [HANDLER_ACK] = "ack", [HANDLER_NONE] = "none"};
    struct scenario *s = p->scenario;

    if (p->has_handler)
        fail_at(p, p->token, "an earlier line has set this already");
    p->has_handler = true;

    int kind = accept_one_of(p, kinds, COUNT_OF(kinds));
    struct list_item name = peek_word(p);
    s->handler = kind >= 0 ? (uint8_t)kind : HANDLER_OWN;
    if (kind >= 0 || p->failed)
        return;
    if (!name.length)
        fail_expected(p, "'driver', 'ack', 'none' or the name of a new handler");
    else if (name.length > SCRIPT_MAX_WORD)
        fail_at(p, name.text, "the name is too long: the limit is %d characters", SCRIPT_MAX_WORD);
    else
        memcpy(s->own.name, name.text, (size_t)name.length);
    skip_word(p, name);

    struct statement block = blank_statement(p);
    block.kind = DO_HANDLER;
    begin_block(p, &block);
    p->in_handler = true;
    p->outer_names = s->variable_count;
}

void note_use(struct parser *p, unsigned variable)
{
    p->scenario->own.is_bound |= p->in_handler && variable < p->outer_names;
}

static bool parse_service(struct parser *p, struct statement *s)
{
    static const char *const words[] = {[SERVICE_RELOAD] = "reload",
                                        [SERVICE_DRAIN] = "drain",
                                        [SERVICE_UNMASK] = "unmask",
                                        [SERVICE_CLAIM] = "claim",
                                        [SERVICE_DISOWN] = "disown"};
    int service = accept_one_of(p, words, COUNT_OF(words));

    if (service < 0)
        return false;
    s->kind = DO_SERVE;
    s->mode = (uint8_t)service;
    if (service == SERVICE_RELOAD)
        s->variable = require_variable(p, VARIABLE_COUNTER);
    if (service == SERVICE_DRAIN)
        p->scenario->own.serves |= 1U << PMU_PEBS;
    return true;
}

static void parse_hook(struct parser *p)
{
    static const char *const names[HOOKS] = {[HOOK_STOP] = "stop", [HOOK_LOAD] = "load"};
    struct statement block = blank_statement(p);
    if (p->depth > 1)
        fail_at(p, p->token, "'on' must stand directly in the handler, and in no other block");
    block.kind = DO_HOOK;
    block.mode = (uint8_t)require_one_of(p, names, HOOKS);
    if (p->hooks & BIT(block.mode))
        fail_at(p, p->token, "the handler has this block already");
    p->hooks |= 1U << block.mode;
    block.variable = declare(p, VARIABLE_COUNTER);
    begin_block(p, &block);
    p->in_hook = true;
}

void parse_handler_line(struct parser *p)
{
    struct statement statement = blank_statement(p);
    struct list_item word = peek_word(p);
    bool is_access = list_item_is(word, "read") || list_item_is(word, "write");
    bool is_action = list_item_is(word, "set") || list_item_is(word, "break");
    if (!list_item_is(word, "end"))
        has_room(p, p->scenario->statement_count, SCRIPT_MAX_HANDLER_STATEMENTS + 1,
                 "statements in a handler");
    if (parse_structure(p))
        return;
    if (accept(p, "on"))
        parse_hook(p);
    else if (is_action ? parse_action(p, &statement)
                       : !p->in_hook && (is_access ? parse_step : parse_service)(p, &statement))
        add_statement(p, &statement);
    else if (p->in_hook)
        fail_expected(p, "'set', 'if', 'loop', 'for', 'break' or 'end' in an 'on' block");
    else if (p->scenario->statement_count == 1)
        fail_expected(p, "a handler's statement: only 'driver', 'ack' and 'none' are built in, and any other "
                         "name begins a block");
    else
        fail_expected(
            p, "'read', 'write', 'set', 'if', 'loop', 'for', 'break', 'on', 'reload', 'drain', 'unmask', "
               "'claim', 'disown' or 'end' in a handler");
}
