/* Options that filter by a list of names, such as `-A chem,bio`. A set that is NULL allows all. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* Adds the words between the commas of `text`, and makes the set if need be. */
void word_set_add(struct arena *arena, GHashTable **set, const char *text);

/* From every option of that name. In the other two, a number stands for the user or the group. */
GHashTable *word_set_of_option(struct arena *arena, const struct arguments *arguments,
                               const char *name);
GHashTable *word_set_of_users(struct arena *arena, const struct arguments *arguments,
                              const char *name);
GHashTable *word_set_of_groups(struct arena *arena, const struct arguments *arguments,
                               const char *name);

static inline bool word_set_allows(GHashTable *set, const char *word)
{
    return !set || g_hash_table_contains(set, word);
}

/* Its words, sorted, and then NULL. */
char **word_set_list(struct arena *arena, GHashTable *set, size_t *count);

/* NULL unless it has exactly one. */
const char *word_set_only(GHashTable *set);

/* For -M: whether the set has `all`, `-1` or the name of the cluster, which has replied. */
bool word_set_allows_cluster(GHashTable *set, const struct cli *cli);
