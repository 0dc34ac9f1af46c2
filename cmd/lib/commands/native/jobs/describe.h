/* The parts of a job in words, as several commands print them. Text is in the command's arena. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "proto/base/job_names.h"
#include "sched/model/array.h"
#include "sched/model/job_fields.h"

/* `7.NAME`, `7[].NAME` or `7[4].NAME`. */
const char *describe_id(struct cli *cli, uint64_t id, bool is_array);
/* `afterok:7,afterany:8`. */
const char *describe_conditions(struct arena *arena, Waka__Condition *const *conditions,
                                size_t count, bool before);
const char *describe_mail_events(struct arena *arena, const Waka__Mail *mail);
const char *describe_recipients(struct arena *arena, const Waka__Mail *mail);
char describe_phase(enum job_phase phase);
char describe_state(const Waka__JobStatus *status);
const char *describe_join(Waka__Launch__Join join);
const char *describe_hours(struct cli *cli, int64_t duration_s);
const char *describe_walltime(struct cli *cli, const Waka__JobSpec *spec, const char *unlimited);
const char *describe_memory(struct cli *cli, uint64_t size_mb);
/* Of a field that is not compound; "" if it is not set. */
const char *describe_field(struct cli *cli, const struct job_field *field,
                           const Waka__JobSpec *spec);
const char *describe_path(struct cli *cli, ProtobufCBinaryData path);

/* Torque's `n1/0-7+n2/0`, or "" for a job that is not placed. */
const char *describe_exec_host(struct cli *cli, const Waka__JobStatus *status);

/* One of a list of conditions, to be freed. */
char *describe_condition(const Waka__Condition *condition, bool before);

/* How many of its shares count. A requeued job's record still has those of its last run. */
size_t describe_placed_shares(const Waka__JobStatus *status);
