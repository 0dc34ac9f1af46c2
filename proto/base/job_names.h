/* What a job and its files are called. Agents and commands must agree on it. */
#pragma once

#include "node.pb-c.h"
#include "proto/arena.h"

/* A member's is its array's and its index: `demo-4`. */
const char *job_name(struct arena *arena, uint64_t id, const Waka__JobSpec *spec);

/* Only the host that writes a stream can tell whether its `path` is a directory. If so the file is
 * `name` within it, and otherwise `path` and `suffix`. A relative path is from the owner's home. */
struct job_stream {
    const char *path, *name, *suffix;
};

/* `letter` is `o` or `e`. */
struct job_stream job_stream(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                             char letter);

/* Appends a member's index, and what Moab or Grid Engine would have set, as `NAME=value` entries
 * that each end with a NUL. */
void job_add_dialect_variables(GString *environment, const Waka__RunOrder *order);
