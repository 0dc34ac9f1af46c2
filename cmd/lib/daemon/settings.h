/* The local settings of `wakad DIR` and `waka-agent DIR`: addresses and paths, in key files that
 * `waka init` writes. DIR also holds the host's credentials (proto/auth/credentials.h).
 *
 * Loading fills in defaults, makes paths absolute (from DIR), and fails on a key that it does not
 * know. Saving leaves out what is NULL or 0. */
#pragma once

#include <stdint.h>

#include "proto/net/socket.h"

#define DEFAULT_HEALTH_INTERVAL_S 300
#define DEFAULT_AGENT_LISTEN "*:15101"
#define DEFAULT_HTTP "127.0.0.1:9642"
/* In a replica's data directory, once it has left the cluster. */
#define REMOVED_FILE "removed"

struct first_member {
    uint64_t id;
    char *address;
};

/* DIR/wakad.conf. The replica's own id is in its certificate. */
typedef struct replica_settings {
    char *listen;
    char *socket;
    char *http;  /* NULL once loaded if the file says `off`. */
    char *https; /* NULL once loaded unless the file gives an address. */
    char *https_certificate, *https_key;
    char *data; /* A directory, which may not exist yet. */
    char *cluster_name;
    char *founder; /* Empty unless the cluster is a local one; see cluster.proto. */
    struct first_member *members;
    size_t member_count;
    bool joins; /* It founds no cluster with `members`, but waits for `waka cluster add`. */
    struct arena *arena; /* Of loaded settings: it holds them, and all that they point to. */
} ReplicaSettings;

struct replica_settings *replica_settings_load(const char *directory, GError **error);
bool replica_settings_save(const struct replica_settings *settings, const char *directory,
                           GError **error);
void replica_settings_free(struct replica_settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplicaSettings, replica_settings_free)

/* One unit of a generic resource. */
struct device_file {
    char *resource; /* As in `gres`, with its type. */
    char *path;
};

/* DIR/agent.conf. The node's name is in its certificate. */
typedef struct agent_settings {
    GStrv replicas; /* At least one `host:port`. */
    char *socket;
    char *listen; /* NULL for the default. Its port may be 0, for any. */
    char *spool;  /* A directory, which may not exist yet. */

    /* What to report in place of what the machine has; 0 or NULL where nothing is set. */
    uint32_t procs;
    uint64_t memory_mb;
    Waka__Gres **gres;
    size_t gres_count;
    GStrv features;
    struct device_file *devices;
    size_t device_count;
    bool detects_gpus;

    bool unbound;          /* `bind = off`. */
    char *scratch;         /* Where each job's TMPDIR is made. */
    GStrv private_folders; /* NULL if the file does not say. */
    /* Paths, or NULL. */
    char *cgroup;
    char *prologue;
    char *epilogue;
    char *deliver;
    char *health_check;
    uint64_t health_interval_s;
    GStrv hook_folders;
    char *boot_id;       /* A file whose text is new after each boot. */
    struct arena *arena; /* Of loaded settings: it holds them, and all that they point to. */
} AgentSettings;

struct agent_settings *agent_settings_load(const char *directory, GError **error);
bool agent_settings_save(const struct agent_settings *settings, const char *directory,
                         GError **error);
void agent_settings_free(struct agent_settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AgentSettings, agent_settings_free)
