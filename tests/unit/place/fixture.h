/* A small cluster for asking placement directly. Describe it, then call fixture_open(). */
#pragma once

#include "sched/model/draft.h"
#include "sched/place/job_table.h"
#include "sched/place/select.h"

#define NOW_S INT64_C(1800000000)
#define HOUR_S INT64_C(3600)

typedef struct fixture {
    struct arena *arena;
    struct model *model;
    struct draft *draft;
    uint64_t last_id;

    /* Once it is open. */
    struct job_table *table;
    struct resource_map *map;
    struct placement placement;
} Fixture;

struct fixture *fixture_new(const char *config);
void fixture_free(struct fixture *fixture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fixture, fixture_free)

/* `gres` is as a job would ask, and `feature` is one word; both may be NULL. */
Waka__Resources *fixture_resources(struct fixture *fixture, int procs, int memory_mb,
                                   const char *gres);
void fixture_node(struct fixture *fixture, const char *name, Waka__Resources *resources,
                  const char *feature);
Waka__Chunk *fixture_chunk(struct fixture *fixture, int count, Waka__Resources *unit, bool spread,
                           const char *feature);

/* A queued job of an hour. `chunks` ends with NULL. Returns its id. */
uint64_t fixture_job(struct fixture *fixture, const char *user, Waka__Chunk **chunks);
/* For one user, from `start_s` for ever. */
void fixture_reservation(struct fixture *fixture, const char *user, const char *node,
                         Waka__Resources *resources, int64_t start_s);

void fixture_open(struct fixture *fixture);

/* The last placement, such as "n1=4 n2=2+gpus:h100=1". */
const char *fixture_placement_text(struct fixture *fixture);
