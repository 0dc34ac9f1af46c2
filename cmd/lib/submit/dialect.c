/* Finding a dialect, and putting its options into one table for the parser. */
#include "cmd/lib/submit/dialect.h"

struct option_table {
    struct arena *arena;
    size_t n_rows;
    struct option_spec *rows;
};

bool dialect_extends(const struct dialect *dialect, const struct dialect *other)
{
    while (dialect && dialect != other)
        dialect = dialect->base;
    return dialect;
}

const struct dialect *dialect_of_job(const struct cli *cli, const Waka__JobSpec *spec)
{
    for (const struct dialect *const *dialect = cli->dialects; *dialect; dialect++)
        if ((*dialect)->stored_as == spec->launch->dialect)
            return *dialect;
    return *cli->dialects;
}

/* The dialect that has this one-dash word, and shares another's command. */
static const struct dialect *owner_of_word(const struct cli *cli, const struct option_spec *word)
{
    for (const struct dialect *const *dialect = cli->dialects; *dialect; dialect++)
        for_each_option (row, (*dialect)->claims ? (*dialect)->options : NULL)
            if (row->flags & word->flags & OPTION_ONE_DASH && g_str_equal(row->name, word->name))
                return *dialect;
    return NULL;
}

static bool refuse_word(struct submission *submission, const char *value, GError **error)
{
    const struct dialect *owner = owner_of_word(submission->cli, submission->option);
    if (submission->is_altering && submission->option->flags & OPTION_ALTERS)
        return fail_usage(error, "-%s is %s's, whose options are for %s", submission->option->name,
                          owner->title, owner->alter_command);
    return fail_usage(error, "-%s is %s's, and is read only in %s lines and on %s's command line",
                      submission->option->name, owner->title, owner->prefix, owner->command);
}

const struct dialect *dialect_claimant(struct cli *cli, const struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->n_options; i++)
        if (arguments->options[i].spec->read == refuse_word)
            return owner_of_word(cli, arguments->options[i].spec);
    for (const struct dialect *const *dialect = cli->dialects; *dialect; dialect++)
        if ((*dialect)->claims && (*dialect)->claims(cli, arguments))
            return *dialect;
    return NULL;
}

/* An earlier row keeps its name and its letter. */
static void add_row(struct option_table *table, struct option_spec row)
{
    for (size_t i = 0; i < table->n_rows; i++) {
        const struct option_spec *earlier = &table->rows[i];
        if (row.name && g_strcmp0(earlier->name, row.name) == 0 &&
            !((earlier->flags ^ row.flags) & OPTION_ONE_DASH))
            return;
        if (earlier->letter == row.letter)
            row.letter = 0;
    }
    if (row.letter || row.name)
        arena_append(table->arena, table, rows, row);
}

static void add_dialect(struct option_table *table, const struct dialect *dialect, unsigned flags)
{
    for (; dialect; dialect = dialect->base)
        for_each_option (row, dialect->options)
            if ((row->flags & flags) == flags)
                add_row(table, *row);
}

static void add_refused_words(struct option_table *table, const struct dialect *dialect)
{
    for_each_option (row, dialect->options)
        if (row->flags & OPTION_ONE_DASH)
            add_row(table,
                    (struct option_spec){
                        .name = row->name,
                        .value = row->value,
                        .read = refuse_word,
                        .flags = row->flags & (OPTION_ONE_DASH | OPTION_TWO_VALUES | OPTION_ALTERS |
                                               OPTION_VALUE_OPTIONAL | OPTION_MAY_BE_EMPTY)});
}

const struct option_spec *dialect_options(const struct cli *cli, const struct dialect *dialect,
                                          const struct dialect *fallback, unsigned flags,
                                          const struct option_spec *more)
{
    struct option_table table = {cli->arena};
    add_dialect(&table, dialect, flags);
    add_dialect(&table, fallback, flags);
    for_each_option (row, more)
        add_row(&table, *row);
    for (const struct dialect *const *other = cli->dialects; *other; other++)
        if ((*other)->claims && !(cli->command && cli->command->style))
            add_refused_words(&table, *other);
    arena_append(cli->arena, &table, rows, (struct option_spec){0});
    return table.rows;
}
