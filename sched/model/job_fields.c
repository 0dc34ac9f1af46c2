/* The rows of the table of job fields, and the operations that work on any row. */
#include "sched/model/job_fields.h"

#include <inttypes.h>
#include <string.h>

#include "proto/base/idioms.h"
#include "proto/base/short_names.h"
#include "proto/error.h"
#include "proto/message.h"
#include "sched/resource/features.h"
#include "sched/text/units.h"

#define END_OF_YEAR_9999_S INT64_C(253402214400)

static struct job_value get_procs(const Waka__JobSpec *spec)
{
    return (struct job_value){.number = (int64_t)job_size(spec).procs};
}

static struct job_value get_node_access(const Waka__JobSpec *spec)
{
    return (struct job_value){node_access_name(spec->node_access)};
}

static struct job_value get_rerunnable(const Waka__JobSpec *spec)
{
    return (struct job_value){.number = !spec->not_rerunnable};
}

static struct job_value get_may_reserve(const Waka__JobSpec *spec)
{
    return (struct job_value){.number = !spec->declines_booking};
}

/* A row's type, offset and size. protobuf-c keeps a list's length just before its pointer. */
#define AT(type, member)                                                                           \
    JOB_FIELD_##type, offsetof(Waka__JobSpec, member), sizeof(typeof(((Waka__JobSpec *)0)->member))
#define LIST_AT(member)                                                                            \
    JOB_FIELD_COMPOUND, offsetof(Waka__JobSpec, n_##member), sizeof(size_t) + sizeof(void *)

/* In the order in which they are shown. */
const struct job_field job_fields[] = {
    {"name", "name", AT(TEXT, name), JOB_FIELD_UNTIL_END, JOB_NAME_BYTES_MAX,
     .asks_for_nothing = true},
    {"comment", "comment", AT(TEXT, comment), JOB_FIELD_UNTIL_END, 1000, .attribute = "comment",
     .asks_for_nothing = true, .format = 2},
    {"class", "class", AT(TEXT, queue), JOB_FIELD_UNTIL_START, JOB_WORD_BYTES_MAX,
     .attribute = "queue"},
    {"account", "account", AT(TEXT, account), JOB_FIELD_UNTIL_START, JOB_WORD_BYTES_MAX,
     .attribute = "Account_Name"},
    {"group", "group", AT(TEXT, group), JOB_FIELD_FIXED, JOB_WORD_BYTES_MAX, .attribute = "egroup"},
    {"qos", "qos", AT(TEXT, qos), JOB_FIELD_UNTIL_START, JOB_WORD_BYTES_MAX},
    {"partition", "partition", AT(TEXT, partition), JOB_FIELD_UNTIL_START, JOB_WORD_BYTES_MAX},
    {"reservation", "reservation", AT(TEXT, reservation), JOB_FIELD_UNTIL_START,
     JOB_WORD_BYTES_MAX},
    {"walltime_s", "walltime", AT(DURATION, walltime_s), JOB_FIELD_UNTIL_END, DURATION_INFINITE_S},
    {"soft_walltime_s", "soft walltime", AT(DURATION, soft_walltime_s), JOB_FIELD_UNTIL_START,
     DURATION_INFINITE_S, .asks_for_nothing = true, .format = 2},
    {"notify", "notify", AT(FLAG, notify), JOB_FIELD_UNTIL_START, .asks_for_nothing = true,
     .format = 2},
    {"termination", "warning signal or kill delay", AT(COMPOUND, termination),
     JOB_FIELD_UNTIL_START, .check = job_check_termination, .format = 2},
    /* It asks only through the chunks and tokens that it comes to. */
    {"request", "request", AT(COMPOUND, request), JOB_FIELD_UNTIL_START, .check = job_check_request,
     .asks_for_nothing = true, .format = 2},
    {"chunks", "needs", LIST_AT(chunks), JOB_FIELD_UNTIL_START, .check = job_check_chunks},
    {"procs", "processors", JOB_FIELD_COUNT, .get = get_procs},
    {"tokens", "gres", LIST_AT(tokens), JOB_FIELD_UNTIL_START, .check = job_check_tokens},
    {"resource_list", "resource list", AT(COMPOUND, resource_list), JOB_FIELD_UNTIL_END,
     .check = job_check_resource_list, .asks_for_nothing = true},
    {"node_access", "node access", AT(TEXT, node_access), JOB_FIELD_UNTIL_START,
     .check = job_check_node_access, .get = get_node_access},
    {"rerunnable", "rerunnable", AT(FLAG, not_rerunnable), JOB_FIELD_UNTIL_END,
     .get = get_rerunnable, .attribute = "Rerunable", .asks_for_nothing = true},
    {"may_reserve", "may reserve", AT(FLAG, declines_booking), JOB_FIELD_UNTIL_START,
     .get = get_may_reserve, .asks_for_nothing = true},
    /* Only its limit on running members can change. */
    {"array", "array", AT(COMPOUND, array), JOB_FIELD_UNTIL_START, .check = job_check_array,
     .asks_for_nothing = true},
    {"not_before_s", "not before", AT(TIME, not_before_s), JOB_FIELD_UNTIL_START,
     END_OF_YEAR_9999_S, .attribute = "Execution_Time", .asks_for_nothing = true},
    /* The leader sets it, from the `dependencies` of a Submit or an Alter. */
    {"depend", "depend", LIST_AT(conditions), JOB_FIELD_FIXED, .asks_for_nothing = true},
    {"mail", "mail", AT(COMPOUND, mail), JOB_FIELD_UNTIL_END, .check = job_check_mail,
     .is_private = true, .asks_for_nothing = true},
    {"launch", "launch", AT(COMPOUND, launch), JOB_FIELD_UNTIL_START, .check = job_check_launch,
     .is_private = true, .asks_for_nothing = true},
    {0},
};

static const Waka__JobSpec defaults = WAKA__JOB_SPEC__INIT;

const struct job_field *job_field_named(const char *name)
{
    for_each_job_field (field)
        if (g_str_equal(field->name, name))
            return field;
    return NULL;
}

struct job_value job_field_value(const struct job_field *field, const Waka__JobSpec *spec)
{
    g_assert(field->type != JOB_FIELD_COMPOUND);
    if (field->get)
        return field->get(spec);
    if (field->type == JOB_FIELD_TEXT)
        return (struct job_value){G_STRUCT_MEMBER(const char *, spec, field->offset)};
    return (struct job_value){.number = field->size == sizeof(int64_t)
                                            ? G_STRUCT_MEMBER(int64_t, spec, field->offset)
                                            : G_STRUCT_MEMBER(uint32_t, spec, field->offset)};
}

void job_field_set_text(const struct job_field *field, Waka__JobSpec *spec, const char *text)
{
    g_assert(field->type == JOB_FIELD_TEXT && !field->get);
    G_STRUCT_MEMBER(const char *, spec, field->offset) = text;
}

void job_field_copy(const struct job_field *field, Waka__JobSpec *to, const Waka__JobSpec *from)
{
    memcpy(G_STRUCT_MEMBER_P(to, field->offset),
           G_STRUCT_MEMBER_P(from ?: &defaults, field->offset), field->size);
}

bool job_field_differs(const struct job_field *field, const Waka__JobSpec *spec,
                       const Waka__JobSpec *other)
{
    Waka__JobSpec ours = defaults, theirs = defaults;
    job_field_copy(field, &ours, spec);
    job_field_copy(field, &theirs, other);
    return !message_equal(&ours, &theirs);
}

bool job_field_is_set(const struct job_field *field, const Waka__JobSpec *spec)
{
    return job_field_differs(field, spec, &defaults);
}

bool job_fields_ask_for_more(const Waka__JobSpec *spec, const Waka__JobSpec *old)
{
    Waka__JobSpec timed = *spec;
    timed.walltime_s = spec->walltime_s ? MAX(spec->walltime_s, old->walltime_s) : 0;
    for_each_job_field (field)
        if (!field->asks_for_nothing && job_field_differs(field, &timed, old))
            return true;
    return false;
}

/* What format 1 cannot store of a chunk, or NULL. */
static const char *beyond_format_1(const Waka__Chunk *chunk)
{
    for (size_t i = 0; i < chunk->n_features; i++)
        if (feature_is_expression(chunk->features[i]))
            return "a choice of features";
    if (chunk->layout == WAKA__CHUNK__LAYOUT__LAYOUT_APART)
        return "keeping a job's tasks on different nodes";
    if (chunk->host_filter)
        return "a list of nodes to use or to avoid";
    return chunk->split ? "a split of tasks that is chosen as the job starts" : NULL;
}

/* The chunks say enough to run the job, and 0.1.0 took jobs that asked for signals and sent none.
 */
static struct job_fit fit_format_1(struct arena *arena, Waka__JobSpec *spec)
{
    struct job_fit fit = {.format = 2};
    bool had_tasks = false;
    for (size_t i = 0; i < spec->n_chunks; i++) {
        had_tasks |= spec->chunks[i]->tasks;
        spec->chunks[i]->tasks = 0;
        fit.refused = beyond_format_1(spec->chunks[i]) ?: fit.refused;
    }
    if (had_tasks)
        fit.warnings[fit.n_warnings++] =
            "PBS_NODEFILE has a line for each processor until the upgrade is finalized";
    if (spec->notify || spec->soft_walltime_s)
        fit.warnings[fit.n_warnings++] =
            "the job gets no warning signal until the upgrade is finalized";
    spec->request = NULL;
    spec->notify = false;
    spec->soft_walltime_s = 0;
    if (spec->launch->input_path.len)
        fit.refused = "a file for standard input";
    if (strchr(spec->queue, ',')) {
        spec->queue = arena_substring(arena, spec->queue, strcspn(spec->queue, ","));
        fit.warnings[fit.n_warnings++] =
            "the job is only in the first of its classes until the upgrade is finalized";
    }
    if (spec->array && spec->array->has_plain_ids)
        fit.refused = "a plain id for each member of an array";
    if (strchr(spec->name, '/'))
        fit.refused = "a / in a job's name";
    if (spec->launch->dialect == DIALECT(SLURM))
        fit.refused = "a job in Slurm's dialect";
    return fit;
}

struct job_fit job_fields_fit_format(struct arena *arena, Waka__JobSpec *spec, uint32_t format)
{
    struct job_fit fit = format < 2 ? fit_format_1(arena, spec) : (struct job_fit){0};
    for_each_job_field (field) {
        if (field->format && field->format > format && job_field_is_set(field, spec)) {
            fit.refused = arena_printf(arena, "a job's %s", field->label);
            fit.format = field->format;
        }
    }
    return fit;
}

const char *job_dependencies_beyond_format_1(const Waka__Dependencies *asked)
{
    if (!asked)
        return NULL;
    bool is_beyond =
        asked->singleton || asked->any || asked->keeps_waiting || asked->n_names_by_index;
    for (size_t i = 0; i < asked->n_after + asked->n_before; i++) {
        const Waka__Condition *condition =
            i < asked->n_after ? asked->after[i] : asked->before[i - asked->n_after];
        is_beyond |=
            condition->kind > CONDITION(ENDED) || condition->delay_s || condition->by_index;
    }
    return is_beyond ? "a dependency of this kind" : NULL;
}

static bool check_field(const struct job_field *field, const Waka__JobSpec *spec, GError **error)
{
    if (!field->max)
        return !field->check || field->check(spec, error);
    struct job_value value = job_field_value(field, spec);
    if (field->type != JOB_FIELD_TEXT)
        return (uint64_t)value.number <= field->max ||
               fail(error, INVALID, "the job's %s must be from 0 to %" PRIu64, field->name,
                    field->max);
    if (job_check_text(field->label, value.text, field->max, error))
        return true;
    return fail_within(error, "the job's ");
}

bool job_fields_validate(const Waka__Submit *submit, GError **error)
{
    for_each_job_field (field)
        if (!check_field(field, submit->spec, error))
            return false;
    return job_check_at_most("bytes of script", submit->script.len, JOB_SCRIPT_BYTES_MAX, error) &&
           job_check_environment(submit->environment, error) &&
           job_check_dependencies(submit->dependencies, error) &&
           job_check_at_most("bytes of job description",
                             waka__job_spec__get_packed_size(submit->spec), JOB_SPEC_BYTES_MAX,
                             error);
}
