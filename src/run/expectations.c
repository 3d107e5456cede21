/* Evaluates `expect`, `cover`, `tally` and `record`. The checker decides whether a failed `expect` counts. */
#include "src/run/internal.h"

/* A model does not count every raw event, and an expectation that depends on such an event means nothing. */
static bool met_idle_event(struct runner *r)
{
    if (!r->assignment->skips_idle_events)
        return false;
    judge_snapshot(r);
    return total_in_trial(r, TOTAL_IDLE_EVENTS);
}

/* The comparison that decided a condition. Anything but a comparison has no operator, and only a left side.
 */
struct decider {
    enum expr_op op;
    int64_t left, right;
    bool holds;
};

/* Evaluates a condition as value_of() would, and returns whether it holds. */
static bool decide(struct runner *r, expr_id id, struct decider *ret)
{
    const struct expr *node = &r->scenario->nodes[id];
    r->probe.overhead_units++;
    if (node->op == EXPR_NOT)
        return !decide(r, node->left, ret);
    if (node->op == EXPR_AND || node->op == EXPR_OR) {
        struct decider second;
        bool left = decide(r, node->left, ret);
        if (left == (node->op == EXPR_OR))
            return left;
        /* If both sides agree, the first says more: the second is often an exception, as in "or not exact c".
         */
        bool right = decide(r, node->right, &second);
        *ret = right == left ? *ret : second;
        return right;
    }
    bool compares = expr_is_comparison(node->op);
    *ret = (struct decider){node->op, .left = value_of(r, compares ? node->left : id)};
    ret->right = compares ? value_of(r, node->right) : 0;
    return ret->holds = compares ? expr_apply(node->op, ret->left, ret->right) : ret->left;
}

static void note_unmet(struct runner *r, const struct statement *statement, const struct decider *decider)
{
    judge_records(r);
    if (r->repeater.spoiled || must_stop(r) || !checker_holds_to_expectations(&r->checker))
        return;
    if (met_idle_event(r)) {
        skip_scenario(r, IDLE_EVENT_REASON);
        return;
    }
    struct finding *unmet = &r->unmet;
    unmet->text = statement->text;
    unmet->name = statement->name;
    unmet->difference = statement->difference;
    if (expr_is_comparison(decider->op))
        text_format(unmet->expected, sizeof unmet->expected, "%s%s %ld", decider->holds ? "not " : "",
                    expr_words(decider->op), decider->right);
    else
        text_format(unmet->expected, sizeof unmet->expected, "%s", decider->holds ? "0" : "not 0");
    probe_note(&r->probe, REC_UNMET, 0, (uint64_t)decider->left,
               (statement->mode == TALLY_USUALLY ? UNMET_USUALLY : 0U) |
                   (statement->blames_driver ? UNMET_BLAMES_DRIVER : 0U) |
                   (statement->difference ? UNMET_DIFFERS : 0U));
    judge_records(r);
}

void run_expectation(struct runner *r, const struct statement *statement)
{
    struct decider decider;
    if (decide(r, statement->value, &decider) == (statement->mode == TALLY_NEVER))
        note_unmet(r, statement, &decider);
}

void run_mark(struct runner *r, const struct statement *statement)
{
    const struct mark *mark = &r->scenario->marks[statement->mode];
    int64_t value = value_of(r, statement->value);
    r->outcome.marks[statement->mode].tries++;
    r->outcome.marks[statement->mode].hits += value != 0;
    if (mark->kind == MARK_RECORD && value >= 0)
        histogram_add(&r->outcome.records[mark->record], (uint64_t)value);
}
