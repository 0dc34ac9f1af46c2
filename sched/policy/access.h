/* Which QOS and partitions a job's credentials give it: QLIST and QDEF, PLIST and PDEF. */
#pragma once

#include "proto/arena.h"
#include "sched/config/config.h"

/* Both lists end with NULL, and are in the arena or the configuration. */
struct access {
    const char *const *names; /* The default first. NULL: any. */
    const char *preferred;    /* NULL: there is no default. */
    const char *rival;        /* The default that another of the groups gives, or NULL. */
};

/* A job may have whatever it could have through any group of its owner that has a say. Its QOS has
 * no say in which QOS it may have. */
struct access access_to_qos(struct arena *arena, const struct config *config,
                            const Waka__JobSpec *spec);
struct access access_to_partitions(struct arena *arena, const struct config *config,
                                   const Waka__JobSpec *spec);

bool access_allows(struct access access, const char *name);
