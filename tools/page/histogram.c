#include "tools/log/fields.h"
#include "tools/page/html.h"
#include "tools/page/plots.h"

#include <inttypes.h>
#include <math.h>

enum {
    WIDTH = 440,
    TOP = 14,
    BASE = 104,
    HEIGHT = 120,
    MAX_LABELS = 7
};

#define MAX_SLOT_WIDTH 55.0

struct bucket {
    int64_t from;
    uint64_t count;
};

static GArray *parse_buckets(const char *line, uint64_t *ret_largest)
{
    g_autofree char *text = field_text(line, "histogram");
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    GArray *buckets = g_array_new(FALSE, FALSE, sizeof(struct bucket));

    *ret_largest = 1;
    for (char **part = parts; *part; part++) {
        char *end;
        struct bucket bucket = {g_ascii_strtoll(*part, &end, 10), 0};

        if (*end == ':' && g_ascii_string_to_unsigned(end + 1, 10, 0, UINT64_MAX, &bucket.count, NULL)) {
            g_array_append_val(buckets, bucket);
            *ret_largest = MAX(*ret_largest, bucket.count);
        }
    }
    return buckets;
}

/* The height is logarithmic, or the one late NMI in a million would not show. */
static void draw_buckets(GString *page, const GArray *buckets, uint64_t largest)
{
    double slot = MIN((double)WIDTH / buckets->len, MAX_SLOT_WIDTH);
    guint label_every = (buckets->len + MAX_LABELS - 1) / MAX_LABELS;
    bool peak_shown = false;

    html(page, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"histogram\">", WIDTH, HEIGHT);
    for (guint i = 0; i < buckets->len; i++) {
        const struct bucket *bucket = &g_array_index(buckets, struct bucket, i);
        double height = (BASE - TOP) * log1p((double)bucket->count) / log1p((double)largest);
        double y = (double)BASE - height;

        html(page,
             "<rect class=\"bar\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"><title>from %" PRId64
             ": %" PRIu64 "</title></rect>",
             i * slot, y, slot * 0.9, height, bucket->from, bucket->count);
        if (i % label_every == 0)
            html(page, "<text x=\"%.1f\" y=\"%d\">%" PRId64 "</text>", i * slot, HEIGHT - 3, bucket->from);
        if (label_every == 1 || (bucket->count == largest && !peak_shown))
            html(page, "<text class=\"count\" x=\"%.1f\" y=\"%.1f\">%" PRIu64 "</text>", i * slot, y - 3,
                 bucket->count);
        peak_shown |= bucket->count == largest;
    }
    html(page, "<line x2=\"%d\" y1=\"%d\" y2=\"%d\"/></svg>", WIDTH, BASE, BASE);
}

void plot_histogram(GString *page, const char *scenario, const char *profile_line)
{
    g_autofree char *name = field_text(profile_line, "name");
    uint64_t largest;
    g_autoptr(GArray) buckets = parse_buckets(profile_line, &largest);

    html(page, "<figure class=\"histogram\"><figcaption>%s <small>%s</small></figcaption>", name, scenario);
    if (buckets->len)
        draw_buckets(page, buckets, largest);
    html_fields(page, profile_line, KEYS("name", "histogram"));
    html(page, "</figure>\n");
}
