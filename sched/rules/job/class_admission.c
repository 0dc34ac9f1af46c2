/* Admitting a job to each of the classes that it names. */
#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/model/class_choices.h"
#include "sched/rules/job/rules.h"

struct class_admission {
    struct call *call;
    GPtrArray *admitted; /* Of specs. */
    GPtrArray *refusals; /* Of texts. */
    GError *first_refusal;
};

static int64_t tier_of(const struct call *call, const char *name)
{
    return config_credential(call->model->config, CREDENTIAL_CLASS, name)->tier;
}

static int compare_tiers(const void *left, const void *right, void *call)
{
    return (int)(tier_of(call, *(char *const *)right) - tier_of(call, *(char *const *)left));
}

/* From the highest tier down. */
static GPtrArray *named_classes(struct call *call, const char *list, GError **error)
{
    GPtrArray *names = arena_list(call->arena);
    for (char **name = arena_words(call->arena, g_strsplit(list, ",", -1)); *name; name++)
        if (*g_strstrip(*name) &&
            !g_ptr_array_find_with_equal_func(names, *name, g_str_equal, NULL))
            g_ptr_array_add(names, *name);
    if (!names->len || names->len > JOB_CLASSES_MAX)
        return fail_null(error, INVALID, "a job may name from 1 to %d classes", JOB_CLASSES_MAX);
    g_ptr_array_sort_with_data(names, compare_tiers, call);
    return names;
}

/* A route may lead to a class that is there already, and a submit rule may give the job another
 * account in another class. */
static bool check_adds_choice(const struct class_admission *admission, const Waka__JobSpec *spec,
                              GError **error)
{
    for (unsigned i = 0; i < admission->admitted->len; i++)
        if (g_str_equal(((Waka__JobSpec *)admission->admitted->pdata[i])->queue, spec->queue))
            return fail(error, REFUSED, "it leads to class %s, which the job has", spec->queue);
    if (!admission->admitted->len)
        return true;
    ClassChoice choice = class_choice_of(spec);
    Waka__JobSpec first = job_in_class(admission->admitted->pdata[0], &choice);
    first.request = spec->request;
    return message_equal(&first, spec) ||
           fail(error, REFUSED, "the site's rules would make another job of it there");
}

/* Only the first class that takes the job gives warnings. */
static bool offer(struct class_admission *admission, Waka__JobSpec *spec, job_admission *admit,
                  const struct job *job, GError **error)
{
    struct call *call = admission->call;
    const char *name = spec->queue;
    size_t warnings = call->reply->n_warnings;
    g_autoptr(GError) refusal = NULL;
    bool is_taken =
        admit(call, spec, job, &refusal) && check_adds_choice(admission, spec, &refusal);
    if (!is_taken || admission->admitted->len)
        call->reply->n_warnings = warnings;
    if (is_taken) {
        g_ptr_array_add(admission->admitted, spec);
        return true;
    }
    if (refusal->code == WAKA__STATUS__STATUS_UNKNOWN_CLASS)
        return fail_with(error, refusal);
    g_ptr_array_add(
        admission->refusals,
        arena_printf(call->arena, "the job will not run in class %s: %s", name, refusal->message));
    if (!admission->first_refusal)
        admission->first_refusal =
            arena_keep(call->arena, g_steal_pointer(&refusal), (GDestroyNotify)g_error_free);
    return true;
}

static void keep_choices(const struct class_admission *admission, Waka__JobSpec *spec)
{
    struct call *call = admission->call;
    *spec = *(Waka__JobSpec *)admission->admitted->pdata[0];
    for (unsigned i = 0; i < admission->refusals->len; i++)
        call_warn(call, "%s", (const char *)admission->refusals->pdata[i]);
    if (admission->admitted->len == 1)
        return;
    spec->classes = arena_message(call->arena, waka__class_choices);
    for (unsigned i = 0; i < admission->admitted->len; i++)
        *arena_add(call->arena, spec->classes, choices) =
            class_choice_of(admission->admitted->pdata[i]);
}

/* A filter program judges one job in one class, and a list must be no way round it. */
bool classes_admit(struct call *call, Waka__JobSpec *spec, const char *list, job_admission *admit,
                   const struct job *job, GError **error)
{
    spec->classes = NULL;
    if (!strchr(list, ','))
        return admit(call, spec, job, error);
    GPtrArray *names = named_classes(call, list, error);
    if (!names)
        return false;
    if (call->model->config->submit_filter) {
        spec->queue = names->pdata[0];
        call_warn(call, "this site has a submit filter, so the job is only in class %s",
                  spec->queue);
        return admit(call, spec, job, error);
    }
    struct class_admission admission = {call, arena_list(call->arena), arena_list(call->arena)};
    for (unsigned i = 0; i < names->len; i++) {
        Waka__JobSpec *trial = arena_hold(call->arena, message_copy(spec));
        trial->queue = names->pdata[i];
        if (!offer(&admission, trial, admit, job, error))
            return false;
    }
    if (!admission.admitted->len) {
        g_propagate_error(error, g_error_copy(admission.first_refusal));
        return fail_within(error, "no class of %s takes this job; the first says: ", list);
    }
    keep_choices(&admission, spec);
    return true;
}
