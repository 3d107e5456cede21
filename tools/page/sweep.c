#include "tools/log/fields.h"
#include "tools/page/html.h"
#include "tools/page/plots.h"

#include <inttypes.h>

enum {
    WIDTH = 640,
    BAND_HEIGHT = 20,
    HEIGHT = 36
};

#define MIN_SPAN_WIDTH 3.0
#define LABEL_ROOM 32.0
#define LONG_SPAN 1000.0

static const struct {
    const char *name, *meaning;
} outcomes[] = {
    {"before", "overflow before the edge"},
    {"at", "overflow at the edge"},
    {"after", "overflow after the edge"},
    {"none", "no overflow"},
    {"finding", "a finding"},
};

struct span {
    int64_t from, to;
    const char *outcome; /* one of ours, so that it is safe as a class */
    double x, width;
};

static bool parse_span(const char *text, struct span *ret)
{
    char *end;

    ret->from = ret->to = g_ascii_strtoll(text, &end, 10);
    if (g_str_has_prefix(end, ".."))
        ret->to = g_ascii_strtoll(end + 2, &end, 10);
    if (*end != ':' || ret->to < ret->from)
        return false;
    ret->outcome = "other";
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++)
        if (g_str_equal(end + 1, outcomes[i].name))
            ret->outcome = outcomes[i].name;
    return true;
}

void plot_sweep_legend(GString *page)
{
    html(page, "<p class=\"legend\">");
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++)
        html(page, "<span><i class=\"%s\"></i>%s</span>", outcomes[i].name, outcomes[i].meaning);
    html(page, "<small>A stretch of over %.0f offsets is not to scale.</small></p>\n", LONG_SPAN);
}

static double length_of(const struct span *span)
{
    return (double)span->to - (double)span->from + 1;
}

/* Many sweeps end in one far-off point, which to scale would leave no room for the edge. */
static void lay_out(struct span *spans, guint count)
{
    double short_total = 0, total = 0, x = 0;

    for (guint i = 0; i < count; i++)
        short_total += length_of(&spans[i]) <= LONG_SPAN ? length_of(&spans[i]) : 0;
    for (guint i = 0; i < count; i++) {
        spans[i].width = length_of(&spans[i]) <= LONG_SPAN ? length_of(&spans[i]) : MAX(short_total, 1);
        total += spans[i].width;
    }
    for (guint i = 0; i < count; i++) {
        spans[i].x = x;
        spans[i].width *= (double)WIDTH / total;
        x += spans[i].width;
    }
}

/* One offset among hundreds is the point of a sweep, so narrow spans are widened and drawn last. */
static void draw_spans(GString *page, const struct span *spans, guint count, bool narrow)
{
    for (const struct span *span = spans; span < spans + count; span++)
        if ((span->width < MIN_SPAN_WIDTH) == narrow)
            html(page,
                 "<rect class=\"%s\" x=\"%.1f\" width=\"%.1f\" height=\"%d\">"
                 "<title>%" PRId64 "..%" PRId64 ": %s</title></rect>",
                 span->outcome, MIN(span->x, (double)WIDTH - MIN_SPAN_WIDTH),
                 MAX(span->width, MIN_SPAN_WIDTH), BAND_HEIGHT, span->from, span->to, span->outcome);
}

static void draw_label(GString *page, const char *anchor, double x, int64_t offset)
{
    html(page, "<text class=\"%s\" x=\"%.1f\" y=\"%d\">%" PRId64 "</text>", anchor, x, HEIGHT - 3, offset);
}

static void draw_axis(GString *page, const struct span *spans, guint count)
{
    double labelled_x = 0;

    draw_label(page, "start", 0, spans[0].from);
    for (const struct span *span = spans; span < spans + count; span++) {
        if (span->x - labelled_x < LABEL_ROOM || (double)WIDTH - span->x < LABEL_ROOM)
            continue;
        draw_label(page, "middle", span->x, span->from);
        labelled_x = span->x;
    }
    draw_label(page, "end", WIDTH, spans[count - 1].to);
}

void plot_sweep(GString *page, const char *scenario, const char *sweep_line)
{
    g_autofree char *text = field_text(sweep_line, "outcomes");
    g_autofree char *variable = field_text(sweep_line, "name");
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    g_autoptr(GArray) room = g_array_sized_new(FALSE, FALSE, sizeof(struct span), g_strv_length(parts));
    struct span *spans = (void *)room->data;
    guint count = 0;

    for (char **part = parts; *part; part++)
        count += parse_span(*part, &spans[count]);
    if (!count)
        return;

    lay_out(spans, count);
    html(page,
         "<figure class=\"sweep\"><figcaption>%s <small>by %s</small></figcaption>"
         "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">",
         scenario, variable, WIDTH, HEIGHT, text);
    draw_spans(page, spans, count, false);
    draw_spans(page, spans, count, true);
    draw_axis(page, spans, count);
    html(page, "</svg></figure>\n");
}
