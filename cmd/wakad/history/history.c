#include "cmd/wakad/history/history.h"

#include "cmd/lib/history/ended_jobs.h"
#include "cmd/lib/history/query.h"
#include "cmd/lib/history/time_index.h"
#include "cmd/lib/history/writer.h"
#include "cmd/wakad/history/accounting_files.h"
#include "cmd/wakad/history/catch_up.h"
#include "cmd/wakad/history/retention.h"
#include "cmd/wakad/replica.h"
#include "proto/base/idioms.h"

enum {
    WAIT_MS = 700,
    /* Lets the entries of a busy cluster share one answer. */
    GATHER_MS = 5,
    ACCOUNTING_FILES_INTERVAL_MS = 500,
    INDEXED_BYTES_PER_TICK = 256 << 10,
};

struct history {
    struct replica *replica;
    struct store *store;
    struct history_writer *writer;
    struct catch_up *catch_up;
    struct retention *retention;

    char *accounting_directory;
    uint64_t accounting_files_due_ms;
    bool accounting_files_failing;

    GQueue waiting;
    uv_timer_t wake;
};

struct history *history_new(struct replica *replica)
{
    struct history *history = arena_struct(
        replica->arena, struct history, .replica = replica, .store = replica->state->store,
        .writer = history_writer_new(replica->state->store), .catch_up = catch_up_new(replica),
        .retention = retention_new(replica->state->store),
        .accounting_directory =
            arena_printf(replica->arena, "%s/accounting", replica->settings->data));
    uv_timer_init(replica->loop, &history->wake);
    history->wake.data = history;
    return history;
}

/* Requests */

static void answer(struct history *history, struct pending_request *pending,
                   Waka__HistoryReply *content, const GError *error)
{
    struct replica_state *state = history->replica->state;
    Waka__Reply reply = WAKA__REPLY__INIT;
    reply.index = store_position(history->store).applied_index;
    reply.now_s = cluster_clock_now_s(&history->replica->clock);
    reply.cluster_name = state->model->cluster->name;
    reply.time_zone = (char *)g_time_zone_get_identifier(state_moment(state, reply.now_s).zone);
    if (error) {
        reply.status = error_status(error);
        reply.message = error->message;
    } else {
        oneof_set(&reply, history, content);
    }
    pending_answer(pending, &reply);
}

void history_answer_fetch(struct replica *replica, struct pending_request *pending)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    Waka__HistoryReply content = WAKA__HISTORY_REPLY__INIT;
    const Waka__Caller *caller = pending->caller;
    if (caller->origin != ORIGIN(REPLICA_HOST) || *caller->user)
        (void)fail(&error, DENIED, "only a replica may fetch history");
    else
        oneof_set(&content, fetch,
                  catch_up_serve(replica->history->store, pending->request->history->fetch, arena,
                                 &error));
    answer(replica->history, pending, &content, error);
}

static void try_query(struct history *history, struct pending_request *pending)
{
    const struct replica *replica = history->replica;
    const Waka__HistoryRequest *request = pending->request->history;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    struct history_source source = {history->store, replica->state->model,
                                    state_blob_reader(replica->state)};
    Waka__HistoryPage *page = history_read(&source, pending->caller, request, arena, &error);
    bool follows_events = request->verb_case == VERB_CASE(HISTORY, EVENTS) && request->events->wait;
    bool no_news = page && follows_events && !page->n_events && !page->more;
    bool too_early = error && error_status(error) == WAKA__STATUS__STATUS_UNAVAILABLE;
    if ((no_news || too_early) && (int64_t)uv_now(replica->loop) < pending->deadline_ms) {
        g_queue_push_tail(&history->waiting, pending);
        return;
    }
    /* The cluster may be going on without this replica. */
    if (no_news && !replication_status(replica->replication).leader_id)
        (void)fail(&error, UNAVAILABLE, "there is no leader");
    Waka__HistoryReply content = WAKA__HISTORY_REPLY__INIT;
    oneof_set(&content, page, page);
    answer(history, pending, &content, error);
}

void history_answer_query(struct replica *replica, struct pending_request *pending)
{
    pending->deadline_ms = (int64_t)uv_now(replica->loop) + WAIT_MS;
    try_query(replica->history, pending);
}

static void retry_waiting(uv_timer_t *timer)
{
    struct history *history = timer->data;
    for (unsigned count = history->waiting.length; count > 0; count--)
        try_query(history, g_queue_pop_head(&history->waiting));
}

/* Recording */

void history_observe(struct history *history, struct key key, const void *record)
{
    history_writer_observe(history->writer, history->replica->state->model, key, record);
}

void history_record_entry(struct history *history, uint64_t index, const Waka__Entry *entry)
{
    /* One row, so that no job leaves the queue before it is in the index. */
    ended_jobs_extend(history->store, 1);
    struct replica_state *state = history->replica->state;
    history_writer_finish(history->writer, state->model, state_moment(state, entry->time_s), index,
                          entry);
    retention_see_entry(history->retention, entry->time_s);
    if (history->waiting.length && !uv_is_active((uv_handle_t *)&history->wake))
        uv_timer_start(&history->wake, retry_waiting, GATHER_MS, 0);
}

/* Upkeep */

static void write_accounting_files(struct history *history)
{
    g_autoptr(GError) error = NULL;
    if (!accounting_files_write(history->store, history->accounting_directory, &error) &&
        !history->accounting_files_failing)
        g_warning("the accounting log waits: %s", error->message);
    history->accounting_files_failing = error;
}

static void trim(struct history *history)
{
    const struct replica *replica = history->replica;
    if (replica->clock.trust != CLOCK_CONFIRMED)
        return;
    retention_advance(history->retention, cluster_clock_now_us(&replica->clock) / 1000);
    retention_trim(history->retention, &replica->state->model->config->keep,
                   history->accounting_directory);
}

void history_tick(struct history *history)
{
    series_skip_to(history->store, store_position(history->store).effective_index);
    uint64_t now_ms = uv_now(history->replica->loop);
    if (now_ms >= history->accounting_files_due_ms) {
        history->accounting_files_due_ms = now_ms + ACCOUNTING_FILES_INTERVAL_MS;
        write_accounting_files(history);
    }
    for (unsigned series = 0; series < SERIES_COUNT; series++)
        time_index_extend(history->store, series);
    ended_jobs_extend(history->store, INDEXED_BYTES_PER_TICK);
    trim(history);
    ended_jobs_trim(history->store);
    catch_up_tick(history->catch_up);
    retry_waiting(&history->wake);
}

uint64_t history_missing_entries(const struct history *history)
{
    uint64_t most = 0;
    for (unsigned series = 0; series < SERIES_COUNT; series++) {
        uint64_t count = 0;
        for (struct series_gap gap = {0};
             series_next_gap(history->store, series, gap.through_index, &gap);)
            count += gap.through_index - gap.after_index;
        most = MAX(most, count);
    }
    return most;
}

void history_close(struct history *history)
{
    pending_refuse_all(&history->waiting, WAKA__STATUS__STATUS_UNAVAILABLE,
                       "the replica is stopping");
    catch_up_close(history->catch_up);
    uv_close((uv_handle_t *)&history->wake, NULL);
}

void history_free(struct history *history)
{
    write_accounting_files(history);
    history_writer_free(history->writer);
    g_free(history->retention);
}
