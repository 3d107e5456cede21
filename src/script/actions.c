/* The statements that act, but have no place in a window. */
#include "src/script/parser.h"

#include <string.h>

static void parse_counter(struct parser *p, struct statement *s)
{
    s->variable = require_variable(p, VARIABLE_COUNTER);
}

static void parse_route(struct parser *p, struct statement *s)
{
    static const char *const routes[] = {"nmi", "vector"};
    s->vector = require_one_of(p, routes, COUNT_OF(routes)) == 1;
}

static void parse_allow(struct parser *p, struct statement *s)
{
    (void)s;
    require_word(p, "rdpmc");
}

static void parse_count(struct parser *p, struct statement *s)
{
    if (!at_end(p))
        s->value = parse_bounded(p, 1, 64);
}

static void parse_send(struct parser *p, struct statement *s)
{
    s->mode = accept(p, "self") ? SEND_SELF : accept(p, "next") ? SEND_NEXT : SEND_NUMBERED;
    if (s->mode == SEND_NUMBERED)
        s->value = parse_cpu(p);
    s->anonymous = accept(p, "anonymous");
}

static void parse_sync(struct parser *p, struct statement *s)
{
    for (unsigned i = 0; i < p->depth; i++) {
        uint8_t kind = p->scenario->statements[p->blocks[i]].kind;
        if (kind == DO_IF || kind == DO_ON)
            fail_at(p, p->token, "every CPU must reach this line, so it cannot stand in 'if' or 'on'");
    }
    if (s->kind == DO_MOVE && p->scenario->team != 0)
        fail_at(p, p->token, "'move' moves the whole machine, so it needs 'cpus all'");
    p->scenario->moves |= s->kind == DO_MOVE;
}

/* `set v[]` only declares the table. */
static void parse_sets_element(struct parser *p, struct statement *s)
{
    struct scenario *scenario = p->scenario;
    bool is_new = p->in_handler && !next_is_variable(p, VARIABLE_TABLE);
    s->result = is_new ? declare(p, VARIABLE_TABLE) : require_variable(p, VARIABLE_TABLE);
    if (is_new && has_room(p, scenario->table_count, SCRIPT_MAX_TABLES, "variables for each counter"))
        scenario->variables[s->result].index = (uint8_t)scenario->table_count++;
    accept_sign(p, "[");
    if (!accept_sign(p, "]"))
        s->extra = parse_element(p, s->result);
    else if (!at_end(p))
        fail_at(p, p->token, "expected a counter between the brackets");
}

static void parse_set(struct parser *p, struct statement *s)
{
    if (next_is_element(p))
        parse_sets_element(p, s);
    else
        s->result = require_result(p);
    if (p->in_handler && at_end(p))
        return;
    accept_sign(p, "=");
    s->value = parse_expr(p);
}

static void parse_break(struct parser *p, struct statement *s)
{
    bool in_loop = false;
    (void)s;
    for (unsigned i = 0; i < p->depth; i++) {
        uint8_t kind = p->scenario->statements[p->blocks[i]].kind;
        in_loop |= kind == DO_LOOP || kind == DO_FOR;
    }
    if (!in_loop)
        fail_at(p, p->token, "'break' must stand in a 'loop' or a 'for'");
    else if (!p->in_handler && p->scenario->team != 1)
        fail_at(p, p->token, "the CPUs of a trial must stay in step, so only 'each cpu' allows 'break'");
}

static void parse_switch(struct parser *p, struct statement *s)
{
    if (next_is_variable(p, VARIABLE_TASK) || !accept(p, "idle"))
        s->variable = p->scenario->variables[require_variable(p, VARIABLE_TASK)].index;
}

static void parse_group(struct parser *p, struct statement *s)
{
    parse_events(p, &s->group);
    if (!s->group.count || !at_end(p))
        require_variable(p, VARIABLE_EVENT);
}

static void parse_rewind(struct parser *p, struct statement *s)
{
    s->variable = p->scenario->variables[require_variable(p, VARIABLE_EVENT)].index;
    s->value = parse_bounded(p, 1, INT64_MAX);
}

static void parse_buffer(struct parser *p, struct statement *s)
{
    s->value = parse_bounded(p, 1, SCRIPT_MAX_BUFFER + 1);
    require_word(p, "of");
    s->extra = parse_bounded(p, 1, SCRIPT_MAX_BUFFER);
    s->adaptive = accept(p, "adaptive");
    need_feature(p, s->adaptive ? PMU_ADAPTIVE_PEBS : PMU_PEBS);
}

static void parse_skip(struct parser *p, struct statement *s)
{
    const char *end = accept_sign(p, "\"") ? strchr(p->at, '"') : NULL;
    if (!end || end == p->at) {
        fail_at(p, p->at, "expected a reason between double quotes");
        return;
    }
    s->text = keep_text(p, p->at, (size_t)(end - p->at));
    p->at = end + 1;
}

expr_id parse_cpu(struct parser *p)
{
    unsigned team = p->scenario->team;
    expr_id id = parse_bounded(p, 0, INT64_MAX);
    const struct expr *node = &p->scenario->nodes[id];
    if (team && node->op == EXPR_NUMBER && node->value >= team)
        fail_at(p, p->token, "CPU %ld does not exist: a trial of this scenario has %u (see 'cpus')",
                node->value, team);
    return id;
}

bool parse_action(struct parser *p, struct statement *statement)
{
    static const struct {
        const char *word;
        enum statement_kind kind;
        void (*parse)(struct parser *p, struct statement *s);
    } actions[] = {
        {"release", DO_RELEASE, parse_counter},
        {"mask", DO_MASK, NULL},
        {"unmask", DO_UNMASK, NULL},
        {"route", DO_ROUTE, parse_route},
        {"allow", DO_ALLOW_RDPMC, parse_allow},
        {"settle", DO_SETTLE, NULL},
        {"await", DO_AWAIT, parse_count},
        {"drain", DO_DRAIN, NULL},
        {"check", DO_CHECK, NULL},
        {"sleep", DO_SLEEP, parse_count},
        {"send", DO_SEND, parse_send},
        {"nest", DO_NEST, parse_count},
        {"sync", DO_SYNC, parse_sync},
        {"move", DO_MOVE, parse_sync},
        {"set", DO_SET, parse_set},
        {"break", DO_BREAK, parse_break},
        {"switch", DO_SWITCH, parse_switch},
        {"add", DO_ADD, parse_group},
        {"remove", DO_REMOVE, parse_group},
        {"disable", DO_DISABLE, NULL},
        {"enable", DO_ENABLE, NULL},
        {"rewind", DO_REWIND, parse_rewind},
        {"buffer", DO_BUFFER, parse_buffer},
        {"skip", DO_SKIP, parse_skip},
    };
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (!accept(p, actions[i].word))
            continue;
        statement->kind = (uint8_t)actions[i].kind;
        if (actions[i].parse)
            actions[i].parse(p, statement);
        return true;
    }
    return false;
}
