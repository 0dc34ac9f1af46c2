#include "sched/policy/route.h"

#include "sched/policy/class_sizes.h"
#include "sched/policy/groups.h"
#include "sched/policy/membership.h"
#include "sched/text/suggest.h"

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
    class_sizes_give_defaults(call, spec);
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
