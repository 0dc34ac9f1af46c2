/* How a parameter is declared. Parsing, range checks, showconfig and the reference page all walk
 * the tables in parameters.c (flat keys) and attributes.c (block keys). */
#pragma once

#include <stddef.h>

#include "sched/config/diagnostics.h"

/* One value on its way into a field. */
struct reading {
    struct config *config;
    const struct parameter *parameter;
    /* A type may replace the value with a clearer spelling, for showconfig. */
    struct setting setting;
    void *field;
    const void *inherited; /* The same field of [DEFAULT], or NULL. */
    bool has_no_effect;    /* Set by a type that has put the reason on the record. */
};

struct value_type {
    const char *form; /* For the reference. */
    bool (*parse)(struct reading *reading, const char *text, GError **error);
    bool accumulates; /* A second value adds to the first. */
    bool may_be_empty;
    bool has_index; /* Of a flat key that is written `KEY[index] value`. */
};

/* In all tables, `names` are separated by blanks, the first is the proper one, one that ends in `*`
 * is a prefix, and a row of zeros comes last. */
struct choice {
    const char *names;
    int value;
    const char *unsupported; /* Why it has no effect, if it has none. */
    const char *maui;        /* What Maui did otherwise. */
    bool restricts;          /* As of a parameter. */
};

struct parameter {
    const char *names;
    const struct value_type *type;
    size_t offset;
    const char *initial;
    const char *doc; /* Of what is ignored or unsupported: why, without a full stop. */

    int64_t min, max; /* A `max` of 0 is the type's own. */
    const struct choice *choices;
    enum measure measure; /* Of a limit that is one of MEASURES. */
    int variant;          /* The type says what this means to it. */
    unsigned only;       /* Bits of the block keys that it works on; 0: all that share the table. */
    const char *maui;    /* What Maui did otherwise. */
    bool is_limit;       /* A plain number that is 0, or `NONE`, for no limit. */
    bool restricts;      /* It keeps somebody out, so that more is open if it has no effect. */
    bool needs_format_2; /* A leader of 0.1.0 would go on without it. */
};

struct section {
    const char *title;
    const struct parameter *parameters;
};

enum block_id {
    /* The credential kinds come first. */
    BLOCK_SYSTEM = CREDENTIAL_KINDS,
    BLOCK_NODE,
    BLOCK_STANDING,
    BLOCK_SUBMIT_RULE,
    BLOCK_BUCKET,
    BLOCK_ADMIN,
    BLOCK_SCHEDULER,
    BLOCK_ACCOUNTING,
    BLOCK_RESOURCE_MANAGER,
    BLOCKS
};

struct block {
    const char *key;
    const struct parameter *attributes;
};

/* A flat key of older versions that sets one attribute of a block. */
struct old_key {
    const char *names;
    enum block_id block;
    const char *attribute;
};

extern const struct section sections[];
extern const struct block blocks[BLOCKS];
extern const struct old_key old_keys[];

/* What the attributes of a block are read into: the result, and what it is worked out from. */
struct credential_draft {
    struct credential_settings settings;
    unsigned qos_flags, job_flags, plain_flags;
};

struct standing_draft {
    struct standing_reservation settings;
    Waka__ConfigLine *line; /* Its first. */
    int64_t week_start_s, week_end_s;
    Waka__Acl acl, max_time;
    unsigned access_flags;
};

/* In any letter case. */
bool names_include(const char *names, const char *name);
const struct parameter *parameter_find(const struct parameter *table, const char *name);

/* The first of `names`, in the arena. */
const char *proper_name(struct arena *arena, const char *names);

/* Finding what was meant: begin, offer each row's names, and end. */
struct guess {
    struct config *config;
    bool is_affordable;
    char *typed, *nearest;
    unsigned distance;
};

struct guess guess_begin(struct config *config, const char *typed);
void guess_offer(struct guess *guess, const char *names);
/* "; did you mean X?" or "". */
const char *guess_end(struct guess *guess);
