#include "cmd/lib/commands/slurm/accounting/selection.h"

#include "cmd/lib/commands/slurm/accounting/sacct_fields.h"
#include "cmd/lib/commands/slurm/accounting/word_sets.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/idioms.h"
#include "sched/model/array.h"

#define ANY_COUNT ((struct count_range){0, NEVER_S})

/* Options */

static bool read_ids(struct cli *cli, const struct arguments *arguments,
                     struct sacct_selection *selection, GError **error)
{
    GArray *ids = arena_items(cli->arena, struct slurm_id);
    for (size_t i = 0; i < arguments->n_options; i++)
        if (arguments->options[i].spec->letter == 'j' &&
            !slurm_ids_parse(cli->arena, arguments->options[i].value, ids, error))
            return false;
    if (!ids->len)
        return true;
    selection->query.ids = ids;
    selection->ids = arena_table_full(cli->arena, g_int64_hash, g_int64_equal, NULL, NULL);
    for (unsigned i = 0; i < ids->len; i++) {
        struct slurm_id *id = &g_array_index(ids, struct slurm_id, i);
        GPtrArray *same = g_hash_table_lookup(selection->ids, &id->job) ?: arena_list(cli->arena);
        g_ptr_array_add(same, id);
        g_hash_table_insert(selection->ids, &id->job, same);
    }
    return true;
}

static bool read_date(const struct arguments *arguments, const char *name, struct moment moment,
                      int64_t *time_s, GError **error)
{
    const char *text = option_value(arguments, name);
    return !text || slurm_date_parse(text, moment, SLURM_PAST, time_s, error) ||
           fail_within(error, "--%s: ", name);
}

/* With a start and no end, Slurm asks for the states at that one instant. No job is likely to have
 * ended just then, so that holds here only for the states that last. */
static bool read_window(const struct arguments *arguments, struct moment moment,
                        struct sacct_selection *selection, GError **error)
{
    struct count_range *window = &selection->time_s;
    bool has_start = option_given(arguments, "starttime");
    bool has_end = option_given(arguments, "endtime");
    if (!selection->ids && selection->states)
        window->least = moment.now_s;
    else if (!selection->ids &&
             !slurm_date_parse("today", moment, SLURM_PAST, &window->least, error))
        return false;
    selection->is_for_present = selection->states && !selection->ids && !has_start && !has_end;
    if (!read_date(arguments, "starttime", moment, &window->least, error) ||
        !read_date(arguments, "endtime", moment, &window->most, error))
        return false;
    if (window->least > (has_end ? window->most : moment.now_s))
        return fail_usage(error, "the start time is after the end time; give --starttime and "
                                 "--endtime that are in order");
    if (has_start && !has_end && selection->states &&
        !(selection->states & ~SLURM_UNFINISHED_STATES))
        window->most = window->least;
    selection->query.since_s = window->least;
    return true;
}

/* `N` or `MIN-MAX`. */
static bool read_counts(const struct arguments *arguments, const char *name,
                        struct count_range *range, GError **error)
{
    const char *text = option_value(arguments, name);
    if (!text)
        return true;
    g_auto(GStrv) ends = g_strsplit(*text ? text : " ", "-", 2);
    return (g_ascii_string_to_signed(ends[0], 10, 0, NEVER_S, &range->least, NULL) &&
            g_ascii_string_to_signed(ends[1] ?: ends[0], 10, 0, NEVER_S, &range->most, NULL)) ||
           fail_usage(error, "--%s: '%s' is not a number or a range such as 2-4", name, text);
}

static bool read_walltimes(const struct arguments *arguments, struct count_range *range,
                           GError **error)
{
    const char *least = option_value(arguments, "timelimit-min");
    const char *most = option_value(arguments, "timelimit-max") ?: least;
    return (!least || slurm_duration_parse(least, &range->least, error)) &&
           (!most || slurm_duration_parse(most, &range->most, error));
}

static bool read_nodes(struct arena *arena, const char *text, GHashTable **nodes, GError **error)
{
    char **names = text ? slurm_hosts_parse(arena, text, error) : NULL;
    for (char **name = names; name && *name; name++)
        word_set_add(arena, nodes, *name);
    return !text || names;
}

static void read_users(struct cli *cli, const struct arguments *arguments,
                       struct sacct_selection *selection)
{
    selection->users = word_set_of_users(cli->arena, arguments, "user");
    if (option_given(arguments, "allusers") ||
        (selection->users && g_hash_table_contains(selection->users, "-1")))
        selection->users = NULL;
    else if (!selection->users && !selection->ids && !g_str_equal(cli->user, "root"))
        word_set_add(cli->arena, &selection->users, cli->user);
    selection->query.user = word_set_only(selection->users);
}

bool selection_read(struct cli *cli, const struct arguments *arguments, struct moment moment,
                    struct sacct_selection *selection, GError **error)
{
    struct arena *arena = cli->arena;
    *selection =
        (struct sacct_selection){.groups = word_set_of_groups(arena, arguments, "group"),
                                 .accounts = word_set_of_option(arena, arguments, "accounts"),
                                 .partitions = word_set_of_option(arena, arguments, "partition"),
                                 .qos = word_set_of_option(arena, arguments, "qos"),
                                 .names = word_set_of_option(arena, arguments, "name"),
                                 .clusters = word_set_of_option(arena, arguments, "clusters"),
                                 .time_s = ANY_COUNT,
                                 .node_count = ANY_COUNT,
                                 .cpus = ANY_COUNT,
                                 .walltime_s = ANY_COUNT,
                                 .with_duplicates = option_given(arguments, "duplicates")};
    const char *states = option_value(arguments, "state");
    if (!read_ids(cli, arguments, selection, error) ||
        (states && !slurm_states_parse(states, &selection->states, error)))
        return false;
    /* A state that no job has here adds no bit, and must not then allow them all. */
    selection->states |= states && *states && !selection->states ? 1U << SLURM_STATES : 0;
    read_users(cli, arguments, selection);
    return read_window(arguments, moment, selection, error) &&
           read_counts(arguments, "nnodes", &selection->node_count, error) &&
           read_counts(arguments, "ncpus", &selection->cpus, error) &&
           read_walltimes(arguments, &selection->walltime_s, error) &&
           read_nodes(arena, option_value(arguments, "nodelist"), &selection->nodes, error);
}

/* Ids */

enum {
    NAMES_OF_A_JOB = 3
};

/* The ids that have the record's own id, its array's, or its plain id. Any may be NULL. */
static void find_ids(const struct sacct_selection *selection, const struct sacct_record *record,
                     const GPtrArray *lists[NAMES_OF_A_JOB])
{
    const uint64_t names[NAMES_OF_A_JOB] = {record->run->job, job_number(record->run->job),
                                            record_plain_id(record)};
    for (int i = 0; i < NAMES_OF_A_JOB; i++)
        lists[i] = g_hash_table_lookup(selection->ids, &names[i]);
}

/* `step` is as for selection_has_row(), or "*" for any row. */
static bool is_named(const struct sacct_selection *selection, const struct sacct_record *record,
                     const char *step)
{
    if (!selection->ids || record->places)
        return true;
    const GPtrArray *lists[NAMES_OF_A_JOB];
    find_ids(selection, record, lists);
    for (int i = 0; i < NAMES_OF_A_JOB; i++) {
        for (unsigned j = 0; lists[i] && j < lists[i]->len; j++) {
            const struct slurm_id *id = lists[i]->pdata[j];
            if ((!id->indices || ranges_have(id->indices, job_index(record->run->job))) &&
                (!id->step || !g_strcmp0(step, "*") || !g_strcmp0(step, id->step)))
                return true;
        }
    }
    return false;
}

bool selection_has_row(const struct sacct_selection *selection, const struct sacct_record *record,
                       const char *step)
{
    return is_named(selection, record, step);
}

static const Waka__Ranges *places_named(struct arena *arena, const GArray *ids,
                                        const struct sacct_record *record)
{
    Waka__Ranges *indices = NULL;
    for (unsigned i = 0; i < ids->len; i++) {
        const struct slurm_id *id = &g_array_index(ids, struct slurm_id, i);
        if (job_number(id->job) != record->run->job || id->step)
            continue;
        if (!job_is_member(id->job) && !id->indices)
            return record->places;
        indices =
            ranges_union(arena, indices,
                         id->indices ?: ranges_of(arena, job_index(id->job), job_index(id->job)));
    }
    return indices ? ranges_common(arena, record->places,
                                   array_places_of(arena, record->run->spec->array, indices))
                   : NULL;
}

/* A program that names one member looks for that name in the answer. */
static void narrow_to(struct arena *arena, struct sacct_record *record, const Waka__Ranges *places)
{
    bool is_one_named = places != record->places && ranges_count(places) == 1;
    record->places = is_one_named ? NULL : places;
    if (!is_one_named)
        return;
    const Waka__ArraySpec *array = record->run->spec->array;
    Waka__PastRun *run = arena_copy(arena, record->run);
    run->job = job_member_id(run->job, array_index_at(array, places->bounds[0]));
    record->run = run;
}

/* The rest */

static bool is_within(struct count_range range, int64_t count)
{
    return range.least <= count && count <= range.most;
}

static bool overlaps(struct count_range window, int64_t from_s, int64_t until_s)
{
    return from_s <= window.most && window.least <= until_s;
}

static bool was_suspended_in(struct count_range window, const struct sacct_record *record)
{
    const Waka__PastRun *run = record->run;
    int64_t earlier_s = 0;
    for (size_t i = 0; run->suspensions && i < run->suspensions->n_spans; i++) {
        const Waka__Suspensions__Span *span = run->suspensions->spans[i];
        if (overlaps(window, run->started_s + span->from_s, run->started_s + span->until_s))
            return true;
        earlier_s += span->length_s;
    }
    return record->state == SLURM_SUSPENDED &&
           overlaps(window, run->started_s + run->elapsed_s + earlier_s, NEVER_S);
}

/* The states that it was in at some time within the window. */
static unsigned states_in(struct count_range window, const struct sacct_record *record)
{
    const Waka__PastRun *run = record->run;
    int64_t ended_s = record->is_live ? NEVER_S : run->ended_s;
    bool waited = run->started_s != run->submitted_s &&
                  overlaps(window, run->submitted_s, run->started_s ? run->started_s - 1 : ended_s);
    bool ran = run->started_s && overlaps(window, run->started_s, ended_s);
    return waited << SLURM_PENDING | ran << SLURM_RUNNING |
           was_suspended_in(window, record) << SLURM_SUSPENDED |
           (!record->is_live && is_within(window, ended_s)) << record->state;
}

static bool allows_time(const struct sacct_selection *selection, const struct sacct_record *record)
{
    if (selection->is_for_present)
        return record->is_live && selection->states & 1U << record->state;
    if (selection->states)
        return selection->states & states_in(selection->time_s, record);
    return overlaps(selection->time_s, record->run->submitted_s,
                    record->is_live ? NEVER_S : record->run->ended_s);
}

static bool allows_any(GHashTable *set, char *const *names, size_t count)
{
    for (size_t i = 0; set && i < count; i++)
        if (word_set_allows(set, names[i]))
            return true;
    return !set;
}

static bool allows(const struct sacct_selection *selection, const struct sacct_record *record)
{
    const Waka__PastRun *run = record->run;
    g_autoptr(Arena) arena = arena_new();
    struct slurm_tres tres = record_tres(arena, record);
    char **classes = arena_words(arena, g_strsplit(run->queue, ",", -1));
    return allows_time(selection, record) && is_named(selection, record, "*") &&
           word_set_allows(selection->users, run->user) &&
           word_set_allows(selection->groups, run->group) &&
           word_set_allows(selection->accounts, run->account) &&
           word_set_allows(selection->qos, slurm_qos_name(run->qos)) &&
           word_set_allows(selection->names, run->name) &&
           allows_any(selection->partitions, classes, g_strv_length(classes)) &&
           allows_any(selection->nodes, run->nodes, run->n_nodes) &&
           is_within(selection->node_count, (int64_t)tres.nodes) &&
           is_within(selection->cpus, (int64_t)tres.cpus) &&
           is_within(selection->walltime_s, run->walltime_s);
}

void selection_apply(struct cli *cli, const struct sacct_selection *selection, GPtrArray *records)
{
    unsigned kept = 0;
    for (unsigned i = 0; word_set_allows_cluster(selection->clusters, cli) && i < records->len;
         i++) {
        struct sacct_record *record = records->pdata[i];
        const Waka__Ranges *places = record->places && selection->ids
                                         ? places_named(cli->arena, selection->query.ids, record)
                                         : record->places;
        if ((record->places && !ranges_pieces(places)) || !allows(selection, record) ||
            (record->is_superseded && !selection->with_duplicates))
            continue;
        narrow_to(cli->arena, record, places);
        const struct sacct_record *before = kept ? records->pdata[kept - 1] : NULL;
        if (before && !selection->with_duplicates && !places &&
            before->run->job == record->run->job)
            kept--;
        records->pdata[kept++] = record;
    }
    g_ptr_array_set_size(records, (int)kept);
}
