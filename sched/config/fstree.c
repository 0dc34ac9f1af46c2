#include "sched/config/fstree.h"

#include "proto/base/idioms.h"
#include "sched/config/table.h"

#define TREE_KEY "FSTREE"

struct tree_node {
    enum credential_kind kind; /* CREDENTIAL_KINDS: one that Waka has no place for. */
    const char *name;
    const char *account; /* That it is in, or NULL. */
};

struct tree_reader {
    struct config *config;
    struct statements output;
    Waka__ConfigLine *line; /* Being read. */
    GHashTable *accounts;   /* The names of FSTREE and ACCOUNTCFG lines. */
    GHashTable *members;    /* Lists of struct tree_node, by the name of a user or group. */
    GArray *open_nodes;     /* Of struct tree_node, in XML. */
    bool is_closed;         /* The XML has ended. */
};

/* Writes `KEY[index] word`. `word` may be NULL. */
static void emit(struct tree_reader *reader, const char *key, const char *index, char *word)
{
    struct arena *arena = reader->config->arena;
    struct statement *statement = arena_array(arena, struct statement, 1);
    *statement = (struct statement){key, index, .is_capitalised = true};
    arena_append(arena, statement, lines, reader->line);
    if (word)
        arena_append(arena, statement, words, ((struct word){word, reader->line}));
    arena_append(arena, &reader->output, items, statement);
}

#define emit_on(reader, account, ...)                                                              \
    emit(reader, "ACCOUNTCFG", account, arena_printf((reader)->config->arena, __VA_ARGS__))

/* Nodes, of either form */

static enum credential_kind kind_of(const char *type)
{
    return names_include("ACCT ACCOUNT", type) ? CREDENTIAL_ACCOUNT
           : names_include("USER", type)       ? CREDENTIAL_USER
           : names_include("GROUP", type)      ? CREDENTIAL_GROUP
                                               : CREDENTIAL_KINDS;
}

static void place_node(struct tree_reader *reader, struct tree_node node)
{
    if (node.kind == CREDENTIAL_ACCOUNT && node.account)
        emit_on(reader, node.name, "PARENT=%s", node.account);
    else if (node.kind == CREDENTIAL_ACCOUNT)
        emit(reader, "ACCOUNTCFG", node.name, NULL);
    else if (node.kind != CREDENTIAL_KINDS && node.account)
        emit_on(reader, node.account, "MEMBER%cLIST=%s", node.kind == CREDENTIAL_USER ? 'U' : 'G',
                node.name);
    else
        remark(reader->config, reader->line, REMARK_UNENFORCED,
               "%s has no effect: the tree is of accounts, with users and groups in them",
               node.name);
}

/* `word` is `ATTRIBUTE=VALUE`. A user's shares and limits hold within its account. */
static void set_on_node(struct tree_reader *reader, struct tree_node node, const char *word)
{
    int length = (int)strcspn(word, "=");
    g_autofree char *attribute = g_strndup(word, length);
    bool is_user = node.kind == CREDENTIAL_USER;
    if (node.kind == CREDENTIAL_ACCOUNT)
        emit_on(reader, node.name, "%s", word);
    else if (node.kind == CREDENTIAL_KINDS || !node.account)
        return;
    else if (names_include("MAX*", attribute) || (is_user && names_include("SHARES", attribute)))
        emit_on(reader, node.account, "%s[%s:%s]%s", attribute, is_user ? "USER" : "GROUP",
                node.name, word + length);
    else if (names_include("ADEF", attribute))
        emit(reader, blocks[node.kind].key, node.name,
             arena_printf(reader->config->arena, "%s", word));
    else
        remark(reader->config, reader->line, REMARK_UNSUPPORTED,
               "%s has no effect on %s %s within one account", attribute,
               credential_kind_name(node.kind), node.name);
}

/* FSTREE[name] ATTRIBUTE=VALUE ... */

/* A name without a type is an account if it has a line of its own, and else a user. */
static struct tree_node listed_node(const struct tree_reader *reader, const char *entry,
                                    const char *account)
{
    const char *colon = strchr(entry, ':');
    char *name = arena_printf(reader->config->arena, "%s", colon ? colon + 1 : entry);
    if (!colon)
        return (struct tree_node){g_hash_table_contains(reader->accounts, name) ? CREDENTIAL_ACCOUNT
                                                                                : CREDENTIAL_USER,
                                  name, account};
    g_autofree char *type = g_strndup(entry, colon - entry);
    return (struct tree_node){kind_of(type), name, account};
}

/* The entries, to free, if the attribute is a MEMBERLIST; or NULL. */
static char **member_list(const char *attribute)
{
    static const char start[] = "MEMBERLIST=";
    bool is_list = !g_ascii_strncasecmp(attribute, start, strlen(start));
    return is_list ? g_strsplit(attribute + strlen(start), ",", -1) : NULL;
}

static void note_member(struct tree_reader *reader, struct tree_node node)
{
    struct arena *arena = reader->config->arena;
    if (!g_hash_table_contains(reader->members, node.name))
        g_hash_table_insert(reader->members, (char *)node.name, arena_list(arena));
    g_ptr_array_add(g_hash_table_lookup(reader->members, node.name),
                    arena_keep(arena, g_memdup2(&node, sizeof node), g_free));
}

/* A line for what is listed as `user:name` is about that user, and is no account. */
static void note_members(struct tree_reader *reader, const struct statement *statement)
{
    for (char **word = statement_attributes(reader->config->arena, statement); *word; word++) {
        g_auto(GStrv) entries = member_list(*word);
        for (char **entry = entries; entry && *entry; entry++) {
            struct tree_node node = listed_node(reader, *entry, statement->index);
            if (node.kind != CREDENTIAL_ACCOUNT && strchr(*entry, ':'))
                note_member(reader, node);
        }
    }
}

static void read_node_line(struct tree_reader *reader, const struct statement *statement,
                           struct tree_node node)
{
    for (char **word = statement_attributes(reader->config->arena, statement); *word; word++) {
        g_auto(GStrv) entries = member_list(*word);
        if (!entries)
            set_on_node(reader, node, *word);
        for (char **entry = entries; entry && *entry; entry++)
            if (**entry)
                place_node(reader, listed_node(reader, *entry,
                                               node.kind == CREDENTIAL_ACCOUNT ? node.name : NULL));
    }
}

static void read_line_form(struct tree_reader *reader, const struct statement *statement)
{
    const GPtrArray *places = g_hash_table_lookup(reader->members, statement->index);
    reader->line = statement->lines[0];
    for (size_t i = 0; i < statement->n_lines; i++)
        line_mark_used(statement->lines[i]);
    for (unsigned i = 0; places && i < places->len; i++)
        read_node_line(reader, statement, *(struct tree_node *)places->pdata[i]);
    if (places)
        return;
    struct tree_node account = {CREDENTIAL_ACCOUNT, statement->index};
    place_node(reader, account);
    read_node_line(reader, statement, account);
}

/* XML */

static const char *xml_attribute(const char **names, const char **values, const char *wanted)
{
    for (size_t i = 0; names[i]; i++)
        if (names_include(wanted, names[i]))
            return values[i];
    return NULL;
}

static void read_xml_attribute(struct tree_reader *reader, struct tree_node node, const char *name,
                               const char *value)
{
    if (names_include("LIMITS", name)) {
        g_auto(GStrv) limits = g_strsplit_set(value, " \t", -1);
        for (char **limit = limits; *limit; limit++)
            if (**limit)
                set_on_node(reader, node, *limit);
    } else if (names_include("PARTITION", name)) {
        remark(reader->config, reader->line, REMARK_UNSUPPORTED,
               "partition has no effect: one tree holds for the whole cluster");
    } else if (!names_include("NAME TYPE", name)) {
        g_autofree char *word =
            g_strconcat(names_include("SHARE", name) ? "SHARES" : name, "=", value, NULL);
        set_on_node(reader, node, word);
    }
}

static void open_element(GMarkupParseContext *context, const char *element, const char **names,
                         const char **values, void *data, GError **error)
{
    struct tree_reader *reader = data;
    GArray *open = reader->open_nodes;
    const char *name = xml_attribute(names, values, "NAME");
    if (names_include(TREE_KEY, element))
        return;
    if (!names_include("TNODE", element) || !name || !*name) {
        (void)fail(error, INVALID, "<%s> is not a <tnode> with a name", element);
        return;
    }
    struct tree_node node = {kind_of(xml_attribute(names, values, "TYPE") ?: "ACCT"),
                             arena_printf(reader->config->arena, "%s", name)};
    if (open->len) {
        struct tree_node above = g_array_index(open, struct tree_node, open->len - 1);
        node.account = above.kind == CREDENTIAL_ACCOUNT ? above.name : above.account;
    }
    g_array_append_val(open, node);
    place_node(reader, node);
    for (size_t i = 0; names[i]; i++)
        read_xml_attribute(reader, node, names[i], values[i]);
}

static void close_element(GMarkupParseContext *context, const char *element, void *data,
                          GError **error)
{
    struct tree_reader *reader = data;
    if (names_include(TREE_KEY, element))
        reader->is_closed = true;
    else if (reader->open_nodes->len)
        g_array_set_size(reader->open_nodes, reader->open_nodes->len - 1);
}

static bool feed_lines(struct tree_reader *reader, GMarkupParseContext *context,
                       const struct statement *statement, GError **error)
{
    for (size_t i = 0; i < statement->n_lines; i++) {
        reader->line = statement->lines[i];
        reader->line->key = TREE_KEY;
        line_mark_used(reader->line);
        g_autofree char *text = g_strconcat(reader->line->text, " ", NULL);
        if (!g_markup_parse_context_parse(context, text, -1, error))
            return false;
    }
    return true;
}

static bool is_tag(const struct statement *statement)
{
    return *statement->lines[0]->text == '<';
}

/* Returns how many statements it took. */
static size_t read_xml_form(struct tree_reader *reader, struct statement *const *statements,
                            size_t count)
{
    static const GMarkupParser parser = {open_element, close_element};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, reader, NULL);
    g_autoptr(GError) error = NULL;
    g_array_set_size(reader->open_nodes, 0);
    reader->is_closed = false;
    size_t taken = 0;
    while (taken < count && !reader->is_closed && !error)
        feed_lines(reader, context, statements[taken++], &error);
    if (!reader->is_closed)
        remark(reader->config, reader->line, REMARK_ERROR, TREE_KEY ": %s",
               error ? error->message : "the tree has no </fstree>");
    while (error && taken < count && is_tag(statements[taken]))
        taken++;
    return taken;
}

/* The whole */

static bool is_of_tree(const struct statement *statement)
{
    return g_str_equal(statement->key, TREE_KEY);
}

static bool opens_xml(const struct statement *statement)
{
    return !g_ascii_strncasecmp(statement->key, "<" TREE_KEY, strlen("<" TREE_KEY));
}

static void survey(struct tree_reader *reader, struct statements statements)
{
    for (size_t i = 0; i < statements.n_items; i++)
        if (is_of_tree(statements.items[i]) || g_str_equal(statements.items[i]->key, "ACCOUNTCFG"))
            g_hash_table_add(reader->accounts, (char *)statements.items[i]->index);
    for (size_t i = 0; i < statements.n_items; i++)
        if (is_of_tree(statements.items[i]))
            note_members(reader, statements.items[i]);
}

struct statements fstree_translate(struct config *config, struct statements statements)
{
    g_autoptr(GHashTable) accounts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) members = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) open_nodes = g_array_new(false, false, sizeof(struct tree_node));
    struct tree_reader reader = {config, .accounts = accounts, .members = members,
                                 .open_nodes = open_nodes};
    survey(&reader, statements);
    for (size_t i = 0; i < statements.n_items;) {
        struct statement *statement = statements.items[i];
        if (opens_xml(statement)) {
            i += read_xml_form(&reader, statements.items + i, statements.n_items - i);
            continue;
        }
        i++;
        if (!is_of_tree(statement))
            arena_append(config->arena, &reader.output, items, statement);
        else if (i < statements.n_items && opens_xml(statements.items[i]))
            line_mark_used(statement->lines[0]);
        else
            read_line_form(&reader, statement);
    }
    return reader.output;
}
