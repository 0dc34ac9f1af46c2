#include "cmd/lib/sim/queue_snapshot.h"

#include "cmd/lib/sim/check_resources.h"
#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/config/acl.h"
#include "sched/model/held_resources.h"

struct place {
    int64_t rank; /* First, for sorting. */
    uint64_t id;
    Waka__Reason reason;
    bool has_words;
    const Waka__JobStatus *status; /* From before the plan. */
};

struct queue_snapshot {
    struct place *places; /* First to last. */
    size_t count;
};

struct queue_snapshot *queue_snapshot_new(const struct model *model, const Waka__WaitingPage *page)
{
    struct queue_snapshot *snapshot =
        new_struct(struct queue_snapshot, g_new(struct place, page->n_jobs + 1), page->n_jobs);
    for (size_t i = 0; i < page->n_jobs; i++) {
        const Waka__Waiting *waiting = page->jobs[i];
        snapshot->places[i] =
            (struct place){waiting->rank, waiting->job, waiting->reason, *waiting->text != 0,
                           message_ref(model_job(model, waiting->job)->status)};
    }
    qsort(snapshot->places, snapshot->count, sizeof *snapshot->places, compare_int64);
    return snapshot;
}

void queue_snapshot_free(struct queue_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count; i++)
        message_unref(snapshot->places[i].status);
    g_free(snapshot->places);
    g_free(snapshot);
}

/* Reasons */

static bool is_borne_out(const struct place *place, int64_t now_s)
{
    const Waka__JobStatus *status = place->status;
    if (status->holds)
        return place->reason == REASON(HOLD);
    if (status->deferred_until_s > now_s)
        return place->reason == REASON(DEFERRED);
    return place->reason != REASON(HOLD) && place->reason != REASON(DEFERRED);
}

bool check_reasons(const struct queue_snapshot *snapshot, const struct model *model, int64_t now_s,
                   GError **error)
{
    if (snapshot->count != (size_t)g_tree_nnodes(model->queued))
        return fail(error, FAILED, "the pass gives reasons for %zu of %d waiting jobs",
                    snapshot->count, g_tree_nnodes(model->queued));
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct place *place = &snapshot->places[i];
        if (place->reason == REASON(NONE) || !place->has_words || !is_borne_out(place, now_s))
            return fail(error, FAILED, "job %s waits without a true reason",
                        job_label(place->id).text);
    }
    return true;
}

/* Priority reservations */

/* An owner goes first whatever its place in the queue, and may book what guests are using. */
static bool has_owners(const struct model *model)
{
    for_each_reservation (reservation, model)
        if (reservation->flags & RESERVATION_FLAG(OWNERPREEMPT))
            return true;
    return false;
}

/* Whether each active job will end when its walltime said that it would. */
static bool runs_are_punctual(const struct model *model, int64_t now_s)
{
    for_each_job (job, model->active)
        if (job->status->stop || job->status->suspended_s || job->status->suspended_since_s ||
            job->status->started_s + job->spec->walltime_s <= now_s)
            return false;
    return true;
}

/* One that an overrun has made late makes those after it late too. */
static bool bookings_are_punctual(const struct queue_snapshot *snapshot, int64_t now_s)
{
    for (size_t i = 0; i < snapshot->count; i++)
        if (snapshot->places[i].status->booking &&
            snapshot->places[i].status->booking->start_s < now_s)
            return false;
    return true;
}

static bool same_booking(const Waka__Booking *left, const Waka__Booking *right)
{
    return left && right ? message_equal(left, right) : left == right;
}

static bool runs_into(const struct job *job, const Waka__Booking *booking)
{
    if (job->status->started_s + job->spec->walltime_s <= booking->start_s)
        return false;
    for (size_t i = 0; i < job->status->n_shares; i++)
        for (size_t j = 0; j < booking->n_shares; j++)
            if (g_str_equal(job->status->shares[i]->node, booking->shares[j]->node))
                return true;
    return false;
}

static bool check_jobs_behind(const struct queue_snapshot *snapshot, size_t index,
                              const struct model *model, bool blameless_ahead, GError **error)
{
    const struct place *place = &snapshot->places[index];
    const Waka__Booking *before = place->status->booking;
    const Waka__Booking *after = model_job(model, place->id)->status->booking;
    bool pushed_back = blameless_ahead && before && after->start_s > before->start_s;
    for (size_t i = index + 1; i < snapshot->count; i++) {
        const struct job *job = model_job(model, snapshot->places[i].id);
        if (job && job->status->state == STATE(RUNNING) &&
            ((pushed_back && runs_into(job, before)) || !leaves_room_for(model, job, after)))
            return fail(error, FAILED, "job %s delays the priority reservation of job %s",
                        job_label(job->id).text, job_label(place->id).text);
    }
    return true;
}

bool check_overtaking(const struct queue_snapshot *snapshot, const struct model *model,
                      int64_t now_s, bool undisturbed, GError **error)
{
    if (has_owners(model))
        return true;
    /* A job may rightly push back those behind it: by starting, booking or taking its turn. */
    bool blameless_ahead =
        undisturbed && runs_are_punctual(model, now_s) && bookings_are_punctual(snapshot, now_s);
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct place *place = &snapshot->places[i];
        const struct job *job = model_job(model, place->id);
        bool queued = job && job->status->state == STATE(QUEUED);
        const Waka__Booking *booking = queued ? job->status->booking : NULL;
        if (booking && !booking->preempting &&
            !check_jobs_behind(snapshot, i, model, blameless_ahead, error))
            return false;
        blameless_ahead &= queued && place->reason != REASON(LIMIT) &&
                           same_booking(place->status->booking, booking);
    }
    return true;
}
