/*
 * The parser's parts. The first error sticks: after it every function here does nothing and matches nothing,
 * so a rule reads straight down and its caller checks once.
 */
#ifndef SRC_SCRIPT_PARSER_H
#define SRC_SCRIPT_PARSER_H

#include "src/lib/list.h"
#include "src/lib/text.h"
#include "src/script/parse.h"

struct parser {
    struct scenario *scenario;
    struct script_error *error;
    script_error_handler *on_error; /* NULL to stop at the first */
    void *context;
    bool failed;
    unsigned line_number;
    char line[SCRIPT_MAX_LINE + 1]; /* without its comment, in lower case outside quotes */
    const char *at;
    const char *token; /* where the last thing taken began */

    unsigned depth, nesting;
    uint16_t blocks[SCRIPT_MAX_DEPTH]; /* the open ones, by statement */
    bool has_begun, in_body, has_handler, has_repeat, has_team, uses_driver;
    bool saw_driver_term;
    bool in_handler, in_hook;
    unsigned hooks;       /* a bit for each enum hook that the handler has */
    unsigned outer_names; /* those that were given before the handler */
    unsigned errors;      /* in earlier lines */
    bool is_full;         /* a limit has been reached, so that going on would only repeat it */

    /* Of a scenario that is `like` another: */
    unsigned like_line;
    bool inheriting; /* the lines are now the other's */
    uint64_t unused; /* its own names that have not replaced one of the other's yet */
};

/* scan.c: the words of one line. */
void fail_at(struct parser *p, const char *where, const char *format, ...) PRINTF_LIKE(3, 4);
void fail_expected(struct parser *p, const char *what);
bool has_room(struct parser *p, unsigned used, unsigned limit, const char *things);
bool at_end(struct parser *p);
struct list_item peek_word(struct parser *p);
void skip_word(struct parser *p, struct list_item word);
bool accept(struct parser *p, const char *word);
bool accept_sign(struct parser *p, const char *sign);
void require_word(struct parser *p, const char *word);
int accept_one_of(struct parser *p, const char *const *words, size_t count); /* -1 if none */
unsigned require_one_of(struct parser *p, const char *const *words, size_t count);
uint16_t keep_text(struct parser *p, const char *text, size_t length);

/* names.c: the names that a scenario gives. They hide the language's own, so new words break no old file. */
int find_variable(const struct parser *p, struct list_item word);
uint8_t declare(struct parser *p, enum variable_kind kind);
uint8_t declare_counter(struct parser *p);
uint8_t require_variable(struct parser *p, enum variable_kind kind);
uint8_t require_result(struct parser *p);
bool next_is_element(struct parser *p); /* a name that a '[' follows */
bool next_is_variable(struct parser *p, enum variable_kind kind);
void parse_events(struct parser *p, struct variable_list *list);
unsigned require_feature(struct parser *p);
void need_feature(struct parser *p, enum pmu_feature feature);
void need_kind(struct parser *p, uint8_t counter, enum counter_kind kind);

/* events.c. `other_word` is "any" or "software", and stands for `other`. Returns a raw event's code, or 0. */
expr_id parse_event_kind(struct parser *p, const char *other_word, uint8_t other, struct pmu_config *config);
bool accept_event_option(struct parser *p, struct pmu_config *config);

/* expr_parse.c */
expr_id parse_expr(struct parser *p);
expr_id parse_operand(struct parser *p);
expr_id parse_element(struct parser *p, uint8_t table); /* after the '[' of `v[c]` */
expr_id parse_bounded(struct parser *p, int64_t least, int64_t most);
int64_t parse_constant(struct parser *p, int64_t least, int64_t most);

/* Each returns false if the line does not begin with one of its words. */
bool parse_header_line(struct parser *p);
bool parse_step(struct parser *p, struct statement *statement);
bool parse_action(struct parser *p, struct statement *statement);
bool parse_judgement(struct parser *p);

/* handler.c */
void parse_handler(struct parser *p);
void parse_handler_line(struct parser *p);
void note_use(struct parser *p, unsigned variable);

/* like.c */
void parse_like(struct parser *p);
bool is_replaced(struct parser *p); /* this line of the other's header, by one of the scenario's own */
void check_replacements(struct parser *p);

/* actions.c: the number of one of the trial's CPUs. */
expr_id parse_cpu(struct parser *p);

/* body.c */
void parse_body_line(struct parser *p);
void begin_block(struct parser *p, struct statement *block);
bool parse_structure(struct parser *p); /* a line that begins, divides or ends a block */
struct statement blank_statement(const struct parser *p);
void add_statement(struct parser *p, const struct statement *statement);
bool is_read_in_open_window(struct parser *p, int variable);

#endif
