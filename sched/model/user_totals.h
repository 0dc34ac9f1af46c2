/* What each user has stored, for the limits on it, and which scripts and environments are in use.
 */
#pragma once

#include <stdint.h>

#include "job.pb-c.h"

struct arena;
struct model;

/* Completed jobs count until they are dropped. */
struct user_totals {
    unsigned jobs;
    unsigned queued_members; /* Of arrays, and among those jobs. */
    unsigned conditions;
    unsigned conditions_by_name;
    unsigned letters; /* That wait in the mail queue. */
    /* Of their descriptions, and of the blobs that this user brought and any job uses. A
     * description counts as it is stored, or as a quarter of its memory if that is more. */
    int64_t bytes;
};
struct user_totals model_holdings(const struct model *model, const char *user);

/* The bytes of all users together. */
int64_t model_job_bytes(const struct model *model);

/* How many jobs use this script or environment. */
unsigned model_blob_users(const struct model *model, const char *digest);

/* For model.c. `change` is how many such jobs come, or go if it is negative. */
struct tallies *tallies_new(struct arena *arena);
void tallies_count(struct tallies *tallies, const Waka__JobSpec *spec, int change);
void tallies_count_queued_member(struct tallies *tallies, const char *user, int change);
/* Either may be NULL. */
void tallies_replace_letter(struct tallies *tallies, const Waka__Letter *old,
                            const Waka__Letter *new);
