/* All that the agent's core asks of the world. The daemon supplies sockets, a disk and processes;
 * a test or a simulation supplies its own. None of these may call back into the core. */
#pragma once

#include "cmd/waka-supervisor/protocol.h"
#include "proto/arena.h"
#include "proto/base/short_names.h"
#include "proto/error.h"
#include "waka.pb-c.h"

#define NEVER_MS INT64_MAX

struct run_id {
    uint64_t job;
    uint32_t attempt;
};

struct agent_io {
    void *data;

    /* Never goes back, and runs on while the machine sleeps. */
    int64_t (*now_ms)(void *data);
    void (*log)(void *data, const char *line);
    /* The agent cannot go on, and a retry would not help. */
    void (*give_up)(void *data, const char *reason);

    /* There is one connection at most. After `disconnect` nothing more is heard of it. */
    void (*connect)(void *data, unsigned replica);
    void (*disconnect)(void *data);
    void (*send)(void *data, const Waka__Frame *frame);
    /* To a user; `client` is what was given to agent_forward(). */
    void (*answer)(void *data, void *client, const Waka__Reply *reply);

    /* Durably, with one sync. If this fails, some may have been recorded. */
    bool (*record)(void *data, const struct run_id *runs, size_t count, GError **error);
    /* If this succeeds, agent_run_ended() follows some day. The supervisor must get `lease` even if
     * the agent dies just then. */
    bool (*start)(void *data, const Waka__RunOrder *order, const char *cluster_name,
                  struct control lease, GError **error);
    void (*control)(void *data, struct run_id run, struct control control);
    /* Removes the record, if there is one, of a run that is not running. */
    void (*forget)(void *data, struct run_id run);
    /* Adds a batch of the run's records of steps, from `offset` on, which it advances. Returns
     * whether more are left. May be NULL. */
    bool (*read_steps)(void *data, struct run_id run, uint64_t *offset, struct arena *arena,
                       Waka__ReportRuns *reports);

    /* Asks whether it sees no leader; agent_witness_answered() may follow. NULL where runs cannot
     * freeze. */
    void (*ask_witness)(void *data, const char *name, const char *address,
                        const Waka__WitnessQuery *query);
    /* Durably, for the next agent's setup. */
    bool (*keep_terms)(void *data, const Waka__LeaseTerms *terms);

    /* Each is called only if a RunList asks for it. The first copies `programs`, which may be NULL,
     * and agent_set_health() follows. After the second, agent_reboot_failed() may. */
    void (*set_programs)(void *data, const Waka__NodePrograms *programs);
    bool (*reboot)(void *data, GError **error);

    /* For a cluster that was restored: every recorded run, or NULL if they cannot be read. */
    Waka__Inventory *(*take_inventory)(void *data, struct arena *arena);
    /* Durably, so that the next agent's claim has it. May be NULL. */
    void (*keep_incarnation)(void *data, uint64_t incarnation);

    /* Both may be NULL. The first comes just before `forget`, and must itself find the run's
     * description. The second is as journal_read(). */
    void (*remember)(void *data, const Waka__FinishedRun *finished);
    Waka__FinishedRuns *(*recall)(void *data, struct arena *arena, const Waka__LogPosition *known,
                                  uint64_t *cursor);
};

static inline int64_t io_now_ms(const struct agent_io *io)
{
    return io->now_ms(io->data);
}
