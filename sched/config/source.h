/* From files to statements: comments, continuation, #INCLUDE, and the blocks of quota sets.
 * Whatever is wrong becomes a diagnostic on its line. */
#pragma once

#include "sched/config/diagnostics.h"

/* Of all of a configuration's files together. */
#define CONFIG_BYTES_MAX (2 << 20)
#define CONFIG_LINES_MAX 100000
#define CONFIG_FILES_MAX 64

/* Supplies the files that #INCLUDE names. What it returns must last until the reading ends. */
struct includer {
    const Waka__ConfigFile *(*fetch)(void *data, const char *name, GError **error);
    void *data;
};

struct word {
    char *text;
    Waka__ConfigLine *line; /* Where it begins. */
};

/* `KEY[index] word word ...`, on one line or continued over several. */
struct statement {
    const char *key;   /* In capitals. */
    const char *index; /* "": none. */
    bool is_indented, is_capitalised;
    bool is_assignment; /* `KEY=value`, as an attribute is written. */
    size_t n_words;
    struct word *words;
    size_t n_lines;
    Waka__ConfigLine **lines;
    const struct statement *previous; /* In the same file, or NULL. */
};

struct statements {
    size_t n_items;
    struct statement **items;
};

/* Included files follow the one that names them, as in Maui. Quota sets go straight into `config`,
 * in whose arena the statements live. */
struct statements source_read(struct config *config, const Waka__ConfigFile *main_file,
                              struct includer includer);

/* The statement's words, with single blanks between. */
char *statement_join(struct config *config, const struct statement *statement);

/* The `ATTRIBUTE=VALUE` that begins at word `*next`, to free. It steps past that. */
GString *statement_next_attribute(const struct statement *statement, size_t *next);
/* All of them, and then NULL. */
char **statement_attributes(struct arena *arena, const struct statement *statement);

/* The first `length` bytes of `text`, in the arena. */
char *in_capitals(struct config *config, const char *text, size_t length);
