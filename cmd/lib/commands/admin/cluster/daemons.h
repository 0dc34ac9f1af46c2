/* The processes of a local cluster. Each has a folder, with its `pid`, `log` and socket.
 *
 * A pid is believed only while its command line names that folder, and the process is then held by
 * a descriptor, so a number that has passed to another process is never signalled. */
#pragma once

#include "cmd/lib/cli/cli.h"

#define LOCAL_SOCKET "waka.sock"

struct daemon {
    const char *program;
    const char *folder;
    const char *name; /* A replica's id or a node's name. */
    int process;      /* A pidfd, or -1. */
    bool started;     /* By this command. */
};

/* The daemons whose folders begin with `prefix`, in order. They belong to the arena. */
GPtrArray *daemons_find(struct cli *cli, const char *directory, const char *prefix,
                        const char *program);

/* Starts it, detached, if it is not running. Fails, quoting its log, if it was started and died. */
bool daemon_ensure(struct cli *cli, struct daemon *daemon, GError **error);

/* SIGINT to all, so that no leader tries to hand over, then SIGKILL to those that linger. */
bool daemons_stop(struct cli *cli, const GPtrArray *daemons, GError **error);

/* Jobs outlive their agents, which must have stopped. */
bool agents_end_jobs(struct cli *cli, const GPtrArray *agents, GError **error);
