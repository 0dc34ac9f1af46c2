#include "sched/model/job_checks.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

#include "proto/error.h"
#include "sched/model/array.h"
#include "sched/model/split.h"
#include "sched/resource/features.h"
#include "sched/text/hostlist.h"

enum {
    EXPRESSION_BYTES_MAX = 1024,
    HOSTS_BYTES_MAX = 64 << 10,
};

bool job_check_text(const char *what, const char *text, size_t bytes_max, GError **error)
{
    if (strlen(text) > bytes_max)
        return fail(error, INVALID, "%s is longer than the limit of %zu bytes", what, bytes_max);
    if (!g_utf8_validate(text, -1, NULL))
        return fail(error, INVALID, "%s is not UTF-8 text", what);
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        if (g_unichar_iscntrl(g_utf8_get_char(at)))
            return fail(error, INVALID, "%s holds a control character", what);
    return true;
}

static bool check_word(const char *what, const char *word, GError **error)
{
    return job_check_text(what, word, JOB_WORD_BYTES_MAX, error);
}

static bool check_name(const char *what, const char *name, GError **error)
{
    return *name ? check_word(what, name, error) : fail(error, INVALID, "%s is empty", what);
}

bool job_check_at_most(const char *what, uint64_t amount, uint64_t limit, GError **error)
{
    return amount <= limit || fail(error, INVALID, "%s: %" PRIu64 " is over the limit of %" PRIu64,
                                   what, amount, limit);
}

static bool check_gres(Waka__Gres *const *gres, size_t count, GError **error)
{
    if (!job_check_at_most("generic resources", count, JOB_LIST_MAX, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!check_name("the name of a generic resource", gres[i]->name, error) ||
            !job_check_at_most(gres[i]->name, gres[i]->count, JOB_GRES_COUNT_MAX, error))
            return false;
        if (gres[i]->count == 0)
            return fail(error, INVALID, "the count of %s must be at least 1", gres[i]->name);
        for (size_t j = 0; j < i; j++)
            if (g_ascii_strcasecmp(gres[i]->name, gres[j]->name) == 0)
                return fail(error, INVALID, "%s is asked for twice", gres[i]->name);
    }
    return true;
}

static bool check_unit(const Waka__Resources *unit, GError **error)
{
    if (!unit)
        return true;
    return job_check_at_most("processors", unit->procs, JOB_PROCS_MAX, error) &&
           job_check_at_most("megabytes of memory", unit->memory_mb, JOB_MEMORY_MB_MAX, error) &&
           check_gres(unit->gres, unit->n_gres, error);
}

static bool check_names(const char *what, const char *each, char *const *names, size_t count,
                        size_t count_max, GError **error)
{
    for (size_t i = 0; i < MIN(count, count_max); i++)
        if (!check_name(each, names[i], error))
            return false;
    return job_check_at_most(what, count, count_max, error);
}

static bool check_features(char *const *features, size_t count, GError **error)
{
    for (size_t i = 0, choices = 0; i < MIN(count, JOB_LIST_MAX); i++) {
        const char *text = features[i];
        if ((choices += feature_is_common_choice(text)) > 1)
            return fail(error, INVALID, "a job may have only one choice of features in brackets");
        if (!(feature_is_expression(text) ? job_check_text("an expression of features", text,
                                                           EXPRESSION_BYTES_MAX, error) &&
                                                features_check_expression(text, error)
                                          : check_name("a feature", text, error)))
            return false;
    }
    return job_check_at_most("features", count, JOB_LIST_MAX, error);
}

/* No patterns: the pass would have to match each against every node. */
static bool check_hosts(const char *text, GError **error)
{
    if (!*text)
        return true;
    if (!job_check_text("a list of nodes", text, HOSTS_BYTES_MAX, error))
        return false;
    g_auto(GStrv) pieces = hostlist_split(text);
    for (char **piece = pieces; *piece; piece++)
        if (!hostlist_is_literal(*piece))
            return fail(error, INVALID, "'%s' is not a node's name, or a range such as n[1-4,7]",
                        *piece);
    g_autoptr(Hostlist) list = hostlist_parse(text, error);
    return list != NULL;
}

static bool check_host_filter(const Waka__HostFilter *filter, GError **error)
{
    return !filter || (check_hosts(filter->allowed, error) && check_hosts(filter->excluded, error));
}

static bool check_split(const Waka__Chunk *chunk, GError **error)
{
    const Waka__Split *split = chunk->split;
    const Waka__Resources *gpu = split->per_gpu;
    if (!job_check_at_most("nodes or tasks", chunk->count, JOB_UNITS_MAX, error) ||
        !job_check_at_most("GPUs", split->gpus, JOB_UNITS_MAX, error) ||
        !check_unit(split->per_node, error) || !check_unit(gpu, error) ||
        !check_names("nodes that are named", "a host name", split->included_hosts,
                     split->n_included_hosts, JOB_CHUNKS_MAX, error))
        return false;
    bool has_a_gpu = gpu && gpu->n_gres == 1 && gpu->gres[0]->count == 1;
    return (chunk->layout == WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE && !*chunk->host &&
            split->nodes_min >= MAX(split->n_included_hosts, 1) &&
            split->nodes_min <= split_most_nodes(chunk) && (!split->gpus || has_a_gpu) &&
            (!split->has_unit_per_node || chunk->count == split->nodes_min)) ||
           fail(error, INVALID, "the chunk's split over nodes contradicts itself");
}

static bool check_chunk(const Waka__Chunk *chunk, GError **error)
{
    if (chunk->count == 0)
        return fail(error, INVALID, "a chunk's count must be at least 1");
    if ((unsigned)chunk->layout > WAKA__CHUNK__LAYOUT__LAYOUT_APART)
        return fail(error, INVALID, "a chunk's layout is not one that this version knows");
    return check_word("a host name", chunk->host, error) &&
           check_features(chunk->features, chunk->n_features, error) &&
           (!chunk->split || check_split(chunk, error)) && check_unit(chunk->unit, error) &&
           job_check_at_most("processes for each processor",
                             chunk->tasks / MAX(chunk->unit ? chunk->unit->procs : 0, 1),
                             JOB_TASKS_PER_PROC_MAX, error) &&
           job_check_at_most("processes", (uint64_t)chunk->tasks * chunk->count, JOB_PROCS_MAX,
                             error);
}

static bool check_each_chunk(Waka__Chunk *const *chunks, size_t count, GError **error)
{
    for (size_t i = 0; i < MIN(count, JOB_CHUNKS_MAX); i++) {
        const Waka__HostFilter *filter = chunks[i]->host_filter;
        if (count > 1 && chunks[i]->split)
            return fail(error, INVALID, "a chunk with a split over nodes must be the only one");
        if (!check_chunk(chunks[i], error) ||
            ((i == 0 || filter != chunks[0]->host_filter) && !check_host_filter(filter, error)))
            return false;
    }
    return job_check_at_most("chunks", count, JOB_CHUNKS_MAX, error);
}

bool job_check_request(const Waka__JobSpec *spec, GError **error)
{
    const Waka__ResourceRequest *request = spec->request;
    if (!request)
        return true;
    return check_each_chunk(request->groups, request->n_groups, error) &&
           job_check_at_most("nodes or tasks", MAX(request->tasks, request->nodes_min),
                             JOB_UNITS_MAX, error) &&
           check_unit(request->per_task, error) && check_unit(request->per_node, error) &&
           check_unit(request->per_job, error) &&
           job_check_at_most("megabytes of memory", request->memory_per_proc_mb, JOB_MEMORY_MB_MAX,
                             error) &&
           check_gres(request->gres, request->n_gres, error) &&
           check_unit(request->per_gpu, error) &&
           job_check_at_most("tasks for each GPU", request->tasks_per_gpu, JOB_UNITS_MAX, error) &&
           check_features(request->features, request->n_features, error) &&
           check_host_filter(request->host_filter, error) &&
           check_hosts(request->included_hosts, error) &&
           check_names("hosts", "a host name", request->hosts, request->n_hosts, JOB_CHUNKS_MAX,
                       error);
}

bool job_check_tokens(const Waka__JobSpec *spec, GError **error)
{
    return check_gres(spec->tokens, spec->n_tokens, error);
}

bool job_check_node_access(const Waka__JobSpec *spec, GError **error)
{
    return (unsigned)spec->node_access <= WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_TASK ||
           fail(error, INVALID, "the node access policy is not one that this version knows");
}

bool job_check_resource_list(const Waka__JobSpec *spec, GError **error)
{
    return job_check_text("the resource list", spec->resource_list, JOB_SPEC_BYTES_MAX, error);
}

/* A sum is checked only once the limits before it show that it cannot have overflowed. */
bool job_check_chunks(const Waka__JobSpec *spec, GError **error)
{
    if (!check_each_chunk(spec->chunks, spec->n_chunks, error))
        return false;
    struct job_size size = job_size(spec);
    return job_check_at_most("nodes or tasks", size.units, JOB_UNITS_MAX, error) &&
           job_check_at_most("processors", size.procs, JOB_PROCS_MAX, error) &&
           job_check_at_most("megabytes of memory", size.memory_mb, JOB_MEMORY_MB_MAX, error);
}

static bool check_no_nul(const char *what, ProtobufCBinaryData bytes, GError **error)
{
    return !bytes.len || !memchr(bytes.data, '\0', bytes.len) ||
           fail(error, INVALID, "%s holds a NUL", what);
}

static bool check_path(const char *what, ProtobufCBinaryData path, GError **error)
{
    if (path.len >= PATH_MAX)
        return fail(error, INVALID, "%s is longer than the limit of %d bytes", what, PATH_MAX - 1);
    if (path.len && path.data[0] != '/')
        return fail(error, INVALID, "%s must begin with /", what);
    return check_no_nul(what, path, error);
}

bool job_check_launch(const Waka__JobSpec *spec, GError **error)
{
    const Waka__Launch *launch = spec->launch;
    if (!launch)
        return true;
    if ((unsigned)launch->join > WAKA__LAUNCH__JOIN__JOIN_INTO_ERROR)
        return fail(error, INVALID, "the way of joining output is not one that this version knows");
    if ((unsigned)launch->dialect > DIALECT(SLURM))
        return fail(error, INVALID, "the dialect is not one that this version knows");
    for (size_t i = 0; i < launch->n_arguments; i++)
        if (!check_no_nul("an argument", launch->arguments[i], error))
            return false;
    return check_path("the script's path", launch->script_path, error) &&
           check_path("the input file", launch->input_path, error) &&
           check_path("the directory of submission", launch->submit_directory, error) &&
           check_path("the starting directory", launch->start_directory, error) &&
           check_path("the output path", launch->output_path, error) &&
           check_path("the error path", launch->error_path, error) &&
           check_path("the shell", launch->shell, error);
}

bool job_check_environment(ProtobufCBinaryData environment, GError **error)
{
    if (!job_check_at_most("bytes of environment", environment.len, JOB_ENVIRONMENT_BYTES_MAX,
                           error))
        return false;
    if (environment.len && environment.data[environment.len - 1] != '\0')
        return fail(error, INVALID, "each entry of the environment must end with a NUL");
    for (size_t at = 0; at < environment.len;) {
        const char *entry = (const char *)environment.data + at;
        if (*entry == '=' || !strchr(entry, '='))
            return fail(error, INVALID, "each entry of the environment must be NAME=VALUE");
        at += strlen(entry) + 1;
    }
    return true;
}

bool job_check_mail_address(const char *address, GError **error)
{
    static const char allowed[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "@._+-='";
    return (*address && *address != '-' && !address[strspn(address, allowed)] &&
            strlen(address) <= JOB_WORD_BYTES_MAX) ||
           fail(error, INVALID, "'%s' is not a mail address such as ann@example.org", address);
}

bool job_check_mail(const Waka__JobSpec *spec, GError **error)
{
    const Waka__Mail *mail = spec->mail;
    if (!mail)
        return true;
    for (size_t i = 0; i < mail->n_recipients; i++)
        if (!job_check_mail_address(mail->recipients[i], error))
            return false;
    return job_check_at_most("recipients of mail", mail->n_recipients, JOB_RECIPIENTS_MAX, error);
}

bool job_check_termination(const Waka__JobSpec *spec, GError **error)
{
    const Waka__Termination *asked = spec->termination;
    if (!asked)
        return true;
    if (asked->warning_signal >= NSIG ||
        (unsigned)asked->warning_target > WAKA__TERMINATION__TARGET__TARGET_ALL)
        return fail(error, INVALID, "there is no such warning signal, or no such target");
    if (!job_check_at_most("seconds of warning", asked->warning_s, INT32_MAX, error) ||
        !job_check_at_most("seconds of kill delay", asked->kill_delay_s, INT32_MAX, error))
        return false;
    int64_t needed_s = asked->warning_s + asked->kill_delay_s;
    return !spec->walltime_s || needed_s < spec->walltime_s ||
           fail(
               error, INVALID,
               "its warning and kill delay take %ld s, which leaves nothing of a walltime of %ld s",
               (long)needed_s, (long)spec->walltime_s);
}

bool job_check_array(const Waka__JobSpec *spec, GError **error)
{
    const Waka__ArraySpec *array = spec->array;
    if (!array)
        return true;
    if (!array->step || array->step > JOB_INDEX_MAX || array->offset >= array->step ||
        !ranges_pieces(array->places) ||
        !ranges_are_valid(array->places, (JOB_INDEX_MAX - array->offset) / array->step))
        return fail(error, INVALID, "an array needs rising ranges of indices from 0 to %u",
                    JOB_INDEX_MAX);
    if (array->has_plain_ids &&
        !job_check_at_most("members of an array", ranges_count(array->places), ARRAY_PLAIN_IDS_MAX,
                           error))
        return false;
    if (array->n_exceptions)
        return fail(error, INVALID, "only the leader sets an array's exceptions");
    return job_check_at_most("ranges in an array", ranges_pieces(array->places), ARRAY_RANGES_MAX,
                             error);
}

static bool check_condition(const Waka__Condition *condition, GError **error)
{
    Waka__Condition__Kind kind = condition->kind;
    if ((unsigned)kind > CONDITION(ENDED) && kind != CONDITION(LEFT_QUEUE))
        return fail(error, INVALID, "a dependency is of no kind that this version knows");
    if (condition->by_index && (condition->count || condition->delay_s ||
                                (kind != CONDITION(SUCCEEDED) && kind != CONDITION(ENDED))))
        return fail(error, INVALID, "a member can wait only for its counterpart to succeed or end");
    return job_check_at_most("seconds of a dependency's delay", condition->delay_s, INT32_MAX,
                             error);
}

static bool check_conditions(Waka__Condition *const *conditions, size_t count, GError **error)
{
    size_t delays = 0, by_index = 0;
    for (size_t i = 0; i < count; i++) {
        if (!check_condition(conditions[i], error))
            return false;
        delays += conditions[i]->delay_s != 0;
        by_index += conditions[i]->by_index;
    }
    return job_check_at_most("dependencies", count, JOB_CONDITIONS_MAX, error) &&
           job_check_at_most("dependencies with a delay", delays, JOB_LIST_MAX, error) &&
           job_check_at_most("arrays that are waited for by index", by_index,
                             JOB_CONDITIONS_BY_INDEX_MAX, error);
}

bool job_check_dependencies(const Waka__Dependencies *asked, GError **error)
{
    if (!asked)
        return true;
    size_t patterns = 0;
    for (size_t i = 0; i < asked->n_names; i++) {
        uint64_t id;
        patterns += !job_label_parse(asked->names[i], &id);
        if (!check_name("the name of a job to wait for", asked->names[i], error))
            return false;
    }
    if (asked->any && (asked->n_names || asked->n_names_by_index || asked->expected))
        return fail(error, INVALID, "alternatives may only be jobs' ids and singleton");
    return check_names("arrays that are waited for by index", "the name of a job to wait for",
                       asked->names_by_index, asked->n_names_by_index, JOB_CONDITIONS_BY_INDEX_MAX,
                       error) &&
           check_conditions(asked->after, asked->n_after, error) &&
           check_conditions(asked->before, asked->n_before, error) &&
           job_check_at_most("dependencies", MAX(asked->expected, asked->n_names),
                             JOB_CONDITIONS_MAX, error) &&
           job_check_at_most("names of jobs to wait for", patterns, JOB_AWAITED_NAMES_MAX, error);
}
