/* What anybody can tell from a job's records, and the limits on what a job may be. */
#pragma once

#include "job.pb-c.h"
#include "proto/arena.h"
#include "proto/base/short_names.h"
#include "proto/job_id.h"

/* docs/user/jobs.md states these. */
enum {
    JOB_SCRIPT_BYTES_MAX = 4 << 20,
    JOB_ENVIRONMENT_BYTES_MAX = 1 << 20,
    JOB_SPEC_BYTES_MAX = 256 << 10,
    JOB_NAME_BYTES_MAX = 230, /* So that NAME.oID is a file name. */
    JOB_CHUNKS_MAX = 4096,
    JOB_UNITS_MAX = 1000000,
    JOB_PROCS_MAX = 10000000,
    JOB_TASKS_PER_PROC_MAX = 1024,
    JOB_GRES_COUNT_MAX = 1000000000,
    JOB_LIST_MAX = 64, /* Features, or generic resources, in one list. */
    JOB_CLASSES_MAX = 32,
    JOB_CONDITIONS_MAX = 10000,
    JOB_CONDITIONS_BY_INDEX_MAX = 16,
    JOB_AWAITED_NAMES_MAX = 100,
    JOB_RECIPIENTS_MAX = 32,
    JOB_CONDITIONS_PER_USER_MAX = 2000000,
    JOB_IDS_MAX = 100000, /* In one listing. */
};
#define JOB_MEMORY_MB_MAX ((uint64_t)1 << 40)

/* A job's state as users are told it, numbered as in a JobLine. */
enum job_phase {
    PHASE_QUEUED,
    PHASE_HELD,
    PHASE_WAITING, /* For its start time. */
    PHASE_RUNNING,
    PHASE_SUSPENDED,
    PHASE_EXITING,
    PHASE_COMPLETED,
    PHASES
};

/* An array runs while any member does. */
enum job_phase job_phase(const Waka__JobStatus *status);
enum job_phase phase_under_holds(uint32_t holds);
const char *job_phase_name(enum job_phase phase);

Waka__JobLine job_line(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                       const Waka__JobStatus *status);

/* A queued job, held or not, or an unfinished array. */
static inline bool job_is_waiting(const Waka__JobStatus *status)
{
    return status->state == STATE(QUEUED) || status->state == STATE(ARRAY);
}

static inline bool job_has_ended(const Waka__JobStatus *status)
{
    return status->state == STATE(COMPLETED);
}

/* Of a job that never started: as if it had been running, and had got SIGTERM. */
#define JOB_CANCELLED_STATUS (256 + 15)

/* Over all of a job's chunks. A unit without processors counts as having one. Where the job's split
 * over nodes is chosen as it starts, this is the least that it can get: its shares tell the rest.
 */
struct job_size {
    uint64_t units;
    uint64_t procs;
    uint64_t memory_mb;
};

struct job_size job_size(const Waka__JobSpec *spec);

/* The id that has no index: of a member, its own if it has one, and else its array's. */
static inline uint64_t job_plain_id(uint64_t id, const Waka__JobSpec *spec)
{
    return spec->plain_id ?: job_number(id);
}

/* The classes in which a waiting job may start, such as "short,long"; or its only one. */
const char *job_classes_text(struct arena *arena, const Waka__JobSpec *spec);

/* For hash tables whose keys are specs, told apart by user, groups, account, class and QOS. */
guint job_hash_credentials(const void *key);
gboolean job_equal_credentials(const void *left_key, const void *right_key);

/* In words, such as "2 x 8 processors, 4gb, gpus=1, feature fast", to be freed. */
char *chunk_text(const Waka__Chunk *chunk);

/* As `naccesspolicy` spells it; "" for the default. */
const char *node_access_name(Waka__NodeAccess access);

/* How long the current or last run has run, less its suspensions; 0 for a queued job. */
int64_t job_elapsed_s(const Waka__JobStatus *status, int64_t now_s);

/* The holds that people set, and those that lift themselves. */
#define JOB_ALL_HOLDS (HOLD(USER) | HOLD(SYSTEM) | HOLD(BATCH))
#define JOB_WAITS (HOLD(DEPENDENCY) | HOLD(FAILED_DEPENDENCY) | HOLD(START_TIME))

/* Such as "user,batch", to be freed. */
char *job_holds_text(uint32_t holds);

/* Why a job that has holds does not start, to be freed: "user hold; waits for job 7 to end". */
char *job_held_reason(const Waka__JobStatus *status);

/* Replaces `$NAME` and `${NAME}`. */
void expand_variable(GString *text, const char *name, const char *value);

/* Whether no two units of the chunk may be on one node, whatever the site's policy. */
static inline bool chunk_is_spread(const Waka__Chunk *chunk)
{
    return chunk->layout == WAKA__CHUNK__LAYOUT__LAYOUT_APART ||
           (chunk->layout == WAKA__CHUNK__LAYOUT__LAYOUT_NODES && chunk->unit->procs > 1);
}
