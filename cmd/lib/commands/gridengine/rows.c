/* An array may have millions of tasks, of which only a few hundred exist as jobs. Its waiting tasks
 * are therefore kept as sets: those of the array's record, joined with the members that wait.
 *
 * Tools take a job that qstat leaves out to have ended. So each job is read once, whatever its
 * state, and an array's record is read before its members: none can slip between two listings. */
#include "cmd/lib/commands/gridengine/rows.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/gridengine/job_list.h"
#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/select.h"
#include "proto/base/idioms.h"
#include "sched/model/split.h"
#include "sched/text/units.h"

/* A job that waits only for its start time is not shown as held. */
#define SHOWN_HOLDS (JOB_ALL_HOLDS | HOLD(DEPENDENCY))

static const struct {
    const char *word;
    uint32_t holds;
} hold_words[] = {
    {"hu", HOLD(USER)},
    {"ho", HOLD(BATCH)},
    {"hs", HOLD(SYSTEM)},
    {"hj", HOLD(DEPENDENCY)},
    {"hd", HOLD(DEPENDENCY)},
    {"ha", HOLD(START_TIME)},
    {"h", SHOWN_HOLDS | HOLD(START_TIME)},
};

struct wanted_states {
    bool pending, running, suspended, ended;
    uint32_t holds; /* A waiting job with one of these is wanted, even if `pending` is not. */
};

/* Returns the rest of `text` after its first word, or NULL if that is no state. */
static const char *read_state(const char *text, struct wanted_states *wanted)
{
    for (size_t i = 0; i < G_N_ELEMENTS(hold_words); i++) {
        if (g_str_has_prefix(text, hold_words[i].word)) {
            wanted->holds |= hold_words[i].holds;
            return text + strlen(hold_words[i].word);
        }
    }
    wanted->pending |= *text == 'p' || *text == 'a';
    wanted->running |= *text == 'r' || *text == 'a';
    wanted->suspended |= *text == 's' || *text == 'a';
    wanted->ended |= *text == 'z';
    return strchr("prsza", *text) ? text + 1 : NULL;
}

static const char *state_text(const Waka__JobStatus *status)
{
    if (job_has_ended(status))
        return "z";
    if (job_is_waiting(status))
        return status->holds & SHOWN_HOLDS ? "hqw" : "qw";
    if (status->stop && !status->stop->requeue)
        return "dr";
    if (job_phase(status) == PHASE_SUSPENDED)
        return status->preempted_by ? "S" : "s";
    return "r";
}

static void add_request(struct arena *arena, struct job_row *row, const char *name, uint64_t amount,
                        const char *unit)
{
    struct hard_request request = {name, arena_printf(arena, "%" PRIu64 "%s", amount, unit)};
    if (amount)
        arena_append(arena, row, requests, request);
}

struct job_row rows_describe(struct arena *arena, const Waka__Job *job)
{
    const Waka__JobSpec *spec = job->spec;
    const Waka__JobStatus *status = job->status;
    struct job_size size = job_size_held(spec, job->status);
    bool has_started = !job_is_waiting(status) && !job_has_ended(status);
    struct job_row row = {
        .number = job_number(job->id),
        .name = arena_printf(arena, "%s", spec->name),
        .user = arena_printf(arena, "%s", spec->user),
        .class = arena_printf(arena, "%s", spec->queue),
        .state = state_text(status),
        .node = has_started ? arena_printf(arena, "%s", status->shares[0]->node) : NULL,
        .time_s = has_started ? status->started_s : spec->submitted_s,
        .slots = size.procs,
        .environment = size.procs == 1   ? NULL
                       : size.units == 1 ? "smp"
                                         : "mpi",
    };
    row.array.step = spec->array ? spec->array->step : 1;
    row.array.offset = spec->array ? spec->array->offset : 0;
    if (job_is_member(job->id))
        row.places = ranges_of(arena, job_index(job->id), job_index(job->id));
    else if (spec->array)
        row.places = ranges_union(arena, spec->array->places, NULL);
    add_request(arena, &row, "h_rt", spec->walltime_s < DURATION_INFINITE_S ? spec->walltime_s : 0,
                "");
    add_request(arena, &row, "h_vmem", size.memory_mb / MAX(size.procs, 1), "M");
    return row;
}

const char *rows_tasks_text(struct arena *arena, const struct job_row *row)
{
    const Waka__ArraySpec *array = &row->array;
    const Waka__Ranges *places = row->places;
    if (!places)
        return NULL;
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < ranges_pieces(places); i++) {
        uint32_t first = places->bounds[2 * i], last = places->bounds[2 * i + 1] - 1;
        g_string_append_printf(text, "%s%u", i ? "," : "", array_index_at(array, first));
        if (last == first + 1)
            g_string_append_printf(text, ",%u", array_index_at(array, last));
        else if (last > first)
            g_string_append_printf(text, "-%u:%u", array_index_at(array, last), array->step);
    }
    return arena_keep(arena, g_string_free(text, false), g_free);
}

struct row_walk {
    const struct row_filter *filter;
    struct wanted_states wanted;
    struct arena *arena; /* The command's. A visitor's own lasts only for one job. */
    GArray *rows;
};

/* A job that waits may yet run on any node. */
static bool is_in_queues(const char *queues, const struct job_row *row)
{
    g_auto(GStrv) each = g_strsplit(queues ?: "*", ",", -1);
    for (char **class = each; *class; class ++) {
        char *node = *class;
        strsep(&node, "@");
        if (fnmatch(**class ? *class : "*", row->class, 0) == 0 &&
            (!node || !row->node || fnmatch(node, row->node, FNM_CASEFOLD) == 0))
            return true;
    }
    return false;
}

static bool is_wanted(const struct wanted_states *wanted, const Waka__JobStatus *status)
{
    if (job_has_ended(status))
        return wanted->ended;
    if (job_is_waiting(status))
        return wanted->pending || (status->holds & wanted->holds);
    return job_phase(status) == PHASE_SUSPENDED ? wanted->suspended : wanted->running;
}

static void add_row(struct row_walk *walk, struct job_row row)
{
    if (is_in_queues(walk->filter->queues, &row))
        g_array_append_val(walk->rows, row);
}

/* An array's members that are jobs, by place. */
struct made_tasks {
    struct row_walk *walk;
    uint32_t step;
    Waka__Ranges all, free, held; /* The last two have those that wait and are wanted. */
};

static bool note_member(struct cli *cli, const Waka__Job *member, void *data, GError **error)
{
    struct made_tasks *made = data;
    struct row_walk *walk = made->walk;
    uint32_t place = job_index(member->id) / made->step;
    ranges_append(walk->arena, &made->all, place, place);
    if (!is_wanted(&walk->wanted, member->status))
        return true;
    if (job_is_waiting(member->status))
        ranges_append(walk->arena, member->status->holds & SHOWN_HOLDS ? &made->held : &made->free,
                      place, place);
    else
        add_row(walk, rows_describe(walk->arena, member));
    return true;
}

/* Of the tasks that are not jobs yet, those under any of `holds`. */
static Waka__Ranges *unmade_under(struct arena *arena, const Waka__JobStatus *status,
                                  uint32_t holds)
{
    const Waka__ArrayStatus *tasks = status->array;
    if (status->holds & JOB_WAITS & holds)
        return tasks->pending;
    Waka__Ranges *held = ranges_union(arena, holds & HOLD(USER) ? tasks->user_held : NULL,
                                      holds & HOLD(SYSTEM) ? tasks->system_held : NULL);
    return ranges_union(arena, held, holds & HOLD(BATCH) ? tasks->batch_held : NULL);
}

static void add_group(struct row_walk *walk, const Waka__Job *array, const char *state,
                      const Waka__Ranges *places)
{
    struct job_row row = rows_describe(walk->arena, array);
    row.state = state;
    row.places = places;
    if (ranges_pieces(places))
        add_row(walk, row);
}

static bool add_array(struct cli *cli, struct row_walk *walk, const Waka__Job *array,
                      GError **error)
{
    struct arena *arena = walk->arena;
    const Waka__ArrayStatus *tasks = array->status->array;
    struct made_tasks made = {walk, array->spec->array->step};
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.members_of = array->id;
    if (tasks->queued + tasks->held + tasks->active &&
        !cli_visit_jobs(cli, &filter, note_member, &made, error))
        return false;
    Waka__Ranges *unmade = ranges_without(arena, tasks->pending, &made.all);
    if (!walk->wanted.pending)
        unmade =
            ranges_common(arena, unmade, unmade_under(arena, array->status, walk->wanted.holds));
    Waka__Ranges *held =
        ranges_common(arena, unmade, unmade_under(arena, array->status, SHOWN_HOLDS));
    add_group(walk, array, "qw",
              ranges_union(arena, &made.free, ranges_without(arena, unmade, held)));
    add_group(walk, array, "hqw", ranges_union(arena, &made.held, held));
    return true;
}

static bool add_listed(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    struct row_walk *walk = data;
    if (!job_list_matches(walk->filter->users, job->spec->user))
        return true;
    if (job->spec->array && !job_has_ended(job->status))
        return add_array(cli, walk, job, error);
    if (is_wanted(&walk->wanted, job->status))
        add_row(walk, rows_describe(walk->arena, job));
    return true;
}

GArray *rows_fetch(struct cli *cli, const struct row_filter *filter, GError **error)
{
    struct row_walk walk = {filter, .arena = cli->arena};
    const char *rest = filter->states ?: "a";
    while (rest && *rest)
        rest = read_state(rest, &walk.wanted);
    if (!rest)
        return fail_usage_null(error, "-s takes some of p r s z h hu ho hs hj hd ha a, not '%s'",
                               filter->states);
    walk.rows = arena_items(cli->arena, struct job_row);
    Waka__ListJobs listing = select_whole_jobs_filter();
    listing.with_completed = walk.wanted.ended;
    job_list_narrow(cli, filter->users, &listing);
    return cli_visit_jobs(cli, &listing, add_listed, &walk, error) ? walk.rows : NULL;
}
