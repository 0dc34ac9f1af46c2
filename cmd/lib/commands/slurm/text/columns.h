/* Records laid out as the user chooses, by -o, -O and -S, or by a template.
 *
 * A command fills a plain struct for each record, and has a table of fields that says where in that
 * struct each value is. Control characters in a value are shown as `?`, so that no user's text can
 * forge a line. Those in the format are kept, as programs choose them for separators. */
#pragma once

#include "cmd/lib/commands/slurm/text/times.h"

enum slurm_form {
    SLURM_FIXED,  /* Every record has the same text. */
    SLURM_TEXT,   /* A `const char *`. NULL is shown as `(null)`. */
    SLURM_NUMBER, /* The rest are an int64_t. */
    SLURM_DATE,
    SLURM_DURATION, /* DURATION_INFINITE_S is no limit. */
    SLURM_MEGABYTES,
};

/* A table of them ends with a row of zeros. */
struct slurm_field {
    char letter;         /* For -o and -S, or 0. */
    const char *name;    /* For -O, -S and templates. */
    const char *heading; /* NULL: it is only for templates. */
    enum slurm_form form;
    size_t offset;
    unsigned flags;    /* The command's own. */
    size_t order;      /* The offset of an int64_t by which it is sorted instead, or 0. */
    const char *fixed; /* Its text, if that is its form. */
    bool keeps_star;   /* A `*` at its end is shown even if it is cut short. */
};

struct slurm_wording {
    struct slurm_calendar calendar;
    const char *no_date, *no_limit;
    bool has_full_durations; /* `00:01:00` for `1:00`. */
    char unit;               /* As for slurm_size(). */
};

/* It belongs to the arena of `cli`. */
struct slurm_table *slurm_table_new(struct cli *cli, const struct slurm_field *fields,
                                    struct slurm_wording wording);

/* Call one of these three. A field that is not known is only complained of.
 * `%.9P %j`: */
void slurm_table_use_letters(struct slurm_table *table, const char *format);
/* `Partition:.9,Name:|`: */
void slurm_table_use_names(struct slurm_table *table, const char *format);
/* `JobName={Name}{ Comment=|Comment}`. The second kind is left out where its text is NULL. */
void slurm_table_use_template(struct slurm_table *table, const char *template);

/* Adds `P,t,-p`, or names, to what it is sorted by. Records that are alike stay in their order. */
void slurm_table_sort_by(struct slurm_table *table, const char *keys);

/* The flags of all the fields that are shown; and of those that it is sorted by. */
unsigned slurm_table_shown_flags(const struct slurm_table *table);
unsigned slurm_table_sorted_flags(const struct slurm_table *table);

/* The texts of the shown fields that have any of `flags`, joined. It is the caller's to free. */
char *slurm_table_key(const struct slurm_table *table, const void *record, unsigned flags);

/* Nothing of the record is needed afterwards. */
void slurm_table_add(struct slurm_table *table, const void *record);

void slurm_table_print_headings(struct slurm_table *table);

/* Prints the records in order, forgets them, and returns how many there were. */
size_t slurm_table_flush(struct slurm_table *table);
