/* The table of rules, and the two ways in which a reservation ends. */
#include "sched/reservations/holdings.h"
#include "sched/reservations/records.h"
#include "sched/reservations/standing.h"
#include "sched/reservations/verbs.h"
#include "sched/rules/chores.h"

static void end(struct draft *draft, const Waka__Reservation *reservation, const char *cause)
{
    g_autofree char *ended = g_strdup_printf("%s ended", reservation->id);
    reservation_retire(draft, reservation, cause);
    reservations_top_up(draft, ended);
}

static bool release(struct call *call, GError **error)
{
    const Waka__Reservation *reservation =
        reservation_find(call->model, call->request->reservation->release->id, error);
    if (!reservation)
        return false;
    bool own = *reservation->allowance && g_str_equal(reservation->creator, call->caller->user);
    if ((!own && !call_require(call, LEVEL_ADMIN2, "releasing a reservation that one did not book",
                               error)) ||
        !check_not_standing(reservation, error))
        return false;
    end(call->draft, reservation, "released on request");

    Waka__ReleaseReservation *released = arena_message(call->arena, waka__release_reservation);
    released->id = reservation->id;
    oneof_set(call->reply->reservation, release, released);
    return true;
}

#define VERB(verb) WAKA__RESERVATION_REQUEST__VERB_##verb

const struct rule reservation_rules[] = {
    {VERB(LIST), "listing reservations", RULE_REPORT, LEVEL_USER, reservation_list},
    {VERB(CREATE), "making a reservation", RULE_WRITE, LEVEL_USER, reservation_create},
    {VERB(MODIFY), "changing a reservation", RULE_WRITE, LEVEL_ADMIN2, reservation_modify},
    {VERB(RELEASE), "releasing a reservation", RULE_WRITE, LEVEL_USER, release},
    {0},
};

static int64_t reservation_due_s(const struct model *model, const Waka__Reservation *reservation)
{
    return reservation->standing ? standing_due_s(model, reservation)
                                 : span_of(reservation->window).end_s;
}

static int64_t due_s(const struct model *model, struct moment moment)
{
    int64_t earliest_s = NEVER_S;
    for_each_reservation (reservation, model) {
        int64_t at_s = reservation_due_s(model, reservation);
        earliest_s = MIN(earliest_s, at_s);
    }
    return earliest_s;
}

static void run_chore(struct draft *draft)
{
    for_each_reservation (reservation, draft->model) {
        if (draft_is_full(draft) ||
            reservation_due_s(draft->model, reservation) > draft->moment.now_s)
            continue;
        if (reservation->standing)
            standing_catch_up(draft, reservation);
        else
            end(draft, reservation, "its time was up");
    }
}

const struct chore reservation_chore = {due_s, run_chore};
