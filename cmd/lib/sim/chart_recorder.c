#include "cmd/lib/sim/chart_recorder.h"

#include <jansson.h>

#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/model/held_resources.h"

/* A run that is under way. */
struct charted_run {
    uint64_t job_id;
    uint32_t attempt;
    struct bar *bar;
};

/* A reservation, for as long as it has the same window and holds the same. */
struct reservation_span {
    const Waka__Reservation *reservation;
    GArray *strips;
    int64_t since_s;
};

struct recorder {
    struct chart *chart;
    GTimeZone *zone;
    int64_t first_s, now_s;
    int64_t last_change_s; /* After it, time passed but there is nothing to see. */

    GArray *changed_jobs;
    bool site_changed;
    GHashTable *runs;              /* By job id. */
    GHashTable *outages;           /* Bars, by the node's name. */
    GHashTable *reservation_spans; /* By the reservation's id. */

    int waiting_jobs;
    json_t *waiting; /* [time, count] at each change. */
};

static void free_reservation_span(void *data)
{
    struct reservation_span *span = data;
    message_unref(span->reservation);
    g_array_unref(span->strips);
    g_free(span);
}

static void free_recorder(void *data)
{
    struct recorder *recorder = data;
    g_clear_pointer(&recorder->zone, g_time_zone_unref);
    g_hash_table_unref(recorder->reservation_spans);
    json_decref(recorder->waiting);
    g_free(recorder);
}

struct recorder *recorder_new(struct arena *arena)
{
    struct recorder *recorder =
        new_struct(struct recorder, .chart = chart_new(arena),
                   .changed_jobs = arena_items(arena, uint64_t), .site_changed = true,
                   .runs = arena_table_full(arena, g_int64_hash, g_int64_equal, NULL, g_free),
                   .outages = arena_table(arena, g_str_hash, g_str_equal),
                   .reservation_spans =
                       g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_reservation_span),
                   .waiting = json_array());
    return arena_keep(arena, recorder, free_recorder);
}

void recorder_see(struct recorder *recorder, struct key key)
{
    if (!recorder)
        return;
    if (key.table == TABLE(JOB_STATUS))
        g_array_append_val(recorder->changed_jobs, key.number);
    recorder->site_changed |=
        key.table == TABLE(NODE) || key.table == TABLE(CONFIG) || key.table == TABLE(RESERVATION);
}

static void follow_node(struct recorder *recorder, const struct node *node)
{
    chart_add_row(recorder->chart, (struct row){node->name, false, node->profile->capacity->procs});
    struct bar *outage = g_hash_table_lookup(recorder->outages, node->name);
    bool is_out = node->record->lost || node->record->offline;
    if (outage && !is_out) {
        outage->span.end_s = recorder->now_s;
        g_hash_table_remove(recorder->outages, node->name);
    } else if (!outage && is_out) {
        outage = chart_add_outage(recorder->chart, node->record, recorder->now_s);
        g_hash_table_insert(recorder->outages, (char *)outage->id, outage);
    }
}

static void draw_reservation_span(void *id, void *value, void *data)
{
    struct recorder *recorder = data;
    const struct reservation_span *span = value;
    chart_add_reservation(recorder->chart, span->reservation, span->strips,
                          (struct span){span->since_s, recorder->now_s}, recorder->zone);
}

static void follow_reservations(struct recorder *recorder, const struct model *model)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GHashTable) ended = recorder->reservation_spans;
    recorder->reservation_spans =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_reservation_span);
    for_each_reservation (reservation, model) {
        struct shares shares = reservation_shares(model, reservation, arena);
        struct reservation_span span = {message_ref(reservation),
                                        chart_strips(recorder->chart, shares.items, shares.count),
                                        recorder->now_s};
        const struct reservation_span *old = g_hash_table_lookup(ended, reservation->id);
        if (old && (message_equal(old->reservation->window, span.reservation->window) &&
                    old->strips->len == span.strips->len &&
                    (!old->strips->len || memcmp(old->strips->data, span.strips->data,
                                                 old->strips->len * sizeof(struct strip)) == 0))) {
            span.since_s = old->since_s;
            g_hash_table_remove(ended, reservation->id);
        }
        g_hash_table_insert(recorder->reservation_spans, reservation->id,
                            g_memdup2(&span, sizeof span));
    }
    g_hash_table_foreach(ended, draw_reservation_span, recorder);
}

static void follow_site(struct recorder *recorder, const struct model *model)
{
    const struct gres_list *pools = &model->config->tokens;
    for (size_t i = 0; i < pools->n_items; i++)
        chart_add_row(recorder->chart,
                      (struct row){pools->items[i]->name, true, pools->items[i]->count});
    for (unsigned i = 0; i < model->nodes->len; i++)
        follow_node(recorder, model_node_at(model, i));
    follow_reservations(recorder, model);
    recorder->last_change_s = recorder->now_s;
}

static void follow_job(struct recorder *recorder, const struct model *model, uint64_t id)
{
    const struct job *job = model_job(model, id);
    Waka__JobState state = job ? job->status->state : STATE(COMPLETED);
    bool is_running = job && state == STATE(RUNNING);
    const struct charted_run *run = g_hash_table_lookup(recorder->runs, &id);
    if (run && is_running && run->attempt == job->status->attempt)
        return;
    if (run) {
        run->bar->kind = state == STATE(SUSPENDED) ? BAR_SUSPENDED : BAR_COMPLETED;
        run->bar->span.end_s = recorder->last_change_s = recorder->now_s;
        g_hash_table_remove(recorder->runs, &id);
    }
    if (is_running) {
        GArray *strips = chart_strips(recorder->chart, job->status->shares, job->status->n_shares);
        struct charted_run *next =
            new_struct(struct charted_run, id, job->status->attempt,
                       chart_add_job(recorder->chart, BAR_RUNNING, id, job->spec,
                                     (struct span){recorder->now_s, NEVER_S}, strips));
        g_hash_table_insert(recorder->runs, &next->job_id, next);
        recorder->last_change_s = recorder->now_s;
    }
}

void recorder_look(struct recorder *recorder, const struct model *model, struct moment moment)
{
    if (!recorder)
        return;
    if (!recorder->zone)
        recorder->first_s = moment.now_s;
    G_GNUC_UNUSED g_autoptr(GTimeZone) former = recorder->zone;
    recorder->zone = g_time_zone_ref(moment.zone);
    recorder->now_s = moment.now_s;

    if (recorder->site_changed)
        follow_site(recorder, model);
    recorder->site_changed = false;
    for (unsigned i = 0; i < recorder->changed_jobs->len; i++)
        follow_job(recorder, model, g_array_index(recorder->changed_jobs, uint64_t, i));
    g_array_set_size(recorder->changed_jobs, 0);
    int count = g_tree_nnodes(model->queued);
    if (count == recorder->waiting_jobs)
        return;
    recorder->waiting_jobs = count;
    recorder->last_change_s = recorder->now_s;
    json_array_append_new(recorder->waiting, json_pack("[Ii]", (json_int_t)recorder->now_s, count));
}

void recorder_print_json(struct recorder *recorder, json_t *head, FILE *out)
{
    /* A little longer, so that a reservation is seen to outlast the jobs. */
    int64_t end_s = recorder->last_change_s;
    recorder->now_s = end_s + MAX((end_s - recorder->first_s) / 10, 60);
    g_hash_table_foreach(recorder->reservation_spans, draw_reservation_span, recorder);
    g_hash_table_remove_all(recorder->reservation_spans);
    const char *zone = recorder->zone ? g_time_zone_get_identifier(recorder->zone) : "UTC";
    json_object_update_new(
        head, json_pack("{sI sI ss sO}", "start_s", (json_int_t)recorder->first_s, "end_s",
                        (json_int_t)end_s, "time_zone", zone, "waiting", recorder->waiting));
    chart_print_json(recorder->chart, head, out);
}
