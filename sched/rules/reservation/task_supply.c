/* For each node, what is in the way (other reservations, running jobs) is listed with its span.
 * From that comes a step function: how many tasks are free from each instant on. A window gets the
 * lowest step within it. For the earliest start, each node's function is turned into gains and
 * losses of tasks by the start time, and the sorted list of all of them is summed until it is
 * enough.
 *
 * Example: a task is 4 processors. n1 has 8, and a job on 4 of them until 2:00. n2 has 8, all
 * reserved from 1:00 to 3:00. For 3 tasks during 90 minutes, from 0:00:
 *
 *     start    n1    n2    sum
 *     0:00     1     0     1      (n2's reservation begins within the 90 minutes)
 *     2:00     2     0     2
 *     3:00     2     2     4      the earliest start
 *
 * This is not sched/place, which answers for one job from a map that is kept between passes. Rules
 * run on the event loop with only the model, where making that map for each request would cost too
 * much. */
#include "sched/rules/reservation/task_supply.h"

#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/config/accounts.h"
#include "sched/config/acl.h"
#include "sched/model/held_resources.h"

/* Repeating windows are looked at this far: past the last job's end, and then for long enough to
 * show their whole pattern twice. */
#define PATTERN_S (INT64_C(15) * 86400)
#define JOBS_HORIZON_S (INT64_C(120) * 86400)
#define OBSTACLES_NAMED_MAX 4

/* What each costs, in the steps of draft.h. */
enum {
    STEPS_PER_JOB = 4,
    STEPS_PER_RESERVATION = 12,
    STEPS_PER_OBSTACLE = 12,
};

struct occupant {
    struct span span;
    struct task_amount amount;
    const Waka__Reservation *reservation; /* Or else a job. */
    const struct job *job;
    struct task_amount unused; /* Of a reservation: what the jobs inside it have left. */
};

/* From `from_s` until the next step. */
struct supply_step {
    int64_t from_s;
    int64_t tasks;
};

struct task_supply {
    struct arena *arena;
    const struct model *model;
    const struct selector *selector;
    GTimeZone *zone;
    struct span view;   /* Beyond its end only a repeating window could change anything. */
    GArray **obstacles; /* By node, then GLOBAL. NULL where there is none. */
    int64_t steps;
};

unsigned task_supply_avoidance(uint32_t flags, unsigned usual)
{
    if (flags & RESERVATION_FLAG(DEDICATEDRESOURCE))
        usual |= AVOID_RESERVATIONS;
    if (flags & RESERVATION_FLAG(SPACEFLEX))
        usual |= AVOID_RESERVATIONS | AVOID_OUTSIDERS;
    if (flags & (RESERVATION_FLAG(IGNRSV) | RESERVATION_FLAG(FORCE)))
        usual &= ~AVOID_RESERVATIONS;
    if (flags & (RESERVATION_FLAG(IGNJOBRSV) | RESERVATION_FLAG(FORCE)))
        usual &= ~AVOID_JOBS;
    return usual;
}

unsigned task_supply_usual_avoidance(const Waka__Reservation *reservation)
{
    bool counted = reservation->selection->task_count;
    return counted || *reservation->allowance ? AVOID_RESERVATIONS | AVOID_JOBS : 0;
}

/* Gathering what is in the way */

static GArray *obstacles_on(const struct task_supply *supply, const struct node *node)
{
    return supply->obstacles[node ? node->index : supply->model->nodes->len];
}

/* NULL for a node that is gone. */
static GArray *obstacles_under(struct task_supply *supply, const Waka__Share *share)
{
    const struct node *node = model_node(supply->model, share->node);
    if (!node && !share_is_global(share))
        return NULL;
    GArray **slot = &supply->obstacles[node ? node->index : supply->model->nodes->len];
    if (!*slot)
        *slot = arena_items(supply->arena, struct occupant);
    return *slot;
}

static void add_reservation(struct task_supply *supply, const Waka__Reservation *reservation)
{
    bool repeats = reservation->window->period != PERIOD(ONCE);
    struct shares shares = reservation_shares(supply->model, reservation, supply->arena);
    for (struct span span = {.end_s = supply->view.start_s};
         shares.count && window_occurrence(reservation->window, span.end_s, supply->zone, &span);) {
        supply->steps += STEPS_PER_OBSTACLE * (int64_t)shares.count;
        /* Out of view, a repeating window is taken to be always in force. */
        if (repeats && span.start_s >= supply->view.end_s)
            span.end_s = NEVER_S;
        for (size_t i = 0; i < shares.count; i++) {
            struct task_amount held =
                selector_measure(supply->selector, shares.items[i]->resources);
            GArray *obstacles = amount_is_zero(held.of, TASK_KINDS_MAX)
                                    ? NULL
                                    : obstacles_under(supply, shares.items[i]);
            struct occupant occupant = {span, held, reservation, NULL, held};
            if (obstacles)
                g_array_append_val(obstacles, occupant);
        }
    }
}

static struct span run_of(const struct job *job, int64_t now_s)
{
    const Waka__JobStatus *status = job->status;
    int64_t paused_s =
        status->suspended_s + (status->suspended_since_s ? now_s - status->suspended_since_s : 0);
    return (struct span){now_s,
                         MAX(status->started_s + paused_s + job->spec->walltime_s, now_s + 1)};
}

static bool admits(const struct config *config, const Waka__Reservation *reservation,
                   const struct job *job, struct span run)
{
    struct applicant applicant = applicant_of(job->spec, account_find(config, job->spec->account));
    return reservation_admits(reservation, &applicant).overlap_max_s >= run.end_s - run.start_s;
}

/* What a job uses inside a reservation is already counted. */
static void discount_reserved(const struct config *config, GArray *obstacles, struct occupant *job)
{
    for_each_item (struct occupant, cover, obstacles) {
        if (!cover->reservation)
            return;
        if (cover->span.start_s > job->span.start_s || cover->span.end_s < job->span.end_s ||
            !admits(config, cover->reservation, job->job, job->span))
            continue;
        amount_cancel(cover->unused.of, job->amount.of, TASK_KINDS_MAX);
    }
}

static void add_job(struct task_supply *supply, const struct job *job, struct span run)
{
    for (size_t i = 0; i < job->status->n_shares; i++) {
        const Waka__Share *share = job->status->shares[i];
        GArray *obstacles = obstacles_under(supply, share);
        if (!obstacles)
            continue;
        struct occupant occupant = {run, selector_measure(supply->selector, share->resources),
                                    .job = job};
        discount_reserved(supply->model->config, obstacles, &occupant);
        if (!amount_is_zero(occupant.amount.of, TASK_KINDS_MAX))
            g_array_append_val(obstacles, occupant);
    }
}

static struct span view_of(const struct model *model, struct moment moment,
                           const Waka__Window *window)
{
    int64_t start_s = MAX(moment.now_s, window->start_s);
    int64_t settled_s = start_s;
    for_each_job (job, model->active) {
        int64_t end_s = MIN(run_of(job, moment.now_s).end_s, start_s + JOBS_HORIZON_S);
        settled_s = MAX(settled_s, end_s);
    }
    for_each_reservation (other, model)
        settled_s = MAX(settled_s, MIN(other->window->end_s, start_s + JOBS_HORIZON_S));
    return (struct span){start_s, settled_s + PATTERN_S};
}

struct task_supply *task_supply_new(struct arena *arena, const struct model *model,
                                    struct moment moment, const struct selector *selector,
                                    const Waka__Reservation *reservation, unsigned avoidance)
{
    struct task_supply *supply =
        arena_struct(arena, struct task_supply, arena, model, selector, moment.zone,
                     .obstacles = arena_array(arena, GArray *, model->nodes->len + 1));
    if (!avoidance)
        return supply;
    supply->view = view_of(model, moment, reservation->window);
    supply->steps = STEPS_PER_JOB * (int64_t)g_tree_nnodes(model->active);
    for_each_reservation (other, model) {
        supply->steps += STEPS_PER_RESERVATION;
        if (avoidance & AVOID_RESERVATIONS && !g_str_equal(other->id, reservation->id))
            add_reservation(supply, other);
    }
    for_each_job (job, model->active) {
        struct span run = run_of(job, moment.now_s);
        if (avoidance &
            (admits(model->config, reservation, job, run) ? AVOID_INSIDERS : AVOID_OUTSIDERS))
            add_job(supply, job, run);
    }
    return supply;
}

int64_t task_supply_steps(const struct task_supply *supply)
{
    return supply->steps;
}

/* One node's free tasks over time */

struct supply_edge {
    int64_t at_s; /* First, for sorting. */
    int sign;
    const struct task_amount *amount;
};

static GArray *edges_of(const GArray *obstacles)
{
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(struct supply_edge));
    for_each_item (const struct occupant, occupant, obstacles) {
        struct supply_edge both[] = {{occupant->span.start_s, -1, &occupant->amount},
                                     {occupant->span.end_s, 1, &occupant->amount}};
        g_array_append_vals(edges, both, occupant->span.end_s < NEVER_S ? 2 : 1);
    }
    g_array_sort(edges, compare_int64);
    return edges;
}

static GArray *steps_of(const struct task_supply *supply, const struct node *node)
{
    g_autoptr(GArray) edges = edges_of(obstacles_on(supply, node));
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct supply_step));
    struct task_amount room = selector_capacity(supply->selector, node);
    struct supply_step step = {0, selector_fit(supply->selector, node, room)};
    g_array_append_val(steps, step);
    int64_t balance[TASK_KINDS_MAX]; /* Reservations that overlap can take it far below zero. */
    for (unsigned kind = 0; kind < TASK_KINDS_MAX; kind++)
        balance[kind] = room.of[kind];
    for (unsigned i = 0; i < edges->len; i++) {
        const struct supply_edge *edge = &g_array_index(edges, struct supply_edge, i);
        for (unsigned kind = 0; kind < supply->selector->kind_count; kind++) {
            balance[kind] += edge->sign * edge->amount->of[kind];
            room.of[kind] = (int32_t)MAX(balance[kind], 0);
        }
        if (i + 1 < edges->len && edge[1].at_s == edge->at_s)
            continue;
        struct supply_step next = {edge->at_s, selector_fit(supply->selector, node, room)};
        if (next.tasks != step.tasks)
            g_array_append_val(steps, next);
        step = next;
    }
    return steps;
}

static int64_t fewest_tasks(const GArray *steps, struct span span)
{
    int64_t fewest = INT32_MAX;
    for (unsigned i = 0; i < steps->len && fewest; i++) {
        const struct supply_step *step = &g_array_index(steps, struct supply_step, i);
        if (step->from_s >= span.end_s)
            break;
        if (i + 1 == steps->len || step[1].from_s > span.start_s)
            fewest = MIN(fewest, step->tasks);
    }
    return fewest;
}

uint32_t task_supply_on(const struct task_supply *supply, const struct node *node,
                        const Waka__Window *window)
{
    int64_t fewest = selector_fit_empty(supply->selector, node);
    if (!obstacles_on(supply, node))
        return (uint32_t)fewest;
    g_autoptr(GArray) steps = steps_of(supply, node);
    bool repeats = window->period != PERIOD(ONCE);
    for (struct span span = {.end_s = supply->view.start_s};
         fewest && window_occurrence(window, span.end_s, supply->zone, &span);) {
        if (repeats && span.end_s > supply->view.end_s)
            break;
        span.start_s = MAX(span.start_s, supply->view.start_s);
        int64_t tasks = fewest_tasks(steps, span);
        fewest = MIN(fewest, tasks);
    }
    return (uint32_t)fewest;
}

/* The earliest start */

/* From `from_s` on, a span that starts then finds this many tasks more. */
struct gain {
    int64_t from_s; /* First, for sorting. */
    int64_t tasks;
    bool global;
};

/* What a span finds changes only when its start, or its last second, meets a step. */
static void add_gains(GArray *gains, const struct task_supply *supply, const struct node *node,
                      struct span span)
{
    int64_t length_s = span.end_s - span.start_s;
    g_autoptr(GArray) steps = steps_of(supply, node);
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(struct gain));
    for_each_item (const struct supply_step, step, steps) {
        int64_t from_s = step->from_s;
        struct gain both[] = {{MAX(from_s, span.start_s), .global = !node},
                              {MAX(from_s - length_s + 1, span.start_s), .global = !node}};
        g_array_append_vals(starts, both, 2);
    }
    g_array_sort(starts, compare_int64);
    int64_t before = 0;
    for (unsigned i = 0; i < starts->len; i++) {
        struct gain gain = g_array_index(starts, struct gain, i);
        gain.tasks =
            fewest_tasks(steps, (struct span){gain.from_s, gain.from_s + length_s}) - before;
        before += gain.tasks;
        if (gain.tasks)
            g_array_append_val(gains, gain);
    }
}

int64_t task_supply_earliest_s(const struct task_supply *supply, const GPtrArray *nodes,
                               uint32_t tasks, struct span span)
{
    const struct selector *selector = supply->selector;
    g_autoptr(GArray) gains = g_array_new(FALSE, FALSE, sizeof(struct gain));
    for (unsigned i = 0; i < nodes->len; i++)
        add_gains(gains, supply, nodes->pdata[i], span);
    if (selector->on_global)
        add_gains(gains, supply, NULL, span);
    g_array_sort(gains, compare_int64);

    int64_t on_nodes = selector->on_nodes ? 0 : tasks;
    int64_t on_global = selector->on_global ? 0 : tasks;
    for (unsigned i = 0; i < gains->len; i++) {
        const struct gain *gain = &g_array_index(gains, struct gain, i);
        *(gain->global ? &on_global : &on_nodes) += gain->tasks;
        bool last_of_instant = i + 1 == gains->len || gain[1].from_s > gain->from_s;
        if (last_of_instant && on_nodes >= tasks && on_global >= tasks)
            return gain->from_s;
    }
    return NEVER_S;
}

/* In words */

static void name_obstacles(const GArray *obstacles, struct span span, bool jobs, GHashTable *seen,
                           GString *text)
{
    for_each_item (const struct occupant, occupant, obstacles) {
        const void *who = jobs ? (const void *)occupant->job : occupant->reservation;
        if (!who || span_overlap_s(occupant->span, span) <= 0 ||
            !g_hash_table_add(seen, (void *)who) || g_hash_table_size(seen) > OBSTACLES_NAMED_MAX)
            continue;
        g_string_append(text, text->len ? ", " : "");
        if (jobs)
            g_string_append_printf(text, "job %s", job_label(occupant->job->id).text);
        else
            g_string_append_printf(text, "reservation %s", occupant->reservation->id);
    }
}

const char *task_supply_obstacles(const struct task_supply *supply, const GPtrArray *nodes,
                                  struct span span)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GString *text = g_string_new(NULL);
    for (int jobs = false; jobs <= true; jobs++) {
        for (unsigned i = 0; i < nodes->len; i++)
            name_obstacles(obstacles_on(supply, nodes->pdata[i]), span, jobs, seen, text);
        name_obstacles(obstacles_on(supply, NULL), span, jobs, seen, text);
    }
    if (g_hash_table_size(seen) > OBSTACLES_NAMED_MAX)
        g_string_append_printf(text, " and %u more", g_hash_table_size(seen) - OBSTACLES_NAMED_MAX);
    return arena_keep(supply->arena, g_string_free(text, FALSE), g_free);
}
