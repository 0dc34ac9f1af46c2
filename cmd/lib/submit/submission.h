/* A job as it is being read from what a user typed: the state that every option's handler works on.
 *
 * read_job.c drives the reading, and dialect.h says which handlers there are. Everything is in the
 * command's arena. A mistake is a usage error that names the option or resource, its line if it has
 * one, and the form that is accepted. */
#pragma once

#include "cmd/lib/cli/cli.h"

struct submission {
    struct cli *cli;
    const struct dialect *dialect; /* The job's. */
    Waka__Submit submit;
    Waka__JobSpec *spec;
    Waka__ResourceRequest *request;

    /* What the command is to do. */
    bool quiet; /* It prints no id. */
    bool terse; /* It prints only the number. */
    bool replies_in_xml;
    bool waits;
    bool cancels_if_interrupted; /* While it waits. */
    bool only_checks;
    const char *const *session; /* What an interactive job runs; see attend_job(). */

    /* Where the reading is. */
    const struct option_spec *option; /* The row whose handler is running. */
    const char *place;                /* "FILE:LINE: " within a directive, else "". */
    bool is_altering;
    void *dialect_data; /* For its handlers alone. */
    char *default_name;
    /* What came from the script or the stored job gives way to the command line as a whole. */
    bool inherits_shape, inherits_tasks_per_node;
    unsigned n_inherited; /* So many entries of `resource_list`, at its start, came from there. */
    bool names_gres;
    bool bare_sizes_are_mb; /* As Slurm reads #PBS lines. */

    /* What is settled only once all the options are known. */
    const char *prefix;     /* Of directives, if the user chose it. */
    bool is_command;        /* The operands are a command, and there is no script. */
    bool needs_session;     /* That command is for an interactive job. */
    bool without_shell;     /* No shell reads it. */
    const char *queue_host; /* From -q CLASS@NAME, where that may be a node or a server. */
    bool keeps_groups_apart;
    uint64_t virtual_memory_mb, virtual_memory_per_proc_mb;
    const char *memory_per_slot_name; /* The Grid Engine resource that gave the memory. */
    GPtrArray *resource_list;         /* `NAME=VALUE`, the last of each name, for display. */
    const char *input_path, *output_path, *error_path, *start_directory, *work_directory;
    const mode_t *umask;
    const char *script_path;                       /* As typed. NULL unless the script is a file. */
    bool whole_environment, withholds_environment; /* Whatever the dialect's default is. */
    bool reads_profile;                            /* Likewise. */
    size_t n_variables;
    char **variables; /* `NAME=VALUE`. */
};

/* For the row of an option that does nothing but set one of its flags. */
#define TURNS_ON(flag) .turns_on = offsetof(struct submission, flag)

/* An empty job. */
void submission_begin(struct submission *submission, struct cli *cli,
                      const struct dialect *dialect);

/* Forgets the options so far, except what the job runs and what the command is to do. */
void submission_clear(struct submission *submission);

/* Does what a row says: warns, refuses, sets a field or calls a handler. Messages call the row
 * `label`. */
bool submission_apply_row(struct submission *submission, const struct option_spec *row,
                          const char *label, const char *value, GError **error);

/* The same for each option that was given and has all of `flags`, in order. */
bool submission_apply(struct submission *submission, const struct arguments *arguments,
                      unsigned flags, GError **error);

/* For what is harmless to drop. */
void submission_warn_no_effect(struct submission *submission, const char *what, const char *why);

/* The pieces of `text` between any of `separators`, without blanks around them. */
char **submission_split(struct submission *submission, const char *text, const char *separators);

/* `text` up to the first of `ends`. */
char *submission_before(struct submission *submission, const char *text, const char *ends);

/* A number from 1 to `max`. */
bool submission_read_count(const char *what, const char *text, uint32_t max, uint32_t *count,
                           GError **error);

/* The value of the present option as y or n, or a longer word for either. */
bool submission_read_yes(struct submission *submission, const char *value, bool *is_yes,
                         GError **error);
