#include "sched/policy/submit_limits.h"

#include <inttypes.h>

#include "sched/config/named_limits.h"
#include "sched/model/class_choices.h"
#include "sched/model/job_counts.h"
#include "sched/policy/groups.h"
#include "sched/policy/internal.h"

/* One limit, as it binds one combination of credentials. */
struct submit_limit {
    const struct limit *limit;
    char *subject; /* Such as "user ann in class gpu", which is also its key among the counts. */
    bool is_users;
};

static void clear_limit(void *limit)
{
    g_free(((struct submit_limit *)limit)->subject);
}

static void add_limit(GArray *limits, const struct config *config, struct credential_name holder,
                      struct limit_target target)
{
    const struct credential_settings *settings =
        config_credential(config, holder.kind, holder.name);
    if (!settings->named_limits)
        return;
    g_autoptr(GPtrArray) found = named_limits_of(settings, NAMED_SUBMITTED, target);
    const char *kind = credential_kind_name(holder.kind);
    for_each_named_limit (named, found) {
        struct submit_limit limit = {
            &named->limit,
            target.name ? g_strdup_printf("%s %s in %s %s", credential_kind_name(target.kind),
                                          target.name, kind, holder.name)
                        : g_strdup_printf("%s %s", kind, holder.name),
            holder.kind == CREDENTIAL_USER || target.kind == CREDENTIAL_USER};
        g_array_append_val(limits, limit);
    }
}

static GArray *find_limits(const struct config *config, const Waka__JobSpec *spec)
{
    GArray *limits = g_array_new(false, false, sizeof(struct submit_limit));
    g_array_set_clear_func(limits, clear_limit);
    size_t count;
    g_autofree struct credential_name *holders =
        job_credentials_named(config, spec, counted_group(config, spec), &count);
    for (size_t i = 0; i < count; i++) {
        add_limit(limits, config, holders[i], WHOLE_CREDENTIAL);
        for (enum credential_kind kind = CREDENTIAL_USER; kind <= CREDENTIAL_GROUP; kind++)
            add_limit(limits, config, holders[i], (struct limit_target){kind, holders[kind].name});
    }
    return limits;
}

static void add_keys(GPtrArray *keys, const struct config *config, Waka__JobSpec spec)
{
    g_autoptr(GArray) limits = find_limits(config, &spec);
    for (unsigned i = 0; i < limits->len; i++) {
        char **subject = &g_array_index(limits, struct submit_limit, i).subject;
        if (!g_ptr_array_find_with_equal_func(keys, *subject, g_str_equal, NULL))
            g_ptr_array_add(keys, g_steal_pointer(subject));
    }
}

/* A job with a list of classes counts once under each limit of any of them. */
static GPtrArray *keys_of(const struct config *config, const Waka__JobSpec *spec)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    add_keys(keys, config, *spec);
    for (size_t i = 0; spec->classes && i < spec->classes->n_choices; i++)
        add_keys(keys, config, job_in_class(spec, spec->classes->choices[i]));
    return keys;
}

GArray *submit_limits_of(const struct job_policy *job_policy)
{
    struct policy *policy = job_policy->site_policy;
    GArray *applied_limits = g_array_new(false, false, sizeof(struct applied_limit));
    g_autoptr(GArray) limits = find_limits(policy->config, &job_policy->key);
    for (unsigned i = 0; i < limits->len; i++) {
        const struct submit_limit *found = &g_array_index(limits, struct submit_limit, i);
        if (job_policy->flags & (FLAG_IGNORE_ALL | (found->is_users ? FLAG_IGNORE_USER : 0)))
            continue;
        struct applied_limit applied = {
            .soft = found->limit->hard,
            .hard = found->limit->hard,
            .usage = limit_usage_find(policy, "submitted %s", found->subject),
            .name = found->limit->name,
            .subject = arena_printf(policy->arena, "%s", found->subject),
            .origin = found->limit->origin};
        applied.usage->count = job_counts_under(policy->model, keys_of, found->subject);
        g_array_append_val(applied_limits, applied);
    }
    return applied_limits;
}

static bool has_limit(GArray *limits, const struct applied_limit *wanted)
{
    for_each_limit (applied, limits)
        if (applied->usage == wanted->usage)
            return true;
    return false;
}

static bool refuse(const struct applied_limit *applied, int64_t count, GError **error)
{
    if (count > applied->hard)
        return fail(error, REFUSED,
                    "%s of %s is %" PRId64 ", and this alone is %" PRId64 " job%s (%s)",
                    applied->name, applied->subject, applied->hard, count, count == 1 ? "" : "s",
                    applied->origin);
    return fail(error, QUEUE_FULL,
                "%s of %s is %" PRId64 ": %" PRId64
                " queued or running, and this would add %" PRId64 " (%s)",
                applied->name, applied->subject, applied->hard, applied->usage->count, count,
                applied->origin);
}

/* Jobs that were exempt from a limit are among its count, but have yet to be let in under it. */
bool submit_limits_check(const struct job_policy *job_policy, const struct job_policy *old,
                         int64_t count, GError **error)
{
    if (job_policy == old || !count)
        return true;
    g_autoptr(GArray) limits = submit_limits_of(job_policy);
    g_autoptr(GArray) old_limits = old ? submit_limits_of(old) : NULL;
    g_autoptr(GPtrArray) counted_under = old ? keys_of(old->site_policy->config, &old->key) : NULL;
    for_each_limit (applied, limits) {
        if (old && has_limit(old_limits, applied))
            continue;
        if (old &&
            g_ptr_array_find_with_equal_func(counted_under, applied->subject, g_str_equal, NULL))
            applied->usage->count -= count;
        if (applied->usage->count + count > applied->hard)
            return refuse(applied, count, error);
    }
    return true;
}
