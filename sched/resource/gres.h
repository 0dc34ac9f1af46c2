/* Generic resources as they are typed, stored and sent: lists of a name and a count (Waka__Gres).
 *
 * A name may have a type, as in `gpus:h100`. A typed resource also counts under its base name, so
 * a list with `gpus:h100` 2 and `gpus:a100` 1 has 3 `gpus`. In a request, a name without a type
 * means any type. What a job is given always has the types that it got.
 *
 * Code that adds and compares many amounts packs them first: see kinds.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base.pb-c.h"
#include "proto/arena.h"

#define GRES_GPUS "gpus"

/* The first stored format that may have types. */
enum {
    FORMAT_WITH_GRES_TYPES = 2
};

/* Names */

/* 4 for both `gpus` and `gpus:h100`. */
static inline size_t gres_base_length(const char *name)
{
    return strcspn(name, ":");
}

static inline bool gres_has_type(const char *name)
{
    return strchr(name, ':') != NULL;
}

static inline bool gres_same_base(const char *name, const char *other)
{
    size_t length = gres_base_length(name);
    return length == gres_base_length(other) && memcmp(name, other, length) == 0;
}

/* Whether `name` is `kind`, or one of its types. */
static inline bool gres_counts_as(const char *name, const char *kind)
{
    return gres_has_type(kind) ? strcmp(name, kind) == 0 : gres_same_base(name, kind);
}

/* The same for a kind that a site's policy names, which is spelt as loosely as in a job's request:
 * in any letter case, and with `gpu` for `gpus`. */
bool gres_is_called(const char *name, const char *kind);

/* Lists. What these functions make lives in the arena, and borrows the names that it was given. */

Waka__Gres *gres_new(struct arena *arena, const char *name, uint32_t count);

/* The entry with exactly this name, or NULL. */
Waka__Gres *gres_find(Waka__Gres *const *list, size_t length, const char *name);

/* How much of `kind` the list has, with its types. */
static inline uint64_t gres_count(Waka__Gres *const *list, size_t length, const char *kind)
{
    uint64_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += gres_counts_as(list[i]->name, kind) ? list[i]->count : 0;
    return count;
}

static inline uint64_t gres_count_in(const Waka__Resources *resources, const char *kind)
{
    return resources ? gres_count(resources->gres, resources->n_gres, kind) : 0;
}

/* As gres_count(), by gres_is_called(). */
uint64_t gres_count_called(Waka__Gres *const *list, size_t length, const char *kind);

/* `sum` has been filled by this function alone. */
void gres_add(struct arena *arena, Waka__Resources *sum, const char *name, uint32_t count);

/* The first entry that is `name`, its base or one of its types; or NULL. */
const Waka__Gres *gres_find_overlap(Waka__Gres *const *list, size_t length, const char *name);
/* Whether some entry has the same base as `name`. */
bool gres_lists_base(Waka__Gres *const *list, size_t length, const char *name);

/* Refuses a list with a name twice, or with a name both with and without a type. */
bool gres_check_distinct(Waka__Gres *const *list, size_t length, GError **error);

/* Parsing. Errors are STATUS_INVALID. */

/* `NAME[:TYPE][:COUNT]`, such as `matlab`, `matlab:2` or `gpus:h100:2`. The count is 1 if it is
 * left out, may be 0, and may follow `+` as well. `gpus` and types are read in any letter case. A
 * type that is all digits needs the count: `gpus:3090:1`. */
Waka__Gres *gres_parse(struct arena *arena, const char *text, GError **error);

/* Several of them, as a job asks: `gpus:h100:2%matlab`. They are joined by `%`, `,` or `+`, or by
 * `:` after a count, and a count may follow `@` as well. Appends to `into->gres`. */
bool gres_parse_list(struct arena *arena, const char *text, Waka__Resources *into, GError **error);
