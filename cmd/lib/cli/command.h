/* How a command is declared, and how its arguments are read.
 *
 * Each folder has one table of commands, listed in cmd/lib/commands/tables.c. Help, suggestions,
 * the check of operands and the exit status all come from the table. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base.pb-c.h"

struct arena;
struct cli;
struct dialect;
struct submission;

enum option_flags {
    OPTION_ONE_DASH = 1 << 0,       /* As in `-cwd`. A command that offers one joins no letters. */
    OPTION_TWO_VALUES = 1 << 1,     /* It takes two words, which are joined by a blank. */
    OPTION_VALUE_OPTIONAL = 1 << 8, /* Its value is "" at the end, or before another option. */
    OPTION_VALUE_ATTACHED = 1 << 9, /* Its value is "" unless it is in the same word: `--nice=5`. */
    /* The rest are for the options of a job. */
    OPTION_MAY_BE_EMPTY = 1 << 2,
    OPTION_ALTERS = 1 << 3,   /* `alter` takes it too. */
    OPTION_EARLY = 1 << 4,    /* It says where the script is, so it is also applied before that. */
    OPTION_UNLISTED = 1 << 5, /* A resource that is not noted as typed in the resource list. */
};

typedef bool option_reader(struct submission *submission, const char *value, GError **error);

/* `-n VALUE`, `-nVALUE`, `--name VALUE` or `--name=VALUE`. Letters may share a dash, options may
 * follow operands unless the command is COMMAND_RUNS_OPERANDS, and `--` ends them. The same row
 * describes a keyword within an option's value, such as a resource.
 *
 * Every option has one of three verdicts: it is warned of if it has `harmless_because`, refused if
 * it has `lacking`, and otherwise honoured. */
struct option_spec {
    char letter;       /* Or 0. */
    const char *name;  /* Or NULL. */
    const char *value; /* What help calls its value, such as "USER". NULL if it takes none. */
    const char *help;  /* NULL keeps it out of the help. */

    option_reader *read; /* How an option of a job is honoured, unless it has `field`. */
    unsigned flags;
    const char *field;            /* The job's field of text that gets the value. */
    const char *harmless_because; /* "jobs are not checkpointed". */
    const char *lacking;          /* What this version has none of: "X11 forwarding". */
    /* Of a keyword: its name in the resource list. Without `read`, it is that row by another name.
     */
    const char *same_as;
    size_t turns_on; /* The flag of the submission that it sets; see TURNS_ON(). */
};

/* `table` ends with a row of zeros, and may be NULL. */
#define for_each_option(row, table)                                                                \
    for (const struct option_spec *row = (table); row && (row->letter || row->name); row++)

/* `-n`, or else `--name` or `-name`. */
const char *option_label(struct arena *arena, const struct option_spec *spec);

/* Every spelling, and the value: `-N, --name NAME`. */
const char *option_form(struct arena *arena, const struct option_spec *spec);

/* Warns of the option, or refuses it, if its row says so. A warning begins with `place`. */
bool option_apply_verdict(struct cli *cli, const char *place, const struct option_spec *spec,
                          const char *label, GError **error);

/* For what a job would not be the same without. Always false. */
#define fail_unsupported(error, what, lacking)                                                     \
    fail_usage(error, "%s is unsupported: this version has no %s", what, lacking)

struct given_option {
    const struct option_spec *spec;
    const char *value; /* "" if it takes none. */
};

struct arguments {
    struct given_option *options; /* In the order typed. */
    size_t n_options;
    const char **operands; /* Ends with NULL. */
    size_t n_operands;
    bool options_were_ended; /* By `--`. */
    char *const *words;      /* All of them, as they were typed. */
};

enum command_flags {
    COMMAND_JSON = 1 << 0,  /* Takes --json, and sets cli->json. */
    COMMAND_STALE = 1 << 1, /* Takes --stale, which cli_call() obeys. */
    /* It is given only the `words` of its arguments, unread. */
    COMMAND_READS_WORDS = 1 << 2,
    /* Touches files or processes other than through `struct cli`, so no simulation may run it. */
    COMMAND_ON_HOST = 1 << 3,
    /* The operands are a program and its own words, so options end at the first. */
    COMMAND_RUNS_OPERANDS = 1 << 4,
};

typedef bool command_runner(struct cli *cli, const struct arguments *arguments, GError **error);

enum {
    EXIT_REFUSED = 1,
    EXIT_USAGE = 2
};

/* How another scheduler's command fails. A table of them ends with a row of zeros. */
struct exit_code {
    Waka__Status status;
    int code;
    const char *words; /* They come before the message. */
};

/* The manners that the commands of another scheduler share. */
struct command_style {
    bool takes_prefixes;     /* See OPTIONS_BY_PREFIX. */
    const char *error_label; /* Between the program's name and an error. */
    int usage_status;        /* In place of EXIT_USAGE. */
    const char *version;     /* What -V and --version print. They also take --usage. */
};

struct command {
    /* "waka jobs", "waka cluster status" or "qsub". A name such as "mdiag -r" is one topic of a
     * command that chooses by that letter, which `options` omits. */
    const char *name;
    /* As help shows them, which also says how many there may be: "FILE", "[USER]", "JOB...",
     * "KEY [VALUE...]". NULL for none. */
    const char *operands;
    const char *summary;  /* A line without a full stop. */
    const char *details;  /* Optional paragraphs. */
    const char *examples; /* Lines. */

    const struct option_spec *options; /* Ends with a row of zeros. May be NULL. */
    unsigned flags;

    /* An error is printed as `PROGRAM: MESSAGE` and decides the exit status. */
    command_runner *run;

    /* The rest is optional. A command that describes a job has a dialect, which makes its table of
     * options, and applies their verdicts itself once the job's dialect is known. */
    const struct dialect *dialect;
    const struct option_spec *(*make_options)(const struct cli *cli, const struct command *command);
    const struct exit_code *exit_codes; /* Otherwise a refusal is 1. */
    const struct command_style *style;
};

/* `key` is an option's name, or its letter as a string. The last value given wins; NULL if none. */
const char *option_value(const struct arguments *arguments, const char *key);
bool option_given(const struct arguments *arguments, const char *key);

/* Leaves `number` alone if the option was not given. */
bool option_number(const struct arguments *arguments, const char *key, guint64 min, guint64 max,
                   guint64 *number, GError **error);

enum option_syntax {
    OPTIONS_ANYWHERE = 0,
    OPTIONS_FIRST = 1 << 0, /* The first operand ends them. */
    /* As for GNU's getopt_long: a name may be cut short while it stays unique, and a word with one
     * dash is always letters. */
    OPTIONS_BY_PREFIX = 1 << 1,
};

/* Sorts `words`, which ends with NULL, into options and operands. The result points into `words`
 * and the arena. `common` is a second table, or NULL. */
bool arguments_parse(struct arena *arena, const struct option_spec *specs,
                     const struct option_spec *common, char *const *words, unsigned syntax,
                     struct arguments *arguments, GError **error);

/* Like fail(), for a mistake in what was typed: the exit status is 2. */
#define fail_usage(error, ...)                                                                     \
    (g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, __VA_ARGS__), false)

#define fail_usage_null(...) ((void)fail_usage(__VA_ARGS__), NULL)

/* Makes the error of a parser that knows no command line a usage error. Always false. */
bool as_usage_error(GError **error);
