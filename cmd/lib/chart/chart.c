#include "cmd/lib/chart/chart.h"

#include "cmd/lib/cli/output.h"
#include "proto/base/idioms.h"
#include "proto/base/job_names.h"
#include "sched/model/model.h"

static void free_bar(void *data)
{
    struct bar *bar = data;
    g_array_unref(bar->strips);
    g_free(bar);
}

struct chart *chart_new(struct arena *arena)
{
    struct chart *chart = arena_array(arena, struct chart, 1);
    chart->rows = arena_items(arena, struct row);
    chart->bars = arena_keep(arena, g_ptr_array_new_with_free_func(free_bar),
                             (GDestroyNotify)g_ptr_array_unref);
    chart->node_rows = arena_table(arena, g_str_hash, g_str_equal);
    chart->pool_rows = arena_table(arena, g_str_hash, g_str_equal);
    chart->texts = arena_keep(arena, g_string_chunk_new(4096), (GDestroyNotify)g_string_chunk_free);
    return chart;
}

static char *keep_text(struct chart *chart, const char *text)
{
    return g_string_chunk_insert_const(chart->texts, text);
}

/* -1 if there is none. */
static int find_row(GHashTable *rows, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(rows, name)) - 1;
}

void chart_add_row(struct chart *chart, struct row row)
{
    GHashTable *rows = row.is_pool ? chart->pool_rows : chart->node_rows;
    int index = find_row(rows, row.name);
    if (index >= 0) {
        struct row *known = &g_array_index(chart->rows, struct row, index);
        known->capacity = MAX(known->capacity, row.capacity);
        return;
    }
    row.name = keep_text(chart, row.name);
    g_array_append_val(chart->rows, row);
    g_hash_table_insert(rows, (char *)row.name, GINT_TO_POINTER(chart->rows->len));
}

static void add_strip(GArray *strips, int row, uint32_t amount)
{
    struct strip strip = {row, 1, amount};
    if (row >= 0)
        g_array_append_val(strips, strip);
}

static int compare_strips(const void *left, const void *right)
{
    return (int)((const struct strip *)left)->first_row -
           (int)((const struct strip *)right)->first_row;
}

static bool is_pool(const struct chart *chart, const struct strip *strip)
{
    return g_array_index(chart->rows, struct row, strip->first_row).is_pool;
}

GArray *chart_strips(const struct chart *chart, Waka__Share *const *shares, size_t count)
{
    g_autoptr(GArray) singles = g_array_new(FALSE, FALSE, sizeof(struct strip));
    for (size_t i = 0; i < count; i++) {
        const Waka__Resources *held = shares[i]->resources;
        if (!g_str_equal(shares[i]->node, GLOBAL_NODE))
            add_strip(singles, find_row(chart->node_rows, shares[i]->node), held->procs);
        else
            for (size_t j = 0; j < held->n_gres; j++)
                add_strip(singles, find_row(chart->pool_rows, held->gres[j]->name),
                          held->gres[j]->count);
    }
    g_array_sort(singles, compare_strips);
    GArray *strips = g_array_new(FALSE, FALSE, sizeof(struct strip));
    struct strip *last = NULL;
    for_each_item (const struct strip, next, singles) {
        if (last && last->first_row + last->rows == next->first_row &&
            last->amount == next->amount && !is_pool(chart, last) && !is_pool(chart, next)) {
            last->rows++;
        } else {
            g_array_append_vals(strips, next, 1);
            last = &g_array_index(strips, struct strip, strips->len - 1);
        }
    }
    return strips;
}

/* Takes `strips`. */
static struct bar *chart_add_bar(struct chart *chart, enum bar_kind kind, const char *id,
                                 struct span span, GArray *strips)
{
    struct bar *bar = new_struct(struct bar, kind, span, strips, keep_text(chart, id));
    g_ptr_array_add(chart->bars, bar);
    return bar;
}

struct bar *chart_add_job(struct chart *chart, enum bar_kind kind, uint64_t id,
                          const Waka__JobSpec *spec, struct span span, GArray *strips)
{
    g_autoptr(Arena) arena = arena_new();
    struct bar *bar = chart_add_bar(chart, kind, job_label(id).text, span, strips);
    bar->name = keep_text(chart, job_name(arena, id, spec));
    bar->user = keep_text(chart, spec->user);
    bar->queue = keep_text(chart, spec->queue);
    bar->reservation = keep_text(chart, spec->reservation);
    return bar;
}

struct bar *chart_add_outage(struct chart *chart, const Waka__Node *node, int64_t start_s)
{
    GArray *strips = g_array_new(FALSE, FALSE, sizeof(struct strip));
    int row = find_row(chart->node_rows, node->name);
    add_strip(strips, row, g_array_index(chart->rows, struct row, row).capacity);
    return chart_add_bar(chart, node->lost ? BAR_DOWN : BAR_OFFLINE, node->name,
                         (struct span){start_s, NEVER_S}, strips);
}

void chart_add_reservation(struct chart *chart, const Waka__Reservation *reservation,
                           GArray *strips, struct span span, GTimeZone *zone)
{
    for (struct span next = {.end_s = span.start_s};
         next.end_s < span.end_s &&
         window_occurrence(reservation->window, next.end_s, zone, &next) &&
         next.start_s < span.end_s;) {
        struct span part = {MAX(next.start_s, span.start_s), MIN(next.end_s, span.end_s)};
        chart_add_bar(chart, BAR_RESERVATION, reservation->id, part, g_array_ref(strips));
    }
}

/* JSON */

static json_t *bar_json(const struct bar *bar)
{
    static const char *const kinds[BAR_KINDS] = {"running",     "planned", "suspended", "completed",
                                                 "reservation", "down",    "offline"};
    json_t *strips = json_array();
    for_each_item (const struct strip, strip, bar->strips)
        json_array_append_new(strips,
                              json_pack("[III]", (json_int_t)strip->first_row,
                                        (json_int_t)strip->rows, (json_int_t)strip->amount));
    bool names_reservation = bar->reservation && *bar->reservation;
    return json_pack(
        "{ss ss ss* ss* ss* ss* sI so so}", "kind", kinds[bar->kind], "id", bar->id, "name",
        bar->name, "user", bar->user, "class", bar->queue, "reservation",
        names_reservation ? bar->reservation : NULL, "start_s", (json_int_t)bar->span.start_s,
        "end_s", json_if_set(bar->span.end_s < NEVER_S ? bar->span.end_s : 0), "strips", strips);
}

static void print_value(FILE *out, const char *before, json_t *value, size_t flags)
{
    g_autofree char *dumped = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | flags);
    g_autoptr(GString) text = g_string_new(dumped);
    g_string_replace(text, "<", "\\u003c", 0);
    fprintf(out, "%s%s", before, text->str);
    json_decref(value);
}

/* One at a time, so that a large chart is never in memory as JSON. */
void chart_print_json(const struct chart *chart, json_t *head, FILE *out)
{
    print_value(out, "{", head, JSON_EMBED);
    fputs(",\n\"rows\":[", out);
    for (unsigned i = 0; i < chart->rows->len; i++) {
        const struct row *row = &g_array_index(chart->rows, struct row, i);
        print_value(out, i ? ",\n" : "\n",
                    json_pack("{ss ss sI}", "kind", row->is_pool ? "pool" : "node", "name",
                              row->name, "capacity", (json_int_t)row->capacity),
                    0);
    }
    fputs("],\n\"bars\":[", out);
    for (unsigned i = 0; i < chart->bars->len; i++)
        print_value(out, i ? ",\n" : "\n", bar_json(chart->bars->pdata[i]), 0);
    fputs("]}\n", out);
}
