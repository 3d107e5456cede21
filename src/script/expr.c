#include "src/script/expr.h"

#include "src/lib/speed.h"

const char *expr_sign(enum expr_op op)
{
    static const char *const signs[] = {
        [OP_OR] = "or",          [OP_AND] = "and",     [OP_EQUAL] = "==",   [OP_UNEQUAL] = "!=",
        [OP_AT_MOST] = "<=",     [OP_AT_LEAST] = ">=", [OP_LESS] = "<",     [OP_MORE] = ">",
        [OP_BIT_OR] = "|",       [OP_BIT_XOR] = "^",   [OP_BIT_AND] = "&",  [OP_SHIFT_LEFT] = "<<",
        [OP_SHIFT_RIGHT] = ">>", [OP_ADD] = "+",       [OP_SUBTRACT] = "-", [OP_MULTIPLY] = "*",
        [OP_DIVIDE] = "/",       [OP_REMAINDER] = "%",
    };
    return signs[op];
}

const char *expr_words(enum expr_op comparison)
{
    static const char *const words[] = {"exactly",  "other than", "at most",
                                        "at least", "less than",  "more than"};
    return words[comparison - OP_EQUAL];
}

bool expr_is_comparison(enum expr_op op)
{
    return op >= OP_EQUAL && op <= OP_MORE;
}

int64_t expr_apply(enum expr_op op, int64_t left, int64_t right)
{
    uint64_t a = (uint64_t)left;
    uint64_t b = (uint64_t)right;
    switch (op) {
    case OP_NEGATE:
        return (int64_t)-a;
    case OP_COMPLEMENT:
        return ~left;
    case OP_NOT:
        return !left;
    case OP_OR:
        return left || right;
    case OP_AND:
        return left && right;
    case OP_EQUAL:
        return left == right;
    case OP_UNEQUAL:
        return left != right;
    case OP_AT_MOST:
        return left <= right;
    case OP_AT_LEAST:
        return left >= right;
    case OP_LESS:
        return left < right;
    case OP_MORE:
        return left > right;
    case OP_BIT_OR:
        return left | right;
    case OP_BIT_XOR:
        return left ^ right;
    case OP_BIT_AND:
        return left & right;
    case OP_SHIFT_LEFT:
        return b < 64 ? (int64_t)(a << b) : 0;
    case OP_SHIFT_RIGHT:
        return b < 64 ? (int64_t)(a >> b) : 0;
    case OP_ADD:
        return (int64_t)(a + b);
    case OP_SUBTRACT:
        return (int64_t)(a - b);
    case OP_MULTIPLY:
        return (int64_t)(a * b);
    case OP_DIVIDE:
        return right == -1 ? (int64_t)-a : right ? left / right : 0;
    case OP_REMAINDER:
        return right == -1 || !right ? 0 : left % right;
    default:
        return left;
    }
}

struct expr expr_operation(const struct expr *nodes, enum expr_op op, expr_id left, expr_id right)
{
    const struct expr *a = &nodes[left];
    const struct expr *b = &nodes[right];
    bool keeps_line = op == OP_NEGATE || op == OP_ADD || op == OP_SUBTRACT || op == OP_MULTIPLY;
    struct expr node = {.op = (uint8_t)op, .left = left, .right = right};
    node.general = !keeps_line || a->general || b->general || (a->factor && b->factor);
    if (node.general)
        return node;
    node.variable = a->factor ? a->variable : b->variable;
    node.value = expr_apply(op, a->value, b->value);
    node.factor = op != OP_MULTIPLY ? expr_apply(op, a->factor, b->factor)
                  : a->factor       ? expr_apply(op, a->factor, b->value)
                                    : expr_apply(op, a->value, b->factor);
    return node;
}

APART int64_t expr_value(struct expr_scope *scope, expr_id id)
{
    const struct expr *node = &scope->nodes[id];
    if (!node->general)
        return expr_linear_value(scope, node);

    int64_t left = node->left ? expr_value(scope, node->left) : 0;
    if (node->op == OP_TERM)
        return scope->term(scope->context, node->term, left);
    /* A term may read a register that exists only if the left side says so. */
    if ((node->op == OP_AND && !left) || (node->op == OP_OR && left))
        return left != 0;
    int64_t right = node->right ? expr_value(scope, node->right) : 0;
    if (node->op >= OP_DIVIDE && !right)
        scope->divided_by_zero = true;
    return expr_apply(node->op, left, right);
}
