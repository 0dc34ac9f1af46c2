/* A cluster of one replica on a virtual clock: a real store, state and planner, without Raft.
 *
 * An entry commits as soon as it is made, and the invariants are checked after each. A function
 * fails if the store does or an invariant is broken; the cluster can then only be freed. */
#pragma once

#include "cmd/lib/state/state.h"

struct cluster_watcher {
    /* Each record that an entry changes, while `model` still has the old one. */
    void (*see)(void *data, const struct model *model, struct key key, const void *record);
    void (*hear)(void *data, const Waka__Event *event);
    void *data;
};

struct sim_cluster {
    int64_t now_s; /* The caller moves it forward. */
    struct replica_state *state;
    uint64_t checked_version; /* The configuration whose hooks the agents have checked. */

    /* From a backup on, the Waka__FinishedRun that the agents remember; until then NULL. */
    GPtrArray *finished_runs;
    bool is_restoring; /* Until every agent has said what it knows. */

    /* Private. */
    GBytes *backup;
    struct arena *arena;
    struct cluster_watcher watcher;
    struct planner *planner;
    struct invariants *invariants;
    struct sim_history *history;
    char *directory, *history_directory;
    uint64_t epoch, index, requests;
    int64_t next_pass_s;
};

typedef struct sim_cluster SimCluster;

/* Its founder is root. Its store and history are in temporary directories until it is freed. */
struct sim_cluster *sim_cluster_new(struct moment start, struct cluster_watcher watcher,
                                    GError **error);
void sim_cluster_free(struct sim_cluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimCluster, sim_cluster_free)

struct draft *sim_cluster_draft(struct sim_cluster *cluster);

/* Frees the draft. */
bool sim_cluster_commit(struct sim_cluster *cluster, struct draft *draft, GError **error);

/* Returns a reply to unref, which may be a refusal. */
const Waka__Reply *sim_cluster_call(struct sim_cluster *cluster, const Waka__Caller *caller,
                                    const Waka__Request *request, GError **error);

/* Does the timers that are due. */
bool sim_cluster_tidy(struct sim_cluster *cluster, GError **error);

/* Runs one pass and commits its plan. `acted` says whether there was one. */
bool sim_cluster_pass(struct sim_cluster *cluster, bool *acted, GError **error);

/* When a timer or a pass is next due, or NEVER_S. */
int64_t sim_cluster_due_s(struct sim_cluster *cluster);

/* Forgets all but the store; and all but a snapshot of it. */
bool sim_cluster_fail_over(struct sim_cluster *cluster, GError **error);
bool sim_cluster_restart(struct sim_cluster *cluster, GError **error);

/* Keeps a backup in place of the last one; and goes back to it, with the queue held. */
bool sim_cluster_back_up(struct sim_cluster *cluster, GError **error);
bool sim_cluster_restore(struct sim_cluster *cluster, GError **error);
