#include "cmd/wakad/sched_thread.h"

#include "proto/base/idioms.h"
#include "sched/pass/planner.h"
#include "sched/rules/dispatch.h"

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

/* A copy of the model costs memory, and some work for every change. */
enum {
    UNASKED_MS_MAX = 5 * 60 * 1000
};

struct update {
    struct key key;
    const void *record;
};

/* From the loop to the thread. */
struct thread_message {
    enum {
        MESSAGE_CHANGES,
        MESSAGE_START,
        MESSAGE_STOP,
        MESSAGE_QUIT
    } kind;
    unsigned term;
    GTimeZone *zone;
    GArray *updates;
    bool ends_copy; /* With these updates the thread has the whole model. */
    bool plan_done;
    GQueue questions;
};

/* From the thread to the loop: a plan, or a pending request that has its reply unless it was
 * stopped. */
struct thread_result {
    unsigned term;
    const Waka__Plan *plan;
    struct pending_request *pending;
};

struct sched_thread {
    GThread *thread;
    const struct cluster_clock *clock;
    GAsyncQueue *messages;
    GAsyncQueue *results;
    uv_async_t results_ready;
    void (*planned)(void *data, const Waka__Plan *plan);
    void *data;

    /* The loop's alone. */
    unsigned term;
    bool started;
    unsigned unanswered;
    uint64_t asked_ms; /* When a question was last seen to be open. */
    struct thread_message *unsent;
    const struct model *original; /* While it is being copied. */
    uint64_t copied_id;
};

/* The thread's alone. */
struct thread_state {
    struct sched_thread *sched_thread;
    unsigned term;
    struct planner *planner;
    bool has_whole_model;
    GTimeZone *zone;
    int64_t next_pass_s;
    bool plan_is_out;
    GQueue questions;
};

/* On the thread */

static void post(struct thread_state *state, const Waka__Plan *plan,
                 struct pending_request *pending)
{
    struct thread_result result = {state->term, plan, pending};
    g_async_queue_push(state->sched_thread->results, g_memdup2(&result, sizeof result));
    uv_async_send(&state->sched_thread->results_ready);
}

static void clear_thread_state(struct thread_state *state)
{
    for (struct pending_request *pending; (pending = g_queue_pop_head(&state->questions));)
        post(state, NULL, pending);
    g_clear_pointer(&state->planner, planner_free);
    g_clear_pointer(&state->zone, g_time_zone_unref);
    state->has_whole_model = state->plan_is_out = false;
}

static void take_changes(struct thread_state *state, struct thread_message *message)
{
    for (unsigned i = 0; i < message->updates->len; i++) {
        struct update update = g_array_index(message->updates, struct update, i);
        if (planner_update(state->planner, update.key, update.record))
            state->next_pass_s = 0;
    }
    state->has_whole_model |= message->ends_copy;
    if (message->ends_copy || message->plan_done)
        state->next_pass_s = 0;
    if (message->plan_done)
        state->plan_is_out = false;
    for (struct pending_request *pending; (pending = g_queue_pop_head(&message->questions));)
        g_queue_push_tail(&state->questions, pending);
}

/* False once it is time to quit. */
static bool read_message(struct thread_state *state, struct thread_message *message)
{
    if (message->kind != MESSAGE_CHANGES)
        clear_thread_state(state);
    if (message->kind == MESSAGE_START) {
        state->planner = planner_new(model_new());
        state->term = message->term;
    }
    if (state->planner)
        take_changes(state, message);
    if (message->zone) {
        g_clear_pointer(&state->zone, g_time_zone_unref);
        state->zone = message->zone;
    }
    bool go_on = message->kind != MESSAGE_QUIT;
    g_array_unref(message->updates);
    g_free(message);
    return go_on;
}

/* Questions that have come together share a pass. */
static void work(struct thread_state *state)
{
    struct moment moment = {cluster_clock_now_s(state->sched_thread->clock), state->zone};
    if (!state->sched_thread->planned) {
        state->next_pass_s = NEVER_S;
    } else if (moment.now_s >= state->next_pass_s) {
        const Waka__Plan *plan = planner_pass(state->planner, moment, &state->next_pass_s);
        state->plan_is_out = plan;
        if (plan)
            post(state, plan, NULL);
    }
    for (struct pending_request *pending; (pending = g_queue_pop_head(&state->questions));) {
        pending->reply = rules_answer(state->planner, moment, pending->caller, pending->request);
        post(state, NULL, pending);
    }
}

static struct thread_message *await_message(const struct thread_state *state)
{
    GAsyncQueue *messages = state->sched_thread->messages;
    if (!state->has_whole_model || state->plan_is_out || state->next_pass_s == NEVER_S)
        return g_async_queue_pop(messages);
    int64_t now_us = cluster_clock_now_us(state->sched_thread->clock);
    int64_t wake_s = MIN(state->next_pass_s, now_us / G_USEC_PER_SEC + SLEEP_MAX_S);
    return g_async_queue_timeout_pop(messages, MAX(wake_s * G_USEC_PER_SEC - now_us, 0));
}

static void *run_thread(void *data)
{
    struct thread_state state = {.sched_thread = data};
    for (;;) {
        for (struct thread_message *message = await_message(&state); message;
             message = g_async_queue_try_pop(state.sched_thread->messages))
            if (!read_message(&state, message))
                return NULL;
        if (state.has_whole_model && !state.plan_is_out)
            work(&state);
    }
}

/* On the loop */

static void take_results(uv_async_t *handle)
{
    struct sched_thread *sched_thread = handle->data;
    for (struct thread_result *result; (result = g_async_queue_try_pop(sched_thread->results));) {
        sched_thread->unanswered -= !result->plan;
        if (result->plan && result->term == sched_thread->term)
            sched_thread->planned(sched_thread->data, result->plan);
        else if (result->plan)
            message_unref(result->plan);
        else if (result->pending->reply)
            pending_answer(result->pending, result->pending->reply);
        else
            pending_refuse(result->pending, WAKA__STATUS__STATUS_UNAVAILABLE,
                           "this replica is catching up or stopping");
        g_free(result);
    }
}

struct sched_thread *sched_thread_new(uv_loop_t *loop, const struct cluster_clock *clock,
                                      const char *name,
                                      void (*planned)(void *data, const Waka__Plan *), void *data)
{
    struct sched_thread *sched_thread =
        new_struct(struct sched_thread, .clock = clock, .messages = g_async_queue_new(),
                   .results = g_async_queue_new(), .planned = planned, .data = data);
    uv_async_init(loop, &sched_thread->results_ready, take_results);
    sched_thread->results_ready.data = sched_thread;
    sched_thread->thread = g_thread_new(name, run_thread, sched_thread);
    return sched_thread;
}

static void clear_update(void *data)
{
    struct update *update = data;
    if (*update->key.name)
        g_free((char *)update->key.name);
    message_unref(update->record);
}

static struct thread_message *unsent_message(struct sched_thread *sched_thread)
{
    if (!sched_thread->unsent) {
        sched_thread->unsent = g_new0(struct thread_message, 1);
        sched_thread->unsent->updates = g_array_new(FALSE, FALSE, sizeof(struct update));
        g_array_set_clear_func(sched_thread->unsent->updates, clear_update);
    }
    return sched_thread->unsent;
}

void sched_thread_update(struct sched_thread *sched_thread, struct key key, const void *record)
{
    if (!sched_thread->started)
        return;
    key.name = *key.name ? g_strdup(key.name) : "";
    struct update update = {key, message_ref(record)};
    g_array_append_val(unsent_message(sched_thread)->updates, update);
}

void sched_thread_plan_done(struct sched_thread *sched_thread)
{
    unsent_message(sched_thread)->plan_done = true;
}

void sched_thread_ask(struct sched_thread *sched_thread, const struct model *model,
                      struct pending_request *pending)
{
    if (!sched_thread->started)
        sched_thread_start(sched_thread, model);
    sched_thread->unanswered++;
    g_queue_push_tail(&unsent_message(sched_thread)->questions, pending);
}

static void send_message(struct sched_thread *sched_thread, GTimeZone *zone)
{
    if (!sched_thread->unsent)
        return;
    sched_thread->unsent->term = sched_thread->term;
    sched_thread->unsent->zone = zone ? g_time_zone_ref(zone) : NULL;
    g_async_queue_push(sched_thread->messages, g_steal_pointer(&sched_thread->unsent));
}

static void add_record(void *sched_thread, struct key key, const void *record)
{
    sched_thread_update(sched_thread, key, record);
}

/* The loop only gathers references. Indexing them is left to the thread. */
void sched_thread_start(struct sched_thread *sched_thread, const struct model *model)
{
    g_assert(!sched_thread->unsent);
    sched_thread->started = true;
    unsent_message(sched_thread)->kind = MESSAGE_START;
    model_visit_all_but_jobs(model, add_record, sched_thread);
    sched_thread->original = model;
    sched_thread->copied_id = 0;
}

/* A job may change before its slice comes, which then only says the same again. */
static void copy_slice(struct sched_thread *sched_thread)
{
    sched_thread->copied_id = model_visit_jobs(sched_thread->original, sched_thread->copied_id,
                                               JOBS_PER_SLICE, add_record, sched_thread);
    if (sched_thread->copied_id == 0) {
        unsent_message(sched_thread)->ends_copy = true;
        sched_thread->original = NULL;
    }
}

bool sched_thread_flush(struct sched_thread *sched_thread, GTimeZone *zone)
{
    uint64_t now_ms = uv_now(sched_thread->results_ready.loop);
    if (sched_thread->unanswered)
        sched_thread->asked_ms = now_ms;
    else if (!sched_thread->planned && now_ms - sched_thread->asked_ms > UNASKED_MS_MAX)
        sched_thread_stop(sched_thread);

    if (sched_thread->original)
        copy_slice(sched_thread);
    send_message(sched_thread, zone);
    return !sched_thread->original;
}

void sched_thread_stop(struct sched_thread *sched_thread)
{
    if (!sched_thread->started)
        return;
    send_message(sched_thread, NULL);
    sched_thread->started = false;
    sched_thread->original = NULL;
    sched_thread->term++;
    unsent_message(sched_thread)->kind = MESSAGE_STOP;
    send_message(sched_thread, NULL);
}

static void free_sched_thread(uv_handle_t *handle)
{
    struct sched_thread *sched_thread = handle->data;
    g_async_queue_unref(sched_thread->messages);
    g_async_queue_unref(sched_thread->results);
    g_free(sched_thread);
}

void sched_thread_close(struct sched_thread *sched_thread)
{
    sched_thread_stop(sched_thread);
    unsent_message(sched_thread)->kind = MESSAGE_QUIT;
    send_message(sched_thread, NULL);
    g_thread_join(sched_thread->thread);
    take_results(&sched_thread->results_ready);
    uv_close((uv_handle_t *)&sched_thread->results_ready, free_sched_thread);
}
