/* The simulated world: one clock, one source of chance, the hosts, and what is due to happen.
 *
 * A seed has a process to itself, so the simulation keeps its state in globals. */
#pragma once

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

/* Hosts are numbered: the users', then the replicas by id, then the nodes. */
enum {
    USERS_HOST = 0,
    REPLICA_ID_MAX = 8,
    FIRST_NODE_HOST,
    NODES_MAX = 6,
    HOSTS = FIRST_NODE_HOST + NODES_MAX,
};

/* What a process can be doing when it dies. */
enum deed {
    DEED_WRITE,
    DEED_SEND,
    DEEDS
};

struct link;

struct host {
    unsigned number;
    char name[8];

    /* A process that has died runs on until it has freed its memory, but to no effect. */
    bool up;
    /* The process's own; any may be NULL. `turn` follows the events of each millisecond. */
    void (*turn)(struct host *host);
    void (*accept)(struct host *host, struct link *link);
    void (*die)(struct host *host);

    /* Faults. */
    int64_t clock_offset_ms;
    int64_t paused_until_ms;
    int64_t cut_until_ms[HOSTS]; /* What it sends to each other host does not arrive. */
    int64_t lags_until_ms;       /* Its network and its threads are slow. */
    int64_t disk_fails_until_ms;
    unsigned fuses[DEEDS]; /* Unless 0: it dies at this many more such deeds. */

    bool turn_is_due;
};

struct world {
    uint64_t seed;
    int64_t now_ms;
    const char *directory;
    bool traces;
    uint64_t digest;      /* Of all that has happened. */
    bool history_is_lost; /* Some went with the last replica that had it. */
    struct host hosts[HOSTS];
    struct host *here; /* Whose event is running, and so whose clock is read. */
};

extern struct world world;

/* Noon on a Monday, in UTC. */
#define WORLD_BEGINS_S INT64_C(1930305600)

static inline int64_t world_true_time_s(void)
{
    return WORLD_BEGINS_S + world.now_ms / 1000;
}

void world_begin(uint64_t seed, const char *directory, bool traces);

/* Runs the next event. False if there is none. */
bool world_step(void);

/* Calls `run` on `host`, once that is not paused; with a NULL host, on time whatever happens. */
struct event *later(struct host *host, int64_t delay_ms, void (*run)(void *data), void *data);

/* Events of one millisecond run in order of lane, and only then in the order of the calls. This
 * keeps a run the same where the product walks a table that is ordered by address. */
struct event *later_in_lane(struct host *host, int64_t delay_ms, unsigned lane,
                            void (*run)(void *data), void *data);

/* Accepts NULL. An event that has begun to run cannot be cancelled. */
void event_cancel(struct event **event);

void host_wake(struct host *host);
void host_kill(struct host *host);

/* Burns the fuse, and says whether the process is still alive to do the deed. */
bool host_may(struct host *host, enum deed deed);

static inline bool in_force(int64_t until_ms)
{
    return world.now_ms < until_ms;
}

/* Both bounds are included. `roll` draws from a stream of the caller's own. */
int64_t roll(uint64_t *stream, int64_t low, int64_t high);
int64_t draw(int64_t low, int64_t high);
#define one_in(count) (draw(1, count) == 1)
#define one_of(...)                                                                                \
    ((const char *[]){__VA_ARGS__}[draw(0, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})) - 1)])

void world_digest(uint64_t value);

#define trace(...) (world.traces ? trace_line(__VA_ARGS__) : (void)0)
void trace_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Ends the seed as a failure. */
G_GNUC_NORETURN void breach(const char *format, ...) G_GNUC_PRINTF(1, 2);
