/* A dialect: one scheduler's way of describing a job, as a front over the same submission.
 *
 * Each is one struct in its own folder of cmd/lib/commands/, and is listed in dialects.c there. Its
 * options are one table, in which every row has a verdict (see struct option_spec). A job's dialect
 * is settled before any option is applied, from the command's name, the options that only one
 * dialect has, and the script's directives: see read_job.c. */
#pragma once

#include "cmd/lib/submit/submission.h"
#include "cmd/lib/variables/job_variables.h"

/* What becomes of words that follow the script and look like options. */
enum late_options {
    LATE_OPTIONS_IGNORED, /* They are the script's arguments. */
    LATE_OPTIONS_WARNED,  /* The same, with a warning. */
    LATE_OPTIONS_TAKEN,   /* They are options, where that is plain. */
};

/* The words within one option's value, such as the attributes of -W. */
struct keyword_table {
    const char *title;
    const struct option_spec *rows;
};

/* How large a job is, on all of its nodes. A walltime or memory of 0 is not asked for. */
struct request_size {
    int64_t walltime_s;
    uint64_t procs, memory_mb, gpus;
};

struct dialect {
    const char *name;  /* In JSON. */
    const char *title; /* In sentences. */
    /* Decides the names of the output files, and whether they are appended to: see job_names.c. */
    Waka__Launch__Dialect stored_as;

    /* Its directives. */
    const char *prefix;          /* NULL if it has none. */
    const char *prefix_variable; /* May give another, under the dialect's own command. */
    bool directives_anywhere;    /* Not only before the first command. */
    /* Set if they have a grammar of their own. It may change `text`, which is the whole script. Its
     * command then reads no other dialect's. */
    bool (*read_directives)(struct submission *submission, const char *label, char *text,
                            GError **error);

    /* Its options. */
    const struct option_spec *options;
    const struct option_spec *resources;  /* Of -l. May be NULL. */
    const struct dialect *base;           /* Whose options and directives it has too. */
    const struct keyword_table *keywords; /* For the reference page. Ends with a row of zeros. */
    enum late_options late_options;
    /* Set if it shares another dialect's command. An option of its own that has one dash and
     * several letters then takes over the command line. This says whether anything else does. */
    bool (*claims)(struct cli *cli, const struct arguments *arguments);
    bool is_interactive;     /* Its jobs have no script, and its operands are for the command. */
    bool keeps_command_line; /* No other dialect may claim its command. */
    /* Once the job is known to be its own, and before the directives. May be NULL. */
    bool (*begin)(struct submission *submission, GError **error);
    /* Between the directives and the command line. May be NULL. */
    bool (*read_variables)(struct submission *submission, GError **error);
    /* After the last option, for what depends on several. May be NULL. */
    bool (*finish)(struct submission *submission, GError **error);
    /* The options that ask for this walltime and memory; `with_procs`, also for the processors, on
     * one node. NULL: as its base. */
    const char *(*request_text)(struct arena *arena, struct request_size size, bool with_procs);

    /* Its defaults. */
    const char *name_of_input;   /* Of a job from standard input. NULL: STDIN. */
    bool starts_where_submitted; /* And not in the owner's home. */
    bool exports_environment;    /* The submitter's, whole. */
    bool reads_profile;          /* The owner's login profile, before the script. */
    bool output_is_private;      /* Whatever the submitter's umask is. */
    bool command_needs_shell;    /* Even a command of several words is read by one. */
    /* Output paths start where the job does, and that is not taken for where it was submitted. */
    bool paths_follow_start;
    /* Pairs of a pattern in a path and the variable that it stands for, then NULL. May be NULL. */
    const char *const *path_patterns;
    /* Whether members of an array write to this path as it is, with no index added. May be NULL. */
    bool (*path_is_complete)(const char *path);
    /* Set if its paths follow other rules: these replace the functions of paths.h. */
    bool (*finish_streams)(struct submission *submission, GError **error);
    void (*make_folders)(const struct submission *submission);
    const struct job_variables *variables;

    /* Its command. Under `command`, it is this dialect that replies and gives the exit codes, where
     * it has them; but one that `claims` does so only if the site has chosen it. */
    const char *command;
    const char *alter_command; /* Of one that `claims`: where its options change a job. */
    /* What is printed of a new job. */
    const char *(*reply)(const struct submission *submission, uint64_t id);
    /* Says how the job that it waited for ended, and sets the exit status. May be NULL. */
    bool (*report_end)(const struct submission *submission, const Waka__Job *job, GError **error);
    const struct exit_code *exit_codes;
    /* For the reference page, the names of its other commands for jobs, then NULL. May be NULL. */
    const char *const *other_commands;
};

static inline bool dialect_begin(struct submission *submission, GError **error)
{
    return !submission->dialect->begin || submission->dialect->begin(submission, error);
}

/* Whether `dialect` is `other`, or has it among its bases. */
bool dialect_extends(const struct dialect *dialect, const struct dialect *other);

/* The one that a stored job was written in, as far as its record tells. */
const struct dialect *dialect_of_job(const struct cli *cli, const Waka__JobSpec *spec);

/* One table of all the options of `dialect` that have `flags`, then those of `fallback`, which may
 * be NULL, then those in `more`, likewise. Other dialects' words are in it too, to be refused, so
 * that `-verify` is never read as `-v erify`. */
const struct option_spec *dialect_options(const struct cli *cli, const struct dialect *dialect,
                                          const struct dialect *fallback, unsigned flags,
                                          const struct option_spec *more);

/* The dialect that takes over a command line that was parsed as another's, or NULL. */
const struct dialect *dialect_claimant(struct cli *cli, const struct arguments *arguments);
