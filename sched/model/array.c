#include "sched/model/array.h"

#include <inttypes.h>

static uint32_t first_place_from(const Waka__ArraySpec *array, uint32_t index)
{
    return index <= array->offset ? 0 : (index - array->offset + array->step - 1) / array->step;
}

const Waka__Ranges *array_places_of(struct arena *arena, const Waka__ArraySpec *array,
                                    const Waka__Ranges *indices)
{
    if (!indices)
        return array->places;
    Waka__Ranges places = WAKA__RANGES__INIT;
    places.bounds = arena_array(arena, uint32_t, indices->n_bounds + 1);
    for (size_t i = 0; i < indices->n_bounds; i++) {
        /* Two bounds with no place between them cancel out. */
        uint32_t bound = first_place_from(array, indices->bounds[i]);
        if (places.n_bounds && places.bounds[places.n_bounds - 1] == bound)
            places.n_bounds--;
        else
            places.bounds[places.n_bounds++] = bound;
    }
    return ranges_common(arena, array->places, &places);
}

const char *array_text(struct arena *arena, const Waka__ArraySpec *array)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < ranges_pieces(array->places); i++) {
        uint32_t first = array->places->bounds[2 * i], last = array->places->bounds[2 * i + 1] - 1;
        g_string_append_printf(text, "%s%u", i ? "," : "", array_index_at(array, first));
        if (last > first)
            g_string_append_printf(text, "-%u", array_index_at(array, last));
        if (last > first && array->step > 1)
            g_string_append_printf(text, ":%u", array->step);
    }
    if (array->throttle)
        g_string_append_printf(text, "%%%u", array->throttle);
    return arena_keep(arena, g_string_free(text, false), g_free);
}

uint64_t array_plain_id(const Waka__ArraySpec *array, uint64_t number, uint32_t place)
{
    if (!array->has_plain_ids)
        return 0;
    const Waka__Ranges *places = array->places;
    if (place == places->bounds[places->n_bounds - 1] - 1)
        return number;
    uint64_t id = number + 1;
    for (size_t i = 0; i < places->n_bounds && places->bounds[i] < place; i += 2)
        id += MIN(places->bounds[i + 1], place) - places->bounds[i];
    return id;
}

uint64_t array_member_of_plain_id(const Waka__ArraySpec *array, uint64_t number, uint64_t plain_id)
{
    const Waka__Ranges *places = array->places;
    uint32_t count = ranges_count(places);
    if (!array->has_plain_ids || plain_id < number || plain_id - number >= count)
        return 0;
    uint32_t before = plain_id == number ? count - 1 : plain_id - number - 1;
    const uint32_t *piece = places->bounds;
    for (; before >= piece[1] - piece[0]; piece += 2)
        before -= piece[1] - piece[0];
    return job_member_id(number, array_index_at(array, piece[0] + before));
}

static int compare_place_to_exception(const void *place, const void *slot)
{
    return (int)*(const uint32_t *)place - (int)(*(Waka__ArraySpec__Exception *const *)slot)->place;
}

Waka__JobSpec *array_exception_at(const Waka__ArraySpec *array, uint32_t place)
{
    if (!array->n_exceptions)
        return NULL;
    Waka__ArraySpec__Exception **found =
        bsearch(&place, array->exceptions, array->n_exceptions,
                sizeof(Waka__ArraySpec__Exception *), compare_place_to_exception);
    return found ? (*found)->spec : NULL;
}

Waka__JobSpec array_member_spec(const Waka__JobSpec *spec, uint32_t place)
{
    Waka__JobSpec member = *(array_exception_at(spec->array, place) ?: spec);
    member.array = NULL;
    member.n_conditions = 0;
    member.blob_bytes = 0;
    return member;
}

static uint32_t holds_of_counterparts(const Waka__ArrayStatus *members, uint32_t place)
{
    uint32_t holds = 0;
    for (size_t i = 0; i < members->n_awaiting; i++)
        holds |= (ranges_have(members->awaiting[i]->places, place) ? HOLD(DEPENDENCY) : 0) |
                 (ranges_have(members->awaiting[i]->failed, place) ? HOLD(FAILED_DEPENDENCY) : 0);
    return holds;
}

bool array_unmade_status(const Waka__JobSpec *spec, const Waka__JobStatus *array, uint32_t index,
                         Waka__JobStatus *member)
{
    uint32_t place = first_place_from(spec->array, index);
    const Waka__ArrayStatus *members = array->array;
    waka__job_status__init(member);
    if (array_index_at(spec->array, place) != index)
        return false;
    if (ranges_have(members->cancelled, place)) {
        member->state = STATE(COMPLETED);
        member->exit_status = JOB_CANCELLED_STATUS;
        member->ended_s = array->ended_s;
        member->note = "cancelled";
        return true;
    }
    member->holds = (array->holds & JOB_WAITS) | holds_of_counterparts(members, place) |
                    (ranges_have(members->user_held, place) ? HOLD(USER) : 0) |
                    (ranges_have(members->system_held, place) ? HOLD(SYSTEM) : 0) |
                    (ranges_have(members->batch_held, place) ? HOLD(BATCH) : 0);
    if (array->holds & JOB_WAITS)
        member->note = array->note;
    else if (member->holds & HOLD(FAILED_DEPENDENCY))
        member->note = "its dependency can never be met: the member that it waited for failed";
    else if (member->holds & HOLD(DEPENDENCY))
        member->note = "waits for the member of the same index in another array";
    else if (!member->holds)
        member->note = spec->array->throttle ? "waits for its turn under the array's % limit"
                                             : "waits for earlier members to start";
    return ranges_have(members->pending, place);
}

Waka__Ranges *array_awaiting(struct arena *arena, const Waka__ArrayStatus *array, bool only_failed)
{
    Waka__Ranges *places = NULL;
    for (size_t i = 0; i < array->n_awaiting; i++)
        places = ranges_union(
            arena, places, only_failed ? array->awaiting[i]->failed : array->awaiting[i]->places);
    return ranges_common(arena, places, array->pending);
}

Waka__Ranges *array_unheld(struct arena *arena, const Waka__ArrayStatus *array)
{
    Waka__Ranges *held = ranges_union(arena, array->user_held, array->system_held);
    if (array->n_awaiting)
        held = ranges_union(arena, held, array_awaiting(arena, array, false));
    return ranges_without(arena, array->pending, ranges_union(arena, held, array->batch_held));
}

void array_tally(const Waka__JobStatus *array, uint64_t counts[PHASES])
{
    g_autoptr(Arena) arena = arena_new();
    const Waka__ArrayStatus *members = array->array;
    uint32_t unheld = ranges_count(array_unheld(arena, members));
    counts[phase_under_holds(array->holds & JOB_WAITS)] += unheld;
    counts[PHASE_HELD] += members->held + ranges_count(members->pending) - unheld;
    counts[PHASE_QUEUED] += members->queued;
    counts[PHASE_RUNNING] += members->active;
    counts[PHASE_COMPLETED] += members->succeeded + members->failed;
}

const char *array_progress_text(struct arena *arena, const Waka__JobStatus *array)
{
    static const enum job_phase order[] = {PHASE_RUNNING, PHASE_QUEUED, PHASE_WAITING, PHASE_HELD,
                                           PHASE_COMPLETED};
    uint64_t counts[PHASES] = {0};
    array_tally(array, counts);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        if (counts[order[i]])
            g_string_append_printf(text, "%s%" PRIu64 " %s", text->len ? ", " : "",
                                   counts[order[i]], job_phase_name(order[i]));
    if (array->array->failed)
        g_string_append_printf(text, " (%u failed)", array->array->failed);
    return arena_keep(arena, g_string_free(text, false), g_free);
}
