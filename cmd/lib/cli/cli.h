/* The command line as a library: all that a command needs, in one header.
 *
 * A command reaches the world only through `struct cli`, so the simulator and the tests run it in
 * their own process. It never exits and keeps no global state. Whatever the functions here return
 * belongs to `cli->arena` and lasts until the command ends, unless they say otherwise. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "cmd/lib/cli/command.h"
#include "cmd/lib/cli/job_pages.h"
#include "cmd/lib/cli/output.h"
#include "proto/arena.h"
#include "proto/base/envelope.h"
#include "proto/base/short_names.h"
#include "proto/error.h"
#include "proto/job_id.h"
#include "sched/text/moment.h"

struct buffered_socket;

struct cli {
    FILE *out;
    FILE *err;
    const struct command *const *commands; /* Their tables; ends with NULL. */
    const struct dialect *const
        *dialects;    /* Likewise. Of a script for several, the first is read. */
    unsigned columns; /* Of the terminal that `out` is, or 0. */
    const char *user;
    const char *host;
    const char *directory; /* Absolute. */
    char **environment;    /* May be NULL. */
    const mode_t *umask;   /* NULL where the user has none. */
    /* The local clock and zone as the command starts; the cluster's, once it has replied. */
    struct moment moment;
    bool is_simulated;

    /* Each hook is given `data`. */
    void *data;
    /* All of the file at `path`, or of standard input if that is NULL; but it may stop reading once
     * it has more than `size_max`. */
    GBytes *(*read)(void *data, const char *path, size_t size_max, GError **error);
    /* Makes a folder and those above it, unless it exists. NULL where the user has no files. */
    bool (*make_folder)(void *data, const char *path, GError **error);
    /* Gives a write its request id and returns a reply to unref, which may be a refusal. */
    const Waka__Reply *(*call)(void *data, const Waka__Request *request, GError **error);
    /* The same for many, without waiting for each. On success it sets every reply. May be NULL. */
    bool (*call_many)(void *data, const Waka__Request *const *requests, size_t count,
                      const Waka__Reply **replies, GError **error);
    /* Makes a call on a connection of its own, which it then moves into `buffered`. May be NULL. */
    bool (*connect)(void *data, const Waka__Request *request, struct buffered_socket *buffered,
                    GError **error);
    /* Whether a server answers at once, for a command that can do without. NULL: one does. */
    bool (*has_cluster)(void *data);
    /* NULL where time cannot pass during a command. */
    void (*sleep)(void *data, unsigned duration_ms);
    /* Whether SIGINT or SIGTERM has come since the first call. From then on, the first of them only
     * cuts a sleep short. May be NULL. */
    bool (*was_interrupted)(void *data);

    /* The rest is set by cli_run(), in a copy that lasts for one command. */
    const struct command *command;
    const struct exit_code *exit_codes; /* The command's, unless it has chosen others. */
    const char *program;                /* The name that messages begin with. */
    struct arena *arena;
    bool json;
    bool stale;
    const char *cluster_name; /* NULL until the cluster has replied. */
    int exit_status;          /* A command may set it and return true, to fail in silence. */
};

/* Runs the command that `argv` names, by its first word or the ones after `waka`, and returns its
 * exit status. `argv` ends with NULL. */
int cli_run(const struct cli *setup, char *const *argv);

/* Asks the cluster and prints its warnings. A refusal is NULL and an error with its status. */
const Waka__Reply *cli_call(struct cli *cli, const Waka__Request *request, GError **error);

/* Sets `moment` to the cluster's, with a request that costs nothing. */
bool cli_ask_time(struct cli *cli, GError **error);

/* The same as cli_call(), given one noun's request: `cli_ask(cli, job, &job_request, error)`. */
#define cli_ask(cli, noun, message, error)                                                         \
    ({                                                                                             \
        Waka__Request asked = WAKA__REQUEST__INIT;                                                 \
        oneof_set(&asked, noun, message);                                                          \
        cli_call(cli, &asked, error);                                                              \
    })

/* The same, given one verb's message: `cli_ask_verb(cli, job, list, &filter, error)`. */
#define cli_ask_verb(cli, noun, verb, message, error)                                              \
    ({                                                                                             \
        declare_request(asked, noun, verb, message);                                               \
        cli_call(cli, &asked, error);                                                              \
    })

/* Makes the writes in order, without waiting for each where the world allows, and fails only if
 * none could be sent. `refusals[i]` is NULL for one that took effect. */
bool cli_call_many(struct cli *cli, const Waka__Request *const *requests, size_t count,
                   const GError **refusals, GError **error);

/* Declares `name`, a copy of `outer` whose arena is freed at the end of the block. A loop that may
 * be long has one for each turn. Only the exit status is passed back. */
#define cli_scoped(name, outer)                                                                    \
    __attribute__((cleanup(cli_scope_end))) struct cli_scope name##_scope =                        \
        cli_scope_begin(outer);                                                                    \
    struct cli *const name = &name##_scope.inner

struct cli_scope {
    struct cli inner, *outer;
};

struct cli_scope cli_scope_begin(struct cli *outer);
void cli_scope_end(struct cli_scope *scope);

/* Reads `7`, `7[]` or `7[4]`, with or without `.NAME`. Anything else is bad usage. */
bool parse_job_id(const char *text, uint64_t *id, GError **error);

/* `7.NAME`, once the cluster has replied. */
const char *cli_job_id(struct cli *cli, uint64_t id);

/* A file, or standard input if `path` is NULL. One larger than `size_max` is refused. */
GBytes *cli_read(struct cli *cli, const char *path, size_t size_max, GError **error);

/* Hands text to the command's arena. */
static inline const char *kept(struct cli *cli, char *text)
{
    return arena_keep(cli->arena, text, g_free);
}

/* NULL if it is not set. */
static inline const char *cli_getenv(const struct cli *cli, const char *name)
{
    return g_environ_getenv(cli->environment, name);
}

/* Prints `error` and sets the exit status, for a command that goes on to its next operand. */
void cli_report(struct cli *cli, const GError *error);
