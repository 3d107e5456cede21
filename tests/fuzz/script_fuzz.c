/* Any bytes are a scenario whose parts refer only to each other and whose code fits, or an error with a
 * place. */
#include "src/run/program.h"
#include "src/script/expr.h"
#include "src/script/parse.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct scenario scenario;
static uint8_t code[CODE_BYTES];
static struct window windows[SCRIPT_MAX_WINDOWS];
static struct program program;

static void check_error(const struct script_error *error, size_t size)
{
    assert(error->line >= 1 && error->line <= size + 1);
    assert(error->column >= 1 && error->column <= SCRIPT_MAX_LINE + 1);
    assert(*error->message);
    for (const char *c = error->message; *c; c++)
        assert(*c >= ' ' && *c <= '~');
}

static int64_t any_term(void *context, enum term term, int64_t argument)
{
    (void)context;
    if (term == TERM_SAMPLES || term == TERM_TOTAL || term == TERM_LEFT || term == TERM_PLACE)
        assert(argument >= 0 && argument < scenario.event_count);
    return term % 2 ? INT64_MIN : -1;
}

static void check_expression(expr_id id)
{
    static int64_t variables[SCRIPT_MAX_VARIABLES];
    static struct expr_scope scope = {.nodes = scenario.nodes, .variables = variables, .term = any_term};
    assert(id < scenario.node_count);
    expr_value(&scope, id);
}

static void check_statements(unsigned first, unsigned end)
{
    for (unsigned i = first; i < end;) {
        const struct statement *s = &scenario.statements[i++];
        assert(s->kind < STATEMENT_KINDS && s->text < scenario.text_size);
        assert(s->variable == NO_VARIABLE || s->variable < scenario.variable_count);
        assert(s->result == NO_VARIABLE || scenario.variables[s->result].kind == VARIABLE_NUMBER);
        assert(s->kind != DO_MARK || s->mode < scenario.mark_count);
        check_expression(s->value);
        check_expression(s->extra);
        if (s->kind != DO_WINDOW && s->kind != DO_IF && s->kind != DO_ON && s->kind != DO_LOOP &&
            s->kind != DO_FOR && s->kind != DO_HANDLER) {
            assert(!s->end);
            continue;
        }
        assert(i <= s->otherwise && s->otherwise <= s->end && s->end <= end);
        check_statements(i, s->otherwise);
        check_statements(s->otherwise, s->end);
        i = s->end;
    }
}

static void check_windows(void)
{
    lower(&scenario, &(struct common_counters){0}, &program);
    compile_windows(&program, (struct code){.at = code}, windows);
    const uint8_t *at = code;
    for (unsigned i = 0; i < scenario.window_count; i++) {
        const struct window *window = &windows[i];
        assert(window->code == at && window->step_count <= WINDOW_MAX_STEPS);
        /* This bound for each window is what makes CODE_BYTES enough for the largest scenario. */
        assert(window->size <= (window->step_count + 1) * WINDOW_STEP_BYTES);
        at += window->size;
    }
    assert(at <= code + CODE_BYTES);
}

static void check_program(void)
{
    static struct handler_program handler;
    if (scenario.handler == HANDLER_OWN)
        lower_handler(&scenario, &(struct common_counters){0}, &handler);
    lower(&scenario, &(struct common_counters){0}, &program);
    for (const struct op *op = program.ops; op < program.ops + program.count; op++) {
        assert(op->kind != OP_JUMP || op->jump.to <= program.count);
        assert(op->kind != OP_NEXT || (op->loop.exit <= program.count && op->loop.depth < SCRIPT_MAX_DEPTH));
        assert(op->kind != OP_WINDOW || op->window.steps == windows[op->window.index].step_count);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct script_error error = {0};
    if (!script_parse(&scenario, (const char *)data, size, &error)) {
        check_error(&error, size);
        return 0;
    }
    check_statements(0, scenario.statement_count);
    check_windows();
    check_program();
    for (const struct sweep *sweep = scenario.sweeps; sweep < scenario.sweeps + scenario.sweep_count;
         sweep++) {
        assert(sweep->points >= 1 && sweep->points <= SCRIPT_MAX_TRIALS);
        assert(sweep_value(sweep, sweep->points - 1) >= sweep->ranges[sweep->range_count - 1].first);
    }
    return 0;
}
