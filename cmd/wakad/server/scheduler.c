#include "cmd/wakad/server/scheduler.h"

#include "sched/pass/planner.h"
#include "sched/rules/rules.h"

/* A deadline is on the wall clock, which can jump while the thread sleeps on a steady one. */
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

/* From the thread to the loop: a plan, or a ticket that has its reply unless the term ended. */
struct result {
    unsigned term;
    const Waka__Plan *plan;
    struct ticket *ticket;
};

struct scheduler {
    GThread *thread;
    GAsyncQueue *letters;
    GAsyncQueue *results;
    uv_async_t results_ready;

    /* The loop's alone. */
    unsigned term;
    struct letter *unsent;
    const struct model *original; /* While it is being copied. */
    uint64_t copied_id;
    void (*planned)(void *data, const Waka__Plan *plan);
    void *data;
};

/* The thread's alone. */
struct desk {
    struct scheduler *scheduler;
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
    g_async_queue_push(desk->scheduler->results, g_memdup2(&result, sizeof result));
    uv_async_send(&desk->scheduler->results_ready);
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

/* Questions are answered straight after a pass, so an answer cannot disagree with it. */
static void work(struct desk *desk)
{
    struct moment moment = {g_get_real_time() / G_USEC_PER_SEC, desk->zone};
    if (moment.now_s >= desk->next_pass_s) {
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
    GAsyncQueue *letters = desk->scheduler->letters;
    if (!desk->has_whole_model || desk->plan_is_out || desk->next_pass_s == NEVER_S)
        return g_async_queue_pop(letters);
    int64_t now_us = g_get_real_time();
    int64_t wake_s = MIN(desk->next_pass_s, now_us / G_USEC_PER_SEC + SLEEP_MAX_S);
    return g_async_queue_timeout_pop(letters, MAX(wake_s * G_USEC_PER_SEC - now_us, 0));
}

static void *run_thread(void *data)
{
    struct desk desk = {.scheduler = data};
    for (;;) {
        for (struct letter *letter = await_letter(&desk); letter;
             letter = g_async_queue_try_pop(desk.scheduler->letters))
            if (!read_letter(&desk, letter))
                return NULL;
        if (desk.has_whole_model && !desk.plan_is_out)
            work(&desk);
    }
}

/* On the loop */

static void take_results(uv_async_t *handle)
{
    struct scheduler *scheduler = handle->data;
    for (struct result *result; (result = g_async_queue_try_pop(scheduler->results));) {
        if (result->plan && result->term == scheduler->term)
            scheduler->planned(scheduler->data, result->plan);
        else if (result->plan)
            message_unref(result->plan);
        else if (result->ticket->reply)
            ticket_answer(result->ticket, result->ticket->reply);
        else
            ticket_refuse(result->ticket, WAKA__STATUS__STATUS_UNAVAILABLE,
                          "the leader stepped down");
        g_free(result);
    }
}

struct scheduler *scheduler_new(uv_loop_t *loop, void (*planned)(void *data, const Waka__Plan *),
                                void *data)
{
    struct scheduler *scheduler = g_new0(struct scheduler, 1);
    scheduler->letters = g_async_queue_new();
    scheduler->results = g_async_queue_new();
    scheduler->planned = planned;
    scheduler->data = data;
    uv_async_init(loop, &scheduler->results_ready, take_results);
    scheduler->results_ready.data = scheduler;
    scheduler->thread = g_thread_new("pass", run_thread, scheduler);
    return scheduler;
}

static void clear_update(void *data)
{
    struct update *update = data;
    if (*update->key.name)
        g_free((char *)update->key.name);
    message_unref(update->record);
}

static struct letter *unsent_letter(struct scheduler *scheduler)
{
    if (!scheduler->unsent) {
        scheduler->unsent = g_new0(struct letter, 1);
        scheduler->unsent->updates = g_array_new(FALSE, FALSE, sizeof(struct update));
        g_array_set_clear_func(scheduler->unsent->updates, clear_update);
    }
    return scheduler->unsent;
}

void scheduler_update(struct scheduler *scheduler, struct key key, const void *record)
{
    key.name = *key.name ? g_strdup(key.name) : "";
    struct update update = {key, message_ref(record)};
    g_array_append_val(unsent_letter(scheduler)->updates, update);
}

void scheduler_plan_done(struct scheduler *scheduler)
{
    unsent_letter(scheduler)->plan_done = true;
}

void scheduler_ask(struct scheduler *scheduler, struct ticket *ticket)
{
    g_queue_push_tail(&unsent_letter(scheduler)->questions, ticket);
}

static void send_letter(struct scheduler *scheduler, GTimeZone *zone)
{
    if (!scheduler->unsent)
        return;
    scheduler->unsent->term = scheduler->term;
    scheduler->unsent->zone = zone ? g_time_zone_ref(zone) : NULL;
    g_async_queue_push(scheduler->letters, g_steal_pointer(&scheduler->unsent));
}

static void add_record(void *scheduler, struct key key, const void *record)
{
    scheduler_update(scheduler, key, record);
}

/* The loop only gathers references. Indexing them is left to the thread. */
void scheduler_start(struct scheduler *scheduler, const struct model *model)
{
    g_assert(!scheduler->unsent);
    unsent_letter(scheduler)->kind = LETTER_START;
    model_visit_all_but_jobs(model, add_record, scheduler);
    scheduler->original = model;
    scheduler->copied_id = 0;
}

/* A job may change before its slice comes, which then only says the same again. */
static void copy_slice(struct scheduler *scheduler)
{
    scheduler->copied_id = model_visit_jobs(scheduler->original, scheduler->copied_id,
                                            JOBS_PER_SLICE, add_record, scheduler);
    if (scheduler->copied_id == 0) {
        unsent_letter(scheduler)->ends_copy = true;
        scheduler->original = NULL;
    }
}

bool scheduler_flush(struct scheduler *scheduler, GTimeZone *zone)
{
    if (scheduler->original)
        copy_slice(scheduler);
    send_letter(scheduler, zone);
    return !scheduler->original;
}

void scheduler_stop(struct scheduler *scheduler)
{
    send_letter(scheduler, NULL);
    scheduler->original = NULL;
    scheduler->term++;
    unsent_letter(scheduler)->kind = LETTER_STOP;
    send_letter(scheduler, NULL);
}

static void free_scheduler(uv_handle_t *handle)
{
    struct scheduler *scheduler = handle->data;
    g_async_queue_unref(scheduler->letters);
    g_async_queue_unref(scheduler->results);
    g_free(scheduler);
}

void scheduler_close(struct scheduler *scheduler)
{
    scheduler_stop(scheduler);
    unsent_letter(scheduler)->kind = LETTER_QUIT;
    send_letter(scheduler, NULL);
    g_thread_join(scheduler->thread);
    take_results(&scheduler->results_ready);
    uv_close((uv_handle_t *)&scheduler->results_ready, free_scheduler);
}
