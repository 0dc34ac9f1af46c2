#include "cmd/wakad/http/metrics.h"

#include <microhttpd.h>
#include <sys/statvfs.h>

#include "cmd/wakad/auth.h"
#include "cmd/wakad/history/history.h"
#include "cmd/wakad/http/class_metrics.h"
#include "cmd/wakad/http/resource_metrics.h"
#include "cmd/wakad/replica.h"
#include "proto/base/idioms.h"
#include "proto/base/version.h"
#include "sched/model/outcome.h"
#include "sched/pass/pass.h"
#include "store/store.h"

/* metrics_job_counts() takes the first two. */
static const enum event_kind counted_events[] = {
    EVENT_JOB_SUBMITTED, EVENT_JOB_STARTED, EVENT_JOB_COMPLETED,
    EVENT_JOB_REQUEUED,  EVENT_NODE_LOST,   EVENT_CONFIG_APPLIED,
};

struct metrics {
    struct replica *replica;
    struct class_metrics *classes;
    uint64_t event_counts[G_N_ELEMENTS(counted_events)];
    uint64_t outcome_counts[OUTCOME_COUNT];
};

static void count_start_or_end(struct metrics *metrics, const Waka__Event *event)
{
    const struct model *model = metrics->replica->state->model;
    uint64_t id;
    const struct job *job = job_label_parse(event->subject, &id) ? model_job(model, id) : NULL;
    if (job && event_is(event, EVENT_JOB_STARTED))
        class_metrics_see_start(metrics->classes, model, job);
    else if (job && job_outcome(job->status) < OUTCOME_COUNT)
        metrics->outcome_counts[job_outcome(job->status)]++;
}

void metrics_count(struct metrics *metrics, const Waka__Event *event)
{
    if (event_is(event, EVENT_JOB_STARTED) || event_is(event, EVENT_JOB_COMPLETED))
        count_start_or_end(metrics, event);
    for (size_t i = 0; i < G_N_ELEMENTS(counted_events); i++) {
        if (event_is(event, counted_events[i])) {
            metrics->event_counts[i]++;
            return;
        }
    }
}

Waka__JobCounts *metrics_job_counts(struct metrics *metrics, struct arena *arena)
{
    Waka__JobCounts *counts = arena_message(arena, waka__job_counts);
    counts->submitted = metrics->event_counts[0];
    counts->started = metrics->event_counts[1];
    counts->ended = metrics->outcome_counts;
    counts->n_ended = OUTCOME_COUNT;
    return counts;
}

/* The metrics */

static void expose_replication(struct exposition *out, const struct replica *replica)
{
    struct replication_status status = replication_status(replica->replication);
    g_autoptr(GArray) members = replication_members(replica->replication);
    exposition_family(out, "build_info", "Always 1, with the version of this replica.");
    exposition_sample(out, LABELS("version", program_version), 1);
    exposition_metric(out, "replica_id", "The id of this replica.", replica->id);
    exposition_metric(out, "replicas", "Members of the cluster.", members->len);
    exposition_metric(out, "has_leader", "Whether this replica knows of a leader.",
                      status.leader_id != 0);
    exposition_metric(out, "is_leader", "Whether this replica leads.", status.leading);
    exposition_metric(out, "term", "The Raft term, which rises with each election.", status.term);
    exposition_metric(out, "applied_index", "The last log entry that this replica has applied.",
                      store_position(replica->state->store).applied_index);
    exposition_metric(out, "history_missing_entries",
                      "Entries whose history has yet to be fetched.",
                      history_missing_entries(replica->history));
}

static void expose_jobs(struct exposition *out, const struct metrics *metrics)
{
    const struct model *model = metrics->replica->state->model;
    exposition_family(out, "jobs",
                      "Jobs that are queued or held, running or suspended, and lately ended.");
    exposition_sample(out, LABELS("state", "waiting"), g_tree_nnodes(model->queued));
    exposition_sample(out, LABELS("state", "active"), g_tree_nnodes(model->active));
    exposition_sample(out, LABELS("state", "completed"), g_tree_nnodes(model->completed));
    exposition_family(out, "events_total", "Events that this process has applied.");
    for (size_t i = 0; i < G_N_ELEMENTS(counted_events); i++)
        exposition_sample(out, LABELS("kind", event_name(counted_events[i])),
                          metrics->event_counts[i]);
    exposition_family(out, "jobs_ended_total", "Jobs whose end this process has applied.");
    for (Waka__Outcome outcome = OUTCOME(SUCCEEDED); outcome < OUTCOME_COUNT; outcome++)
        exposition_sample(out, LABELS("outcome", outcome_name(outcome)),
                          metrics->outcome_counts[outcome]);
    exposition_metric(out, "config_version", "The configuration in force.",
                      model->cluster->config_version);
    exposition_metric(out, "scheduler_paused",
                      "Whether no job may start: after a pause or a restore, or in test mode.",
                      !pass_may_start_jobs(model));
    class_metrics_expose(metrics->classes, model, cluster_clock_now_s(&metrics->replica->clock),
                         out);
}

static void expose_host(struct exposition *out, const struct replica *replica)
{
    exposition_seconds(out, "longest_stall_seconds",
                       "The event loop's longest turn in this process.", replica->longest_turn_ms);
    exposition_seconds(out, "clock_skew_seconds",
                       "How far this host's clock is ahead of the cluster's time.",
                       cluster_clock_skew_us(&replica->clock) / 1000);
    struct statvfs disk;
    if (statvfs(replica->settings->data, &disk) == 0) {
        exposition_metric(out, "disk_free_bytes", "Free space for the data directory.",
                          (uint64_t)disk.f_bavail * disk.f_frsize);
        exposition_metric(out, "disk_size_bytes", "Size of the data directory's file system.",
                          (uint64_t)disk.f_blocks * disk.f_frsize);
    }
    exposition_metric(out, "certificate_expiry_timestamp_seconds",
                      "When this replica's certificate expires.",
                      credentials_identity(replica->credentials)->expires_s);
    int64_t agents_expire_s = auth_agents_expire_s(replica);
    if (agents_expire_s)
        exposition_metric(out, "agent_certificate_expiry_timestamp_seconds",
                          "When the first certificate of this replica's agents expires.",
                          agents_expire_s);
}

/* The pages */

static unsigned get_metrics(const struct metrics *metrics, GString *body)
{
    const struct replica *replica = metrics->replica;
    struct exposition out = {body, replica->settings->cluster_name};
    expose_replication(&out, replica);
    expose_jobs(&out, metrics);
    resource_metrics_expose(replica->state->model, &out);
    expose_host(&out, replica);
    return MHD_HTTP_OK;
}

/* To be answered at all shows that the event loop turns. */
static unsigned get_health(const struct metrics *metrics, GString *body)
{
    g_string_append(body, "ok\n");
    return MHD_HTTP_OK;
}

static const char *why_not_ready(const struct replica *replica)
{
    if (replica->membership.leave_by_ms)
        return "this replica is stopping";
    if (!replication_status(replica->replication).leader_id)
        return "there is no leader";
    if (!replica->state->model->cluster->incarnation)
        return "this replica has no state yet";
    return NULL;
}

static unsigned get_readiness(const struct metrics *metrics, GString *body)
{
    const char *obstacle = why_not_ready(metrics->replica);
    g_string_printf(body, "%s\n", obstacle ?: "ok");
    return obstacle ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
}

static const struct metrics_page pages[] = {
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", get_metrics},
    {"/healthz", "text/plain; charset=utf-8", get_health},
    {"/readyz", "text/plain; charset=utf-8", get_readiness},
};

const struct metrics_page *metrics_page_at(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++)
        if (g_str_equal(pages[i].path, path))
            return &pages[i];
    return NULL;
}

struct metrics *metrics_new(struct replica *replica)
{
    return arena_struct(replica->arena, struct metrics, replica, class_metrics_new(replica->arena));
}

void metrics_tick(struct metrics *metrics)
{
    class_metrics_tick(metrics->classes, metrics->replica->state->model,
                       cluster_clock_now_s(&metrics->replica->clock));
}
