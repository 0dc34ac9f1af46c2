/* Grid Engine's dialect: its qsub, and `#$` lines. */
#pragma once

#include "cmd/lib/submit/dialect.h"

extern const struct dialect gridengine_dialect;
extern const struct job_variables gridengine_variables;

/* What its options remember from one to the next. */
struct gridengine_reading {
    /* -soft lasts until -hard, or from the files until the command line. */
    enum {
        REQUESTS_HARD,
        REQUESTS_SOFT_IN_FILES,
        REQUESTS_SOFT_ON_COMMAND_LINE
    } requests;
    const char *project, *account;
    Waka__Mail mail;       /* The events of every -m so far. */
    const char *last_task; /* As -t gave it, which need not be a task: 10 in 1-10:8. */
    bool is_in_options_file;
};

static inline struct gridengine_reading *gridengine_reading(struct submission *submission)
{
    if (!submission->dialect_data)
        submission->dialect_data =
            arena_array(submission->cli->arena, struct gridengine_reading, 1);
    return submission->dialect_data;
}

/* options.c */
extern const struct option_spec gridengine_options[];
bool gridengine_claims(struct cli *cli, const struct arguments *arguments);

/* resources.c: the table of -l, and the options that say where a job runs. */
extern const struct option_spec gridengine_resources[];
option_reader gridengine_read_resources, gridengine_read_queue, gridengine_read_slots;
option_reader gridengine_read_soft, gridengine_read_hard;

/* `[[[D:]H:]M:]S`, in which an empty field is 0, or INFINITY. */
bool gridengine_parse_time(const char *text, int64_t *duration_s, GError **error);

/* A number, perhaps with a fraction, and K, M, G or T for powers of 1024 or k, m, g or t for powers
 * of 1000. It is rounded up. INFINITY is 0. */
bool gridengine_parse_size(const char *text, uint64_t *size_mb, GError **error);

/* `[[CC]YY]MMDDhhmm[.SS]`. With no year it is this year's, even if that has passed. */
bool gridengine_parse_date(const char *text, struct moment moment, int64_t *time_s, GError **error);
