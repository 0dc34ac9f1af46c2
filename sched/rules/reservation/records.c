#include "sched/rules/reservation/records.h"

#include <inttypes.h>

#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/rules/reservation/describe.h"

enum {
    CHANGES_MAX = 20,
    EFFECT_CHARACTERS_MAX = 300,
    ENDED_HISTORIES_MAX = 256,
};

char *reservation_new_id(struct arena *arena, const struct model *model, const char *name)
{
    uint64_t highest = 0;
    for_each_reservation_named (other, model, name) {
        uint64_t suffix = g_ascii_strtoull(other->id + strlen(name) + 1, NULL, 10);
        highest = MAX(highest, suffix);
    }
    return arena_printf(arena, "%s.%" PRIu64, name, highest + 1);
}

const Waka__Reservation *reservation_find(const struct model *model, const char *name,
                                          GError **error)
{
    const Waka__Reservation *found = model_record(model, KEY(RESERVATION, 0, name));
    if (found)
        return found;
    for_each_reservation_named (other, model, name) {
        if (found)
            return fail_null(error, INVALID, "'%s' could be %s or %s: give the full id", name,
                             found->id, other->id);
        found = other;
    }
    return found ?: fail_null(error, NOT_FOUND, "there is no reservation '%s'", name);
}

Waka__ReservationHistory reservation_history(const struct model *model, const char *id)
{
    const Waka__ReservationHistory *history = model_record(model, KEY(RESERVATION_HISTORY, 0, id));
    return history ? *history : (Waka__ReservationHistory)WAKA__RESERVATION_HISTORY__INIT;
}

/* The first change says where the reservation came from, so it is the second that makes room. */
void reservation_note(struct draft *draft, const char *id, const char *cause, const char *effect)
{
    g_autofree char *text = g_utf8_make_valid(cause, -1);
    Waka__ReservationChange change = WAKA__RESERVATION_CHANGE__INIT;
    change.time_s = draft->moment.now_s;
    change.actor = (char *)draft->actor;
    change.cause = text;
    change.effect = (char *)effect;

    Waka__ReservationHistory history = reservation_history(draft->model, id);
    Waka__ReservationChange *changes[CHANGES_MAX];
    size_t surplus = history.n_changes < CHANGES_MAX ? 0 : history.n_changes + 1 - CHANGES_MAX;
    size_t count = 0;
    for (size_t i = 0; i < history.n_changes; i++)
        if (i == 0 || i > surplus)
            changes[count++] = history.changes[i];
    changes[count++] = &change;
    history.changes = changes;
    history.n_changes = count;
    history.forgotten += surplus;
    history.ended_s = model_record(draft->model, KEY(RESERVATION, 0, id)) ? 0 : change.time_s;
    draft_put(draft, KEY(RESERVATION_HISTORY, 0, id), &history);
}

static void record_change(struct draft *draft, const char *id, enum event_kind kind,
                          const char *cause, const char *effect)
{
    reservation_note(draft, id, cause, effect);
    draft_event(draft, kind, id, "%s: %s", cause, effect);
}

static bool is_too_long_to_list(const struct draft *draft, const Waka__Reservation *reservation)
{
    return reservation->follows_nodes && draft->placing_steps_left <= 0;
}

static char *effect_of(const struct draft *draft, const Waka__Reservation *reservation)
{
    g_autofree char *held = NULL;
    if (is_too_long_to_list(draft, reservation)) {
        held = selection_describe(reservation->selection);
    } else {
        g_autoptr(Arena) arena = arena_new();
        held = shares_describe(reservation_shares(draft->model, reservation, arena));
    }
    g_autofree char *text = reservation_describe(reservation, held, draft->moment.zone);
    if (g_utf8_strlen(text, -1) <= EFFECT_CHARACTERS_MAX)
        return g_steal_pointer(&text);
    *g_utf8_offset_to_pointer(text, EFFECT_CHARACTERS_MAX) = '\0';
    return g_strconcat(text, "...", NULL);
}

void reservation_put(struct draft *draft, const Waka__Reservation *reservation, const char *cause)
{
    struct key key = KEY(RESERVATION, 0, reservation->id);
    const Waka__Reservation *before = model_record(draft->model, key);
    bool changed = !before || !message_equal(before, reservation);
    if (changed)
        draft_put(draft, key, reservation);
    else if (!reservation->follows_nodes || is_too_long_to_list(draft, reservation))
        return;

    /* One that follows the nodes can change with them while its record does not. */
    g_autofree char *effect = effect_of(draft, reservation);
    Waka__ReservationHistory history = reservation_history(draft->model, reservation->id);
    bool recorded =
        history.n_changes && g_str_equal(history.changes[history.n_changes - 1]->effect, effect);
    if (changed || !recorded)
        record_change(draft, reservation->id,
                      before ? EVENT_RESERVATION_CHANGED : EVENT_RESERVATION_MADE, cause, effect);
}

void reservation_retire(struct draft *draft, const Waka__Reservation *reservation,
                        const char *cause)
{
    draft_delete(draft, KEY(RESERVATION, 0, reservation->id));
    record_change(draft, reservation->id, EVENT_RESERVATION_ENDED, cause, "ended");
}

struct ended {
    int64_t at_s; /* First, for sorting. */
    struct key key;
};

void reservations_trim_histories(struct draft *draft)
{
    g_autoptr(GArray) ended = g_array_new(FALSE, FALSE, sizeof(struct ended));
    const Waka__ReservationHistory *history;
    for (struct key key = KEY(RESERVATION_HISTORY, 0, "");
         (history = model_next(draft->model, &key));)
        if (history->ended_s)
            g_array_append_vals(ended, (struct ended[]){{history->ended_s, key}}, 1);
    g_array_sort(ended, compare_int64);
    for (unsigned i = 0; i + ENDED_HISTORIES_MAX < ended->len; i++)
        draft_delete(draft, g_array_index(ended, struct ended, i).key);
}
