#include "tools/judge/assertions.h"

#include "tools/judge/coverage.h"
#include "tools/log/fields.h"
#include "tools/message.h"

#include <inttypes.h>
#include <string.h>

struct requirement_evidence {
    bool ran;
    char *skipped; /* names the first matching scenario that was skipped, and the reason */
};

struct bound_evidence {
    bool seen;
    double worst;
};

struct proof {
    const Assertions *assertions;
    struct requirement_evidence *requirements;
    struct bound_evidence *bounds;
    Coverage *coverage;
    uint64_t overflows;
    bool emulated;
};

static void clear_bound(void *pointer)
{
    struct bound *bound = pointer;

    g_free(bound->name);
    g_free(bound->key);
}

void assertions_init(Assertions *ret, GStrv required)
{
    *ret = (Assertions){.required = required, .bounds = g_array_new(FALSE, FALSE, sizeof(struct bound))};
    g_array_set_clear_func(ret->bounds, clear_bound);
}

void assertions_clear(Assertions *assertions)
{
    g_strfreev(assertions->required);
    g_clear_pointer(&assertions->baseline, g_ptr_array_unref);
    g_clear_pointer(&assertions->bounds, g_array_unref);
}

bool assertions_add_bounds(Assertions *assertions, char *const *texts, bool is_max, GError **error)
{
    for (; texts && *texts; texts++) {
        g_auto(GStrv) sides = g_strsplit(*texts, "=", 2);
        struct bound bound = {.is_max = is_max};

        if (g_strv_length(sides) != 2 || !*g_strstrip(sides[0]) ||
            !decimal_from_text(g_strstrip(sides[1]), &bound.limit))
            return fail(error, "--%s takes FIGURE=NUMBER, such as skid.p99=500, not '%s'",
                        is_max ? "max" : "min", *texts);

        const char *dot = strrchr(sides[0], '.');
        bound.name = dot ? g_ascii_strdown(sides[0], dot - sides[0]) : NULL;
        bound.key = g_ascii_strdown(dot ? dot + 1 : sides[0], -1);
        g_array_append_val(assertions->bounds, bound);
    }
    return true;
}

static const struct bound *bound_at(const struct proof *proof, guint index)
{
    return &g_array_index(proof->assertions->bounds, struct bound, index);
}

struct proof *proof_new(const Assertions *assertions)
{
    struct proof *proof = g_new0(struct proof, 1);

    proof->assertions = assertions;
    proof->requirements = g_new0(struct requirement_evidence, g_strv_length(assertions->required));
    proof->bounds = g_new0(struct bound_evidence, assertions->bounds->len);
    proof->coverage = coverage_new(assertions->baseline);
    return proof;
}

void proof_free(struct proof *proof)
{
    for (guint i = 0; proof->assertions->required[i]; i++)
        g_free(proof->requirements[i].skipped);
    g_free(proof->requirements);
    g_free(proof->bounds);
    coverage_free(proof->coverage);
    g_free(proof);
}

static bool is_past(const struct bound *bound, double value, double mark)
{
    return bound->is_max ? value > mark : value < mark;
}

static void take_value(struct proof *proof, guint index, double value)
{
    struct bound_evidence *so_far = &proof->bounds[index];

    if (!so_far->seen || is_past(bound_at(proof, index), value, so_far->worst))
        *so_far = (struct bound_evidence){true, value};
}

static bool line_has_figure(const char *line, const struct bound *bound)
{
    if (!bound->name)
        return line_is(line, "pmudrill verdict");
    return (line_is(line, "profile") || line_is(line, "tally") || line_is(line, "quirk") ||
            line_is(line, "differs")) &&
           field_equals(line, "name", bound->name);
}

void proof_take_line(struct proof *proof, const char *line)
{
    double value;

    for (guint i = 0; i < proof->assertions->bounds->len; i++)
        if (line_has_figure(line, bound_at(proof, i)) && field_decimal(line, bound_at(proof, i)->key, &value))
            take_value(proof, i, value);
}

void proof_take_point(struct proof *proof, const struct run *run, const struct point *point)
{
    coverage_take_point(proof->coverage, run, point);
    for (guint i = 0; proof->assertions->required[i]; i++) {
        struct requirement_evidence *so_far = &proof->requirements[i];

        if (!g_pattern_match_simple(proof->assertions->required[i], point->name))
            continue;
        if (!point->skip_reason)
            so_far->ran = true;
        else if (!so_far->skipped)
            so_far->skipped = g_strdup_printf("%s was skipped: %s", point->name, point->skip_reason);
    }
}

void proof_take_run(struct proof *proof, struct run *run)
{
    coverage_take_run(proof->coverage, run);
    proof->overflows = field_number_or_zero(run->verdict_line, "overflows");
    proof->emulated = run->emulated;
}

void proof_join(struct proof *whole, const struct proof *shard, bool is_new)
{
    if (is_new)
        whole->overflows += shard->overflows;
    coverage_join(whole->coverage, shard->coverage);
    whole->emulated |= shard->emulated;
    for (guint i = 0; whole->assertions->required[i]; i++) {
        whole->requirements[i].ran |= shard->requirements[i].ran;
        if (!whole->requirements[i].skipped)
            whole->requirements[i].skipped = g_strdup(shard->requirements[i].skipped);
    }
    for (guint i = 0; i < whole->assertions->bounds->len; i++)
        if (shard->bounds[i].seen)
            take_value(whole, i, shard->bounds[i].worst);
}

static void weigh_requirement(const struct proof *proof, guint index, objection_handler *object,
                              void *context)
{
    const struct requirement_evidence *found = &proof->requirements[index];

    if (found->ran && !found->skipped)
        return;

    const char *glob = proof->assertions->required[index];
    g_autofree char *text = g_strdup_printf("'%s' is required, but %s", glob,
                                            found->skipped ? found->skipped : "no such scenario ran");
    object(context, VERDICT_ERROR, "require", text);
}

static void weigh_bound(const struct proof *proof, guint index, objection_handler *object, void *context)
{
    const struct bound *bound = bound_at(proof, index);
    const struct bound_evidence *found = &proof->bounds[index];

    if (found->seen && !is_past(bound, found->worst, bound->limit))
        return;

    g_autofree char *figure =
        bound->name ? g_strconcat(bound->name, ".", bound->key, NULL) : g_strdup(bound->key);
    g_autofree char *text = found->seen
                                ? g_strdup_printf("%s is %.15g, %s the bound of %.15g", figure, found->worst,
                                                  bound->is_max ? "above" : "below", bound->limit)
                                : g_strdup_printf("the log has no figure %s", figure);
    object(context, found->seen ? VERDICT_FAIL : VERDICT_ERROR, bound->is_max ? "max" : "min", text);
}

static void weigh_coverage(const struct proof *proof, bool is_partial, objection_handler *object,
                           void *context)
{
    g_autoptr(GPtrArray) notes = coverage_notes(proof->coverage);
    g_autofree char *request = is_partial ? NULL : coverage_missing_request(proof->coverage);
    g_autoptr(GPtrArray) lost = coverage_lost(proof->coverage, is_partial);
    bool allowed = proof->assertions->allow_less_coverage;

    for (guint i = 0; i < notes->len; i++)
        object(context, VERDICT_PASS, "baseline", notes->pdata[i]);
    if (request)
        object(context, VERDICT_ERROR, "coverage", request);
    for (guint i = 0; i < lost->len; i++)
        object(context, allowed ? VERDICT_PASS : VERDICT_ERROR, "coverage", lost->pdata[i]);
    if (lost->len && !allowed)
        object(context, VERDICT_ERROR, "coverage",
               "less was tested than in the baseline; --allow-less-coverage accepts that");
}

void proof_weigh(const struct proof *proof, bool is_partial, objection_handler *object, void *context)
{
    const Assertions *assertions = proof->assertions;

    weigh_coverage(proof, is_partial, object, context);
    if (assertions->not_emulated && proof->emulated)
        object(context, VERDICT_ERROR, "not-emulated", "the PMU is emulated, and a real one is required");
    if (proof->overflows < assertions->min_overflows) {
        g_autofree char *text =
            g_strdup_printf("%" PRIu64 " overflows were observed, and %" PRIu64 " are required",
                            proof->overflows, assertions->min_overflows);
        object(context, VERDICT_ERROR, "min-overflows", text);
    }
    for (guint i = 0; assertions->required[i]; i++)
        weigh_requirement(proof, i, object, context);
    for (guint i = 0; i < assertions->bounds->len; i++)
        weigh_bound(proof, i, object, context);
}
