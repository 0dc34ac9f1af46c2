/* What `waka restore` and `waka recover` share. Both work on the files of replicas that are not
 * running, and leave the seed mark, from which wakad starts a new log. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "cmd/lib/daemon/settings.h"
#include "cmd/lib/state/state.h"
#include "proto/auth/credentials.h"

/* It belongs to the arena. */
struct replica_folder {
    const char *path;
    struct replica_settings *settings;
    struct credentials *credentials;
    uint64_t id;
};

bool replica_folder_open(struct cli *cli, const char *path, struct replica_folder *folder,
                         GError **error);

struct new_incarnation {
    const char *source;
    guint64 id_gap;
    const char *founder;
    bool alone; /* The replica is to be the only member. */
    /* Set by new_incarnation_begin(). */
    uint64_t next_job_id;
};

bool read_id_gap(const struct arguments *arguments, guint64 *id_gap, GError **error);

/* Begins a new incarnation in the state of the directory `data`, and syncs it. Equal ledgers stay
 * equal within one command. */
bool new_incarnation_begin(struct cli *cli, struct replica_state *state, const char *data,
                           struct new_incarnation *new_incarnation, GError **error);
void new_incarnation_print(struct cli *cli, const struct new_incarnation *new_incarnation);
