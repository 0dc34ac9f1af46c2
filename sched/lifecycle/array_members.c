#include "sched/lifecycle/array_members.h"

#include <inttypes.h>
#include <string.h>

#include "proto/message.h"
#include "sched/lifecycle/control.h"
#include "sched/lifecycle/transition.h"
#include "sched/lifecycle/wait_rows.h"
#include "sched/model/outcome.h"

/* Each member has a copy of the spec, so one with a huge spec has fewer of them queued. */
enum {
    QUEUED_BYTES_MAX = 4 << 20
};

static const uint32_t hold_bits[] = {HOLD(USER), HOLD(SYSTEM), HOLD(BATCH)};

static Waka__Ranges **held_under(Waka__ArrayStatus *members, uint32_t hold)
{
    if (hold == HOLD(USER))
        return &members->user_held;
    return hold == HOLD(SYSTEM) ? &members->system_held : &members->batch_held;
}

const Waka__JobStatus *jobs_status_of(const struct model *model, uint64_t id,
                                      Waka__JobStatus *scratch)
{
    const struct job *job = model_job(model, id);
    if (job)
        return job->status;
    const struct job *array = model_job(model, job_number(id));
    return array && array->spec->array &&
                   array_unmade_status(array->spec, array->status, job_index(id), scratch)
               ? scratch
               : NULL;
}

static uint32_t live_count(const Waka__ArrayStatus *members)
{
    return members->queued + members->held + members->active;
}

static void put_array(struct draft *draft, uint64_t id, Waka__JobStatus status,
                      Waka__ArrayStatus members)
{
    status.array = &members;
    draft_put(draft, KEY(JOB_STATUS, id, ""), &status);
}

static void expand_path(struct arena *arena, ProtobufCBinaryData *path, uint64_t id,
                        const char *cluster)
{
    if (!path->len || !memchr(path->data, '$', path->len))
        return;
    g_autofree char *number = g_strdup_printf("%" PRIu64, job_number(id));
    g_autofree char *full_id = g_strconcat(job_label(id).text, *cluster ? "." : "", cluster, NULL);
    g_autofree char *index = job_is_member(id) ? g_strdup_printf("%u", job_index(id)) : NULL;
    g_autoptr(GString) text = g_string_new_len((const char *)path->data, path->len);
    expand_variable(text, "PBS_JOBID", full_id);
    expand_variable(text, "MOAB_JOBID", job_label(id).text);
    expand_variable(text, "JOB_ID", number);
    expand_variable(text, "PBS_ARRAYID", index ?: "");
    expand_variable(text, "TASK_ID", index ?: "undefined");
    *path = binary_of_string(arena_printf(arena, "%s", text->str));
}

void spec_expand_paths(struct arena *arena, Waka__JobSpec *spec, uint64_t id, const char *cluster)
{
    spec->launch = arena_keep(arena, g_memdup2(spec->launch, sizeof *spec->launch), g_free);
    expand_path(arena, &spec->launch->input_path, id, cluster);
    expand_path(arena, &spec->launch->output_path, id, cluster);
    expand_path(arena, &spec->launch->error_path, id, cluster);
}

/* Counting */

static void tally(Waka__ArrayStatus *members, const Waka__JobStatus *member, int change)
{
    if (!member || job_has_ended(member))
        return;
    if (!job_is_waiting(member))
        members->active += change;
    else if (member->holds)
        members->held += change;
    else
        members->queued += change;
}

void members_count(struct draft *draft, struct transition transition)
{
    const Waka__JobStatus *before = transition.before, *after = transition.after;
    if (before && job_has_ended(before))
        return;
    const struct job *array = model_job(draft->model, job_number(transition.id));
    Waka__JobStatus status = *array->status;
    Waka__ArrayStatus members = *status.array;
    tally(&members, before, -1);
    tally(&members, after, 1);
    if (after && after->attempt && (after->started_s || !job_is_waiting(after)) &&
        !(before && before->attempt) && !members.started++) {
        status.started_s = after->started_s;
        draft_job_event(draft, EVENT_JOB_ARRAY_STARTED, array->id, "with %s",
                        job_label(transition.id).text);
    }
    if (after && job_has_ended(after)) {
        ++*(job_has_succeeded(after) ? &members.succeeded : &members.failed);
        if (!job_has_succeeded(after) && model_has_format(draft->model, 2))
            members.attempts_max = MAX(members.attempts_max, after->attempt);
        if (!status.exit_status && after->exit_status) {
            status.exit_status = after->exit_status;
            status.outcome = after->outcome;
        }
    }
    if (!message_equal(&members, array->status->array))
        put_array(draft, array->id, status, members);
}

/* Making */

/* However many arrays its owner has, each may have one member queued. */
static uint32_t room_for_members(const struct model *model, const struct job *array)
{
    const Waka__ArrayStatus *members = array->status->array;
    Waka__JobSpec usual = *array->spec;
    usual.array = NULL;
    int64_t affordable = QUEUED_BYTES_MAX / waka__job_spec__get_packed_size(&usual);
    int64_t others = model_holdings(model, usual.user).queued_members - members->queued;
    affordable = MIN(affordable, ARRAY_QUEUED_PER_USER_MAX - others);
    int64_t live_max = MIN(array->spec->array->throttle ?: UINT32_MAX, ARRAY_LIVE_MAX);
    int64_t room = MIN(CLAMP(affordable, 1, ARRAY_QUEUED_MAX) - members->queued,
                       live_max - live_count(members));
    return array->status->holds & JOB_WAITS ? 0 : MAX(room, 0);
}

static uint32_t earlier_runs(const Waka__ArrayStatus__Reruns *reruns, uint32_t place)
{
    for (size_t i = 0; i < reruns->n_counts; i++)
        if (ranges_have(reruns->counts[i]->places, place))
            return reruns->counts[i]->runs;
    return 1;
}

/* The attempts that a rerun member skips count as ones that never reached its script. */
static void make_member(struct draft *draft, struct arena *arena, const struct job *array,
                        uint32_t place, int64_t held_s)
{
    uint64_t id = job_member_id(array->id, array_index_at(array->spec->array, place));
    Waka__JobSpec spec = array_member_spec(array->spec, place);
    spec.plain_id = array_plain_id(array->spec->array, array->id, place);
    spec_expand_paths(arena, &spec, id, draft->model->cluster->name);
    Waka__JobStatus status = job_first_status(&spec);
    status.held_s = held_s;
    const Waka__ArrayStatus__Reruns *reruns = array->status->array->reruns;
    if (reruns && ranges_have(reruns->places, place)) {
        status.attempt = reruns->attempt;
        status.failed_attempts = status.attempt - MIN(earlier_runs(reruns, place), status.attempt);
    }
    draft_put(draft, KEY(JOB_SPEC, id, ""), &spec);
    draft_put(draft, KEY(JOB_STATUS, id, ""), &status);
}

/* Returns the places that were made. */
static Waka__Ranges *make_members(struct draft *draft, struct arena *arena, const struct job *array,
                                  const Waka__Ranges *unheld, int64_t held_s)
{
    uint32_t room = room_for_members(draft->model, array);
    for_each_in_ranges (place, unheld) {
        if (room && draft_is_full(draft))
            alarm_set(draft, array->id, 0);
        if (!room-- || draft_is_full(draft))
            return ranges_without(arena, unheld, ranges_of(arena, place, JOB_INDEX_MAX));
        make_member(draft, arena, array, place, held_s);
    }
    return (Waka__Ranges *)unheld;
}

/* An array is itself on hold, and gains no queue time, while nothing of it could start. */
static uint32_t holds_of_array(const Waka__JobStatus *status, const Waka__Ranges *unheld)
{
    Waka__ArrayStatus members = *status->array;
    uint32_t holds = status->holds & JOB_WAITS;
    for (size_t i = 0; i < G_N_ELEMENTS(hold_bits) && !members.queued && !ranges_pieces(unheld);
         i++)
        if (ranges_pieces(*held_under(&members, hold_bits[i])))
            holds |= hold_bits[i];
    return holds;
}

static void end_array(struct draft *draft, const struct job *array)
{
    Waka__JobStatus status = *array->status;
    uint32_t failed = status.array->failed;
    g_autofree char *outcome = g_strdup_printf("%u of %u members failed or were cancelled", failed,
                                               failed + status.array->succeeded);
    if (!*status.note || status.holds & JOB_WAITS)
        status.note = failed ? outcome : "";
    status.holds &= JOB_WAITS;
    if (!failed && model_has_format(draft->model, 2))
        status.outcome = OUTCOME(SUCCEEDED);
    job_transition(draft, array, status, STATE(COMPLETED), EVENT_JOB_ARRAY_COMPLETED, "%s",
                   outcome);
}

void members_advance(struct draft *draft, const struct job *array)
{
    Waka__JobStatus status = *array->status;
    Waka__ArrayStatus members = *status.array;
    if (!ranges_pieces(members.pending) && !live_count(&members)) {
        end_array(draft, array);
        return;
    }
    g_autoptr(Arena) arena = arena_new();
    const Waka__Ranges *unheld = array_unheld(arena, &members);
    status_set_holds(&status, holds_of_array(&status, unheld), draft->moment.now_s);
    const Waka__Ranges *made = make_members(draft, arena, array, unheld, status.held_s);
    members.pending = ranges_without(arena, members.pending, made);
    if (ranges_pieces(made) || status.holds != array->status->holds)
        put_array(draft, array->id, status, members);
}

/* Acting on some */

static uint32_t place_of(const struct job *array, const struct job *member)
{
    return job_index(member->id) / array->spec->array->step;
}

GPtrArray *members_live(const struct model *model, const struct job *array,
                        const Waka__Ranges *places)
{
    GPtrArray *live = g_ptr_array_new();
    GTree *const trees[] = {model->queued, model->active};
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++) {
        for_each_job_from (member, jobs_after(trees[i], job_member_id(array->id, 0) - 1)) {
            if (job_number(member->id) != array->id)
                break;
            if (ranges_have(places, place_of(array, member)))
                g_ptr_array_add(live, (void *)member);
        }
    }
    return live;
}

void members_unmake(struct draft *draft, const struct job *array, const Waka__Ranges *places)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) live = members_live(draft->model, array, places);
    const Waka__Ranges *unmade = NULL;
    for (unsigned i = 0; i < live->len; i++) {
        struct job member = *(struct job *)live->pdata[i];
        if (member.status->started_s || member.status->holds)
            continue;
        uint32_t place = place_of(array, &member);
        unmade = ranges_union(arena, unmade, ranges_of(arena, place, place));
        draft_delete(draft, KEY(JOB_STATUS, member.id, ""));
        draft_delete(draft, KEY(JOB_SPEC, member.id, ""));
    }
    Waka__ArrayStatus members = *array->status->array;
    members.pending = ranges_union(arena, members.pending, unmade);
    put_array(draft, array->id, *array->status, members);
}

static void cancel_pending(struct draft *draft, const struct job *array, const Waka__Ranges *places,
                           const char *note)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__JobStatus status = *array->status;
    Waka__ArrayStatus members = *status.array;
    const Waka__Ranges *cancelled = ranges_common(arena, members.pending, places);
    members.pending = ranges_without(arena, members.pending, places);
    members.cancelled = ranges_union(arena, members.cancelled, cancelled);
    members.failed += ranges_count(cancelled);
    for (size_t i = 0; i < G_N_ELEMENTS(hold_bits); i++) {
        Waka__Ranges **held = held_under(&members, hold_bits[i]);
        *held = ranges_without(arena, *held, places);
    }
    if (ranges_pieces(cancelled) && !status.exit_status)
        status.exit_status = JOB_CANCELLED_STATUS;
    if (note)
        status.note = (char *)note;
    put_array(draft, array->id, status, members);
}

void members_cancel(struct draft *draft, const struct job *array, const Waka__Ranges *places,
                    int64_t grace_s, const char *note)
{
    bool whole = ranges_count(places) == ranges_count(array->spec->array->places);
    if (whole)
        waits_drop(draft, array);
    g_autoptr(GPtrArray) live = members_live(draft->model, array, places);
    for (unsigned i = 0; i < live->len; i++)
        job_cancel(draft, live->pdata[i], grace_s, note);
    cancel_pending(draft, array, places, whole ? note : NULL);
    draft_job_event(draft, EVENT_JOB_MEMBERS_CANCELLED, array->id, "%s", note);
}

void members_change_holds(struct draft *draft, const struct job *array, const Waka__Ranges *places,
                          uint32_t added, uint32_t lifted)
{
    /* So that they take up no place under the throttle. */
    if (added)
        members_unmake(draft, array, places);
    g_autoptr(GPtrArray) live = members_live(draft->model, array, places);
    for (unsigned i = 0; i < live->len; i++)
        (added ? job_hold : job_release)(draft, live->pdata[i], added | lifted);

    g_autoptr(Arena) arena = arena_new();
    Waka__ArrayStatus members = *array->status->array;
    const Waka__Ranges *pending = ranges_common(arena, members.pending, places);
    for (size_t i = 0; i < G_N_ELEMENTS(hold_bits); i++) {
        Waka__Ranges **held = held_under(&members, hold_bits[i]);
        if ((added | lifted) & hold_bits[i])
            *held = (added ? ranges_union : ranges_without)(arena, *held, pending);
    }
    g_autofree char *text = job_holds_text(added | lifted);
    draft_job_event(draft, added ? EVENT_JOB_HELD : EVENT_JOB_RELEASED, array->id, "%s", text);
    put_array(draft, array->id, *array->status, members);
}

/* Past a size, the set is widened to one range. Members that it wrongly includes skip some
 * attempts. */
static Waka__Ranges *bounded(struct arena *arena, Waka__Ranges *places)
{
    return ranges_pieces(places) > ARRAY_RANGES_MAX
               ? ranges_of(arena, places->bounds[0], places->bounds[places->n_bounds - 1] - 1)
               : places;
}

/* Past a size no more are noted, and those members count as having run once. */
static void note_earlier_runs(struct arena *arena, Waka__ArrayStatus__Reruns *reruns,
                              const Waka__Ranges *places, uint32_t runs)
{
    Waka__ArrayStatus__Reruns old = *reruns;
    Waka__ArrayStatus__Reruns__Count added = WAKA__ARRAY_STATUS__RERUNS__COUNT__INIT;
    added.places = runs == 1 ? NULL : (Waka__Ranges *)places;
    added.runs = runs;
    reruns->counts = NULL;
    reruns->n_counts = 0;
    for (size_t i = 0, pieces = 0; i <= old.n_counts; i++) {
        Waka__ArrayStatus__Reruns__Count *count =
            arena_array(arena, Waka__ArrayStatus__Reruns__Count, 1);
        *count = i ? *old.counts[i - 1] : added;
        if (i)
            count->places = ranges_without(arena, count->places, places);
        pieces += ranges_pieces(count->places);
        if (ranges_pieces(count->places) && pieces <= ARRAY_RANGES_MAX)
            arena_append(arena, reruns, counts, count);
    }
}

/* Returns the most attempts that any of them had. */
static uint32_t delete_members(struct draft *draft, const struct job *array,
                               const Waka__Ranges *places)
{
    uint32_t attempts_max = 0;
    for_each_in_ranges (place, places) {
        uint64_t id = job_member_id(array->id, array_index_at(array->spec->array, place));
        const struct job *member = model_job(draft->model, id);
        if (!member)
            continue;
        attempts_max = MAX(attempts_max, member->status->attempt);
        draft_delete(draft, KEY(JOB_STATUS, id, ""));
        draft_delete(draft, KEY(JOB_SPEC, id, ""));
    }
    return attempts_max;
}

void members_rerun(struct draft *draft, const struct job *array, const Waka__Ranges *places,
                   const Waka__RerunMembers *asked)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__JobStatus status = *array->status;
    Waka__ArrayStatus members = *status.array;
    Waka__ArrayStatus__Reruns reruns = WAKA__ARRAY_STATUS__RERUNS__INIT;
    if (members.reruns)
        reruns = *members.reruns;
    uint32_t attempts_in_queue = delete_members(draft, array, places);
    members.attempts_max = MAX(members.attempts_max, MAX(asked->attempts_max, attempts_in_queue));
    reruns.count++;
    reruns.attempt = members.attempts_max;
    reruns.places = bounded(arena, ranges_union(arena, reruns.places,
                                                ranges_without(arena, places, members.cancelled)));
    note_earlier_runs(arena, &reruns, places, asked->earlier_runs);
    members.reruns = &reruns;
    members.pending = ranges_union(arena, members.pending, places);
    members.cancelled = ranges_without(arena, members.cancelled, places);
    members.failed -= ranges_count(places);
    if (asked->held)
        members.user_held = ranges_union(arena, members.user_held, places);

    status.array = &members;
    if (!members.failed) {
        status.exit_status = 0;
        status.outcome = OUTCOME(NONE);
    }
    if (job_has_ended(&status))
        status_enter(&status, STATE(ARRAY), draft->moment.now_s);
    draft_job_event(draft, EVENT_JOB_MEMBERS_RERUN, array->id, "%u queued again",
                    ranges_count(places));
    draft_put(draft, KEY(JOB_STATUS, array->id, ""), &status);
}

uint32_t members_holds(const struct model *model, const struct job *array,
                       const Waka__Ranges *places)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) live = members_live(model, array, places);
    Waka__ArrayStatus members = *array->status->array;
    uint32_t holds = array->status->holds & JOB_WAITS;
    for (unsigned i = 0; i < live->len; i++)
        holds |= ((const struct job *)live->pdata[i])->status->holds;
    for (size_t i = 0; i < G_N_ELEMENTS(hold_bits); i++)
        if (ranges_pieces(ranges_common(arena, *held_under(&members, hold_bits[i]), places)))
            holds |= hold_bits[i];
    return holds;
}
