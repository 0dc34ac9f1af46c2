#include "cmd/lib/history/accounting_format.h"

#include <inttypes.h>

#include "sched/model/job.h"
#include "sched/resource/gres.h"
#include "sched/text/units.h"

static void append_text(struct accounting *log, const char *key, const char *text)
{
    g_string_append(log->text, key);
    g_string_append_uri_escaped(log->text, text, "/:,()[]", false);
}

static void append_duration(struct accounting *log, const char *key, int64_t duration_s)
{
    g_autofree char *text = duration_format_hours(duration_s);
    append_text(log, key, text);
}

static void begin_line(struct accounting *log, const char *type, const struct job *job)
{
    if (!*log->stamp) {
        g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(log->moment.now_s);
        g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, log->moment.zone);
        g_autofree char *stamp = g_date_time_format(local, "%m/%d/%Y %H:%M:%S");
        g_strlcpy(log->stamp, stamp, sizeof log->stamp);
    }
    g_string_append(log->text, log->stamp);
    g_string_append(log->text, type);
    g_string_append(log->text, job_label(job->id).text);
    append_text(log, job->spec->array ? "[]." : ".", log->cluster_name);
    g_string_append_c(log->text, ';');
}

static void append_hosts(struct accounting *log, const Waka__JobStatus *status)
{
    size_t count = 0;
    for (size_t i = 0; i < status->n_shares; i++) {
        const Waka__Share *share = status->shares[i];
        if (g_str_equal(share->node, GLOBAL_NODE))
            continue;
        append_text(log, count++ ? "+" : " exec_host=", share->node);
        g_string_append(log->text, "/0");
        if (share->resources->procs > 1)
            g_string_append_printf(log->text, "-%u", share->resources->procs - 1);
    }
    g_string_append_printf(log->text, " Resource_List.nodect=%zu", count);
}

/* A name within a node request, where a colon too is syntax. */
static void append_name(struct accounting *log, const char *before, const char *name)
{
    g_string_append(log->text, before);
    g_string_append_uri_escaped(log->text, name, NULL, false);
}

/* Such as `2:ppn=8:gpus=1:fast`. Returns how many GPUs that is. */
static uint64_t append_chunk(struct accounting *log, const Waka__Chunk *chunk)
{
    const Waka__Resources *unit = chunk->unit;
    uint64_t gpus = 0;
    if (*chunk->host && chunk->count == 1)
        append_name(log, "", chunk->host);
    else
        g_string_append_printf(log->text, "%u", chunk->count);
    g_string_append_printf(log->text, ":ppn=%u", unit ? unit->procs : 1);
    for (size_t i = 0; unit && i < unit->n_gres; i++) {
        /* Readers of the log know `gpus=N`, and take any other word for a feature. */
        const char *name = unit->gres[i]->name;
        g_autofree char *base = g_strndup(name, gres_base_length(name));
        append_name(log, ":", base);
        g_string_append_printf(log->text, "=%u", unit->gres[i]->count);
        if (gres_has_type(name))
            append_name(log, ":", name + strlen(base) + 1);
        if (gres_counts_as(unit->gres[i]->name, GRES_GPUS))
            gpus += (uint64_t)unit->gres[i]->count * chunk->count;
    }
    for (size_t i = 0; i < chunk->n_features; i++)
        append_name(log, ":", chunk->features[i]);
    return gpus;
}

static void append_nodes(struct accounting *log, const Waka__JobSpec *spec)
{
    uint64_t gpus = 0;
    for (size_t i = 0; i < spec->n_chunks; i++) {
        g_string_append(log->text, i ? "+" : " Resource_List.nodes=");
        gpus += append_chunk(log, spec->chunks[i]);
    }
    if (gpus)
        g_string_append_printf(log->text, " Resource_List.ngpus=%" PRIu64, gpus);
}

/* What it got, which for a request of any type of GPU says the type. */
static void append_held(struct accounting *log, const Waka__PastRun *run)
{
    for (size_t i = 0; i < run->n_gres; i++) {
        append_text(log, i ? "+" : " resources_used.gres=", run->gres[i]->name);
        g_string_append_printf(log->text, ":%u", run->gres[i]->count);
    }
}

static void append_if_set(struct accounting *log, const char *key, const char *text)
{
    if (*text)
        append_text(log, key, text);
}

static void append_resources(struct accounting *log, const Waka__JobSpec *spec)
{
    struct job_size size = job_size(spec);
    append_nodes(log, spec);
    for (size_t i = 0; i < spec->n_tokens; i++) {
        append_name(log, i ? "+" : " Resource_List.gres=", spec->tokens[i]->name);
        g_string_append_printf(log->text, ":%u", spec->tokens[i]->count);
    }
    append_if_set(log, " Resource_List.qos=", spec->qos);
    append_if_set(log, " Resource_List.advres=", spec->reservation);
    append_if_set(log, " Resource_List.partition=", spec->partition);
    append_if_set(log, " Resource_List.naccesspolicy=", node_access_name(spec->node_access));
    g_string_append_printf(log->text, " Resource_List.ncpus=%" PRIu64, size.procs);
    if (size.memory_mb)
        g_string_append_printf(log->text, " Resource_List.mem=%" PRIu64 "mb", size.memory_mb);
    if (spec->walltime_s && spec->walltime_s < DURATION_INFINITE_S)
        append_duration(log, " Resource_List.walltime=", spec->walltime_s);
}

static void append_run(struct accounting *log, const struct job *job)
{
    const Waka__JobSpec *spec = job->spec;
    append_text(log, "user=", spec->user);
    append_text(log, " group=", spec->group);
    append_if_set(log, " account=", spec->account);
    append_text(log, " jobname=", spec->name);
    append_text(log, " queue=", spec->queue);
    g_string_append_printf(log->text,
                           " ctime=%" PRId64 " qtime=%" PRId64 " etime=%" PRId64 " start=%" PRId64,
                           spec->submitted_s, spec->submitted_s,
                           spec->submitted_s + job->status->held_s, job->status->started_s);
    append_text(log, " owner=", spec->user);
    append_text(log, "@", spec->submit_host);
    append_hosts(log, job->status);
    append_resources(log, spec);
}

void accounting_queued(struct accounting *log, const struct job *job)
{
    begin_line(log, ";Q;", job);
    append_text(log, "queue=", job->spec->queue);
    g_string_append_c(log->text, '\n');
}

void accounting_started(struct accounting *log, const struct job *job)
{
    begin_line(log, ";S;", job);
    append_run(log, job);
    g_string_append_c(log->text, '\n');
}

void accounting_deleted(struct accounting *log, const struct job *job, const Waka__Event *request)
{
    begin_line(log, ";D;", job);
    append_text(log, "requestor=", request->actor);
    g_string_append_c(log->text, '\n');
}

void accounting_aborted(struct accounting *log, const struct job *job)
{
    begin_line(log, ";A;", job);
    g_string_append_c(log->text, '\n');
}

void accounting_ended(struct accounting *log, const struct job *job, const Waka__PastRun *run)
{
    bool requeued = run->outcome == WAKA__PAST_RUN__OUTCOME__OUTCOME_REQUEUED;
    begin_line(log, requeued ? ";R;" : ";E;", job);
    append_run(log, job);
    g_string_append_printf(log->text, " session=0 end=%" PRId64, run->ended_s);
    if (!requeued)
        g_string_append_printf(log->text, " Exit_status=%d", run->exit_status);
    if (run->usage) {
        append_duration(log, " resources_used.cput=", (int64_t)(run->usage->cpu_ms / 1000));
        g_string_append_printf(log->text, " resources_used.mem=%" PRIu64 "kb",
                               run->usage->memory_peak_kb);
    }
    append_held(log, run);
    append_duration(log, " resources_used.walltime=", run->elapsed_s);
    g_string_append_c(log->text, '\n');
}

uint64_t accounting_day(ProtobufCBinaryData lines)
{
    static const unsigned char digits[] = {6, 7, 8, 9, 0, 1, 3, 4}; /* Of MM/DD/YYYY. */
    uint64_t day = 0;
    for (size_t i = 0; i < sizeof digits && digits[i] < lines.len; i++)
        day = day * 10 + (lines.data[digits[i]] - '0');
    return day;
}
