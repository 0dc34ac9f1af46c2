/* Checks of the parts of a job that have a structure of their own. They need no cluster and trust
 * nothing, since any client may have built the job. The table in job_fields.c says which applies to
 * which field. A part that is missing passes. */
#pragma once

#include "sched/model/job.h"

enum {
    JOB_WORD_BYTES_MAX = 255 /* Of a class, an account, a host or a feature. */
};

/* Refuses what is too long, is not UTF-8 or holds a control character. */
bool job_check_text(const char *what, const char *text, size_t bytes_max, GError **error);
bool job_check_at_most(const char *what, uint64_t amount, uint64_t limit, GError **error);

/* Whether it is safe as a word of a command and in a header. */
bool job_check_mail_address(const char *address, GError **error);

typedef bool job_check(const Waka__JobSpec *spec, GError **error);
job_check job_check_request, job_check_chunks, job_check_tokens, job_check_node_access;
job_check job_check_resource_list, job_check_array, job_check_mail, job_check_launch;
job_check job_check_termination; /* Against the walltime too, once the job has one. */

bool job_check_environment(ProtobufCBinaryData environment, GError **error);
bool job_check_dependencies(const Waka__Dependencies *asked, GError **error);
