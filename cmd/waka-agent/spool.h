/* The agent's directory on disk: its record of the runs that it has started.
 *
 * A run's record is a FIFO, which is also the way to its supervisor. A FIFO has a reader only while
 * the supervisor lives, so no pid is stored, and neither a reused pid nor a reboot can mislead. */
#pragma once

#include "cmd/waka-agent/core/io.h"

/* See run_records.h. */
#define DESCRIPTION_SUFFIX ".held"

typedef struct spool {
    char *path;
    int fd;
    char *id; /* See Node.spool_id. */
} Spool;

/* Makes it if need be, and locks it against a second agent. `path` is absolute. */
struct spool *spool_open(const char *path, GError **error);
void spool_close(struct spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_close)

/* `JOB.ATTEMPT` and the suffix. */
struct run_name {
    char text[48];
};
struct run_name run_name(struct run_id run, const char *suffix);

/* An array of struct run_id, or NULL. */
GArray *spool_list(const struct spool *spool, GError **error);
bool spool_record(const struct spool *spool, const struct run_id *runs, size_t count,
                  GError **error);
void spool_forget(const struct spool *spool, struct run_id run);

/* A supervisor makes its result file before it starts the script. Without a sync, so this holds
 * only for a run that was recorded since the machine last started. */
bool spool_never_began(const struct spool *spool, struct run_id run);

/* What became of a run whose supervisor is gone, as a message to unref. */
const Waka__RunReport *spool_report(const struct spool *spool, struct run_id run);
