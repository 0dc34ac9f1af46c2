/* The variables that a job is given, as one table for each dialect.
 *
 * A dialect's table is variables.c in its folder. Most values are made by the agent as the job
 * starts, so these files are a library of their own, which knows nothing of the command line. A job
 * has Torque's variables, unless its dialect stands alone, and then those of its own. */
#pragma once

#include <stdbool.h>

#include "node.pb-c.h"
#include "proto/arena.h"

/* What is known of a job. At submission that is only the first three. */
struct job_context {
    struct arena *arena;
    const Waka__JobSpec *spec; /* It has a launch. */
    char **submitters_environment;
    const Waka__RunOrder *order;
    const char *cluster;
    size_t node_number; /* Of this node among the job's. */
    const char *script_file, *node_file, *gpu_file, *host_file;
    const char *gpus; /* The numbers of its GPUs on this node, with commas between. */
};

/* NULL or "" leaves the variable unset. */
typedef const char *job_variable_getter(const struct job_context *job);

/* A row has one of `get`, `constant`, `copy_of` and the offsets. */
struct job_variable {
    const char *name;
    job_variable_getter *get;
    const char *constant;
    const char *copy_of; /* A variable of the submitter's. */
    bool at_submission;  /* The client makes it. A member no longer knows its array, for one. */
    size_t spec_offset, context_offset; /* Of a string that is the value. */
};

#define FROM_SPEC(member) .spec_offset = offsetof(Waka__JobSpec, member)
#define FROM_CONTEXT(member) .context_offset = offsetof(struct job_context, member)

struct job_variables {
    const struct job_variable *rows; /* Ends with a row of zeros. */
    const char *prefix;              /* Of the names that are never a user's own. May be NULL. */
    const char *marker;              /* A variable that is set in all of its jobs. */
    /* The dialect's own list of a job's nodes, to be freed, or NULL for none. May be NULL. */
    char *(*host_file_text)(const struct job_context *job);
    /* How the names of its steps' further variables begin, then NULL. May be NULL. */
    const char *const *of_steps;
    bool stands_alone;
};

/* Appends `NAME=value` entries that each end with a NUL: those that the client makes if the job has
 * no `order`, and else those that the agent does. */
void job_variables_add(GString *environment, const struct job_context *job);

/* The text of the list of nodes that the job's own dialect gives it, to be freed; or NULL. */
char *job_variables_host_file(const struct job_context *job);

/* Takes the submitter's environment, and returns it without what describes a job that it is in. */
char **job_variables_remove(char **environment);

/* Values that several dialects have. */
job_variable_getter job_variable_index, job_variable_procs, job_variable_node_count;
job_variable_getter job_variable_submit_directory, job_variable_start_directory;

/* For a getter. */
const char *job_variable_number(const struct job_context *job, uint64_t number);
