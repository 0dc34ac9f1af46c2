#include "sched/rules/clock/redate.h"

#include "proto/message.h"
#include "sched/lifecycle/wait_rows.h"
#include "sched/model/held_resources.h"
#include "sched/rules/reservation/records.h"

enum {
    /* More than the time can go back from one leader to the next. */
    SLACK_S = 15,
    JOBS_PER_ENTRY = 10000,
};

struct redater {
    struct draft *draft;
    const Waka__Redating *redating;
    int64_t right_since_s;
};

static int64_t shift_of(const struct redater *redater, int64_t time_s)
{
    if (!time_s ||
        (time_s >= redater->right_since_s && time_s <= redater->draft->moment.now_s + SLACK_S))
        return 0;
    for (size_t i = 0; i < redater->redating->n_ranges; i++)
        if (time_s <= redater->redating->ranges[i]->through_s + SLACK_S)
            return redater->redating->ranges[i]->shift_s;
    return 0;
}

/* Returns whether it moved. */
static bool move(const struct redater *redater, int64_t *time_s)
{
    int64_t shift_s = shift_of(redater, *time_s);
    *time_s += shift_s;
    return shift_s != 0;
}

/* The shift for `wanted_s`, which was asked for at `asked_s`. */
static int64_t shift_of_wanted(const struct redater *redater, int64_t asked_s, int64_t wanted_s)
{
    int64_t shift_s = shift_of(redater, asked_s);
    return wanted_s - asked_s < ABS(shift_s) / 2 ? shift_s : 0;
}

/* Reservations */

static void move_window(const struct redater *redater, const Waka__Reservation *before,
                        int64_t made_s)
{
    Waka__Window window = *before->window;
    int64_t shift_s = shift_of_wanted(redater, made_s, window.start_s);
    if (before->standing || !shift_s)
        return;
    window.start_s += shift_s;
    if (window.end_s)
        window.end_s = MAX(window.end_s + shift_s, 1);
    Waka__Reservation reservation = *before;
    reservation.window = &window;
    reservation_put(redater->draft, &reservation, "the clock had been wrong");
}

/* Returns when the reservation was made, as that was stored. */
static int64_t move_history(const struct redater *redater, const char *id)
{
    Waka__ReservationHistory stored = reservation_history(redater->draft->model, id);
    /* A copy is this function's own until it is shared. */
    scoped_message const Waka__ReservationHistory *history = message_copy(&stored);
    bool has_moved = false;
    for (size_t i = 0; i < history->n_changes; i++)
        has_moved |= move(redater, &history->changes[i]->time_s);
    if (has_moved)
        draft_put(redater->draft, KEY(RESERVATION_HISTORY, 0, id), history);
    return stored.n_changes ? stored.changes[0]->time_s : 0;
}

/* Jobs */

static void move_status(const struct redater *redater, const struct job *job)
{
    Waka__JobStatus status = *job->status;
    Waka__Stop stop = status.stop ? *status.stop : (Waka__Stop){0};
    status.stop = status.stop ? &stop : NULL;
    /* Both count from the end of the last run, and the second took up any jump within it. */
    int64_t at_end_s = shift_of(redater, status.ended_s);
    if (status.deferred_until_s)
        status.deferred_until_s += at_end_s;
    if (status.started_s && status.ended_s >= status.started_s)
        status.suspended_s =
            MAX(status.suspended_s + at_end_s - shift_of(redater, status.started_s), 0);

    int64_t *times_s[] = {&status.held_since_s,      &status.started_s, &status.ended_s,
                          &status.suspended_since_s, &status.resumed_s, &stop.ordered_s};
    bool has_moved = false;
    for (size_t i = 0; i < G_N_ELEMENTS(times_s); i++)
        has_moved |= move(redater, times_s[i]);
    if (has_moved)
        draft_put(redater->draft, KEY(JOB_STATUS, job->id, ""), &status);
}

static void move_spec(const struct redater *redater, const struct job *job)
{
    Waka__JobSpec spec = *job->spec;
    int64_t shift_s = shift_of_wanted(redater, spec.submitted_s, spec.not_before_s);
    if (spec.not_before_s && shift_s)
        spec.not_before_s = MAX(spec.not_before_s + shift_s, 1);
    if (shift_s && job->status->holds & HOLD(START_TIME)) {
        alarm_clear(redater->draft, job->id, job->spec->not_before_s);
        alarm_set(redater->draft, job->id, spec.not_before_s);
    }
    if (move(redater, &spec.submitted_s))
        draft_put(redater->draft, KEY(JOB_SPEC, job->id, ""), &spec);
}

/* Reservations go in the first entry, before any can end for its wrong date. */
bool redate_some(struct draft *draft, Waka__Redating *redating, int64_t right_since_s)
{
    struct redater redater = {draft, redating, right_since_s};
    if (!redating->after_job)
        for_each_reservation (reservation, draft->model)
            move_window(&redater, reservation, move_history(&redater, reservation->id));

    for (unsigned count = 1;; count++) {
        GTreeNode *next = jobs_after(draft->model->jobs, redating->after_job);
        if (!next)
            return true;
        const struct job *job = g_tree_node_value(next);
        move_spec(&redater, job);
        move_status(&redater, job);
        redating->after_job = job->id;
        if (count == JOBS_PER_ENTRY || draft_is_full(draft))
            return false;
    }
}
