/* The statements that say what must happen, what must be covered, and what is to be counted. */
#include "src/script/parser.h"

#include <string.h>

static uint8_t find_mark(struct parser *p, enum mark_kind kind, struct list_item name)
{
    struct scenario *s = p->scenario;
    for (unsigned i = 0; i < s->mark_count; i++)
        if (s->marks[i].kind == kind && list_item_is(name, s->text + s->marks[i].name))
            return (uint8_t)i;
    if (!has_room(p, s->mark_count, SCRIPT_MAX_MARKS, "things to cover and count") ||
        (kind == MARK_RECORD && !has_room(p, s->record_count, SCRIPT_MAX_RECORDS, "figures to record")))
        return 0;
    s->marks[s->mark_count] = (struct mark){
        .kind = (uint8_t)kind,
        .record = kind == MARK_RECORD ? (uint8_t)s->record_count++ : 0,
        .blames_driver = p->saw_driver_term,
        .line = (uint16_t)p->line_number,
        .name = keep_text(p, name.text, (size_t)name.length),
    };
    return (uint8_t)s->mark_count++;
}

static bool is_outcome(const struct expr *node)
{
    return node->op == EXPR_TERM && (node->term == TERM_NONE || node->term == TERM_BEFORE ||
                                     node->term == TERM_AT || node->term == TERM_AFTER);
}

static struct mark *add_mark(struct parser *p, enum mark_kind kind, struct list_item name, expr_id value)
{
    struct statement statement = blank_statement(p);
    statement.kind = DO_MARK;
    statement.mode = find_mark(p, kind, name);
    statement.value = value;
    add_statement(p, &statement);
    return &p->scenario->marks[statement.mode];
}

static bool is_name_taken(const struct scenario *s, const char *name)
{
    for (unsigned i = 0; i < s->statement_count; i++)
        if (s->statements[i].kind == DO_EXPECT && strcmp(s->text + s->statements[i].name, name) == 0)
            return true;
    return false;
}

/* Without a name of its own it goes by its text, with single spaces. The second with one text gets "(2)". */
static uint16_t name_by_text(struct parser *p, struct list_item text)
{
    char name[SCRIPT_MAX_LINE + sizeof " (512)"];
    size_t length = 0;
    for (const char *c = text.text; c < text.text + text.length; c++)
        if (*c != ' ' || (c + 1 < text.text + text.length && c[1] != ' '))
            name[length++] = *c;
    name[length] = '\0';
    for (unsigned copy = 2; is_name_taken(p->scenario, name); copy++)
        text_format(name + length, sizeof name - length, " (%u)", copy);
    return keep_text(p, name, strlen(name));
}

static struct list_item require_name(struct parser *p)
{
    struct list_item word = peek_word(p);
    if (!word.length)
        fail_expected(p, "a name");
    skip_word(p, word);
    return word;
}

static uint16_t parse_expectations_name(struct parser *p)
{
    struct list_item word = require_name(p);
    uint16_t name = keep_text(p, word.text, (size_t)word.length);
    if (is_name_taken(p->scenario, p->scenario->text + name))
        fail_at(p, word.text, "another expectation has this name");
    return name;
}

static void parse_difference(struct parser *p, struct statement *expectation)
{
    if (expectation->mode == TALLY_SOMETIMES)
        fail_at(p, p->token, "'sometimes' cannot have 'else differs': use 'tally' to count without judging");
    require_word(p, "differs");
    uint8_t mark = find_mark(p, MARK_DIFFERS, require_name(p));
    p->scenario->marks[mark].text = expectation->text;
    expectation->difference = (uint8_t)(mark + 1);
}

static bool is_expectations_option(struct list_item word)
{
    return list_item_is(word, "blame") || list_item_is(word, "as") || list_item_is(word, "else");
}

static void parse_expect(struct parser *p)
{
    static const char *const tallies[] = {[TALLY_ALWAYS] = "always",
                                          [TALLY_NEVER] = "never",
                                          [TALLY_USUALLY] = "usually",
                                          [TALLY_SOMETIMES] = "sometimes"};
    static const char *const culprits[] = {[false] = "platform", [true] = "driver"};
    struct statement statement = blank_statement(p);
    at_end(p);
    const char *start = p->at;
    statement.kind = DO_EXPECT;
    statement.value = parse_expr(p);
    if (!at_end(p) && !is_expectations_option(peek_word(p)))
        statement.mode = (uint8_t)require_one_of(p, tallies, COUNT_OF(tallies));
    struct list_item text = {start, (int)(p->at - start)};
    if (accept(p, "blame"))
        p->saw_driver_term = require_one_of(p, culprits, COUNT_OF(culprits));
    statement.blames_driver = p->saw_driver_term;
    statement.name = accept(p, "as") ? parse_expectations_name(p) : name_by_text(p, text);
    statement.text = keep_text(p, text.text, (size_t)text.length);

    if (accept(p, "else"))
        parse_difference(p, &statement);
    const char *name = p->scenario->text + statement.name;
    if (statement.mode == TALLY_SOMETIMES)
        add_mark(p, MARK_SOMETIMES, (struct list_item){name, (int)strlen(name)}, statement.value)->text =
            statement.text;
    else
        add_statement(p, &statement);
}

static void parse_outcomes(struct parser *p)
{
    do {
        struct list_item word = peek_word(p);
        expr_id value = word.length ? parse_operand(p) : 0;
        if (!is_outcome(&p->scenario->nodes[value])) {
            p->failed = false; /* this message says more than the operand's */
            p->at = word.text;
            fail_expected(p, "'before-stop', 'at-stop', 'before-write', 'at-write', 'after-write' or 'none'");
        }
        add_mark(p, MARK_COVER, word, value);
    } while (!at_end(p));
}

bool parse_judgement(struct parser *p)
{
    static const char *const words[] = {[MARK_COVER] = "cover",
                                        [MARK_SOMETIMES] = "expect",
                                        [MARK_TALLY] = "tally",
                                        [MARK_QUIRK] = "quirk",
                                        [MARK_RECORD] = "record"};
    int kind = accept_one_of(p, words, COUNT_OF(words));
    p->saw_driver_term = false;
    if (kind == MARK_SOMETIMES) {
        parse_expect(p);
    } else if (kind == MARK_COVER && accept(p, "overflow")) {
        parse_outcomes(p);
    } else if (kind >= 0) {
        struct list_item name = require_name(p);
        if (kind != MARK_RECORD)
            require_word(p, "when");
        add_mark(p, (enum mark_kind)kind, name, parse_expr(p));
    }
    return kind >= 0;
}
