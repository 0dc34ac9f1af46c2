/* `sacctmgr show`: reads its words, and prints the associations that they choose. */
#include "cmd/lib/commands/slurm/accounting/association_fields.h"
#include "cmd/lib/commands/slurm/accounting/commands.h"
#include "cmd/lib/commands/slurm/accounting/word_sets.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/idioms.h"

const struct option_spec sacctmgr_options[] = {
    {'s', "associations", NULL, "as `withassoc`: a line for each association"},
    FIELD_TABLE_OPTIONS,
    {'r', "readonly"},
    {'i', "immediate"},
    {'Q', "quiet"},
    {'v', "verbose"},
    {0},
};

enum entity {
    ENTITY_ACCOUNT,
    ENTITY_ASSOCIATION,
    ENTITY_CLUSTER,
    ENTITY_QOS,
    ENTITY_USER,
    ENTITIES
};

static const struct {
    const char *name;
    const char *format, *format_with_associations; /* The second follows the first. */
} entities[ENTITIES] = {
    {"accounts", "account,descr,org",
     "cluster,parentname,user,share,priority,grpjobs,grpnodes,grpcpus,grpmem,grpsubmit,grpwall,"
     "grpcpumins,maxjobs,maxnodes,maxcpus,maxsubmit,maxwall,maxcpumins,qos,defaultqos"},
    {"associations",
     "cluster,account,user,partition,share,priority,grpjobs,grptres,grpsubmit,grpwall,grptresmins,"
     "maxjobs,maxtres,maxtrespernode,maxsubmit,maxwall,maxtresmins,qos,defaultqos,grptresrunmins"},
    {"clusters", "cluster,controlhost,controlport,rpc,share,grpjobs,grptres,grpsubmit,maxjobs,"
                 "maxtres,maxsubmit,maxwall,qos,defaultqos"},
    {"qos",
     "name,priority,gracetime,preempt,preemptexempttime,preemptmode,flags%40,usagethres,"
     "usagefactor,grptres,grptresmins,grptresrunmins,grpjobs,grpsubmit,grpwall,maxtres,"
     "maxtrespernode,maxtresmins,maxwall,maxtrespu,maxjobspu,maxsubmitpu,maxtrespa,maxjobspa,"
     "maxsubmitpa,mintres"},
    {"users", "user,defaultaccount,admin",
     "cluster,account,partition,share,priority,maxjobs,maxnodes,maxcpus,maxsubmit,maxwall,"
     "maxcpumins,qos,defaultqos"},
};

struct sacctmgr_question {
    enum entity entity;
    GHashTable *names[ENTITIES]; /* The conditions on each. */
    const char *format;
    bool with_associations, as_tree;
};

/* Words */

/* `typed` may be cut short, but to no fewer than `least` letters. */
static bool is_word(const char *typed, const char *word, size_t least)
{
    return strlen(typed) >= least && g_ascii_strncasecmp(typed, word, strlen(typed)) == 0;
}

static enum entity entity_called(const char *typed)
{
    enum entity entity = 0;
    while (entity < ENTITIES &&
           !is_word(typed, entities[entity].name, entity < ENTITY_CLUSTER ? 2 : 1))
        entity++;
    return is_word(typed, "acct", 4) ? ENTITY_ACCOUNT : entity;
}

static bool refuse_verb(const struct arguments *arguments, GError **error)
{
    const char *verb = arguments->operands[0];
    enum entity entity = entity_called(arguments->operands[1] ?: "");
    if (is_word(verb, "load", 2))
        return fail(error, REFUSED, "bring such a file with `waka import slurm`");
    if (is_word(verb, "dump", 2))
        return fail(error, REFUSED,
                    "accounts are part of the configuration: use `waka config show`");
    return fail(error, REFUSED, "it can only `show` or `list`, and not `%s`; %s", verb,
                entity == ENTITY_USER
                    ? "change members with `waka account set ACCOUNT MEMBERULIST+=USER`"
                : entity == ENTITY_ACCOUNT
                    ? "use `waka account add|set|remove`, or `waka allocation grant` for a budget"
                    : "change the configuration with `waka config apply`");
}

static bool read_condition(struct arena *arena, const char *key, const char *value,
                           struct sacctmgr_question *question, GError **error)
{
    enum entity entity = is_word(key, "names", 1) ? question->entity : entity_called(key);
    if (is_word(key, "format", 1))
        question->format = arena_printf(arena, "%s,%s", question->format ?: "", value);
    else if (entity != ENTITIES && entity != ENTITY_ASSOCIATION)
        word_set_add(arena, &question->names[entity], value);
    else
        return fail_usage(error, "Unknown condition: %s=%s; use user, account, qos or cluster", key,
                          value);
    return true;
}

static bool read_word(struct arena *arena, const char *word, struct sacctmgr_question *question,
                      GError **error)
{
    const char *value = strchr(word, '=');
    if (value)
        return read_condition(arena, arena_substring(arena, word, value - word), value + 1,
                              question, error);
    if (is_word(word, "withassoc", 5))
        question->with_associations = true;
    else if (is_word(word, "tree", 4))
        question->as_tree = true;
    else if (!is_word(word, "where", 5) && !is_word(word, "withdeleted", 5))
        return read_condition(arena, "name", word, question, error);
    return true;
}

static bool read_question(struct arena *arena, const struct arguments *arguments,
                          struct sacctmgr_question *question, GError **error)
{
    const char *const *words = arguments->operands;
    if (!is_word(words[0], "show", 2) && !is_word(words[0], "list", 2))
        return refuse_verb(arguments, error);
    *question =
        (struct sacctmgr_question){entity_called(words[1] ?: ""),
                                   .with_associations = option_given(arguments, "associations")};
    if (question->entity == ENTITIES)
        return fail_usage(error, "it can show user, account, association, qos or cluster");
    for (words += 2; *words; words++)
        if (!read_word(arena, *words, question, error))
            return false;
    return true;
}

/* Rows */

static bool choose_columns(struct field_table *table, const struct sacctmgr_question *question,
                           GError **error)
{
    const char *more = entities[question->entity].format_with_associations;
    if (!field_table_choose(table, association_fields,
                            question->format ?: entities[question->entity].format, error) ||
        (!question->format && question->with_associations && more &&
         !field_table_choose(table, association_fields, more, error)))
        return false;
    for (unsigned i = 0; question->as_tree && i < table->columns->len; i++) {
        struct table_field *column = &g_array_index(table->columns, struct table_field, i);
        if (column->text == association_fields[0].text &&
            column->width == association_fields[0].width)
            column->width = -20;
    }
    return true;
}

static bool meets_conditions(const struct sacctmgr_question *question, const Waka__Association *row)
{
    bool has_qos = false;
    for (size_t i = 0; i < row->n_qos; i++)
        has_qos |= word_set_allows(question->names[ENTITY_QOS], slurm_qos_name(row->qos[i]));
    return has_qos && (question->entity == ENTITY_QOS ||
                       (word_set_allows(question->names[ENTITY_USER], row->user) &&
                        word_set_allows(question->names[ENTITY_ACCOUNT],
                                        *row->account ? row->account : "root")));
}

/* What a row has in common with those that it stands for; NULL if it is not of the entity. */
static const char *name_of(const Waka__Association *row, enum entity entity)
{
    switch (entity) {
    case ENTITY_USER:
        return *row->user ? row->user : NULL;
    case ENTITY_ACCOUNT:
        return *row->account ? row->account : "root";
    case ENTITY_QOS:
        return slurm_qos_name(row->qos[0]);
    case ENTITY_CLUSTER:
        return *row->account || *row->user ? NULL : "";
    default:
        return "";
    }
}

static int compare_rows(const void *left, const void *right, void *entity)
{
    return strcmp(name_of(*(void **)left, *(enum entity *)entity),
                  name_of(*(void **)right, *(enum entity *)entity));
}

static GPtrArray *choose_rows(struct arena *arena, const Waka__Associations *found,
                              struct sacctmgr_question *question)
{
    bool is_qos = question->entity == ENTITY_QOS;
    GPtrArray *rows = arena_list(arena);
    for (size_t i = 0; i < (is_qos ? found->n_qos : found->n_associations); i++) {
        Waka__Association *row = is_qos ? found->qos[i] : found->associations[i];
        if (name_of(row, question->entity) && meets_conditions(question, row))
            g_ptr_array_add(rows, row);
    }
    g_ptr_array_sort_with_data(rows, compare_rows, &question->entity);
    return rows;
}

static void print_rows(const struct field_table *table, const GPtrArray *rows,
                       const struct sacctmgr_question *question)
{
    bool shows_each = question->entity == ENTITY_ASSOCIATION ||
                      (question->with_associations && question->entity != ENTITY_QOS);
    const char *last = NULL;
    for (unsigned i = 0; i < rows->len; i++) {
        const char *name = name_of(rows->pdata[i], question->entity);
        if (shows_each || g_strcmp0(name, last) != 0)
            field_table_print_row(table, &(struct association_row){
                                             table->cli->cluster_name, rows->pdata[i],
                                             question->entity == ENTITY_QOS, question->as_tree});
        last = name;
    }
}

bool run_sacctmgr(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct field_table table = field_table_new(cli, arguments);
    struct sacctmgr_question question;
    if (!read_question(cli->arena, arguments, &question, error) ||
        !choose_columns(&table, &question, error))
        return false;
    Waka__AskAssociations query = WAKA__ASK_ASSOCIATIONS__INIT;
    query.users = word_set_list(cli->arena, question.names[ENTITY_USER], &query.n_users);
    const Waka__Reply *reply = cli_ask_verb(cli, policy, associations, &query, error);
    if (!reply)
        return false;
    field_table_print_header(&table);
    if (word_set_allows_cluster(question.names[ENTITY_CLUSTER], cli))
        print_rows(&table, choose_rows(cli->arena, reply->policy->associations, &question),
                   &question);
    return true;
}
