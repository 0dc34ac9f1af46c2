/* A listing has each array before its members. A member that is a job is taken from the listing,
 * and the others are worked out from the array's record when the listing is over. So a member that
 * is made between two pages is neither missed nor shown twice. */
#include "cmd/lib/commands/slurm/queue/job_rows.h"

#include <pwd.h>
#include <string.h>

#include "cmd/lib/commands/slurm/queue/past_jobs.h"
#include "cmd/lib/commands/slurm/queue/requests.h"
#include "proto/base/idioms.h"
#include "sched/model/array.h"
#include "sched/model/job_overview.h"
#include "sched/text/hostlist.h"

/* The query */

static char **user_names(struct cli *cli, char **users)
{
    for (char **user = users; user && *user; user++) {
        guint64 uid;
        const struct passwd *entry =
            g_ascii_string_to_unsigned(*user, 10, 0, UINT32_MAX, &uid, NULL) ? getpwuid(uid) : NULL;
        if (entry)
            *user = arena_printf(cli->arena, "%s", entry->pw_name);
    }
    return users;
}

bool job_query_read(struct cli *cli, const struct arguments *arguments, struct job_query *query,
                    GError **error)
{
    query->users = option_given(arguments, "me")
                       ? slurm_list(cli, cli->user)
                       : user_names(cli, slurm_list(cli, option_value(arguments, "user")));
    query->partitions = slurm_list(cli, option_value(arguments, "partition"));
    query->names = slurm_list(cli, option_value(arguments, "name"));
    query->accounts = slurm_list(cli, option_value(arguments, "account"));
    query->qos = slurm_list(cli, option_value(arguments, "qos"));
    query->reservations = slurm_list(cli, option_value(arguments, "reservation"));
    query->licences = slurm_list(cli, option_value(arguments, "licenses"));
    const char *hosts = option_value(arguments, "nodelist");
    if (g_strcmp0(hosts, "localhost") == 0)
        hosts = cli->host;
    return !hosts || (query->hosts = slurm_hosts_parse(cli->arena, hosts, error));
}

bool job_query_knows_users(struct cli *cli, const struct job_query *query)
{
    bool knows_all = true;
    for (char **user = query->users; user && *user && !cli->is_simulated; user++) {
        if (g_str_equal(*user, cli->user) || getpwnam(*user))
            continue;
        cli_complain(cli, arena_printf(cli->arena, "Invalid user: %s", cli_one_line(cli, *user)));
        knows_all = false;
    }
    return knows_all;
}

static bool asks_of_record(const struct job_query *query)
{
    return query->accounts || query->qos || query->reservations || query->licences;
}

bool job_query_has_lists(const struct job_query *query)
{
    return query->users || query->partitions || query->names || query->hosts ||
           asks_of_record(query);
}

static bool allows(char **list, const char *name)
{
    return !list || g_strv_contains((const char **)list, name);
}

static bool allows_a_partition(char **list, const char *partitions)
{
    if (!list || !strchr(partitions, ','))
        return allows(list, partitions);
    g_auto(GStrv) each = g_strsplit(partitions, ",", -1);
    for (char **partition = each; *partition; partition++)
        if (allows(list, *partition))
            return true;
    return false;
}

static bool allows_record(const struct job_query *query, const Waka__JobSpec *spec)
{
    bool has_licence = !query->licences;
    for (size_t i = 0; i < spec->n_tokens; i++)
        has_licence |= allows(query->licences, spec->tokens[i]->name);
    return has_licence && allows(query->accounts, spec->account) &&
           allows(query->qos, slurm_qos_name(spec->qos)) &&
           allows(query->reservations, spec->reservation);
}

/* The walk */

/* Members of one array that wait alike. */
struct shared_row {
    struct queue_row row;
    Waka__Ranges *made; /* Their places. Those in the row are not made. */
};

struct listed_array {
    const Waka__Job *job;
    const Waka__Ranges *chosen; /* Places. */
    Waka__Ranges *listed;       /* Those of the members that came as jobs. */
    GPtrArray *shared;          /* Of struct shared_row. */
};

struct queue_walk {
    struct cli *cli;
    const struct job_query *query;
    job_row_visitor *visit;
    void *data;
    GHashTable *hosts;      /* The query's, or NULL. */
    GHashTable *indices_of; /* Of the jobs that are named, by id. */
    GPtrArray *arrays;      /* Of struct listed_array. */
    GHashTable *array_of;   /* The same, by number. */
    GHashTable *found;      /* The set of the named ids that are known. */
    bool lists_members;     /* And not jobs by their ids. */
    size_t known;
};

static bool allows_a_host(const struct queue_walk *walk, const Waka__JobOverview *overview)
{
    for (size_t i = 0; walk->hosts && i < overview->n_hosts; i++) {
        g_autofree char *brief = g_strndup(overview->hosts[i], strcspn(overview->hosts[i], "."));
        if (g_hash_table_contains(walk->hosts, overview->hosts[i]) ||
            g_hash_table_contains(walk->hosts, brief))
            return true;
    }
    return !walk->hosts;
}

static bool is_chosen(const struct queue_walk *walk, const struct queue_row *row)
{
    const struct job_query *query = walk->query;
    const Waka__JobOverview *overview = row->overview;
    return query->states & 1U << row->state && allows(query->users, overview->user) &&
           allows(query->names, overview->name) &&
           allows_a_partition(query->partitions, overview->queue) &&
           allows_a_host(walk, overview) && (!row->job || allows_record(query, row->job->spec));
}

static struct queue_row row_of_overview(const Waka__JobOverview *overview, const Waka__Job *job)
{
    return (struct queue_row){
        overview, job, slurm_state_in_phase((enum job_phase)overview->phase, overview->outcome)};
}

static struct queue_row row_of_job(struct cli *cli, const Waka__Job *job)
{
    return row_of_overview(
        job_overview(cli->arena, job->id, job->spec, job->status, cli->moment.now_s), job);
}

static void offer(const struct queue_walk *walk, struct cli *cli, const struct queue_row *row)
{
    if (is_chosen(walk, row))
        walk->visit(cli, row, walk->data);
}

static bool are_alike(const struct queue_row *row, const struct queue_row *other)
{
    const Waka__JobOverview *left = row->overview, *right = other->overview;
    return row->state == other->state && left->holds == right->holds &&
           left->walltime_s == right->walltime_s && g_str_equal(left->name, right->name) &&
           g_str_equal(left->queue, right->queue);
}

static struct shared_row *shared_row_for(const struct queue_walk *walk, struct listed_array *array,
                                         const struct queue_row *member)
{
    for (unsigned i = 0; i < array->shared->len; i++)
        if (are_alike(array->shared->pdata[i], member))
            return array->shared->pdata[i];
    struct arena *arena = walk->cli->arena;
    struct queue_row row = {arena_hold(arena, message_copy(member->overview)),
                            member->job ? arena_hold(arena, message_copy(member->job)) : NULL,
                            member->state, member->is_unmade, array->job->spec->array};
    struct shared_row *shared =
        arena_struct(arena, struct shared_row, row, arena_message(arena, waka__ranges));
    g_ptr_array_add(array->shared, shared);
    return shared;
}

/* Members that are not jobs */

static struct queue_row unmade_row(struct cli *cli, const Waka__Job *array, uint32_t place)
{
    uint32_t index = array_index_at(array->spec->array, place);
    Waka__Job *member = arena_message(cli->arena, waka__job);
    member->id = job_member_id(array->id, index);
    Waka__JobSpec spec = array_member_spec(array->spec, place);
    spec.n_conditions = array->spec->n_conditions;
    spec.conditions = array->spec->conditions;
    spec.plain_id = array_plain_id(array->spec->array, array->id, place);
    member->spec = arena_copy(cli->arena, &spec);
    member->status = arena_message(cli->arena, waka__job_status);
    array_unmade_status(array->spec, array->status, index, member->status);
    struct queue_row row = row_of_job(cli, member);
    row.is_unmade = true;
    row.array = array->spec->array;
    return row;
}

static void offer_unmade(const struct queue_walk *walk, const Waka__Job *array, uint32_t place)
{
    cli_scoped(for_member, walk->cli);
    struct queue_row row = unmade_row(for_member, array, place);
    offer(walk, for_member, &row);
}

static void add_alike(const struct queue_walk *walk, struct listed_array *array,
                      const Waka__Ranges *places)
{
    if (!ranges_pieces(places))
        return;
    struct queue_row first = unmade_row(walk->cli, array->job, places->bounds[0]);
    if (!is_chosen(walk, &first))
        return;
    if (walk->query->each_member) {
        for_each_in_ranges (place, places)
            offer_unmade(walk, array->job, place);
        return;
    }
    struct shared_row *shared = shared_row_for(walk, array, &first);
    shared->row.places = ranges_union(walk->cli->arena, shared->row.places, places);
}

/* Members are alike if they are in the same of these sets. */
static void add_by_sets(const struct queue_walk *walk, struct listed_array *array,
                        const Waka__Ranges *places, const Waka__Ranges *const *sets, size_t count)
{
    struct arena *arena = walk->cli->arena;
    for (unsigned choice = 0; choice < 1U << count; choice++) {
        const Waka__Ranges *part = places;
        for (size_t i = 0; i < count && ranges_pieces(part); i++)
            part = (choice & 1U << i ? ranges_common : ranges_without)(arena, part, sets[i]);
        add_alike(walk, array, part);
    }
}

static void add_unmade(const struct queue_walk *walk, struct listed_array *array)
{
    struct arena *arena = walk->cli->arena;
    const Waka__ArraySpec *spec = array->job->spec->array;
    const Waka__ArrayStatus *members = array->job->status->array;
    const Waka__Ranges *rest = ranges_without(arena, array->chosen, array->listed);
    add_alike(walk, array, ranges_common(arena, rest, members->cancelled));

    rest = ranges_common(arena, rest, members->pending);
    Waka__Ranges *altered = arena_message(arena, waka__ranges);
    for (size_t i = 0; i < spec->n_exceptions; i++) {
        uint32_t place = spec->exceptions[i]->place;
        ranges_append(arena, altered, place, place);
        if (ranges_have(rest, place))
            add_alike(walk, array, ranges_of(arena, place, place));
    }
    const Waka__Ranges *sets[] = {members->user_held, members->system_held, members->batch_held,
                                  array_awaiting(arena, members, false),
                                  array_awaiting(arena, members, true)};
    add_by_sets(walk, array, ranges_without(arena, rest, altered), sets, G_N_ELEMENTS(sets));
}

static void finish_array(const struct queue_walk *walk, struct listed_array *array)
{
    add_unmade(walk, array);
    for (unsigned i = 0; i < array->shared->len; i++) {
        struct shared_row *shared = array->shared->pdata[i];
        shared->row.places = ranges_union(walk->cli->arena, shared->row.places, shared->made);
        walk->visit(walk->cli, &shared->row, walk->data);
    }
}

/* Listings */

static void note_found(struct queue_walk *walk, uint64_t id)
{
    void *named;
    if (walk->query->ids && g_hash_table_lookup_extended(walk->indices_of, &id, &named, NULL))
        g_hash_table_add(walk->found, named);
}

static void take_array(struct queue_walk *walk, const Waka__Job *job)
{
    struct arena *arena = walk->cli->arena;
    struct listed_array *array = g_hash_table_lookup(walk->array_of, &job->id);
    job = arena_hold(arena, message_copy(job));
    if (array) {
        array->job = job;
        return;
    }
    array = arena_struct(
        arena, struct listed_array, job,
        array_places_of(arena, job->spec->array, g_hash_table_lookup(walk->indices_of, &job->id)),
        arena_message(arena, waka__ranges), arena_list(arena));
    g_ptr_array_add(walk->arrays, array);
    g_hash_table_insert(walk->array_of, (void *)&job->id, array);
    note_found(walk, job->id);
    walk->known++;
}

static void take_member(struct queue_walk *walk, struct cli *cli, struct listed_array *array,
                        const struct queue_row *row)
{
    struct arena *arena = walk->cli->arena;
    uint32_t place = job_index(row->overview->id) / array->job->spec->array->step;
    if (!walk->lists_members) { /* It was named beside its array, with which it will come again. */
        array->chosen = ranges_union(arena, array->chosen, ranges_of(arena, place, place));
        return;
    }
    ranges_append(arena, array->listed, place, place);
    if (!ranges_have(array->chosen, place) || !is_chosen(walk, row))
        return;
    if (row->state == SLURM_PENDING && !walk->query->each_member)
        ranges_append(arena, shared_row_for(walk, array, row)->made, place, place);
    else
        walk->visit(cli, row, walk->data);
}

static void take_row(struct queue_walk *walk, struct cli *cli, struct queue_row row)
{
    uint64_t id = row.overview->id, number = job_number(id);
    note_found(walk, id);
    note_found(walk, row.overview->plain_id);
    walk->known++;
    struct listed_array *array =
        job_is_member(id) ? g_hash_table_lookup(walk->array_of, &number) : NULL;
    if (array)
        take_member(walk, cli, array, &row);
    else
        offer(walk, cli, &row);
}

static void take_page(struct cli *cli, const Waka__JobPage *page, void *walk)
{
    for (size_t i = 0; i < page->n_jobs; i++) {
        cli_scoped(for_job, cli);
        if (page->jobs[i]->spec->array)
            take_array(walk, page->jobs[i]);
        else
            take_row(walk, for_job, row_of_job(for_job, page->jobs[i]));
    }
    for (size_t i = 0; i < page->n_overviews; i++)
        take_row(walk, cli, row_of_overview(page->overviews[i], NULL));
}

static Waka__ListJobs filter_for(const struct job_query *query)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.with_arrays = true;
    filter.with_completed = query->ids || query->states & ~SLURM_UNFINISHED_STATES;
    filter.as_overviews = !query->with_records && !asks_of_record(query);
    return filter;
}

static bool list_all(struct queue_walk *walk, GError **error)
{
    Waka__ListJobs filter = filter_for(walk->query);
    char **users = walk->query->users;
    if (users && users[0] && !users[1])
        filter.user = users[0];
    walk->lists_members = true;
    return cli_visit_job_pages(walk->cli, &filter, take_page, walk, error);
}

static bool list_named(struct queue_walk *walk, GError **error)
{
    struct arena *arena = walk->cli->arena;
    Waka__ListJobs filter = filter_for(walk->query);
    for (unsigned i = 0; i < walk->query->ids->len; i++) {
        struct slurm_id *id = &g_array_index(walk->query->ids, struct slurm_id, i);
        g_hash_table_insert(walk->indices_of, &id->job,
                            ranges_union(arena, g_hash_table_lookup(walk->indices_of, &id->job),
                                         id->indices ?: ranges_of(arena, 0, JOB_INDEX_MAX)));
        arena_append(arena, &filter, ids, id->job);
    }
    if (filter.n_ids && !cli_visit_job_pages(walk->cli, &filter, take_page, walk, error))
        return false;

    filter.n_ids = 0;
    filter.with_completed = walk->query->states & ~SLURM_UNFINISHED_STATES;
    walk->lists_members = true;
    for (unsigned i = 0; i < walk->arrays->len; i++) {
        filter.members_of = ((struct listed_array *)walk->arrays->pdata[i])->job->id;
        if (!cli_visit_job_pages(walk->cli, &filter, take_page, walk, error))
            return false;
    }
    return true;
}

/* History. It finds a member that was cancelled before it was made only by its array's id. */

static bool is_named(const struct queue_walk *walk, const Waka__Job *job)
{
    uint64_t number = job_number(job->id);
    return g_hash_table_contains(walk->indices_of, &job->id) ||
           (job->spec->plain_id != number &&
            g_hash_table_contains(walk->indices_of, &job->spec->plain_id)) ||
           ranges_have(g_hash_table_lookup(walk->indices_of, &number), job_index(job->id));
}

static bool list_past(struct queue_walk *walk, GError **error)
{
    GArray *ids = arena_items(walk->cli->arena, uint64_t);
    GHashTableIter named;
    g_hash_table_iter_init(&named, walk->indices_of);
    for (void *id; g_hash_table_iter_next(&named, &id, NULL);)
        if (!g_hash_table_contains(walk->found, id))
            g_array_append_vals(ids, id, 1);
    if (!ids->len)
        return true;
    const GPtrArray *jobs = past_jobs_fetch(walk->cli, ids, error);
    for (unsigned i = 0; jobs && i < jobs->len; i++) {
        const Waka__Job *job = jobs->pdata[i];
        if (!is_named(walk, job))
            continue;
        if (job->spec->array) {
            take_array(walk, job);
        } else {
            cli_scoped(for_job, walk->cli);
            struct queue_row row = row_of_job(for_job, job);
            offer(walk, for_job, &row);
            walk->known++;
        }
    }
    return jobs;
}

bool job_rows_visit(struct cli *cli, const struct job_query *query, job_row_visitor *visit,
                    void *data, size_t *known, GError **error)
{
    struct queue_walk walk = {
        cli,
        query,
        visit,
        data,
        .hosts = query->hosts ? arena_table(cli->arena, g_str_hash, g_str_equal) : NULL,
        .indices_of = arena_table(cli->arena, g_int64_hash, g_int64_equal),
        .arrays = arena_list(cli->arena),
        .array_of = arena_table(cli->arena, g_int64_hash, g_int64_equal),
        .found = arena_table(cli->arena, g_int64_hash, g_int64_equal),
    };
    for (char **host = query->hosts; host && *host; host++)
        g_hash_table_add(walk.hosts, *host);
    if (!(query->ids ? list_named : list_all)(&walk, error) ||
        (query->ids && query->with_history && !list_past(&walk, error)))
        return false;
    for (unsigned i = 0; i < walk.arrays->len; i++)
        finish_array(&walk, walk.arrays->pdata[i]);
    *known = walk.known;
    return true;
}
