#include "sched/rules/node/sisters.h"

#include <string.h>

#include "proto/base/job_names.h"
#include "proto/job_id.h"
#include "proto/message.h"
#include "sched/lifecycle/run_end.h"

static bool is_active(const Waka__JobStatus *status)
{
    return status->state == STATE(RUNNING) || status->state == STATE(SUSPENDED);
}

const Waka__Sisters *run_sisters(const Waka__JobStatus *status)
{
    bool current = status->sisters && status->sisters->attempt == status->attempt;
    return current && is_active(status) ? status->sisters : NULL;
}

bool run_is_held_by(const struct job *job, const char *node_name)
{
    const Waka__Sisters *sisters = run_sisters(job->status);
    if (run_is_on(job, node_name))
        return !sisters || !sisters->script_ended;
    for (size_t i = 0; sisters && i < sisters->n_nodes; i++)
        if (g_str_equal(sisters->nodes[i], node_name))
            return true;
    return false;
}

static void put_sisters(struct draft *draft, const struct job *job, Waka__Sisters *sisters)
{
    Waka__JobStatus status = *job->status;
    status.sisters = sisters;
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}

static void add_usage(Waka__RunUsage *sum, const Waka__RunUsage *part)
{
    if (!part)
        return;
    sum->cpu_ms += part->cpu_ms;
    sum->memory_peak_kb += part->memory_peak_kb;
    sum->wall_ms = MAX(sum->wall_ms, part->wall_ms);
}

static void end_whole_run(struct draft *draft, const struct job *job, const Waka__Sisters *sisters)
{
    Waka__RunReport whole = WAKA__RUN_REPORT__INIT;
    whole.exit_status = sisters->exit_status;
    whole.note = sisters->note;
    whole.unprompted = sisters->unprompted;
    whole.usage = sisters->usage;
    run_end(draft, job, &whole);
}

void run_end_on(struct draft *draft, const struct job *job, const char *node_name,
                const Waka__RunReport *report)
{
    const Waka__Sisters *before = run_sisters(job->status);
    if (!before) {
        run_end(draft, job, report);
        return;
    }
    Waka__RunUsage usage = WAKA__RUN_USAGE__INIT;
    add_usage(&usage, before->usage);
    add_usage(&usage, report->usage);
    g_autofree char **nodes = g_new(char *, before->n_nodes);
    Waka__Sisters sisters = *before;
    sisters.usage = &usage;
    sisters.nodes = nodes;
    sisters.n_nodes = 0;
    for (size_t i = 0; i < before->n_nodes; i++)
        if (!g_str_equal(before->nodes[i], node_name))
            nodes[sisters.n_nodes++] = before->nodes[i];
    if (run_is_on(job, node_name)) {
        sisters.script_ended = true;
        sisters.exit_status = report->exit_status;
        sisters.note = report->note;
        sisters.unprompted = report->unprompted;
    }

    if (sisters.script_ended && !sisters.n_nodes) {
        end_whole_run(draft, job, &sisters);
        return;
    }
    put_sisters(draft, job, &sisters);
    if (!sisters.script_ended && report->exit_status == RUN_LOST)
        run_lose_sister(draft, job, node_name);
    else if (!sisters.script_ended)
        run_fail_on_sister(draft, job, node_name, report);
}

static const struct job *find_own_job(const struct call *call, uint64_t id, GError **error)
{
    const struct job *job = model_job(call->model, id);
    if (!job)
        (void)fail(error, NOT_FOUND, "there is no job %s", job_label(id).text);
    else if (!g_str_equal(job->spec->user, call->caller->user))
        (void)fail(error, DENIED, "only its owner may reach job %s on its nodes",
                   job_label(id).text);
    else
        return job;
    return NULL;
}

static bool check_running(const struct job *job, GError **error)
{
    const Waka__Sisters *sisters = run_sisters(job->status);
    return (is_active(job->status) && !job->status->stop && !(sisters && sisters->script_ended)) ||
           fail(error, WRONG_STATE, "job %s is not running", job_label(job->id).text);
}

bool sisters_spread(struct call *call, GError **error)
{
    const struct job *job = find_own_job(call, call->request->node->spread->id, error);
    if (!job || !check_running(job, error))
        return false;
    if (run_sisters(job->status))
        return true;
    Waka__Sisters *sisters = arena_message(call->arena, waka__sisters);
    sisters->attempt = job->status->attempt;
    for (size_t i = 1; i < job->status->n_shares; i++)
        if (!g_str_equal(job->status->shares[i]->node, GLOBAL_NODE))
            arena_append(call->arena, sisters, nodes, job->status->shares[i]->node);
    put_sisters(call->draft, job, sisters);
    return true;
}

static void name_output(struct call *call, const struct job *job, Waka__Passage *passage)
{
    struct job_stream stream =
        job_stream(call->arena, job->id, job->spec, passage->purpose == REACH(ERRORS) ? 'e' : 'o');
    passage->user = job->spec->user;
    passage->path = binary_of_string(stream.path);
    passage->name = binary_of_string(stream.name);
    passage->suffix = binary_of_string(stream.suffix);
}

static bool is_short_for(const char *word, const char *name)
{
    size_t length = strlen(word);
    return g_ascii_strncasecmp(word, name, length) == 0 && (!name[length] || name[length] == '.');
}

/* mpirun drops the domain from a node's name, and `hostname -f` may add one. */
static const char *node_meant(const struct call *call, const struct job *job, const char *word)
{
    for (size_t i = 0; i < job->status->n_shares && !model_node(call->model, word); i++) {
        const char *name = job->status->shares[i]->node;
        if (is_short_for(word, name) || is_short_for(name, word))
            return name;
    }
    return word;
}

bool sisters_reach(struct call *call, GError **error)
{
    const Waka__Reach *reach = call->request->node->reach;
    const struct job *job = find_own_job(call, reach->job, error);
    if (!job)
        return false;
    if ((unsigned)reach->purpose > REACH(ERRORS))
        return fail(error, UNSUPPORTED, "this server does not know that purpose");
    bool reads = reach->purpose >= REACH(OUTPUT);
    if (!reads && !check_running(job, error))
        return false;
    if (!job->status->n_shares)
        return fail(error, WRONG_STATE, "job %s has not started", job_label(job->id).text);
    const char *name =
        reads || !*reach->node ? job->status->shares[0]->node : node_meant(call, job, reach->node);
    const struct node *node = model_node(call->model, name);
    if (node && !reads && !run_is_on(job, name) && !run_sisters(job->status))
        return fail(error, REFUSED, "job %s has not been spread to its other nodes",
                    job_label(job->id).text);
    if (!node || !(reads || run_is_held_by(job, name)))
        return fail(error, INVALID, "job %s does not run on %.253s", job_label(job->id).text, name);
    if (node->record->lost || !*node->record->address)
        return fail(error, WRONG_STATE, "node %s is down", name);

    Waka__Passage *passage = arena_message(call->arena, waka__passage);
    passage->job = job->id;
    passage->attempt = job->status->attempt;
    passage->node = node->record->name;
    passage->address = node->record->address;
    passage->purpose = reach->purpose;
    if (reads)
        name_output(call, job, passage);
    oneof_set(call->reply->node, reach, passage);
    return true;
}
