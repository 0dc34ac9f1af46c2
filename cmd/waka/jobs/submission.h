/* Reading what a user asks of a job, from a script's directives and from the command line.
 *
 * Everything is in the command's arena. A mistake is a usage error that names the option or
 * resource, its line if it has one, and the form that is accepted. */
#pragma once

#include "cmd/waka/cli.h"

/* The resources that only mean something once all of them are known. 0 is "not given". */
struct wishes {
    struct {
        size_t n_chunks;
        Waka__Chunk **chunks; /* From `nodes` or `select`. */
        uint64_t procs, ncpus, tasks_per_node;
    } shape;
    uint64_t memory_mb, memory_per_proc_mb, gpus;
    char **features;
    char **hosts;
};

struct submission {
    struct cli *cli;
    Waka__Submit request;
    bool quiet; /* qsub -z. */

    /* The rest is for the readers. */
    Waka__JobSpec *spec;
    const char *place; /* "FILE:LINE: " within a directive, else "". */
    struct wishes wishes;
    bool shape_is_from_script; /* Then the command line's shape replaces it. */
    GPtrArray *resources;      /* `NAME=VALUE`, the last of each name. */
    const char *output_path, *error_path, *start_directory, *work_directory;
    bool whole_environment;
    size_t n_variables;
    char **variables; /* `NAME=VALUE`. */
};

/* Those of qsub, which a directive may use too, and those of `waka submit`. */
extern const struct option_spec qsub_options[], submit_options[];

/* Reads the script that `arguments` names, or standard input, and then the options. `prefixes`
 * ends with NULL and holds what directives may begin with, unless -C says otherwise. */
bool submission_read(struct submission *submission, struct cli *cli,
                     const struct arguments *arguments, const char *const *prefixes,
                     GError **error);

/* script.c: sets the script, and applies its directives. */
bool submission_take_script(struct submission *submission, const char *label, GBytes *script,
                            const char *const *prefixes, GError **error);

/* options.c */
bool submission_apply(struct submission *submission, const struct arguments *arguments,
                      GError **error);

/* resources.c: the value of -l, and that of -W x=. */
bool submission_add_resources(struct submission *submission, const char *list, GError **error);
bool submission_add_extensions(struct submission *submission, const char *list, GError **error);

/* shape.c: the values of `nodes` and `select`, and at last the chunks that all wishes come to. */
bool shape_read_nodes(struct submission *submission, const char *value, GError **error);
bool shape_read_select(struct submission *submission, const char *value, GError **error);
bool shape_finish(struct submission *submission, GError **error);

/* The pieces of `text` between any of `separators`, without blanks around them. */
char **submission_split(struct submission *submission, const char *text, const char *separators);

/* A number from 1 to `max`. */
bool read_count(const char *what, const char *text, uint64_t max, uint64_t *count, GError **error);

Waka__Gres *submission_gres(struct submission *submission, const char *name, uint64_t count);

/* For what is harmless to drop. */
void submission_warn_no_effect(struct submission *submission, const char *what, const char *why);

/* For what a job would not be the same without. Always false. */
bool fail_unsupported(GError **error, const char *what, const char *feature);
