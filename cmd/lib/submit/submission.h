/* Reading what a user asks of a job, from a script's directives and from the command line.
 *
 * Everything is in the command's arena. A mistake is a usage error that names the option or
 * resource, its line if it has one, and the form that is accepted. */
#pragma once

#include "cmd/lib/cli/cli.h"

struct memory_wish {
    uint64_t job_mb, per_proc_mb;
};

/* The resources that only mean something once all of them are known. 0 is "not given". */
struct wishes {
    struct {
        size_t n_chunks;
        Waka__Chunk **chunks; /* From `nodes` or `select`. */
        uint64_t procs, ncpus, tasks_per_node;
    } shape;
    struct memory_wish memory, virtual_memory;
    const char *memory_per_slot_name; /* Grid Engine's, if it gave `memory.per_proc_mb`. */
    uint64_t gpus;
    char **features;
    char **hosts;
};

struct submission {
    struct cli *cli;
    Waka__Submit request;
    bool quiet; /* qsub -z. */
    bool terse; /* Only the number is printed. */
    bool waits;
    bool only_checks;
    const char *const *session; /* What an interactive job runs; see attend_job(). */

    /* The rest is for the readers. */
    Waka__JobSpec *spec;
    const char *place; /* "FILE:LINE: " within a directive, else "". */
    bool prefix_is_chosen;
    bool has_directives;
    bool runs_command;      /* qsub -x. */
    bool without_shell;     /* Grid Engine's -shell n. */
    const char *queue_host; /* From -q CLASS@HOST, where that may be a node. */
    const mode_t *umask;    /* From -W umask. */
    struct wishes wishes;
    bool shape_is_from_script; /* Then the command line's shape replaces it. */
    bool is_sized;             /* A resource was named that the chunks or tokens depend on. */
    GPtrArray *resources;      /* `NAME=VALUE`, the last of each name. */
    const char *output_path, *error_path, *start_directory, *work_directory;
    bool whole_environment;
    size_t n_variables;
    char **variables; /* `NAME=VALUE`. */
};

static inline bool is_grid_engine(const struct submission *submission)
{
    return submission->spec->launch->dialect == WAKA__LAUNCH__DIALECT__DIALECT_GRID_ENGINE;
}

/* `waka submit`, with nothing that is another system's. */
static inline bool is_native(const struct submission *submission)
{
    return g_str_has_prefix(submission->cli->command->name, "waka ") &&
           !submission->has_directives && !submission->spec->launch->dialect;
}

/* Those of qsub, which a directive may use too, and those of `waka submit`. */
extern const struct option_spec qsub_options[], submit_options[];
extern const struct option_spec qalter_options[], alter_options[];
/* clang-format off */
#define FORCE_WALLTIME_OPTION {0, "force", NULL, "add walltime past limits and reservations (ADMIN2)"}
/* clang-format on */

/* Reads the script that `arguments` names, or standard input, and then the options. `prefixes`
 * ends with NULL and holds what directives may begin with, unless -C says otherwise. A script
 * that has no such directive is read as Moab's or Grid Engine's, if it has theirs. */
bool submission_read(struct submission *submission, struct cli *cli,
                     const struct arguments *arguments, const char *const *prefixes,
                     GError **error);

/* revision.c: makes `submission->spec` a copy of `spec` with the options applied. */
bool submission_revise(struct submission *submission, struct cli *cli, const Waka__JobSpec *spec,
                       const struct arguments *arguments, GError **error);

/* The first step of both, and the one that sets the spec's resource list. */
void submission_begin(struct submission *submission, struct cli *cli);
bool submission_list_resources(struct submission *submission, GError **error);

/* submit_check.c: what `waka submit --check` prints. */
void submission_print(const struct submission *submission);

/* grid_engine.c: the same options in qsub's words. The second leaves alone words that Torque could
 * have taken. Both lists end with NULL. Each fails with NULL. */
char *const *grid_engine_translate(struct arena *arena, char *const *words, GError **error);
char *const *grid_engine_translate_if_meant(struct arena *arena, char *const *words,
                                            GError **error);

/* For where Grid Engine is not spoken: fails if one of its words would be read as letters. */
char *const *grid_engine_refuse(struct arena *arena, char *const *words, GError **error);

/* operands.c. The first applies options that follow the script, where Torque would have, and leaves
 * in `arguments` the operands that remain. The others say what a job runs: the script with its
 * arguments, the operands as a command, or an interactive session. */
bool operands_take_options(struct submission *submission, struct arguments *arguments,
                           GError **error);
void operands_give_script(struct submission *submission, const struct arguments *arguments);
void operands_make_command(struct submission *submission, const struct arguments *arguments);
void operands_make_session(struct submission *submission, const struct arguments *arguments);

/* paths.c: from what was typed to the launch's paths. The last makes the folders that -o and -e
 * need, and so is for a job that is really to be sent. */
bool paths_finish_directories(struct submission *submission, GError **error);
bool paths_finish_streams(struct submission *submission, GError **error);
bool paths_make_folders(const struct submission *submission, GError **error);
/* Fails if the job's output would be written over its script. */
bool paths_check_script(const struct submission *submission, const char *script, GError **error);

/* environment.c: the values of -v and -W umask, and at last the job's environment. */
bool environment_read_variables(struct submission *submission, const char *value, GError **error);
bool environment_read_umask(struct submission *submission, const char *value, GError **error);
void environment_finish(struct submission *submission);

/* timing_options.c: the values of -t, --throttle, -a, -W depend=, --after-jobs, -m and -M. */
typedef bool value_reader(struct submission *submission, const char *value, GError **error);
value_reader order_read_array, order_read_throttle, order_read_start, order_read_depend;
value_reader order_read_awaited, order_read_mail_events, order_read_recipients;

/* directives.c: sets the script, and applies its directives. */
bool submission_take_script(struct submission *submission, const char *label, GBytes *script,
                            const char *const *prefixes, GError **error);

/* options.c */
bool submission_apply(struct submission *submission, const struct arguments *arguments,
                      GError **error);

/* resources.c: the value of -l, and that of -W x=. */
bool submission_add_resources(struct submission *submission, const char *list, GError **error);
bool submission_add_extensions(struct submission *submission, const char *list, GError **error);

/* Takes up a stored job's resource list, and reads again those in it that size the job. */
void submission_recall_resources(struct submission *submission, const char *list);

/* chunks.c: the values of `nodes` and `select`, and at last the chunks that all wishes come to. */
bool shape_read_nodes(struct submission *submission, const char *value, GError **error);
bool shape_read_select(struct submission *submission, const char *value, GError **error);
Waka__Chunk *shape_add_chunk(struct submission *submission, uint64_t count, uint64_t procs,
                             Waka__Chunk__Layout layout);
bool shape_finish(struct submission *submission, GError **error);

/* The pieces of `text` between any of `separators`, without blanks around them. */
char **submission_split(struct submission *submission, const char *text, const char *separators);

/* `text` up to the first of `ends`. */
char *submission_before(struct submission *submission, const char *text, const char *ends);

/* A number from 1 to `max`. */
bool read_count(const char *what, const char *text, uint64_t max, uint64_t *count, GError **error);

/* As in Torque, a bare number is bytes. */
bool read_size(struct submission *submission, const char *value, uint64_t *size_mb, GError **error);

Waka__Gres *submission_gres(struct submission *submission, const char *name, uint64_t count);

/* For what is harmless to drop. */
void submission_warn_no_effect(struct submission *submission, const char *what, const char *why);
