/* Indexes of the jobs that have not ended. The model keeps them; anybody may read them. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct arena;
struct job;
struct model;

/* Walks a user's jobs and arrays, but not their members, by name and then by id. */
GTreeNode *unfinished_from_name(const struct model *model, const char *user, const char *name);
/* The last of them with exactly this name and an id below `id`, or NULL. */
const struct job *unfinished_last_named(const struct model *model, const char *user,
                                        const char *name, uint64_t id);

/* The keys are the kinds of generic resource that some job asks of its nodes. */
GTree *unfinished_gres(const struct model *model);

/* For model.c. A job is taken out before its spec changes. */
struct unfinished *unfinished_new(struct arena *arena);
void unfinished_add(struct unfinished *unfinished, const struct job *job);
void unfinished_remove(struct unfinished *unfinished, const struct job *job);
