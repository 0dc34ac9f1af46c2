/* What `waka restore` and `waka recover` share. Both work on the files of replicas that are not
 * running, and leave the seed mark, from which wakad starts a new log. */
#pragma once

#include "cmd/waka/cli.h"
#include "cmd/wakad/ledger.h"
#include "proto/settings.h"
#include "proto/trust/credentials.h"

/* It belongs to the arena. */
struct replica_folder {
    const char *path;
    struct replica_settings *settings;
    struct credentials *credentials;
    uint64_t id;
};

bool replica_folder_open(struct cli *cli, const char *path, struct replica_folder *folder,
                         GError **error);

struct rebirth {
    const char *source;
    guint64 id_gap;
    const char *founder;
    bool alone; /* The replica is to be the only member. */
    /* Set by rebirth_begin(). */
    uint64_t next_job_id;
};

bool read_id_gap(const struct arguments *arguments, guint64 *id_gap, GError **error);

/* Begins a new incarnation in the ledger of the directory `data`, and syncs it. Equal ledgers stay
 * equal within one command. */
bool rebirth_begin(struct cli *cli, struct ledger *ledger, const char *data,
                   struct rebirth *rebirth, GError **error);
void rebirth_print(struct cli *cli, const struct rebirth *rebirth);
