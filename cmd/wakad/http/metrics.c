#include "cmd/wakad/http/metrics.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <sys/statvfs.h>

#include "cmd/wakad/auth.h"
#include "cmd/wakad/history/history.h"
#include "cmd/wakad/replica.h"
#include "proto/base/idioms.h"
#include "proto/base/version.h"
#include "proto/job_id.h"
#include "sched/model/outcome.h"
#include "store/store.h"

static const enum event_kind counted_events[] = {
    EVENT_JOB_SUBMITTED, EVENT_JOB_STARTED, EVENT_JOB_COMPLETED,
    EVENT_JOB_REQUEUED,  EVENT_NODE_LOST,   EVENT_CONFIG_APPLIED,
};

struct metrics {
    struct replica *replica;
    uint64_t event_counts[G_N_ELEMENTS(counted_events)];
    uint64_t outcome_counts[OUTCOME_COUNT];
};

static void count_outcome(struct metrics *metrics, const char *label)
{
    uint64_t id;
    const struct job *job =
        job_label_parse(label, &id) ? model_job(metrics->replica->state->model, id) : NULL;
    if (job && job_outcome(job->status) < OUTCOME_COUNT)
        metrics->outcome_counts[job_outcome(job->status)]++;
}

void metrics_count(struct metrics *metrics, const Waka__Event *event)
{
    if (event_is(event, EVENT_JOB_COMPLETED))
        count_outcome(metrics, event->subject);
    for (size_t i = 0; i < G_N_ELEMENTS(counted_events); i++) {
        if (event_is(event, counted_events[i])) {
            metrics->event_counts[i]++;
            return;
        }
    }
}

/* Prometheus's text format */

struct exposition {
    GString *text;
    const char *cluster; /* Escaped. */
    const char *family;
};

static void family(struct exposition *out, const char *name, const char *help)
{
    out->family = name;
    g_string_append_printf(out->text, "# HELP waka_%s %s\n# TYPE waka_%s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

/* `label` may be NULL. */
static void sample(struct exposition *out, const char *label, const char *text, uint64_t value)
{
    g_string_append_printf(out->text, "waka_%s{cluster=\"%s\"", out->family, out->cluster);
    if (label)
        g_string_append_printf(out->text, ",%s=\"%s\"", label, text);
    g_string_append_printf(out->text, "} %" PRIu64 "\n", value);
}

static void metric(struct exposition *out, const char *name, const char *help, uint64_t value)
{
    family(out, name, help);
    sample(out, NULL, NULL, value);
}

/* The metrics */

static void expose_replication(struct exposition *out, const struct replica *replica)
{
    struct replication_status status = replication_status(replica->replication);
    g_autoptr(GArray) members = replication_members(replica->replication);
    family(out, "build_info", "Always 1, with the version of this replica.");
    sample(out, "version", program_version, 1);
    metric(out, "replica_id", "The id of this replica.", replica->id);
    metric(out, "replicas", "Members of the cluster.", members->len);
    metric(out, "has_leader", "Whether this replica knows of a leader.", status.leader_id != 0);
    metric(out, "is_leader", "Whether this replica leads.", status.leading);
    metric(out, "term", "The Raft term, which rises with each election.", status.term);
    metric(out, "applied_index", "The last log entry that this replica has applied.",
           store_position(replica->state->store).applied_index);
    metric(out, "history_missing_entries", "Entries whose history has yet to be fetched.",
           history_missing_entries(replica->history));
}

static void expose_jobs(struct exposition *out, const struct metrics *metrics)
{
    const struct model *model = metrics->replica->state->model;
    family(out, "jobs", "Jobs that are queued or held, running or suspended, and lately ended.");
    sample(out, "state", "waiting", g_tree_nnodes(model->queued));
    sample(out, "state", "active", g_tree_nnodes(model->active));
    sample(out, "state", "completed", g_tree_nnodes(model->completed));
    family(out, "events_total", "Events that this process has applied.");
    for (size_t i = 0; i < G_N_ELEMENTS(counted_events); i++)
        sample(out, "kind", event_name(counted_events[i]), metrics->event_counts[i]);
    family(out, "jobs_ended_total", "Jobs whose end this process has applied.");
    for (Waka__Outcome outcome = OUTCOME(SUCCEEDED); outcome < OUTCOME_COUNT; outcome++)
        sample(out, "outcome", outcome_name(outcome), metrics->outcome_counts[outcome]);
    metric(out, "config_version", "The configuration in force.", model->cluster->config_version);
}

static uint64_t procs_in_use(const struct node *node)
{
    uint64_t procs = 0;
    for (unsigned i = 0; i < node->tenants->len; i++) {
        const struct node_job *tenant = &g_array_index(node->tenants, struct node_job, i);
        if (tenant->job->status->state == STATE(RUNNING))
            procs += tenant->resources->procs;
    }
    return procs;
}

static void expose_nodes(struct exposition *out, const struct model *model)
{
    uint64_t up = 0, offline = 0, lost = 0, powered_down = 0, procs = 0, used_procs = 0;
    for (unsigned i = 0; i < model->nodes->len; i++) {
        const struct node *node = model_node_at(model, i);
        used_procs += procs_in_use(node);
        powered_down += node->record->power && !node->record->lost;
        if (node->record->offline || *node->profile->shortfall) {
            offline++;
        } else if (node->record->lost) {
            lost++;
        } else {
            up++;
            procs += node->profile->capacity->procs;
        }
    }
    family(out, "nodes", "Nodes by state. One that was taken offline is not counted as lost.");
    sample(out, "state", "up", up);
    sample(out, "state", "offline", offline);
    sample(out, "state", "lost", lost);
    metric(out, "nodes_powered_down", "Nodes that power saving has switched off. They count as up.",
           powered_down);
    metric(out, "processors", "Processors of the nodes that are up.", procs);
    metric(out, "processors_used", "Processors that running jobs hold.", used_procs);
}

static void seconds(struct exposition *out, const char *name, const char *help, int64_t ms)
{
    family(out, name, help);
    g_string_append_printf(out->text, "waka_%s{cluster=\"%s\"} %.3f\n", name, out->cluster,
                           ms / 1000.0);
}

static void expose_host(struct exposition *out, const struct replica *replica)
{
    seconds(out, "longest_stall_seconds", "The event loop's longest turn in this process.",
            replica->loop_lag.longest_ms);
    seconds(out, "clock_skew_seconds", "How far this host's clock is ahead of the cluster's time.",
            cluster_clock_skew_us(&replica->clock) / 1000);
    struct statvfs disk;
    if (statvfs(replica->settings->data, &disk) == 0) {
        metric(out, "disk_free_bytes", "Free space for the data directory.",
               (uint64_t)disk.f_bavail * disk.f_frsize);
        metric(out, "disk_size_bytes", "Size of the data directory's file system.",
               (uint64_t)disk.f_blocks * disk.f_frsize);
    }
    metric(out, "certificate_expiry_timestamp_seconds", "When this replica's certificate expires.",
           credentials_identity(replica->credentials)->expires_s);
    int64_t agents_expire_s = auth_agents_expire_s(replica);
    if (agents_expire_s)
        metric(out, "agent_certificate_expiry_timestamp_seconds",
               "When the first certificate of this replica's agents expires.", agents_expire_s);
}

/* The pages */

static unsigned get_metrics(const struct metrics *metrics, GString *body)
{
    const struct replica *replica = metrics->replica;
    g_autofree char *cluster = g_uri_escape_string(replica->settings->cluster_name, NULL, true);
    struct exposition out = {body, cluster};
    expose_replication(&out, replica);
    expose_jobs(&out, metrics);
    expose_nodes(&out, replica->state->model);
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
    return new_struct(struct metrics, replica);
}
