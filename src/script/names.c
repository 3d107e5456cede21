#include "src/script/parser.h"

#include <string.h>

static const char *const kind_names[] = {
    [VARIABLE_NUMBER] = "a variable",
    [VARIABLE_CONSTANT] = "a constant",
    [VARIABLE_SWEEP] = "a sweep",
    [VARIABLE_COUNTER] = "a counter that 'each counter' or 'for counter' named",
    [VARIABLE_EVENT] = "an event that 'event' declared",
    [VARIABLE_TASK] = "a task that 'task' declared",
    [VARIABLE_TABLE] = "a variable that a handler has set for each counter",
};

int find_variable(const struct parser *p, struct list_item word)
{
    for (unsigned i = 0; word.length && i < p->scenario->variable_count; i++)
        if (list_item_is(word, p->scenario->variables[i].name))
            return (int)i;
    return -1;
}

uint8_t declare(struct parser *p, enum variable_kind kind)
{
    struct scenario *s = p->scenario;
    struct list_item word = peek_word(p);
    if (!word.length)
        fail_expected(p, "a name");
    else if (word.length > SCRIPT_MAX_WORD)
        fail_at(p, word.text, "the name is too long: the limit is %d characters", SCRIPT_MAX_WORD);
    else if (find_variable(p, word) >= 0)
        fail_at(p, word.text, "the name '%.*s' is in use already", word.length, word.text);
    skip_word(p, word);
    if (!has_room(p, s->variable_count, SCRIPT_MAX_VARIABLES, "names"))
        return 0;
    struct variable *variable = &s->variables[s->variable_count];
    memcpy(variable->name, word.text, (size_t)word.length);
    variable->kind = (uint8_t)kind;
    variable->lasts = p->in_handler;
    return (uint8_t)s->variable_count++;
}

void need_feature(struct parser *p, enum pmu_feature feature)
{
    p->scenario->required |= 1U << feature;
}

/* A loop over IBS's units is only empty without them. */
void need_kind(struct parser *p, uint8_t counter, enum counter_kind kind)
{
    p->scenario->variables[counter].kinds |= (uint16_t)BIT(kind);
    if (BIT(kind) & IBS_KINDS && p->in_handler)
        p->scenario->own.serves |= 1U << PMU_IBS;
    else if (BIT(kind) & IBS_KINDS && !p->in_body)
        need_feature(p, PMU_IBS);
    else if (kind == KIND_PRECISE && !p->in_body && !p->in_handler)
        need_feature(p, PMU_PEBS);
}

uint8_t declare_counter(struct parser *p)
{
    static const char *const kinds[NAMED_KINDS] = {
        [KIND_GENERAL] = "general", [KIND_FIXED] = "fixed",     [KIND_NARROW] = "narrow",
        [KIND_WIDE] = "wide",       [KIND_ALIASED] = "aliased", [KIND_PRECISE] = "precise",
        [KIND_PAIR] = "pair",       [KIND_IBS] = "ibs",         [KIND_IBS_FETCH] = "ibs-fetch",
        [KIND_IBS_OP] = "ibs-op"};
    require_word(p, "counter");
    uint8_t variable = declare(p, VARIABLE_COUNTER);
    struct variable *counter = &p->scenario->variables[variable];
    while (!at_end(p)) {
        int event = accept_one_of(p, pmu_event_names, PMU_OTHER_EVENT);
        if (event >= 0)
            counter->events |= (uint8_t)BIT(event);
        else
            need_kind(p, variable, require_one_of(p, kinds, NAMED_KINDS));
    }
    return variable;
}

bool next_is_element(struct parser *p)
{
    struct list_item word = peek_word(p);
    return word.length && word.text[word.length] == '[';
}

bool next_is_variable(struct parser *p, enum variable_kind kind)
{
    int found = find_variable(p, peek_word(p));
    return found >= 0 && p->scenario->variables[found].kind == kind;
}

uint8_t require_variable(struct parser *p, enum variable_kind kind)
{
    struct list_item word = peek_word(p);
    if (!next_is_variable(p, kind)) {
        fail_expected(p, kind_names[kind]);
        return 0;
    }
    skip_word(p, word);
    note_use(p, (unsigned)find_variable(p, word));
    return (uint8_t)find_variable(p, word);
}

uint8_t require_result(struct parser *p)
{
    return next_is_variable(p, VARIABLE_NUMBER) ? require_variable(p, VARIABLE_NUMBER)
                                                : declare(p, VARIABLE_NUMBER);
}

void parse_events(struct parser *p, struct variable_list *list)
{
    while (next_is_variable(p, VARIABLE_EVENT) &&
           has_room(p, list->count, SCRIPT_MAX_GROUP, "events together")) {
        uint8_t event = p->scenario->variables[require_variable(p, VARIABLE_EVENT)].index;
        for (unsigned i = 0; i < list->count; i++)
            if (list->items[i] == event)
                fail_at(p, p->token, "this event is listed twice");
        list->items[list->count++] = event;
    }
}

unsigned require_feature(struct parser *p)
{
    const char *names[PMU_FEATURES];
    for (unsigned i = 0; i < PMU_FEATURES; i++)
        names[i] = pmu_feature_names[i].name;
    return require_one_of(p, names, PMU_FEATURES);
}
