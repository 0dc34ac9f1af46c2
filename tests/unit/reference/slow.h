/* The slow, obviously right scheduler. It keeps a table of every resource at every tick, and tries
 * every start time in turn. It shares no code with the pass. */
#pragma once

#include "tests/unit/reference/world.h"

/* Schedules the queue of `before`, and compares each decision with what a pass made of it, which is
 * world->model. Where several sets of nodes would do, it checks the pass's choice and goes on from
 * that. Returns the first difference, to free, or NULL. */
char *slow_compare(const struct world *world, const struct model *before);
