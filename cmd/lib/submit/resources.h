/* Lists of resources such as `walltime=1:00:00,mem=4gb`, and the handlers that dialects share.
 *
 * A handler sets the job's request or a field. Beside that, each resource is noted as it was typed
 * in the job's resource list, which is only for display. */
#pragma once

#include "cmd/lib/submit/submission.h"

/* `NAME=VALUE,...`: resources of the job's dialect, or else of the command's. */
option_reader resources_read;
/* One `NAME=VALUE`, where any of `separators` may stand for the `=`. With `table` NULL, it
 * is looked for in the same places. */
bool resources_read_item(struct submission *submission, const struct option_spec *table,
                         const char *item, const char *separators, GError **error);
/* The row of that name in any letter case, or the one that it is the same as. NULL if none. */
const struct option_spec *resources_find(const struct option_spec *table, const char *name);
/* Always false. `noun` is what the table holds. */
bool resources_fail_unknown(const struct option_spec *table, const char *noun, const char *name,
                            GError **error);

/* The resource list: its value for a name or NULL, noting a value, and taking up a stored one. */
const char *resources_listed(const struct submission *submission, const char *name);
void resources_list(struct submission *submission, const char *name, const char *value);
void resources_recall_list(struct submission *submission, const char *list);

/* After the last option: has the dialect finish, and sets the spec's resource list. */
bool resources_finish(struct submission *submission, GError **error);

/* Marks all that has been read so far as inherited, from the script or the stored job. */
void resources_inherit(struct submission *submission);
bool resources_is_inherited(const struct submission *submission, const char *name);

/* Comes before a change to how many tasks or nodes there are. It drops an inherited shape. */
void resources_begin_shape(struct submission *submission);

/* Come before a stored job is given a new amount, and drop the old one wherever that was asked. */
void resources_forget_gres(struct submission *submission, const char *name);
void resources_forget_group_memory(struct submission *submission);
/* Only if it was worked out from the chunks, and not asked for. */
void resources_forget_job_memory(struct submission *submission);

void resources_add_feature(struct submission *submission, const char *name);

/* Adds to a list, or replaces the entry of that name. A count of 0 only removes it. */
void resources_set_gres(struct submission *submission, Waka__Gres ***list, size_t *length,
                        const char *name, uint32_t count);

/* As in Torque and Grid Engine, a bare number is bytes, unless `bare_sizes_are_mb`. */
bool resources_read_size(struct submission *submission, const char *value, uint64_t *size_mb,
                         GError **error);

option_reader resources_read_tasks, resources_read_procs_per_task, resources_read_tasks_per_node;
option_reader resources_read_memory, resources_read_memory_per_proc, resources_read_memory_per_slot;
option_reader resources_read_gpus, resources_read_gres, resources_read_hosts;
option_reader resources_read_walltime;
