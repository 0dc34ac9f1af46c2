#include "cmd/wakad/server/worker.h"

#include "sched/pass/planner.h"
#include "sched/rules/rules.h"

/* A deadline is in the cluster's time, which can jump while the thread sleeps on a steady one. */
enum {
    SLEEP_MAX_S = 10
};

/* A million at once would hold up the loop for as long as followers wait for a heartbeat. Small
 * slices would delay the first pass, as each waits for a turn of a loop that is busy with the dead
 * leader's agents. */
enum {
    JOBS_PER_SLICE = 16384
};

struct update {
    struct key key;
    const void *record;
};

/* From the loop to the thread. */
struct letter {
    enum {
        LETTER_CHANGES,
        LETTER_START,
        LETTER_STOP,
        LETTER_QUIT
    } kind;
    unsigned term;
    GTimeZone *zone;
    GArray *updates;
    bool ends_copy; /* With these updates the thread has the whole model. */
    bool plan_done;
    GQueue questions;
};

/* From the thread to the loop: a plan, or a ticket that has its reply unless it was stopped. */
struct result {
    unsigned term;
    const Waka__Plan *plan;
    struct ticket *ticket;
};

struct worker {
    GThread *thread;
    const struct cluster_clock *clock;
    GAsyncQueue *letters;
    GAsyncQueue *results;
    uv_async_t results_ready;
    void (*planned)(void *data, const Waka__Plan *plan);
    void *data;

    /* The loop's alone. */
    unsigned term;
    bool started;
    unsigned unanswered;
    struct letter *unsent;
    const struct model *original; /* While it is being copied. */
    uint64_t copied_id;
};

/* The thread's alone. */
struct desk {
    struct worker *worker;
    unsigned term;
    struct planner *planner;
    bool has_whole_model;
    GTimeZone *zone;
    int64_t next_pass_s;
    bool plan_is_out;
    GQueue questions;
};

/* On the thread */

static void post(struct desk *desk, const Waka__Plan *plan, struct ticket *ticket)
{
    struct result result = {desk->term, plan, ticket};
    g_async_queue_push(desk->worker->results, g_memdup2(&result, sizeof result));
    uv_async_send(&desk->worker->results_ready);
}

static void clear_desk(struct desk *desk)
{
    for (struct ticket *ticket; (ticket = g_queue_pop_head(&desk->questions));)
        post(desk, NULL, ticket);
    g_clear_pointer(&desk->planner, planner_free);
    g_clear_pointer(&desk->zone, g_time_zone_unref);
    desk->has_whole_model = desk->plan_is_out = false;
}

static void take_changes(struct desk *desk, struct letter *letter)
{
    for (unsigned i = 0; i < letter->updates->len; i++) {
        struct update update = g_array_index(letter->updates, struct update, i);
        planner_update(desk->planner, update.key, update.record);
    }
    desk->has_whole_model |= letter->ends_copy;
    if (letter->updates->len || letter->ends_copy || letter->plan_done)
        desk->next_pass_s = 0;
    if (letter->plan_done)
        desk->plan_is_out = false;
    for (struct ticket *ticket; (ticket = g_queue_pop_head(&letter->questions));)
        g_queue_push_tail(&desk->questions, ticket);
}

/* False once it is time to quit. */
static bool read_letter(struct desk *desk, struct letter *letter)
{
    if (letter->kind != LETTER_CHANGES)
        clear_desk(desk);
    if (letter->kind == LETTER_START) {
        desk->planner = planner_new(model_new());
        desk->term = letter->term;
    }
    if (desk->planner)
        take_changes(desk, letter);
    if (letter->zone) {
        g_clear_pointer(&desk->zone, g_time_zone_unref);
        desk->zone = letter->zone;
    }
    bool go_on = letter->kind != LETTER_QUIT;
    g_array_unref(letter->updates);
    g_free(letter);
    return go_on;
}

/* Questions that have come together share a pass. */
static void work(struct desk *desk)
{
    struct moment moment = {cluster_clock_now_s(desk->worker->clock), desk->zone};
    if (!desk->worker->planned) {
        desk->next_pass_s = NEVER_S;
    } else if (moment.now_s >= desk->next_pass_s) {
        const Waka__Plan *plan = planner_pass(desk->planner, moment, &desk->next_pass_s);
        desk->plan_is_out = plan;
        if (plan)
            post(desk, plan, NULL);
    }
    for (struct ticket *ticket; (ticket = g_queue_pop_head(&desk->questions));) {
        ticket->reply = rules_answer(desk->planner, moment, ticket->caller, ticket->request);
        post(desk, NULL, ticket);
    }
}

static struct letter *await_letter(const struct desk *desk)
{
    GAsyncQueue *letters = desk->worker->letters;
    if (!desk->has_whole_model || desk->plan_is_out || desk->next_pass_s == NEVER_S)
        return g_async_queue_pop(letters);
    int64_t now_us = cluster_clock_now_us(desk->worker->clock);
    int64_t wake_s = MIN(desk->next_pass_s, now_us / G_USEC_PER_SEC + SLEEP_MAX_S);
    return g_async_queue_timeout_pop(letters, MAX(wake_s * G_USEC_PER_SEC - now_us, 0));
}

static void *run_thread(void *data)
{
    struct desk desk = {.worker = data};
    for (;;) {
        for (struct letter *letter = await_letter(&desk); letter;
             letter = g_async_queue_try_pop(desk.worker->letters))
            if (!read_letter(&desk, letter))
                return NULL;
        if (desk.has_whole_model && !desk.plan_is_out)
            work(&desk);
    }
}

/* On the loop */

static void take_results(uv_async_t *handle)
{
    struct worker *worker = handle->data;
    for (struct result *result; (result = g_async_queue_try_pop(worker->results));) {
        worker->unanswered -= !result->plan;
        if (result->plan && result->term == worker->term)
            worker->planned(worker->data, result->plan);
        else if (result->plan)
            message_unref(result->plan);
        else if (result->ticket->reply)
            ticket_answer(result->ticket, result->ticket->reply);
        else
            ticket_refuse(result->ticket, WAKA__STATUS__STATUS_UNAVAILABLE,
                          "this replica is catching up or stopping");
        g_free(result);
    }
}

struct worker *worker_new(uv_loop_t *loop, const struct cluster_clock *clock, const char *name,
                          void (*planned)(void *data, const Waka__Plan *), void *data)
{
    struct worker *worker = g_new0(struct worker, 1);
    worker->clock = clock;
    worker->letters = g_async_queue_new();
    worker->results = g_async_queue_new();
    worker->planned = planned;
    worker->data = data;
    uv_async_init(loop, &worker->results_ready, take_results);
    worker->results_ready.data = worker;
    worker->thread = g_thread_new(name, run_thread, worker);
    return worker;
}

static void clear_update(void *data)
{
    struct update *update = data;
    if (*update->key.name)
        g_free((char *)update->key.name);
    message_unref(update->record);
}

static struct letter *unsent_letter(struct worker *worker)
{
    if (!worker->unsent) {
        worker->unsent = g_new0(struct letter, 1);
        worker->unsent->updates = g_array_new(FALSE, FALSE, sizeof(struct update));
        g_array_set_clear_func(worker->unsent->updates, clear_update);
    }
    return worker->unsent;
}

void worker_update(struct worker *worker, struct key key, const void *record)
{
    if (!worker->started)
        return;
    key.name = *key.name ? g_strdup(key.name) : "";
    struct update update = {key, message_ref(record)};
    g_array_append_val(unsent_letter(worker)->updates, update);
}

void worker_plan_done(struct worker *worker)
{
    unsent_letter(worker)->plan_done = true;
}

void worker_ask(struct worker *worker, struct ticket *ticket)
{
    worker->unanswered++;
    g_queue_push_tail(&unsent_letter(worker)->questions, ticket);
}

bool worker_has_questions(const struct worker *worker)
{
    return worker->unanswered > 0;
}

bool worker_is_started(const struct worker *worker)
{
    return worker->started;
}

static void send_letter(struct worker *worker, GTimeZone *zone)
{
    if (!worker->unsent)
        return;
    worker->unsent->term = worker->term;
    worker->unsent->zone = zone ? g_time_zone_ref(zone) : NULL;
    g_async_queue_push(worker->letters, g_steal_pointer(&worker->unsent));
}

static void add_record(void *worker, struct key key, const void *record)
{
    worker_update(worker, key, record);
}

/* The loop only gathers references. Indexing them is left to the thread. */
void worker_start(struct worker *worker, const struct model *model)
{
    g_assert(!worker->unsent);
    worker->started = true;
    unsent_letter(worker)->kind = LETTER_START;
    model_visit_all_but_jobs(model, add_record, worker);
    worker->original = model;
    worker->copied_id = 0;
}

/* A job may change before its slice comes, which then only says the same again. */
static void copy_slice(struct worker *worker)
{
    worker->copied_id =
        model_visit_jobs(worker->original, worker->copied_id, JOBS_PER_SLICE, add_record, worker);
    if (worker->copied_id == 0) {
        unsent_letter(worker)->ends_copy = true;
        worker->original = NULL;
    }
}

bool worker_flush(struct worker *worker, GTimeZone *zone)
{
    if (worker->original)
        copy_slice(worker);
    send_letter(worker, zone);
    return !worker->original;
}

void worker_stop(struct worker *worker)
{
    if (!worker->started)
        return;
    send_letter(worker, NULL);
    worker->started = false;
    worker->original = NULL;
    worker->term++;
    unsent_letter(worker)->kind = LETTER_STOP;
    send_letter(worker, NULL);
}

static void free_worker(uv_handle_t *handle)
{
    struct worker *worker = handle->data;
    g_async_queue_unref(worker->letters);
    g_async_queue_unref(worker->results);
    g_free(worker);
}

void worker_close(struct worker *worker)
{
    worker_stop(worker);
    unsent_letter(worker)->kind = LETTER_QUIT;
    send_letter(worker, NULL);
    g_thread_join(worker->thread);
    take_results(&worker->results_ready);
    uv_close((uv_handle_t *)&worker->results_ready, free_worker);
}
