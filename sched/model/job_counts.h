/* How many jobs have not ended, under keys that policy chooses, such as "user ann". Each member of
 * an array counts, whether or not it has been made into a job.
 *
 * Nothing is kept until the first question. From then on the model counts jobs by their combination
 * of credentials, which no configuration changes. Each question first adds the combinations that
 * have changed to the totals of their keys. So it walks no jobs, even after a new configuration. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "job.pb-c.h"

struct arena;
struct config;
struct job;
struct model;

/* The keys that jobs with these credentials count under: an array of strings, to unref. */
typedef GPtrArray *job_count_keys(const struct config *config, const Waka__JobSpec *credentials);

/* `keys_of` must be the same in every call. */
int64_t job_counts_under(const struct model *model, job_count_keys *keys_of, const char *key);

/* For model.c. `change` is 1 when a job has its new spec and status, and -1 before it gets them. */
struct job_counts *job_counts_new(struct arena *arena);
void job_counts_change(struct job_counts *counts, const struct job *job, int change);
