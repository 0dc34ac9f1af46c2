/* `waka rerun`. Running jobs are stopped and queued again, as by qrerun. Members of an array that
 * have ended may have left the queue, so history says which of them failed. */
#include "cmd/lib/commands/native/history/last_runs.h"
#include "cmd/lib/commands/native/jobs/control.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/jobs/select.h"
#include "sched/model/array.h"

enum {
    INDICES_SHOWN_MAX = 200 /* Ranges, in a message. */
};

struct failed_member {
    uint32_t index;
    uint32_t script_runs;
};

static bool note_unfinished(struct cli *cli, const Waka__Job *job, void *indices, GError **error)
{
    if (job_is_member(job->id) && !job_has_ended(job->status))
        g_hash_table_add(indices, GUINT_TO_POINTER(job_index(job->id)));
    return true;
}

static bool is_pending(const Waka__Job *array, uint32_t index)
{
    return array && ranges_have(array->status->array->pending, index / array->spec->array->step);
}

/* A member that was cancelled counts only if it is named. */
static bool is_wanted(struct job_choice choice, const struct last_run *run)
{
    return job_is_member(run->job) && run->outcome != OUTCOME(NONE) &&
           run->outcome != OUTCOME(SUCCEEDED) &&
           (choice.indices ? ranges_have(choice.indices, job_index(run->job))
                           : run->outcome != OUTCOME(CANCELLED));
}

static int compare_indices(const void *left, const void *right)
{
    return (int)((const struct failed_member *)left)->index -
           (int)((const struct failed_member *)right)->index;
}

static int compare_script_runs(const void *left, const void *right)
{
    return (int)((const struct failed_member *)left)->script_runs -
           (int)((const struct failed_member *)right)->script_runs;
}

/* Of those with one index, the first stays. */
static void sort_without_repeats(GArray *members)
{
    g_array_sort(members, compare_indices);
    struct failed_member *all = (struct failed_member *)members->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < members->len; i++)
        if (!kept || all[i].index != all[kept - 1].index)
            all[kept++] = all[i];
    g_array_set_size(members, kept);
}

/* Those that were cancelled before they became jobs are not in history. */
static void add_never_made(struct arena *arena, const Waka__Job *array, const Waka__Ranges *named,
                           GArray *members)
{
    const Waka__ArraySpec *spec = array->spec->array;
    const Waka__Ranges *places =
        ranges_common(arena, array->status->array->cancelled, array_places_of(arena, spec, named));
    for_each_in_ranges (place, places)
        g_array_append_vals(members, &(struct failed_member){array_index_at(spec, place)}, 1);
    sort_without_repeats(members);
}

/* Fills `members`, which is of struct failed_member, by rising index. The array, which is NULL if
 * it is no longer kept, was read first, and history is read last. So a member that is waiting or
 * running again is never taken for one that has failed. */
static bool find_failed(struct cli *cli, struct job_choice choice, const Waka__Job *array,
                        GArray *members, uint32_t *attempts_max, GError **error)
{
    g_autoptr(GHashTable) unfinished = g_hash_table_new(NULL, NULL);
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.members_of = choice.id;
    if (array && !cli_visit_jobs(cli, &filter, note_unfinished, unfinished, error))
        return false;
    const GArray *runs = last_runs_read(cli, choice.id, error);
    if (!runs)
        return false;
    if (!array && (!runs->len || !job_is_member(g_array_index(runs, struct last_run, 0).job)))
        return fail(error, NOT_FOUND, "there is no job %s", job_label(choice.id).text);
    for (unsigned i = 0; i < runs->len; i++) {
        const struct last_run *run = &g_array_index(runs, struct last_run, i);
        uint32_t index = job_index(run->job);
        if (!is_wanted(choice, run) || is_pending(array, index) ||
            g_hash_table_contains(unfinished, GUINT_TO_POINTER(index)))
            continue;
        struct failed_member member = {index, run->script_runs};
        g_array_append_val(members, member);
        *attempts_max = MAX(*attempts_max, run->attempt);
    }
    if (array && choice.indices)
        add_never_made(cli->arena, array, choice.indices, members);
    return true;
}

/* Their indices rise. */
static Waka__Ranges *as_ranges(struct arena *arena, const struct failed_member *members,
                               size_t count)
{
    Waka__Ranges *ranges = arena_message(arena, waka__ranges);
    for (size_t i = 0; i < count; i++)
        ranges_append(arena, ranges, members[i].index, members[i].index);
    return ranges;
}

static const char *indices_text(struct arena *arena, Waka__Ranges *indices)
{
    Waka__ArraySpec spec = WAKA__ARRAY_SPEC__INIT;
    spec.places = indices;
    spec.step = 1;
    return ranges_pieces(indices) <= INDICES_SHOWN_MAX ? array_text(arena, &spec) : NULL;
}

static bool refuse_departed(struct cli *cli, uint64_t id, Waka__Ranges *failed, GError **error)
{
    const char *list = indices_text(cli->arena, failed);
    return fail(
        error, NOT_FOUND, "the script of array %s is no longer kept; submit the script again %s%s",
        job_label(id).text,
        list ? "with -t " : "for the members that `waka history` shows as failed", list ?: "");
}

/* A request takes members that have run equally often. It is one entry of the log, so their number
 * is bounded. The sort is stable. */
static bool send_reruns(struct cli *cli, Waka__RerunMembers rerun, GArray *members, GError **error)
{
    g_array_sort(members, compare_script_runs);
    const struct failed_member *all = (struct failed_member *)members->data;
    for (unsigned first = 0, end = 0; first < members->len; first = end, rerun.reruns++) {
        rerun.earlier_runs = all[first].script_runs;
        while (end < MIN(members->len, first + ARRAY_RERUN_MAX) &&
               all[end].script_runs == rerun.earlier_runs)
            end++;
        rerun.indices = as_ranges(cli->arena, all + first, end - first);
        if (!cli_ask_verb(cli, job, rerun_members, &rerun, error))
            return false;
    }
    return true;
}

static bool rerun_failed(struct cli *cli, struct job_choice choice, const Waka__Job *array,
                         bool held, GError **error)
{
    const char *label = arena_printf(cli->arena, "%s", job_label(choice.id).text);
    if (array && !array->spec->array)
        return fail(error, WRONG_STATE, "job %s is not an array; to run it again, submit it again",
                    label);
    Waka__RerunMembers rerun = WAKA__RERUN_MEMBERS__INIT;
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct failed_member));
    if (!find_failed(cli, choice, array, members, &rerun.attempts_max, error))
        return false;
    if (!members->len)
        return fail(
            error, WRONG_STATE,
            choice.indices
                ? "none of those members of array %s has failed or been cancelled"
                : "no member of array %s has failed; name any that were cancelled, as in '7[1-9]'",
            label);
    Waka__Ranges *failed =
        as_ranges(cli->arena, (struct failed_member *)members->data, members->len);
    if (!array)
        return refuse_departed(cli, choice.id, failed, error);
    rerun.id = choice.id;
    rerun.held = held;
    rerun.reruns = array->status->array->reruns ? array->status->array->reruns->count : 0;
    if (!send_reruns(cli, rerun, members, error))
        return false;
    const char *list = indices_text(cli->arena, failed);
    if (list)
        cli_print(cli, "%s[%s] %s\n", label, list, held ? "held" : "queued again");
    else
        cli_print(cli, "%u members of %s %s\n", ranges_count(failed), label,
                  held ? "held" : "queued again");
    return true;
}

/* NULL, with no error, for a job that is not in the queue. */
static bool look_up(struct cli *cli, uint64_t id, const Waka__Job **job, GError **error)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.with_completed = filter.with_kept = true;
    filter.ids = &id;
    filter.n_ids = 1;
    const GPtrArray *jobs = cli_list_jobs(cli, &filter, error);
    *job = jobs && jobs->len ? jobs->pdata[0] : NULL;
    return jobs;
}

/* Whether `job`, which is NULL if it is not in the queue, stands for what runs and not for what has
 * failed. An array, or a member, does so only while something of it may be running. */
static bool means_a_run(const Waka__Job *job)
{
    if (job && job->status->array)
        return job->status->array->active > 0;
    return job && !(job_is_member(job->id) && job_has_ended(job->status));
}

/* A choice that is not of failed members is added to `running`. */
static bool rerun_choice(struct cli *cli, const struct arguments *arguments,
                         struct job_choice choice, GArray *running, GError **error)
{
    bool wants_failed = option_given(arguments, "failed");
    const Waka__Job *job = NULL;
    if ((wants_failed || !choice.is_implied) && !look_up(cli, choice.id, &job, error))
        return false;
    if (!wants_failed && (choice.is_implied || means_a_run(job))) {
        g_array_append_val(running, choice);
        return true;
    }
    if (job_is_member(choice.id)) {
        choice.indices = ranges_of(cli->arena, job_index(choice.id), job_index(choice.id));
        choice.id = job_number(choice.id);
        if (!look_up(cli, choice.id, &job, error))
            return false;
    }
    g_autoptr(GError) refusal = NULL;
    return rerun_failed(cli, choice, job, option_given(arguments, "hold"), &refusal) ||
           select_carry_on_after(cli, choice, refusal, error);
}

bool run_rerun_any(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (option_given(arguments, "hold") && !option_given(arguments, "failed"))
        return fail_usage(error, "--hold goes with --failed");
    const GArray *chosen = select_jobs(cli, arguments, false, error);
    g_autoptr(GArray) running = g_array_new(false, false, sizeof(struct job_choice));
    for (unsigned i = 0; chosen && i < chosen->len; i++)
        if (!rerun_choice(cli, arguments, g_array_index(chosen, struct job_choice, i), running,
                          error))
            return false;
    return chosen && control_chosen(cli, running, (struct job_control){JOB_VERB(RERUN)}, error);
}
