/* When the leader last heard from each node. None of this is replicated: a new leader starts
 * afresh, which gives every agent a full period of grace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "proto/arena.h"

struct liveness;

struct liveness *liveness_new(struct arena *arena);

void liveness_hear(struct liveness *liveness, const char *node, int64_t now_ms);
bool liveness_knows(const struct liveness *liveness, const char *node);

/* Counts every known node as heard now. */
void liveness_hear_all(struct liveness *liveness, int64_t now_ms);

/* Forgets one node that was last heard before `since_ms`, and returns its name to free; or NULL. */
char *liveness_take_silent(struct liveness *liveness, int64_t since_ms);
bool liveness_has_silent(const struct liveness *liveness, int64_t since_ms);

/* A span in which the node, as a witness, certainly extended nobody's lease. The latest counts. */
void liveness_note_quiet(struct liveness *liveness, const char *node, int64_t from_ms,
                         int64_t until_ms);
bool liveness_was_quiet(const struct liveness *liveness, const char *node, int64_t from_ms,
                        int64_t until_ms);
