#include "tests/unit/reference/slow.h"

enum {
    NEVER = -1
};

/* What is taken at each tick. */
struct table {
    const struct world *world;
    int procs[NODES_MAX][TICKS];
    int memory_mb[NODES_MAX][TICKS];
    int tokens[USERS][TICKS];
    int user_procs[USERS][TICKS];
    unsigned reach_of_booked[JOBS];
    int booked_count;
};

static int tick_of(int64_t time_s)
{
    return (int)((time_s - EPOCH_S) / TICK_S);
}

static bool is_closed(const struct world *world, int node, int user, int from, int to)
{
    for (int i = 0; i < world->window_count; i++) {
        const struct plain_window *window = &world->windows[i];
        if (window->nodes >> node & 1 && window->user != user && window->start <= from &&
            to <= window->end)
            return true;
    }
    return false;
}

static int units_in(const struct plain_job *job, int procs, int memory_mb)
{
    int units = MIN(procs / job->procs, job->spread ? 1 : job->units);
    return job->memory_mb ? MIN(units, memory_mb / job->memory_mb) : units;
}

static int units_on(const struct table *table, const struct plain_job *job, int node, int start)
{
    const struct plain_node *plain = &table->world->nodes[node];
    int units = job->fast && !plain->fast ? 0 : job->units;
    for (int tick = start; tick < start + job->walltime; tick++) {
        if (is_closed(table->world, node, job->user, tick, tick + 1))
            return 0;
        units = MIN(units, units_in(job, plain->procs - table->procs[node][tick],
                                    plain->memory_mb - table->memory_mb[node][tick]));
    }
    return units;
}

static bool has_tokens(const struct table *table, const struct plain_job *job, int start)
{
    for (int tick = start; job->tokens && tick < start + job->walltime; tick++) {
        int left = table->world->tokens;
        for (int user = 0; user < USERS; user++)
            left -= table->tokens[user][tick];
        if (job->user != 0)
            left -= MAX(table->world->tokens_of_user_0 - table->tokens[0][tick], 0);
        if (left < job->tokens)
            return false;
    }
    return true;
}

static bool is_within_limit(const struct table *table, const struct plain_job *job, int start)
{
    int limit = table->world->procs_max[job->user];
    for (int tick = start; limit && tick < start + job->walltime; tick++)
        if (table->user_procs[job->user][tick] + job->units * job->procs > limit)
            return false;
    return true;
}

static bool fits(const struct table *table, const struct plain_job *job, int start)
{
    int units = 0;
    for (int node = 0; node < table->world->node_count; node++)
        units += units_on(table, job, node, start);
    return units >= job->units && has_tokens(table, job, start) &&
           is_within_limit(table, job, start);
}

static int first_tick(const struct table *table, const struct plain_job *job,
                      bool (*works)(const struct table *, const struct plain_job *, int))
{
    for (int start = table->world->tick; start + job->walltime <= TICKS; start++)
        if (works(table, job, start))
            return start;
    return NEVER;
}

/* The nodes that the job could ever use, as bits. */
static unsigned reach_of(const struct world *world, const struct plain_job *job)
{
    unsigned reach = 0;
    for (int node = 0; node < world->node_count; node++) {
        const struct plain_node *plain = &world->nodes[node];
        if ((plain->fast || !job->fast) && units_in(job, plain->procs, plain->memory_mb) &&
            !is_closed(world, node, job->user, 0, TICKS))
            reach |= 1U << node;
    }
    return reach;
}

static bool is_within_depth(const struct table *table, const struct plain_job *job)
{
    int rivals = 0;
    for (int i = 0; i < table->booked_count; i++)
        rivals += (table->reach_of_booked[i] & reach_of(table->world, job)) != 0;
    return rivals < table->world->depth;
}

static void take_limit(struct table *table, const struct plain_job *job, int start)
{
    for (int tick = start; tick < start + job->walltime; tick++)
        table->user_procs[job->user][tick] += job->units * job->procs;
}

/* NEVER for the share that holds tokens. */
static int node_of(const Waka__Share *share)
{
    return share->node[0] == 'n' ? share->node[1] - '0' : NEVER;
}

static void take(struct table *table, const struct plain_job *job, int start,
                 Waka__Share *const *shares, size_t count)
{
    take_limit(table, job, start);
    for (int tick = start; tick < start + job->walltime; tick++) {
        table->tokens[job->user][tick] += job->tokens;
        for (size_t i = 0; i < count; i++) {
            int node = node_of(shares[i]);
            if (node == NEVER)
                continue;
            table->procs[node][tick] += (int)shares[i]->resources->procs;
            table->memory_mb[node][tick] += (int)shares[i]->resources->memory_mb;
        }
    }
}

/* Takes the pass's choice of nodes, if it is just what the job asked for and is free. */
static bool adopt(struct table *table, const struct plain_job *job, int start,
                  Waka__Share *const *shares, size_t count)
{
    int units = 0;
    int tokens = 0;
    for (size_t i = 0; i < count; i++) {
        const Waka__Resources *resources = shares[i]->resources;
        int here = (int)resources->procs / job->procs;
        if (node_of(shares[i]) == NEVER)
            tokens += (int)resources->gres[0]->count;
        else if (here > units_on(table, job, node_of(shares[i]), start) ||
                 (int)resources->procs != here * job->procs ||
                 (int)resources->memory_mb != here * job->memory_mb)
            return false;
        units += here;
    }
    take(table, job, start, shares, count);
    return units == job->units && tokens == job->tokens;
}

/* The tick at which the job starts or is booked, or NEVER. */
static int decide(struct table *table, const struct plain_job *job)
{
    int now = table->world->tick;
    if (job->held)
        return NEVER;
    struct table empty = {table->world};
    if (first_tick(&empty, job, fits) == NEVER)
        return NEVER;
    if (!is_within_limit(table, job, now)) {
        take_limit(table, job, first_tick(table, job, is_within_limit));
        return NEVER;
    }
    if (fits(table, job, now))
        return now;
    if (!is_within_depth(table, job))
        return NEVER;
    table->reach_of_booked[table->booked_count++] = reach_of(table->world, job);
    return first_tick(table, job, fits);
}

static char *compare_job(struct table *table, const struct job *job)
{
    const struct plain_job *plain = &table->world->jobs[job->id - 1];
    const Waka__JobStatus *status = job->status;
    const Waka__Booking *booking = status->booking;
    bool runs = status->state == WAKA__JOB_STATE__JOB_STATE_RUNNING;
    int got = runs ? tick_of(status->started_s) : booking ? tick_of(booking->start_s) : NEVER;
    int wanted = decide(table, plain);
    if (got != wanted || runs != (wanted == table->world->tick))
        return g_strdup_printf("job %d should start at tick %d, not %d", (int)job->id, wanted, got);
    if (got == NEVER || (runs ? adopt(table, plain, got, status->shares, status->n_shares)
                              : adopt(table, plain, got, booking->shares, booking->n_shares)))
        return NULL;
    return g_strdup_printf("job %d is given what it may not have", (int)job->id);
}

char *slow_compare(const struct world *world, const struct model *before)
{
    struct table table = {world};
    for_each_job (job, before->active)
        take(&table, &world->jobs[job->id - 1], tick_of(job->status->started_s),
             job->status->shares, job->status->n_shares);
    for_each_job (job, before->queued) {
        char *difference = compare_job(&table, model_job(world->model, job->id));
        if (difference)
            return difference;
    }
    return NULL;
}
