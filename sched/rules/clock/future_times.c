#include "sched/rules/clock/future_times.h"

#include "proto/base/idioms.h"
#include "sched/model/held_resources.h"
#include "sched/rules/reservation/records.h"

enum {
    /* More than the time can go back from one leader to the next. */
    SLACK_S = 15,
    JOBS_PER_SEARCH = 10000,
};

static bool is_future(int64_t time_s, int64_t now_s)
{
    return time_s > now_s + SLACK_S;
}

/* Reservations. An administrative one may be meant for any time, so it is left alone. */

static const Waka__Reservation *first_unsound_reservation(const struct model *model, int64_t now_s)
{
    for_each_reservation (reservation, model)
        if (reservation->standing &&
            (is_future(reservation->window->start_s, now_s) ||
             is_future(reservation_history(model, reservation->id).placed_s, now_s)))
            return reservation;
    return NULL;
}

static void repair_reservation(struct draft *draft, const Waka__Reservation *before)
{
    Waka__ReservationHistory history = reservation_history(draft->model, before->id);
    history.placed_s = MIN(history.placed_s, draft->moment.now_s);
    draft_put(draft, KEY(RESERVATION_HISTORY, 0, before->id), &history);

    Waka__Reservation reservation = *before;
    Waka__Window window = *before->window;
    window.start_s = MIN(window.start_s, draft->moment.now_s);
    reservation.window = &window;
    reservation_put(draft, &reservation, "the clock was set back");
}

/* Jobs */

static bool is_unsound(const struct job *job, int64_t now_s)
{
    const Waka__JobStatus *status = job->status;
    const int64_t times_s[] = {
        job->spec->submitted_s + status->held_s,
        status->held_since_s,
        status->started_s,
        status->ended_s,
        status->suspended_since_s,
        status->resumed_s,
        status->stop ? status->stop->ordered_s : 0,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(times_s); i++)
        if (is_future(times_s[i], now_s))
            return true;
    return false;
}

static void repair_job(struct draft *draft, const struct job *job)
{
    int64_t now_s = draft->moment.now_s;
    Waka__JobSpec spec = *job->spec;
    if (spec.submitted_s > now_s) {
        spec.submitted_s = now_s;
        draft_put(draft, KEY(JOB_SPEC, job->id, ""), &spec);
    }

    Waka__JobStatus status = *job->status;
    /* A deferral counts from the end of the run that failed. */
    if (status.deferred_until_s && status.ended_s > now_s)
        status.deferred_until_s -= status.ended_s - now_s;
    status.held_s = MIN(status.held_s, now_s - spec.submitted_s);
    status.held_since_s = MIN(status.held_since_s, now_s);
    status.started_s = MIN(status.started_s, now_s);
    status.ended_s = MIN(status.ended_s, now_s);
    status.suspended_since_s = MIN(status.suspended_since_s, now_s);
    status.resumed_s = MIN(status.resumed_s, now_s);
    if (status.stop) {
        status.stop = arena_copy(draft->arena, status.stop);
        status.stop->ordered_s = MIN(status.stop->ordered_s, now_s);
    }
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
    draft_job_event(draft, EVENT_JOB_REDATED, job->id, "it had times that were in the future");
}

/* The search */

static const struct job *find_job(struct future_times *search, const struct model *model,
                                  int64_t now_s, unsigned *budget)
{
    for_each_job_from (job, jobs_after(model->jobs, search->after_job)) {
        if (*budget == 0)
            return NULL;
        --*budget;
        if (is_unsound(job, now_s))
            return job;
        search->after_job = job->id;
    }
    search->stage = FUTURE_TIMES_DONE;
    return NULL;
}

bool future_times_find(struct future_times *search, const struct model *model, int64_t now_s)
{
    if (search->stage == FUTURE_TIMES_IN_RESERVATIONS && first_unsound_reservation(model, now_s))
        return true;
    if (search->stage == FUTURE_TIMES_IN_RESERVATIONS)
        search->stage = FUTURE_TIMES_IN_JOBS;
    unsigned budget = JOBS_PER_SEARCH;
    return search->stage == FUTURE_TIMES_IN_JOBS && find_job(search, model, now_s, &budget);
}

void future_times_repair(struct future_times *search, struct draft *draft)
{
    const struct model *model = draft->model;
    int64_t now_s = draft->moment.now_s;
    const Waka__Reservation *reservation;
    while (search->stage == FUTURE_TIMES_IN_RESERVATIONS && !draft_is_full(draft) &&
           (reservation = first_unsound_reservation(model, now_s)))
        repair_reservation(draft, reservation);

    unsigned budget = JOBS_PER_SEARCH;
    for (const struct job *job; search->stage == FUTURE_TIMES_IN_JOBS && !draft_is_full(draft) &&
                                (job = find_job(search, model, now_s, &budget));) {
        search->after_job = job->id;
        repair_job(draft, job);
    }
}
