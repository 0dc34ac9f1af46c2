#include "cmd/wakad/history/history.h"

#include "cmd/wakad/history/annals.h"
#include "cmd/wakad/history/ended_jobs.h"
#include "cmd/wakad/history/fetcher.h"
#include "cmd/wakad/history/logbook.h"
#include "cmd/wakad/history/reader.h"
#include "cmd/wakad/history/retention.h"
#include "cmd/wakad/history/scribe.h"
#include "cmd/wakad/history/time_index.h"
#include "cmd/wakad/server/replica.h"
#include "sched/config/config.h"

enum {
    WAIT_MS = 700,
    /* Lets the entries of a busy cluster share one answer. */
    GATHER_MS = 5,
    LOGBOOK_INTERVAL_MS = 500,
    INDEXED_BYTES_PER_TICK = 256 << 10,
};

struct history {
    struct replica *replica;
    struct store *store;
    struct scribe *scribe;
    struct fetcher *fetcher;
    struct retention *retention;

    char *accounting_directory;
    uint64_t logbook_due_ms;
    bool logbook_failing;

    GQueue waiting;
    uv_timer_t wake;
};

struct history *history_new(struct replica *replica)
{
    struct history *history = g_new(struct history, 1);
    *history = (struct history){
        .replica = replica,
        .store = replica->ledger->store,
        .scribe = scribe_new(replica->ledger),
        .fetcher = fetcher_new(replica),
        .retention = retention_new(replica->ledger->store),
        .accounting_directory = g_build_filename(replica->settings->data, "accounting", NULL),
    };
    uv_timer_init(replica->loop, &history->wake);
    history->wake.data = history;
    return history;
}

/* Requests */

static void answer(struct history *history, struct ticket *ticket, Waka__HistoryReply *content,
                   const GError *error)
{
    struct ledger *ledger = history->replica->ledger;
    Waka__Reply reply = WAKA__REPLY__INIT;
    reply.index = store_position(history->store).applied_index;
    reply.now_s = cluster_clock_now_s(&history->replica->clock);
    reply.cluster_name = ledger->model->cluster->name;
    reply.time_zone = (char *)g_time_zone_get_identifier(ledger_moment(ledger, reply.now_s).zone);
    if (error) {
        reply.status = error_status(error);
        reply.message = error->message;
    } else {
        oneof_set(&reply, history, content);
    }
    ticket_answer(ticket, &reply);
}

static void serve_peer(struct history *history, struct ticket *ticket)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    Waka__HistoryReply content = WAKA__HISTORY_REPLY__INIT;
    const Waka__Caller *caller = ticket->caller;
    if (caller->origin != WAKA__CALLER__ORIGIN__ORIGIN_REPLICA_HOST || *caller->user)
        (void)fail(&error, DENIED, "only a replica may fetch history");
    else
        oneof_set(&content, fetch,
                  fetcher_serve(history->store, ticket->request->history->fetch, arena, &error));
    answer(history, ticket, &content, error);
}

static bool follows_events(const Waka__HistoryRequest *request)
{
    return request->verb_case == WAKA__HISTORY_REQUEST__VERB_EVENTS && request->events->wait;
}

static void try_query(struct history *history, struct ticket *ticket)
{
    const struct replica *replica = history->replica;
    const Waka__HistoryRequest *request = ticket->request->history;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    Waka__HistoryPage *page = history_read(replica->ledger, ticket->caller, request, arena, &error);
    bool no_news = page && follows_events(request) && !page->n_events && !page->more;
    bool too_early = error && error_status(error) == WAKA__STATUS__STATUS_UNAVAILABLE;
    if ((no_news || too_early) && (int64_t)uv_now(replica->loop) < ticket->deadline_ms) {
        g_queue_push_tail(&history->waiting, ticket);
        return;
    }
    /* The cluster may be going on without this replica. */
    if (no_news && !replication_status(replica->replication).leader_id)
        (void)fail(&error, UNAVAILABLE, "there is no leader");
    Waka__HistoryReply content = WAKA__HISTORY_REPLY__INIT;
    oneof_set(&content, page, page);
    answer(history, ticket, &content, error);
}

void history_answer(struct history *history, struct ticket *ticket)
{
    ticket->deadline_ms = (int64_t)uv_now(history->replica->loop) + WAIT_MS;
    if (ticket->request->history->verb_case == WAKA__HISTORY_REQUEST__VERB_FETCH)
        serve_peer(history, ticket);
    else
        try_query(history, ticket);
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
    scribe_observe(history->scribe, key, record);
}

void history_conclude(struct history *history, uint64_t index, const Waka__Entry *entry)
{
    /* One leaf, so that no job leaves the queue before it is in the index. */
    ended_jobs_extend(history->store, 1);
    scribe_conclude(history->scribe, index, entry);
    retention_see_entry(history->retention, entry->time_s);
    if (history->waiting.length && !uv_is_active((uv_handle_t *)&history->wake))
        uv_timer_start(&history->wake, retry_waiting, GATHER_MS, 0);
}

/* Upkeep */

static void write_logbook(struct history *history)
{
    g_autoptr(GError) error = NULL;
    if (!logbook_write(history->store, history->accounting_directory, &error) &&
        !history->logbook_failing)
        g_warning("the accounting log waits: %s", error->message);
    history->logbook_failing = error;
}

static void trim(struct history *history)
{
    const struct replica *replica = history->replica;
    if (replica->clock.trust != CLOCK_CONFIRMED)
        return;
    retention_advance(history->retention, cluster_clock_now_us(&replica->clock) / 1000);
    retention_trim(history->retention, &replica->ledger->model->config->keep,
                   history->accounting_directory);
}

void history_tick(struct history *history)
{
    annals_skip_to(history->store, store_position(history->store).effective_index);
    uint64_t now_ms = uv_now(history->replica->loop);
    if (now_ms >= history->logbook_due_ms) {
        history->logbook_due_ms = now_ms + LOGBOOK_INTERVAL_MS;
        write_logbook(history);
    }
    for (unsigned series = 0; series < SERIES_COUNT; series++)
        time_index_extend(history->store, series);
    ended_jobs_extend(history->store, INDEXED_BYTES_PER_TICK);
    trim(history);
    ended_jobs_trim(history->store);
    fetcher_tick(history->fetcher);
    retry_waiting(&history->wake);
}

uint64_t history_missing_entries(const struct history *history)
{
    uint64_t most = 0;
    for (unsigned series = 0; series < SERIES_COUNT; series++) {
        uint64_t count = 0;
        for (struct gap gap = {0};
             annals_next_gap(history->store, series, gap.through_index, &gap);)
            count += gap.through_index - gap.after_index;
        most = MAX(most, count);
    }
    return most;
}

void history_close(struct history *history)
{
    tickets_refuse(&history->waiting, WAKA__STATUS__STATUS_UNAVAILABLE, "the replica is stopping");
    fetcher_close(history->fetcher);
    uv_close((uv_handle_t *)&history->wake, NULL);
}

void history_free(struct history *history)
{
    write_logbook(history);
    fetcher_free(history->fetcher);
    scribe_free(history->scribe);
    retention_free(history->retention);
    g_free(history->accounting_directory);
    g_free(history);
}
