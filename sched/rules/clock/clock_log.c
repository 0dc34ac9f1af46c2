#include "sched/rules/clock/clock_log.h"

#include <stdlib.h>

#include "proto/message.h"
#include "sched/rules/clock/redate.h"
#include "sched/text/dates.h"

enum {
    STEP_S_MIN = 600,
    STEPS_MAX = 256,
    /* Steps cancel out if what is left of them, which is downtime, is at most this part of each. */
    TOLERANCE_DIVISOR = 4,
    /* Steps further apart than this are of the same size by chance. */
    WRONG_S_MAX = 31 * 86400,
    /* Of two readings, the one with wrong clocks for less long wins, unless it fits much worse. */
    MISFIT_WEIGHT = 10,
};

/* The first step, with which the record begins, counts as a step forward from this far back. */
#define BEGINNING_STEP_S (INT64_C(1) << 40)

#define CLOCK_KEY KEY(CLOCK, 0, "")

/* Working out the corrections */

struct analysis {
    Waka__ClockStep *const *steps;
    size_t count;
    bool is_cancelled[STEPS_MAX];
    int64_t correction_s[STEPS_MAX];
};

/* The steps from `first` to `last`, which cancel out. */
struct bracket {
    size_t first, last;
    int64_t cost;
};

/* 0 once it has been cancelled. */
static int64_t size_s(const struct analysis *analysis, size_t place)
{
    const Waka__ClockStep *step = analysis->steps[place];
    if (analysis->is_cancelled[place])
        return 0;
    return place ? step->to_s - step->from_s : BEGINNING_STEP_S;
}

/* Whether all the dates between the two steps lie beyond the dates around them. Then they are wrong
 * however much downtime there was. */
static bool is_out_of_order(const struct analysis *analysis, size_t first, size_t last)
{
    const Waka__ClockStep *opening = analysis->steps[first], *closing = analysis->steps[last];
    if (size_s(analysis, first) > 0)
        return size_s(analysis, last) < 0 && opening->to_s > closing->to_s;
    return closing->from_s < opening->from_s && closing->to_s >= opening->from_s;
}

/* Replaces `best` if a better bracket opens at `first`. */
static void find_bracket(const struct analysis *analysis, size_t first, struct bracket *best)
{
    int64_t opening_s = size_s(analysis, first), sum_s = opening_s, duration_s = 0;
    for (size_t last = first + 1; opening_s && last < analysis->count; last++) {
        int64_t closing_s = size_s(analysis, last);
        sum_s += closing_s;
        duration_s += analysis->steps[last]->from_s - analysis->steps[last - 1]->to_s;
        int64_t tolerance_s = MIN(llabs(opening_s), llabs(closing_s)) / TOLERANCE_DIVISOR;
        bool cancels = (llabs(sum_s) <= tolerance_s && duration_s <= WRONG_S_MAX) ||
                       (sum_s > 0 && is_out_of_order(analysis, first, last));
        int64_t cost = duration_s + MISFIT_WEIGHT * llabs(sum_s);
        if (closing_s && cancels && cost < best->cost)
            *best = (struct bracket){first, last, cost};
    }
}

/* A step forward includes any downtime, so the corrections are measured from the step back. */
static void cancel(struct analysis *analysis, struct bracket bracket)
{
    int64_t sum_s = 0;
    if (size_s(analysis, bracket.first) > 0)
        for (size_t i = bracket.first; i <= bracket.last; i++)
            sum_s += size_s(analysis, i);
    for (size_t i = bracket.first; i < bracket.last; i++) {
        sum_s -= size_s(analysis, i);
        analysis->correction_s[i] += sum_s;
        analysis->is_cancelled[i] = true;
    }
    analysis->is_cancelled[bracket.last] = true;
}

static struct analysis analyse(Waka__ClockStep *const *steps, size_t count)
{
    for (struct analysis analysis = {steps, count};;) {
        struct bracket best = {.cost = INT64_MAX};
        for (size_t first = 0; first < count; first++)
            find_bracket(&analysis, first, &best);
        if (!best.last)
            return analysis;
        cancel(&analysis, best);
    }
}

/* What has been added to the times in jobs and reservations that were written after that step. They
 * must agree with the present, so they also follow a step back that nothing has cancelled yet. */
static int64_t stored_shift_s(const struct analysis *analysis, size_t place)
{
    int64_t shift_s = analysis->correction_s[place];
    for (size_t i = place + 1; i < analysis->count; i++)
        shift_s += MIN(size_s(analysis, i), 0);
    return shift_s;
}

/* Recording */

/* NULL if no stored time has to move. */
static Waka__Redating *plan_redating(struct arena *arena, const struct analysis *before,
                                     const struct analysis *after)
{
    Waka__Redating *redating = arena_message(arena, waka__redating);
    Waka__Redating__Range *range = NULL;
    for (size_t i = 0; i < before->count; i++) {
        int64_t shift_s = stored_shift_s(after, i) - stored_shift_s(before, i);
        if (!range || range->shift_s != shift_s) {
            range = arena_add(arena, redating, ranges);
            range->shift_s = shift_s;
        }
        range->through_s = after->steps[i + 1]->from_s + stored_shift_s(before, i);
    }
    return redating->n_ranges > 1 || (range && range->shift_s) ? redating : NULL;
}

/* Drops the oldest downtime, or failing that the oldest step after the beginning. */
static void make_room(Waka__ClockLog *log)
{
    struct analysis analysis = analyse(log->steps, log->n_steps);
    size_t place = 1;
    while (place < log->n_steps && size_s(&analysis, place) <= 0)
        place++;
    for (size_t i = place < log->n_steps ? place : 1; i + 1 < log->n_steps; i++)
        log->steps[i] = log->steps[i + 1];
    log->n_steps--;
}

static void add_step(struct draft *draft, Waka__ClockLog *log, uint64_t last_index)
{
    if (log->n_steps == STEPS_MAX)
        make_room(log);
    Waka__ClockStep *step = arena_add(draft->arena, log, steps);
    step->after_index = last_index;
    step->from_s = log->time_s;
    step->to_s = draft->moment.now_s;

    struct analysis before = analyse(log->steps, log->n_steps - 1);
    struct analysis after = analyse(log->steps, log->n_steps);
    for (size_t i = 0; i < log->n_steps; i++)
        log->steps[i]->correction_s = after.correction_s[i];
    Waka__Redating *redating = plan_redating(draft->arena, &before, &after);
    if (redating) {
        arena_append(draft->arena, log, redatings, redating);
        g_autofree char *from = date_format(step->from_s, draft->moment.zone);
        g_autofree char *to = date_format(step->to_s, draft->moment.zone);
        draft_event(draft, EVENT_CLUSTER_REDATED, draft->model->cluster->name,
                    "the time went from %s to %s, so dates are corrected", from, to);
    }
}

const Waka__ClockLog *clock_log_read(struct blob_reader blobs)
{
    static const Waka__ClockLog empty = WAKA__CLOCK_LOG__INIT;
    g_autoptr(GBytes) row = blobs.read ? blobs.read(blobs.data, CLOCK_KEY) : NULL;
    const Waka__ClockLog *log =
        row ? message_unpack(&waka__clock_log__descriptor, g_bytes_get_data(row, NULL),
                             g_bytes_get_size(row))
            : NULL;
    return log ?: message_copy(&empty);
}

int64_t clock_log_skipped_s(const Waka__ClockLog *log, int64_t since_s, int64_t now_s)
{
    bool is_unrecorded = log->n_steps && now_s - log->time_s > STEP_S_MIN;
    int64_t skipped_s = is_unrecorded ? now_s - log->time_s : 0;
    for (size_t i = 1; i < log->n_steps; i++) {
        const Waka__ClockStep *step = log->steps[i];
        if (step->to_s > since_s && step->to_s <= now_s)
            skipped_s += MAX(step->to_s - step->from_s, 0);
    }
    return skipped_s;
}

bool clock_log_update(struct draft *draft, uint64_t last_index)
{
    scoped_message const Waka__ClockLog *stored = clock_log_read(draft->blobs);
    /* With lists that have room to grow. The items are those of `stored`, which nobody else has. */
    Waka__ClockLog log = WAKA__CLOCK_LOG__INIT;
    log.time_s = stored->time_s;
    for (size_t i = 0; i < MIN(stored->n_steps, STEPS_MAX); i++)
        arena_append(draft->arena, &log, steps, stored->steps[i]);
    for (size_t i = 0; i < stored->n_redatings; i++)
        arena_append(draft->arena, &log, redatings, stored->redatings[i]);
    if (!log.n_steps || llabs(draft->moment.now_s - log.time_s) > STEP_S_MIN)
        add_step(draft, &log, last_index);
    log.time_s = draft->moment.now_s;
    if (log.n_redatings && redate_some(draft, log.redatings[0], log.steps[log.n_steps - 1]->to_s)) {
        log.redatings++;
        log.n_redatings--;
    }
    g_autoptr(GBytes) row = message_pack(&log);
    draft_put_bytes(draft, CLOCK_KEY, row);
    return log.n_redatings > 0;
}

/* Reading */

static size_t count_steps_before(const Waka__ClockLog *log, uint64_t index)
{
    size_t count = log->n_steps;
    while (count && log->steps[count - 1]->after_index >= index)
        count--;
    return count;
}

static int64_t correction_after(const Waka__ClockLog *log, size_t count)
{
    return count ? log->steps[count - 1]->correction_s : 0;
}

int64_t clock_log_entry_date(const Waka__ClockLog *log, uint64_t index, int64_t time_s)
{
    size_t count = count_steps_before(log, index);
    time_s += correction_after(log, count);
    for (size_t i = count; i < log->n_steps; i++)
        time_s = MIN(time_s, log->steps[i]->to_s + log->steps[i]->correction_s);
    return time_s;
}

/* For a time that a job held at that entry. If the clocks were ahead, it may be from before they
 * jumped. If they were behind, it had been moved back with them. */
static int64_t correction_of_earlier(const Waka__ClockLog *log, uint64_t index, int64_t time_s)
{
    size_t count = count_steps_before(log, index);
    while (correction_after(log, count) < 0 && time_s < log->steps[count - 1]->to_s - STEP_S_MIN)
        count--;
    return correction_after(log, count);
}

void clock_log_correct_run(const Waka__ClockLog *log, uint64_t index, Waka__PastRun *run)
{
    int64_t at_start_s = correction_of_earlier(log, index, run->started_s);
    int64_t jump_s = at_start_s - correction_of_earlier(log, index, run->ended_s);
    /* A run that was lost with its node has no length but that between its dates. */
    if (jump_s > 0 && run->elapsed_s == run->ended_s - run->started_s)
        run->elapsed_s = MAX(run->elapsed_s - jump_s, 0);
    run->ended_s = clock_log_entry_date(log, index, run->ended_s);
    if (run->started_s)
        run->started_s = MIN(run->started_s + at_start_s, run->ended_s);
    run->submitted_s = MIN(run->submitted_s + correction_of_earlier(log, index, run->submitted_s),
                           run->started_s ?: run->ended_s);
}
