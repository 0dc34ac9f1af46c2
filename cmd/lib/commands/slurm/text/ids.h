/* Job ids and lists of hosts, as Slurm writes and reads them. Text is in the arena. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* `7`, or `7_3` for a member. */
const char *slurm_job_id(struct arena *arena, uint64_t id);

/* The indices of the members at `places`, with the array's throttle: `2-3,6%2` or `1-99:2`. */
const char *slurm_indices(struct arena *arena, const Waka__ArraySpec *array,
                          const Waka__Ranges *places);

/* `normal` for the QOS of a job that has none. */
const char *slurm_qos_name(const char *qos);

/* A job as it was typed. */
struct slurm_id {
    uint64_t job;          /* For `7_3`, the member's. */
    Waka__Ranges *indices; /* Of `7_[4-5]`; otherwise NULL. */
    const char *step;      /* Of `7.0` or `7.batch`; otherwise NULL. */
};

/* Adds to `ids`, of struct slurm_id, each in a list with commas or blanks between. Anything but
 * `7`, `7_3`, `7_*` or `7_[4-5,9%2]`, perhaps with `.STEP`, is a usage error. */
bool slurm_ids_parse(struct arena *arena, const char *text, GArray *ids, GError **error);

/* `n[1-2,05]`: the nodes that the job has or last had, with the script's first; "" while it waits.
 */
const char *slurm_job_hosts(struct arena *arena, const Waka__JobStatus *status);

/* The same for any names. The second sorts a copy of them. */
const char *slurm_hosts_in_order(struct arena *arena, char *const *names, size_t count);
const char *slurm_hosts(struct arena *arena, char *const *names, size_t count);

/* In the order of `n2`, `n10`. */
int slurm_compare_hosts(const char *left, const char *right);

/* The names that a list spells, in its order and ending with NULL. Blanks and line ends separate as
 * commas do, and `n[3]` is `n3`. Fails with NULL. */
char **slurm_hosts_parse(struct arena *arena, const char *text, GError **error);
