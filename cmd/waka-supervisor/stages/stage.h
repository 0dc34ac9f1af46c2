/* A stage is one thing that a run is given on its node, such as a cgroup or a temporary directory.
 * Each has a file in this folder and a row in stages.c. It fills in the steps that it needs. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "cmd/waka-supervisor/run_spec.h"

/* What the stages know of the run, and what they have made for it. */
struct run_context {
    struct run_spec *spec;
    const char *name;      /* JOB.ATTEMPT */
    const char *step_kind; /* Of the process that enters: script, task or ssh. */
    /* Paths, each empty until it is made. */
    char temporary[PATH_MAX];
    char cgroup[PATH_MAX];
    char private_storage[PATH_MAX];
    char namespace[64];
    int namespace_fd;
};

struct owner_ids {
    uid_t user;
    gid_t group;
};

/* In the order in which they happen. A step that fails says why with result_fail(). */
struct stage {
    /* In the supervisor, before the run has a process. It must not hang. */
    bool (*make)(struct run_context *run, struct result *result);
    /* Once, in the run's first process, which the walltime or a stop can end. */
    bool (*prepare)(const struct run_context *run, struct owner_ids owner, struct result *result);
    /* In the script's process and in each task's, before it gives up its privileges. */
    bool (*enter)(const struct run_context *run, struct result *result);
    /* In the supervisor, when a suspended run is to resume on other processors: before
     * FIELD_PROCESSORS is changed to those, and after. */
    void (*before_move)(const struct run_context *run);
    void (*move)(const struct run_context *run);
    /* In the supervisor, once the run's processes are gone. */
    void (*finish)(const struct run_context *run, struct result *result);
    /* Last, and always: even if `make` failed or was never reached. */
    void (*remove)(const struct run_context *run);
};

extern const struct stage affinity_stage, cgroup_stage, files_stage, hooks_stage, limits_stage,
    oom_stage, private_folders_stage, ssh_record_stage, tmpdir_stage;

/* As fork(). Where the kernel can, the child begins in a new step of the run's cgroup. */
pid_t cgroup_fork_step(const struct run_context *run, const char *kind);

/* From now on, while its output is delivered and its epilogue runs, it takes no ssh session. */
void ssh_record_close(const struct run_context *run);

/* A folder of the run's in the node's scratch space, which only the supervisor can enter. `path` is
 * left empty if it cannot be made, and there is then nothing to remove. */
bool tmpdir_make(const struct run_context *run, char path[PATH_MAX], struct result *result);
void tmpdir_remove(const char *path);
