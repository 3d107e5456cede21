/* The value of an expression. Numbers are signed, 64 bits wide, and wrap. */
#ifndef SRC_SCRIPT_EXPR_H
#define SRC_SCRIPT_EXPR_H

#include "src/script/scenario.h"

struct expr_scope {
    const struct expr *nodes;
    int64_t variables[SCRIPT_MAX_VARIABLES];
    int64_t (*term)(void *context, enum term term, int64_t argument);
    void *context;
    bool divided_by_zero;
};

int64_t expr_value(struct expr_scope *scope, expr_id id);

static inline int64_t expr_linear_value(const struct expr_scope *scope, const struct expr *node)
{
    return (int64_t)((uint64_t)scope->variables[node->variable] * (uint64_t)node->factor +
                     (uint64_t)node->value);
}

/* A node for an operation on two others. It is linear if they are, and keep it so. */
struct expr expr_operation(const struct expr *nodes, enum expr_op op, expr_id left, expr_id right);

/* A division by zero gives 0. A unary operator takes `left`. */
int64_t expr_apply(enum expr_op op, int64_t left, int64_t right);

bool expr_is_comparison(enum expr_op op);
const char *expr_sign(enum expr_op op);
const char *expr_words(enum expr_op comparison);

#endif
