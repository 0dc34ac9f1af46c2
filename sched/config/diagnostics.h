/* What parsing found: the verdict and the warnings for each line, and which line gave each
 * setting. It lives in its configuration's arena. */
#pragma once

#include "proto/arena.h"
#include "sched/config/config.h"

#define VERDICT(name) WAKA__CONFIG_LINE__VERDICT__VERDICT_##name
#define STOP(name) WAKA__CONFIG_LINE__STOP__STOP_##name

/* `KEY[index] value`, or one `attribute=value` of a block key. Names are spelt as in the tables. */
struct setting {
    const char *key;
    const char *index;     /* "": none. */
    const char *attribute; /* "": none. */
    const char *value;
    Waka__ConfigLine *line;
    const char *brackets; /* As typed after the attribute, such as "[USER:Ann]". */
    const char *typed;    /* The attribute before it got its row's name, in capitals. */
    bool accumulates;     /* It adds to an earlier setting of the same name. */
};

struct record {
    size_t n_lines;
    Waka__ConfigLine **lines; /* All but blank lines and comments, in the order of the files. */
    size_t n_notes;
    char **notes; /* Remarks on the configuration as a whole. */
    size_t n_settings;
    struct setting **settings; /* Those in force. */

    /* Private. */
    GHashTable *setting_of_name;
    unsigned suggestions_left;
};

struct record *record_new(struct arena *arena);

/* NULL if the site did not give it. */
struct setting *record_find(const struct config *config, const char *key, const char *index,
                            const char *attribute);

/* Takes the place of an earlier setting of the same name, unless it accumulates. */
void record_setting(struct config *config, struct setting setting);

/* `FILE:LINE`. */
const char *line_place(struct config *config, const Waka__ConfigLine *line);

enum remark {
    REMARK_NOTE,
    REMARK_WARNING,
    REMARK_MAUI,    /* A warning that Maui did otherwise, unless the site has turned those off. */
    REMARK_SUSPECT, /* A warning of a likely slip, which stops `apply` if the line has changed. */
    REMARK_ZERO,    /* A warning of a limit of 0, which stops `apply`. */
    REMARK_UNSUPPORTED,
    REMARK_UNENFORCED, /* Unsupported, and it restricts access; stops `apply` if it has changed. */
    REMARK_UNKNOWN,    /* Stops `apply`. */
    REMARK_ERROR,
};

/* The last four are also the line's verdict, unless it has a worse one. */
void remark(struct config *config, Waka__ConfigLine *line, enum remark kind, const char *format,
            ...) G_GNUC_PRINTF(4, 5);

void line_mark_used(Waka__ConfigLine *line);

/* Whether a search for the nearest name is still worth its cost: a file with thousands of unknown
 * words is no configuration. */
bool record_may_suggest(struct config *config);
