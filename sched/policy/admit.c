#include "sched/policy/admit.h"

#include <string.h>

#include "sched/policy/access.h"
#include "sched/policy/route.h"
#include "sched/policy/terms.h"

/* Maui's 99:23:59:59. */
#define LAST_RESORT_WALLTIME_S (100 * 24 * 3600 - 1)

static bool refuse_access(const char *what, const char *name, struct access access, GError **error)
{
    g_autofree char *list = g_strjoinv(", ", (char **)access.names);
    return fail(error, REFUSED, "no access to %s %s; %s%s", what, name,
                *list ? "this job may have " : "none is open to this job", list);
}

static bool settle_qos(struct call *call, Waka__JobSpec *spec, GError **error)
{
    const char *names[CREDENTIAL_KINDS];
    names_of_spec(spec, names);
    struct access access = access_to_qos(call->arena, call->model->config, names);
    const char *usual = access.preferred ? access.preferred : DEFAULT_NAME;
    if (!*spec->qos)
        spec->qos = arena_printf(call->arena, "%s", usual);
    return strcmp(spec->qos, usual) == 0 || access_allows(access, spec->qos) ||
           refuse_access("QOS", spec->qos, access, error);
}

static bool check_partition(const Waka__JobSpec *spec, const struct standing *standing,
                            GError **error)
{
    struct access access = {standing->partitions};
    if (!*spec->partition || strcmp(spec->partition, "ALL") == 0)
        return !access.names || *access.names || refuse_access("any", "partition", access, error);
    g_auto(GStrv) choices = g_strsplit(spec->partition, ":", -1);
    for (char **name = choices; *name; name++)
        if (access_allows(access, *name))
            return true;
    return refuse_access("partition", spec->partition, access, error);
}

static void add_feature(struct arena *arena, Waka__Chunk *chunk, const char *feature)
{
    for (size_t i = 0; i < chunk->n_features; i++)
        if (strcmp(chunk->features[i], feature) == 0)
            return;
    arena_append(arena, chunk, features, arena_printf(arena, "%s", feature));
}

static Waka__Chunk *settled_chunk(struct arena *arena, const Waka__Chunk *given,
                                  const struct credential_settings *class)
{
    Waka__Chunk *chunk = arena_message(arena, waka__chunk);
    *chunk = *given;
    chunk->count = MAX(chunk->count, 1);
    chunk->unit = arena_message(arena, waka__resources);
    if (given->unit)
        *chunk->unit = *given->unit;
    if (chunk->unit->procs == 0 && chunk->layout == WAKA__CHUNK__LAYOUT__LAYOUT_NODES)
        chunk->unit->procs = class->default_tasks_per_node;
    chunk->unit->procs = MAX(chunk->unit->procs, 1);

    chunk->features = NULL;
    chunk->n_features = 0;
    for (size_t i = 0; i < given->n_features; i++)
        add_feature(arena, chunk, given->features[i]);
    for (const char *const *feature = class->default_features; feature && *feature; feature++)
        add_feature(arena, chunk, *feature);
    return chunk;
}

static void settle_chunks(struct call *call, Waka__JobSpec *spec)
{
    static const Waka__Chunk one_node = WAKA__CHUNK__INIT;
    const struct credential_settings *class =
        config_credential(call->model->config, CREDENTIAL_CLASS, spec->queue);
    size_t count = MAX(spec->n_chunks, 1);
    Waka__Chunk **chunks = arena_array(call->arena, Waka__Chunk *, count);
    for (size_t i = 0; i < count; i++)
        chunks[i] = settled_chunk(call->arena, spec->n_chunks ? spec->chunks[i] : &one_node, class);
    spec->chunks = chunks;
    spec->n_chunks = count;
}

/* Where nothing gives a default, a job gets the longest walltime that it may have. */
static int64_t default_walltime_s(const struct terms *terms, GArray *job_bounds)
{
    int64_t walltime_s = 0;
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS && !walltime_s; kind++)
        walltime_s = terms->credentials[kind]->settings->default_walltime_s;
    if (!walltime_s)
        walltime_s = LAST_RESORT_WALLTIME_S;
    for_each_bound (bound, job_bounds)
        if (bound->measure == MEASURE_WALLTIME_S)
            walltime_s = MIN(walltime_s, bound->hard);
    return walltime_s;
}

/* A job may be stricter about sharing than its class and QOS, but no looser. */
static void settle_placement(Waka__JobSpec *spec, const struct terms *terms)
{
    spec->node_access =
        MAX(spec->node_access, terms->credentials[CREDENTIAL_CLASS]->settings->node_access);
    if (terms->standing.flags & FLAG_DEDICATED)
        spec->node_access = MAX(spec->node_access, WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB);
    for (size_t i = 0; i < spec->n_chunks && terms->standing.flags & FLAG_IGNORE_HOSTLIST; i++)
        spec->chunks[i]->host = "";
}

static bool check_amount(const struct bound *bound, int64_t wanted, GError **error)
{
    if (wanted <= bound->hard)
        return true;
    g_autofree char *limit = bound_format_amount(bound, bound->hard);
    g_autofree char *amount = bound_format_amount(bound, wanted);
    g_autofree char *quota = bound->rule ? g_strdup_printf("quota %s on ", bound->rule) : NULL;
    return fail(error, REFUSED, "%s%s of %s is %s, and this job alone needs %s (%s)",
                quota ? quota : "", bound->name, bound->subject, limit, amount, bound->origin);
}

/* A quota of nothing is how Grid Engine sites drain a cluster: its jobs wait. */
static bool check_bounds(const struct claim *claim, GArray *bounds, GError **error)
{
    for_each_bound (bound, bounds) {
        int64_t wanted =
            bound->gres ? bound_rate(bound, claim) : claim_amount(claim, bound->measure);
        if (!(bound->rule && bound->hard == 0) && !check_amount(bound, wanted, error))
            return false;
    }
    return true;
}

static bool check_procs_per_node(const struct claim *claim, GError **error)
{
    const struct limit *limit =
        &terms_of(claim)->credentials[CREDENTIAL_CLASS]->settings->procs_per_node;
    g_autofree char *subject = g_strconcat("class ", claim->spec->queue, NULL);
    struct bound bound = {
        .hard = limit->hard, .name = limit->name, .subject = subject, .origin = limit->origin};
    for (size_t i = 0; i < claim->spec->n_chunks && limit->set; i++)
        if (!check_amount(&bound, claim->spec->chunks[i]->unit->procs, error))
            return false;
    return true;
}

static struct policy *policy_kept_in(struct arena *arena, const struct model *model)
{
    return arena_keep(arena, policy_for_admission(model), (GDestroyNotify)policy_free);
}

/* Working out a user's terms is a fifth of a submission, so the jobs of one entry share them. */
static struct policy *policy_of_call(struct call *call)
{
    struct draft *draft = call->draft;
    if (!draft)
        return policy_kept_in(call->arena, call->model);
    if (!draft->admission_policy ||
        draft->admission_policy->config_changes != draft->model->config_changes)
        draft->admission_policy = policy_kept_in(draft->arena, draft->model);
    draft->admission_policy->size.known = false;
    return draft->admission_policy;
}

bool policy_admit_with_qos(struct call *call, Waka__JobSpec *spec, GError **error)
{
    settle_chunks(call, spec);
    struct claim claim = policy_claim(policy_of_call(call), spec);
    const struct terms *terms = terms_of(&claim);
    g_autoptr(GArray) job_bounds = bounds_on_each_job(terms);
    if (spec->walltime_s == 0)
        spec->walltime_s = claim.walltime_s = default_walltime_s(terms, job_bounds);
    settle_placement(spec, terms);

    return check_partition(spec, claim.standing, error) && check_class_bounds(call, spec, error) &&
           check_bounds(&claim, job_bounds, error) && check_procs_per_node(&claim, error) &&
           check_bounds(&claim, terms->bounds[BOUND_RUNNING], error) &&
           check_bounds(&claim, terms->bounds[BOUND_IDLE], error);
}

bool policy_admit_to_class(struct call *call, Waka__JobSpec *spec, GError **error)
{
    return settle_qos(call, spec, error) && policy_admit_with_qos(call, spec, error);
}

bool policy_admit(struct call *call, Waka__JobSpec *spec, GError **error)
{
    return route_job(call, spec, policy_admit_to_class, error);
}

bool policy_admit_smallest(struct call *call, Waka__JobSpec *spec, GError **error)
{
    const struct config *config = call->model->config;
    const struct credential_settings *class = config_credential(
        config, CREDENTIAL_CLASS, *spec->queue ? spec->queue : config->default_class);
    Waka__Chunk *chunk = arena_message(call->arena, waka__chunk);
    chunk->layout = WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE;
    chunk->count = MAX(MAX(class->procs_min, class->nodes_min), 1);
    chunk->unit = arena_message(call->arena, waka__resources);
    chunk->unit->procs = 1;
    arena_append(call->arena, spec, chunks, chunk);
    spec->walltime_s = MAX(class->walltime_min_s, 1);
    return policy_admit(call, spec, error);
}
