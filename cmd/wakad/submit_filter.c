#include "cmd/wakad/submit_filter.h"

#include "cmd/lib/state/reply_cache.h"
#include "cmd/wakad/filter_program.h"
#include "cmd/wakad/serial_queue.h"
#include "cmd/wakad/term.h"
#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/rules/dispatch.h"

enum {
    RUNNING_MAX = 8
};

struct submit_filter {
    struct replica *replica;
    struct serial_queue *by_user;
    GQueue waiting, running; /* Of struct filter_run. */
};

struct filter_run {
    struct submit_filter *filter;
    struct pending_request *pending; /* Its `prepared` is the verdict. */
    uint64_t since_ms;
    struct blocking_call *call; /* NULL while it waits. */
};

/* The user hears that the fault is the site's, but not what the program said about it. */
static void refuse_for_failure(struct pending_request *pending, const char *cause)
{
    struct filter_verdict *verdict = pending->prepared;
    g_warning("the submit filter failed on a job of %s: %s", pending->caller->user, cause);
    g_ptr_array_set_size(verdict->warnings, 0);
    (void)fail(&verdict->refusal, REFUSED,
               "the site's submit filter failed: %s; try again, or tell the administrators", cause);
}

static void finish(struct filter_run *run)
{
    term_evaluate(run->filter->replica, run->pending);
    g_free(run);
}

static void start_waiting(struct submit_filter *filter);

static void on_ended(void *answer, const GError *failure, void *data)
{
    struct filter_run *run = data;
    struct submit_filter *filter = run->filter;
    g_autofree char *output = answer;
    g_autoptr(GError) error = NULL;
    if (!output || !filter_program_read_answer(output, run->pending->prepared, &error))
        refuse_for_failure(run->pending, (error ?: failure)->message);
    g_queue_remove(&filter->running, run);
    finish(run);
    start_waiting(filter);
}

/* One that has waited as long as a run may take is refused, so that no queue builds up behind a
 * program that hangs. */
static void start_waiting(struct submit_filter *filter)
{
    static const struct blocking_call_kind kind = {filter_program_run, on_ended, g_free};
    struct replica *replica = filter->replica;
    const struct config *config = replica->state->model->config;
    while (filter->running.length < RUNNING_MAX && filter->waiting.length) {
        struct filter_run *run = g_queue_pop_head(&filter->waiting);
        struct pending_request *pending = run->pending;
        if (!replica->leader || !config->submit_filter) {
            finish(run);
        } else if ((int64_t)(uv_now(replica->loop) - run->since_ms) >=
                   config->submit_filter_limit_s * 1000) {
            refuse_for_failure(pending, "it is too busy");
            finish(run);
        } else {
            run->call = filter_program_start(replica->loop, &kind, config, pending->caller,
                                             pending->prepared, run);
            g_queue_push_tail(&filter->running, run);
        }
    }
}

/* Leaves the verdict without a job if the request needs no program: then it is answered from the
 * store, or is about to be refused for another reason. */
static void preview(struct replica *replica, const struct pending_request *pending)
{
    struct replica_state *state = replica->state;
    struct filter_verdict *verdict = pending->prepared;
    if (reply_cache_would_evaluate(state->store, pending->caller, pending->request))
        message_unref(rules_preview(state->model,
                                    state_moment(state, cluster_clock_now_s(&replica->clock)),
                                    pending->caller, pending->request, verdict));
    verdict->is_answered = true;
}

static void take_turn(void *data, struct pending_request *pending)
{
    struct submit_filter *filter = data;
    struct filter_verdict *verdict = pending->prepared = filter_verdict_new();
    pending->free_prepared = (GDestroyNotify)filter_verdict_free;
    preview(filter->replica, pending);
    if (!verdict->spec) {
        term_evaluate(filter->replica, pending);
        return;
    }
    g_queue_push_tail(&filter->waiting,
                      new_struct(struct filter_run, .filter = filter, .pending = pending,
                                 .since_ms = uv_now(filter->replica->loop)));
    start_waiting(filter);
}

void submit_filter_prepare(struct replica *replica, struct pending_request *pending)
{
    if (!replica->state->model->config->submit_filter)
        term_evaluate(replica, pending);
    else if (replica->submit_filter)
        serial_queue_add(replica->submit_filter->by_user, pending->caller->user, pending);
    else
        pending_refuse(pending, WAKA__STATUS__STATUS_UNAVAILABLE, "this replica is stopping");
}

struct submit_filter *submit_filter_new(struct replica *replica)
{
    struct submit_filter *filter = new_struct(struct submit_filter, .replica = replica);
    filter->by_user = serial_queue_new(replica->loop, take_turn, filter);
    return filter;
}

void submit_filter_close(struct submit_filter *filter)
{
    serial_queue_close(filter->by_user);
    for (struct filter_run *run;
         (run = g_queue_pop_head(&filter->running) ?: g_queue_pop_head(&filter->waiting));) {
        if (run->call)
            blocking_call_cancel(run->call);
        pending_refuse(run->pending, WAKA__STATUS__STATUS_UNAVAILABLE, "this replica is stopping");
        g_free(run);
    }
    g_free(filter);
}
