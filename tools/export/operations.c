/* Writes a trial's operations in C, and turns their jumps back into blocks. */
#include "src/script/expr.h"
#include "tools/export/writer.h"
#include "tools/log/fields.h"

#include <inttypes.h>
#include <string.h>

const char *c_counter_loop(struct writer *w, const char *name, uint64_t counters)
{
    if (!(counters & ~PMU_GENERAL_SET))
        return text(w, "for (int %s = 0; %s < pmu.nr_gp_counters; %s++)", name, name, name);
    return text(w, "for_each_pmc(%s, %s)", name,
                counters == w->pmu.usable ? "-1ULL" : text(w, "0x%" PRIx64 "ULL", counters));
}

/* Returns the code of a block that may or may not run, and adds its effects to w->counters. */
static const char *c_block(struct writer *w, unsigned first, unsigned end, struct counter_states before)
{
    g_autoptr(GString) block = g_string_new(NULL);
    struct counter_states other = w->counters, *own = &w->counters;
    GString *outer = w->out;

    *own = before;
    w->out = block;
    w->depth++;
    put_operations(w, first, end);
    w->depth--;
    w->out = outer;
    *own = (struct counter_states){own->loaded | other.loaded, own->running | other.running,
                                   own->negative | other.negative, own->ran | other.ran,
                                   own->unsettled | other.unsettled};
    return text(w, "%s", block->str);
}

/* The kernel's style has no braces around a single statement. */
static void put_blocks(struct writer *w, const char *head, const char *first, const char *otherwise)
{
    bool braces = !g_regex_match_simple("^.*\n$", first, G_REGEX_DOLLAR_ENDONLY, 0) ||
                  strchr(otherwise, '\n') != strrchr(otherwise, '\n');

    if (!*first && !*otherwise)
        return;
    put_line(w, text(w, braces ? "%s {" : "%s", head));
    g_string_append(w->out, first);
    if (*otherwise)
        put_line(w, braces ? "} else {" : "else");
    g_string_append(w->out, otherwise);
    if (braces)
        put_line(w, "}");
}

/* Each of the next two returns the index of the operation after its block. */
static unsigned put_choice(struct writer *w, unsigned at)
{
    const struct op *op = &w->program.ops[at], *last = &w->program.ops[op->jump.to - 1];
    const struct expr *value = &w->scenario->nodes[op->jump.value];
    bool has_else = last->kind == OP_JUMP && last->jump.verb == JUMP_ALWAYS && last->jump.to > op->jump.to;
    unsigned middle = op->jump.to, end = has_else ? last->jump.to : middle;
    struct counter_states before = w->counters;

    if (op->jump.verb != JUMP_IF_ZERO)
        refuse(w, op->jump.verb == JUMP_OUT_OF_LOOP ? "'break'" : "'on'");
    if (w->refusal)
        return end;
    if (value->op == EXPR_NUMBER) {
        put_operations(w, value->value ? at + 1 : middle, value->value ? middle - has_else : end);
        return end;
    }
    g_string_append_c(w->outline, '?');

    const char *condition = c_condition(w, op->jump.value);
    const char *then = c_block(w, at + 1, middle - has_else, before);
    put_blocks(w, text(w, *condition == '(' ? "if %s" : "if (%s)", condition), then,
               c_block(w, middle, end, before));
    return end;
}

static unsigned put_loop(struct writer *w, unsigned at)
{
    const struct op_loop *loop = &w->program.ops[at + 1].loop;
    const struct expr *turns = &w->scenario->nodes[loop->turns];
    bool over_counters = loop->counter != NO_VARIABLE;

    if (!over_counters && turns->op == EXPR_NUMBER && turns->value == 1) {
        put_operations(w, at + 2, loop->exit - 1U);
        return loop->exit;
    }

    const char *head = over_counters
                           ? c_counter_loop(w, w->names[loop->counter], loop->counters)
                           : text(w, "for (long turn = %s; turn > 0; turn--)", c_value(w, loop->turns));
    if (over_counters && !loop->counters)
        refuse(w, "this kind of counter");
    /* The first pass finds the state in which a second turn begins. */
    c_block(w, at + 2, loop->exit - 1U, w->counters);
    const char *body = c_block(w, at + 2, loop->exit - 1U, w->counters);
    note_action(w, STARTS_SEVERAL, over_counters && w->started & BIT(loop->counter));
    for (unsigned i = 0; loop->others && i < w->scenario->counter_count; i++) {
        g_autofree char *indent = g_strnfill(w->depth + 1, '\t');

        body = text(w, "%sif (%s == %s)\n%s\tcontinue;\n%s", indent, w->names[loop->counter],
                    w->names[w->scenario->counters[i].variable], indent, body);
    }
    put_blocks(w, head, body, "");
    return loop->exit;
}

/* A test of a finding keeps the scenario's other expectations if it can express them. */
static void put_expectation(struct writer *w, const struct statement *s)
{
    static const enum expr_op opposites[EXPR_OPS] = {
        [EXPR_EQUAL] = EXPR_UNEQUAL, [EXPR_UNEQUAL] = EXPR_EQUAL, [EXPR_LESS] = EXPR_AT_LEAST,
        [EXPR_AT_LEAST] = EXPR_LESS, [EXPR_MORE] = EXPR_AT_MOST,  [EXPR_AT_MOST] = EXPR_MORE};
    const char *finding = w->subject->symptom ? w->subject->symptom->finding : NULL;
    bool is_found =
        w->mechanism == HOW_EXPECTATION && field_equals(finding, "expect", w->scenario->text + s->name);
    const struct expr *root = &w->scenario->nodes[s->value];
    bool compares = expr_is_comparison(root->op);
    enum expr_op op = compares ? root->op : EXPR_UNEQUAL;
    uint64_t read = w->read;
    const char *left = c_value(w, compares ? root->left : s->value);
    const char *right = c_value(w, compares ? root->right : 0);

    if (w->refusal && finding && !is_found) {
        w->refusal = NULL;
        w->read = read;
        return;
    }
    w->asserts_finding |= is_found;
    need(w, s->mode == TALLY_USUALLY ? "usually" : "expect");
    put_line(w, text(w, "EXPECT%s(%s, %s, %s);", s->mode == TALLY_USUALLY ? "_USUALLY" : "", left,
                     expr_sign(s->mode == TALLY_NEVER ? opposites[op] : op), right));
}

static void put_check(struct writer *w, const struct op *op)
{
    if (op->check.verb == CHECK_EXPECTATION)
        put_expectation(w, op->check.statement);
    else if (op->check.verb == CHECK_REGISTERS)
        put_line(w, "settle();");
    else if (!w->subject->symptom && w->scenario->marks[op->check.statement->mode].kind == MARK_SOMETIMES)
        refuse(w, "'sometimes'");
}

static void put_wait(struct writer *w, const struct op *op)
{
    if (op->wait.verb == WAIT_NMIS) {
        need(w, "nmi");
        put_line(w, text(w, "wait_for_nmis(%s, 130000);", op->wait.count ? c_value(w, op->wait.count) : "1"));
    } else if (op->wait.verb == WAIT_DRAIN) {
        put_line(w, "spin(200000);");
    } else if (op->wait.verb != WAIT_SETTLE) {
        refuse(w, "this statement");
    }
    put_line(w, "settle();");
    w->asserts_finding |= w->mechanism == HOW_NO_PMI && op->line == w->finding_line && w->counters.running;
    w->counters.unsettled = 0;
}

static void put_simple(struct writer *w, const struct op *op)
{
    g_autofree char *reason = op->kind == OP_SKIP ? g_strdup(op->reason) : NULL;

    if (op->kind == OP_DRIVE) {
        /* The image's driver may read a counter before it starts it. */
        if (op->drive.verb == DRIVE_START && needs(w, "value"))
            put_line(w, text(w, "counter_value(%s);", w->names[op->drive.counter]));
        put_line(w, text(w, "apply(%s);", c_drive(w, &op->drive)));
    } else if (op->kind == OP_LVTPC) {
        need(w, "nmi");
        note_action(w, MASKS, true);
        put_line(w, op->lvtpc.set ? "lvtpc |= APIC_LVT_MASKED;" : "lvtpc &= ~APIC_LVT_MASKED;");
        put_line(w, "apic_write(APIC_LVTPC, lvtpc);");
    } else if (op->kind == OP_WAIT) {
        put_wait(w, op);
    } else if (op->kind == OP_CHECK) {
        put_check(w, op);
    } else if (op->kind == OP_SKIP) {
        put_line(w, text(w, "skip_unless(false, \"%s\");",
                         g_strcanon(reason, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ",.-'", ' ')));
    } else if (op->kind != OP_SET) {
        refuse(w, "this statement");
    } else if (w->wanted & BIT(op->set.variable)) {
        put_line(w, text(w, "%s = %s;", w->names[op->set.variable], c_value(w, op->set.value)));
    }
}

void put_operations(struct writer *w, unsigned first, unsigned end)
{
    while (first < end && !w->refusal) {
        const struct op *op = &w->program.ops[first];

        w->line = op->line;
        if (op->kind == OP_JUMP) {
            first = put_choice(w, first);
        } else if (op->kind == OP_LOOP) {
            first = put_loop(w, first);
        } else if (op->kind == OP_WINDOW) {
            put_window(w, op);
            first += 1U + op->window.steps;
        } else {
            put_simple(w, op);
            first++;
        }
    }
}
