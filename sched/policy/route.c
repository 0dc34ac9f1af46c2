#include "sched/policy/route.h"

#include <inttypes.h>

#include "sched/config/config.h"
#include "sched/model/job.h"
#include "sched/policy/groups.h"
#include "sched/policy/membership.h"
#include "sched/text/suggest.h"
#include "sched/text/units.h"

struct route_search {
    struct call *call;
    admission *admit;
    GHashTable *tried; /* Names of classes, so that a route that leads in a circle ends. */
    GString *refusals;
};

static const struct credential_settings *class_of(const struct call *call,
                                                  const Waka__JobSpec *spec)
{
    return config_credential(call->model->config, CREDENTIAL_CLASS, spec->queue);
}

static bool is_listed(const char *const *list, const char *name)
{
    return !list || !*list || g_strv_contains(list, name);
}

static bool refuse_unknown_class(const struct config *config, const char *name, GError **error)
{
    g_autoptr(GList) names = g_list_sort(
        g_hash_table_get_keys(config->credentials[CREDENTIAL_CLASS]), (GCompareFunc)g_strcmp0);
    struct suggestion suggestion = {.typed = name};
    suggestion_offer(&suggestion, DEFAULT_CLASS);
    for (const GList *at = names; at; at = at->next)
        if (config_has_class(config, at->data))
            suggestion_offer(&suggestion, at->data);
    if (suggestion.nearest)
        return fail(error, UNKNOWN_CLASS, "there is no class %s; did you mean %s?", name,
                    suggestion.nearest);
    return fail(error, UNKNOWN_CLASS, "there is no class %s", name);
}

static bool check_open(const struct call *call, const Waka__JobSpec *spec, bool routed,
                       GError **error)
{
    const struct credential_settings *class = class_of(call, spec);
    if (!config_has_class(call->model->config, spec->queue))
        return refuse_unknown_class(call->model->config, spec->queue, error);
    if (class->disabled)
        return fail(error, REFUSED, "class %s is disabled", spec->queue);
    if (class->routed_only && !routed)
        return fail(error, DENIED, "class %s takes jobs only through a route", spec->queue);
    if (!is_listed(class->required_users, spec->user))
        return fail(error, DENIED, "class %s is not open to %s", spec->queue, spec->user);
    if (!membership_check_required(call->model->config, spec, CREDENTIAL_CLASS, error))
        return false;

    bool in_group = false;
    for (size_t i = 0; i < group_count(spec); i++)
        in_group |= is_listed(class->required_groups, group_at(spec, i));
    /* The job may not have all of them. */
    for (size_t i = 0; i < call->caller->n_groups && g_str_equal(call->caller->user, spec->user);
         i++)
        in_group |= is_listed(class->required_groups, call->caller->groups[i]);
    return in_group ||
           fail(error, DENIED, "class %s is open to no group of %s", spec->queue, spec->user);
}

static bool refuse(const Waka__JobSpec *spec, const char *name, char *limit, char *asked,
                   GError **error)
{
    (void)fail(error, REFUSED, "%s of class %s is %s, and this job asks for %s", name, spec->queue,
               limit, asked);
    g_free(limit);
    g_free(asked);
    return false;
}

static char *count_format(uint64_t count)
{
    return g_strdup_printf("%" PRIu64, count);
}

/* As in Torque, a job that does not say how much memory it needs passes both limits on it. */
bool check_class_bounds(const struct call *call, const Waka__JobSpec *spec, GError **error)
{
    const struct credential_settings *class = class_of(call, spec);
    struct job_size size = job_size(spec);
    int64_t memory_mb = (int64_t)size.memory_mb;
    /* Each chunk's share of `mem` was rounded up. */
    if (class->memory_max_mb && memory_mb - (int64_t)size.units >= class->memory_max_mb)
        return refuse(spec, "MAX.MEM", size_format(class->memory_max_mb), size_format(memory_mb),
                      error);
    if (memory_mb && memory_mb < class->memory_min_mb)
        return refuse(spec, "MIN.MEM", size_format(class->memory_min_mb), size_format(memory_mb),
                      error);
    if (spec->walltime_s < class->walltime_min_s)
        return refuse(spec, "MIN.WCLIMIT", duration_format(class->walltime_min_s),
                      duration_format(spec->walltime_s), error);
    if ((int64_t)size.procs < class->procs_min)
        return refuse(spec, "MIN.PROC", count_format(class->procs_min), count_format(size.procs),
                      error);
    return (int64_t)size.units >= class->nodes_min ||
           refuse(spec, "MIN.NODE", count_format(class->nodes_min), count_format(size.units),
                  error);
}

void give_default_memory(const struct call *call, Waka__JobSpec *spec)
{
    struct arena *arena = call->arena;
    int64_t memory_mb = class_of(call, spec)->default_memory_mb;
    struct job_size size = job_size(spec);
    if (!memory_mb || size.memory_mb || !spec->n_chunks)
        return;
    Waka__Chunk **chunks = arena_array(arena, Waka__Chunk *, spec->n_chunks);
    for (size_t i = 0; i < spec->n_chunks; i++) {
        Waka__Chunk *chunk = chunks[i] = arena_message(arena, waka__chunk);
        *chunk = *spec->chunks[i];
        chunk->unit = arena_message(arena, waka__resources);
        *chunk->unit = *spec->chunks[i]->unit;
        chunk->unit->memory_mb =
            (memory_mb * MAX(chunk->unit->procs, 1) + size.procs - 1) / size.procs;
    }
    spec->chunks = chunks;
}

static bool offer(struct route_search *search, Waka__JobSpec *spec, bool routed, GError **error);

static bool follow_route(struct route_search *search, Waka__JobSpec *spec, GError **error)
{
    for (const char *const *name = class_of(search->call, spec)->route; *name; name++) {
        Waka__JobSpec offered = *spec;
        offered.queue = (char *)*name;
        g_autoptr(GError) refusal = NULL;
        if (g_hash_table_contains(search->tried, *name))
            continue;
        if (offer(search, &offered, true, &refusal)) {
            *spec = offered;
            return true;
        }
        if (!class_of(search->call, &offered)->route)
            g_string_append_printf(search->refusals, "; %s", refusal->message);
    }
    return fail(error, REFUSED, "no class on the route of %s takes this job%s", spec->queue,
                search->refusals->str);
}

/* A route's own limits apply too, but it settles nothing except the defaults that it has. */
static bool offer(struct route_search *search, Waka__JobSpec *spec, bool routed, GError **error)
{
    struct call *call = search->call;
    const struct credential_settings *class = class_of(call, spec);
    g_hash_table_add(search->tried, spec->queue);
    if (!check_open(call, spec, routed, error))
        return false;
    give_default_memory(call, spec);
    if (!class->route || !*class->route)
        return search->admit(call, spec, error);

    spec->walltime_s = spec->walltime_s ?: class->default_walltime_s;
    Waka__JobSpec trial = *spec;
    trial.qos = "";
    return search->admit(call, &trial, error) && follow_route(search, spec, error);
}

bool route_job(struct call *call, Waka__JobSpec *spec, admission *admit, GError **error)
{
    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) refusals = g_string_new(NULL);
    if (!*spec->queue)
        spec->queue = (char *)call->model->config->default_class;
    return offer(&(struct route_search){call, admit, tried, refusals}, spec, false, error);
}

/* Takes the defaults of the first route that leads the job to its class. */
static bool find_route(struct call *call, Waka__JobSpec *spec, admission *admit, GError **error)
{
    GHashTable *classes = call->model->config->credentials[CREDENTIAL_CLASS];
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(classes), (GCompareFunc)g_strcmp0);
    for (const GList *at = names; at; at = at->next) {
        Waka__JobSpec trial = *spec;
        trial.queue = at->data;
        if (class_of(call, &trial)->route && route_job(call, &trial, admit, NULL) &&
            g_str_equal(trial.queue, spec->queue)) {
            *spec = trial;
            return true;
        }
    }
    return fail(error, REFUSED,
                "class %s takes jobs only through a route, and none would lead this one there; "
                "name a route with -q",
                spec->queue);
}

bool route_job_again(struct call *call, Waka__JobSpec *spec, admission *admit, GError **error)
{
    if (class_of(call, spec)->routed_only)
        return check_open(call, spec, true, error) && find_route(call, spec, admit, error);
    return route_job(call, spec, admit, error);
}
