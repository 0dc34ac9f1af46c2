/* The table of rules, and the two ways in which a reservation ends. */
#include "sched/rules/reservation/rules.h"
#include "sched/model/held_resources.h"
#include "sched/model/timer.h"
#include "sched/rules/reservation/checks.h"
#include "sched/rules/reservation/records.h"
#include "sched/rules/reservation/standing.h"

static void follow_end(struct draft *draft, const Waka__Reservation *ended)
{
    g_autofree char *cause = g_strdup_printf("%s ended", ended->id);
    reservations_trim_histories(draft);
    reservations_top_up(draft, cause);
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
    reservation_retire(call->draft, reservation, "released on request");
    follow_end(call->draft, reservation);

    call_answer(call, reservation, release)->id = reservation->id;
    return true;
}

const struct rule reservation_rules[] = {
    {VERB_CASE(RESERVATION, LIST), "listing reservations", RULE_REPORT, LEVEL_USER,
     reservation_list},
    {VERB_CASE(RESERVATION, CREATE), "making a reservation", RULE_WRITE, LEVEL_USER,
     reservation_create},
    {VERB_CASE(RESERVATION, MODIFY), "changing a reservation", RULE_WRITE, LEVEL_ADMIN2,
     reservation_modify},
    {VERB_CASE(RESERVATION, RELEASE), "releasing a reservation", RULE_WRITE, LEVEL_USER, release},
    {0},
};

static int64_t due_s(const struct model *model, struct moment moment)
{
    int64_t earliest_s = standing_due_s(model, moment.now_s);
    for_each_reservation (reservation, model)
        earliest_s = MIN(earliest_s, window_span(reservation->window).end_s);
    return earliest_s;
}

static void run_timer(struct draft *draft)
{
    const Waka__Reservation *ended = NULL;
    for_each_reservation (reservation, draft->model) {
        if (!draft_is_full(draft) &&
            window_span(reservation->window).end_s <= draft->moment.now_s) {
            reservation_retire(draft, reservation, "its time was up");
            ended = reservation;
        }
    }
    if (ended)
        follow_end(draft, ended);
    standing_catch_up(draft);
}

const struct timer reservation_timer = {due_s, run_timer};
