#include "cmd/lib/sim/replay.h"

#include <inttypes.h>

#include "proto/base/compare.h"
#include "proto/base/version.h"
#include "sched/lifecycle/run_end.h"
#include "sched/pass/planner.h"
#include "sched/policy/admit.h"
#include "sched/policy/submit_rules.h"
#include "sched/policy/usage.h"
#include "sched/rules/config/versions.h"
#include "sched/rules/timers.h"

/* With nothing running or to come, how long jobs may wait before they count as never starting. */
#define PATIENCE_S (30 * 24 * 3600)

/* A job's id is its place in the trace, from 1. */
struct replay {
    const struct trace *trace;
    struct replay_options options;
    struct outcome *outcomes;
    unsigned submitted;

    struct moment moment;
    struct model *model;
    struct planner *planner;
    int64_t next_pass_s;
    GTree *running; /* Outcomes, by when they will end. */
};

static int compare_ends(const void *left, const void *right)
{
    const struct outcome *first = left, *second = right;
    return COMPARE(first->end_s, second->end_s) ?: COMPARE(first, second);
}

static const struct trace_job *traced(const struct replay *replay, uint64_t id)
{
    return &g_array_index(replay->trace->jobs, struct trace_job, id - 1);
}

/* A job that is told to stop does so at once. */
static void follow_status(struct replay *replay, uint64_t id, const Waka__JobStatus *status)
{
    struct outcome *outcome = &replay->outcomes[id - 1];
    g_tree_remove(replay->running, outcome);
    if (!status || status->state != STATE(RUNNING))
        return;
    outcome->start_s = status->started_s - replay->trace->zero_s;
    outcome->end_s = status->stop
                         ? replay->moment.now_s - replay->trace->zero_s
                         : outcome->start_s + status->suspended_s + traced(replay, id)->run_s;
    g_tree_insert(replay->running, outcome, outcome);
}

static void follow_record(void *data, struct key key, const void *record)
{
    struct replay *replay = data;
    planner_update(replay->planner, key, record);
    recorder_see(replay->options.recorder, key);
    if (key.table == TABLE(JOB_STATUS))
        follow_status(replay, key.number, record);
}

static struct draft *new_draft(struct replay *replay)
{
    return draft_new(replay->model, replay->moment, (struct blob_reader){0});
}

static void commit(struct replay *replay, struct draft *draft)
{
    draft_for_each_record(draft, follow_record, replay);
    draft_keep(draft);
}

static void add_node(struct draft *draft, int64_t number, int64_t procs)
{
    g_autofree char *name = g_strdup_printf("n%" PRId64, number);
    Waka__Resources resources = WAKA__RESOURCES__INIT;
    resources.procs = procs;
    Waka__Node node = WAKA__NODE__INIT;
    node.name = name;
    node.resources = &resources;
    node.boot_id = "replay";
    draft_put(draft, KEY(NODE, 0, name), &node);
}

static void build_cluster(struct replay *replay)
{
    struct draft *draft = new_draft(replay);
    int64_t width = replay->options.procs_per_node;
    for (int64_t left = replay->trace->procs, number = 1; left > 0; left -= width)
        add_node(draft, number++, MIN(left, width));
    Waka__Cluster cluster = WAKA__CLUSTER__INIT;
    cluster.format = newest_format;
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
    if (replay->options.config)
        config_put_version(draft, replay->options.config);
    /* There are no agents, so every hook counts as found, and schedule() powers no node down. */
    for (unsigned i = 0; i < draft->model->nodes->len; i++) {
        const struct node *node = model_node_at(draft->model, i);
        Waka__Node record = *node->record;
        record.checked_programs = node->profile->programs;
        if (record.checked_programs)
            draft_put(draft, KEY(NODE, 0, node->name), &record);
    }
    replay->planner = planner_new(model_copy(replay->model));
    draft_keep(draft);
}

static void submit(struct replay *replay, struct draft *draft, uint64_t id)
{
    const struct trace_job *job = traced(replay, id);
    g_autoptr(Arena) arena = arena_new();
    Waka__Chunk chunk = WAKA__CHUNK__INIT, *chunks = &chunk;
    chunk.count = job->procs;
    chunk.unit = arena_message(arena, waka__resources);
    chunk.layout = WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE;

    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.user = arena_printf(arena, "u%" PRId64, job->user);
    spec.group = arena_printf(arena, "g%" PRId64, job->group);
    spec.queue = arena_printf(arena, "q%" PRId64, job->queue);
    if (!config_has_class(replay->model->config, spec.queue))
        spec.queue = "";
    spec.submitted_s = replay->moment.now_s;
    spec.walltime_s = job->estimate_s;
    spec.n_chunks = 1;
    spec.chunks = &chunks;

    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.user = spec.user;
    caller.group = spec.group;
    struct call call = {.caller = &caller,
                        .model = replay->model,
                        .moment = replay->moment,
                        .arena = arena,
                        .reply = arena_message(arena, waka__reply)};
    const Waka__JobSpec asked = spec;
    submit_rules_give_defaults(&call, &spec, NULL);
    bool admitted = policy_admit(&call, &spec, NULL) &&
                    policy_admit_count(&call, &spec, NULL, 1, NULL) &&
                    submit_rules_judge(&call, &spec, &asked, NULL, NULL);
    replay->outcomes[id - 1].start_s = admitted ? START_NEVER : START_REFUSED;
    if (admitted) {
        Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
        draft_put(draft, KEY(JOB_SPEC, id, ""), &spec);
        draft_put(draft, KEY(JOB_STATUS, id, ""), &status);
    }
}

static int64_t next_arrival_s(const struct replay *replay)
{
    if (replay->submitted == replay->trace->jobs->len)
        return NEVER_S;
    return replay->trace->zero_s + traced(replay, replay->submitted + 1)->submit_s;
}

static int64_t next_end_s(const struct replay *replay)
{
    GTreeNode *first = g_tree_node_first(replay->running);
    return first ? replay->trace->zero_s + ((struct outcome *)g_tree_node_key(first))->end_s
                 : NEVER_S;
}

/* A job that has ended for good is of no more use, and goes at once. */
static void end_run(struct replay *replay, struct draft *draft, struct outcome *outcome)
{
    uint64_t id = outcome - replay->outcomes + 1;
    const struct job *job = model_job(replay->model, id);
    g_tree_remove(replay->running, outcome);
    if (job->status->stop && job->status->stop->requeue) {
        Waka__RunReport report = WAKA__RUN_REPORT__INIT;
        run_end(draft, job, &report);
        outcome->start_s = START_NEVER;
        return;
    }
    usage_charge(draft, job);
    draft_delete(draft, KEY(JOB_STATUS, id, ""));
    draft_delete(draft, KEY(JOB_SPEC, id, ""));
}

/* One pass, unless its plan is too large for one entry. */
static void schedule(struct replay *replay)
{
    for (bool whole = false; !whole;) {
        scoped_message const Waka__Plan *plan =
            planner_pass(replay->planner, replay->moment, &replay->next_pass_s);
        if (!plan)
            return;
        struct draft *draft = new_draft(replay);
        Waka__Plan for_jobs = *plan;
        for_jobs.n_power_down = 0;
        whole = plan_commit(draft, &for_jobs);
        commit(replay, draft);
    }
}

/* In one second: completions, then arrivals, then scheduling. */
static void play_second(struct replay *replay)
{
    struct draft *draft = new_draft(replay);
    while (next_end_s(replay) <= replay->moment.now_s)
        end_run(replay, draft, g_tree_node_key(g_tree_node_first(replay->running)));
    uint64_t total = replay->trace->jobs->len;
    while (next_arrival_s(replay) <= replay->moment.now_s) {
        submit(replay, draft, ++replay->submitted);
        unsigned percent = 100 * (uint64_t)replay->submitted / total;
        if (replay->options.progress && percent != 100 * (replay->submitted - 1ull) / total)
            replay->options.progress(replay->options.data, percent);
    }
    timers_run(draft);
    commit(replay, draft);
    schedule(replay);
}

static void play(struct replay *replay)
{
    int64_t give_up_s = NEVER_S;
    for (;;) {
        int64_t event_s = MIN(next_arrival_s(replay), next_end_s(replay));
        bool jobs_wait = g_tree_nnodes(replay->model->queued) > 0;
        int64_t timer_s = jobs_wait ? MAX(replay->next_pass_s, replay->moment.now_s + 1) : NEVER_S;
        give_up_s = event_s < NEVER_S ? NEVER_S : MIN(give_up_s, replay->moment.now_s + PATIENCE_S);
        replay->moment.now_s = MIN(event_s, timer_s);
        if (replay->moment.now_s >= give_up_s)
            return;
        play_second(replay);
        recorder_look(replay->options.recorder, replay->model, replay->moment);
    }
}

struct outcome *replay_trace(const struct trace *trace, struct replay_options options)
{
    g_autoptr(Config) config = config_of_version(options.config);
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(config->time_zone ?: "UTC");
    g_autoptr(Model) model = model_new();
    g_autoptr(GTree) running = g_tree_new(compare_ends);
    struct replay replay = {.trace = trace,
                            .options = options,
                            .outcomes = g_new0(struct outcome, trace->jobs->len),
                            .moment = {trace->zero_s, zone},
                            .model = model,
                            .running = running};
    build_cluster(&replay);
    play(&replay);
    planner_free(replay.planner);
    return replay.outcomes;
}
