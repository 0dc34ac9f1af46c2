/* What a job and its files are called. Agents and commands must agree on it. */
#pragma once

#include <stdbool.h>

#include "node.pb-c.h"
#include "proto/arena.h"
#include "proto/base/short_names.h"

/* A member's is its array's and its index: `demo-4`. */
const char *job_name(struct arena *arena, uint64_t id, const Waka__JobSpec *spec);

/* Only the host that writes a stream can tell whether its `path` is a directory. If so the file is
 * `name` within it, and otherwise `path` and `suffix`. A relative path is from the owner's home. */
struct job_stream {
    const char *path, *name, *suffix;
    const char *fixed_folder; /* If not NULL, the node makes the folders of `path` within it. */
};

/* `letter` is `o` or `e`. */
struct job_stream job_stream(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                             char letter);
/* The same for a run whose first node is known. With `node` NULL, Slurm's `%N` stays as it is. */
struct job_stream job_stream_on(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                                char letter, const char *node);

/* One of the job's paths, with the patterns of its dialect replaced. */
const char *job_path(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                     const char *pattern, const char *node);

/* The deepest folder of one of Slurm's patterns that is known before the job has an id or a node.
 */
const char *job_fixed_folder(struct arena *arena, const Waka__JobSpec *spec,
                             ProtobufCBinaryData pattern);

/* Whether a first run adds to a file that exists. A later run always does. */
bool job_appends_output(const Waka__JobSpec *spec);

/* The job's name as a part of a file's, where `_` stands for each `/`. */
const char *job_file_name(struct arena *arena, const Waka__JobSpec *spec);
