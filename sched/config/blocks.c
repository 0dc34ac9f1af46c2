#include "sched/config/blocks.h"

#include "proto/base/idioms.h"
#include "sched/config/accounts.h"
#include "sched/config/named_limits.h"
#include "sched/config/submit_rule.h"
#include "sched/config/values.h"
#include "sched/text/hostlist.h"

#define STANDING_NAME_MAX 64
#define NUMBERED_BUCKETS (BUCKETS_MAX / 2)

static void set_initial_values(struct config *config, const struct parameter *table, void *fields)
{
    for (const struct parameter *parameter = table; parameter->names; parameter++) {
        struct reading reading = {config, parameter, .field = (char *)fields + parameter->offset};
        if (parameter->initial && !parameter->type->parse(&reading, parameter->initial, NULL))
            g_assert_not_reached();
    }
}

static struct credential_draft *new_default_credential(struct config *config)
{
    struct credential_draft *draft =
        arena_struct(config->arena, struct credential_draft, credential_unset);
    draft->settings.name = DEFAULT_NAME;
    return draft;
}

struct objects objects_new(struct config *config)
{
    for (const struct section *section = sections; section->parameters; section++)
        set_initial_values(config, section->parameters, config);
    config->booking.buckets[0].depth = 1;
    for (int kind = 0; kind < CREDENTIAL_KINDS; kind++) {
        config->credentials[kind] = arena_table(config->arena, g_str_hash, g_str_equal);
        g_hash_table_insert(config->credentials[kind], DEFAULT_NAME,
                            new_default_credential(config));
    }
    struct node_settings *node = arena_array(config->arena, struct node_settings, 1);
    set_initial_values(config, blocks[BLOCK_NODE].attributes, node);
    config->nodes = arena_table(config->arena, g_str_hash, g_str_equal);
    g_hash_table_insert(config->nodes, DEFAULT_NAME, node);
    config->standing = arena_list(config->arena);
    config->submit_rules = arena_list(config->arena);
    config->standing_of_name = arena_table(config->arena, g_str_hash, g_str_equal);
    return (struct objects){config, new_default_credential(config),
                            arena_array(config->arena, struct node_settings, 1),
                            arena_list(config->arena)};
}

static struct object open_in(struct config *config, GHashTable *table, const char *name,
                             size_t size)
{
    void *fallback = g_hash_table_lookup(table, DEFAULT_NAME);
    void *fields = g_hash_table_lookup(table, name);
    if (!fields) {
        fields = memcpy(arena_array_of(config->arena, 1, size), fallback, size);
        g_hash_table_insert(table, arena_substring(config->arena, name, strlen(name)), fields);
    }
    return (struct object){fields, fields == fallback ? NULL : fallback};
}

static bool open_credential(struct config *config, enum credential_kind kind, const char *name,
                            struct object *object, GError **error)
{
    if (strpbrk(name, " ,["))
        return fail(error, INVALID, "'%s' is not one name", name);
    *object = open_in(config, config->credentials[kind], name, sizeof(struct credential_draft));
    ((struct credential_settings *)object->fields)->name = name;
    return true;
}

static bool open_nodes(struct config *config, const char *index, GArray *found, GError **error)
{
    g_autofree char *list =
        g_str_equal(index, DEFAULT_NAME) ? g_strdup(index) : g_ascii_strdown(index, -1);
    g_auto(GStrv) names = hostlist_expand(list, error);
    for (char **name = names; name && *name; name++) {
        struct object node = open_in(config, config->nodes, *name, sizeof(struct node_settings));
        g_array_append_val(found, node);
    }
    return names && (*names || fail(error, INVALID, "'%s' names no node", index));
}

static bool open_standing(struct objects *objects, const char *name, Waka__ConfigLine *line,
                          struct object *object, GError **error)
{
    struct config *config = objects->config;
    if ((object->fields = g_hash_table_lookup(config->standing_of_name, name)))
        return true;
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.");
    if (name[length] || length > STANDING_NAME_MAX)
        return fail(error, INVALID, "a reservation's name is up to %d letters, digits, _, - and .",
                    STANDING_NAME_MAX);
    if (config->standing->len == STANDING_MAX)
        return fail(error, INVALID, "past the limit of %d standing reservations", STANDING_MAX);
    struct standing_draft *draft = arena_array(config->arena, struct standing_draft, 1);
    *draft = (struct standing_draft){{.name = name}, line, .acl = WAKA__ACL__INIT};
    set_initial_values(config, blocks[BLOCK_STANDING].attributes, draft);
    g_hash_table_insert(config->standing_of_name, (char *)name, draft);
    g_ptr_array_add(config->standing, draft);
    object->fields = draft;
    return true;
}

/* Buckets with names, as Moab has them, wait in the upper half of the array. */
static bool open_bucket(struct objects *objects, const char *index, struct object *object,
                        GError **error)
{
    int64_t number = 0;
    if (g_ascii_isdigit(*index) || *index == '-') {
        if (!read_integer(index, 0, NUMBERED_BUCKETS - 1, &number, error))
            return false;
    } else if (*index && !g_str_equal(index, DEFAULT_NAME)) {
        unsigned place = objects->bucket_names->len;
        if (!g_ptr_array_find_with_equal_func(objects->bucket_names, index, g_str_equal, &place))
            g_ptr_array_add(objects->bucket_names, (char *)index);
        if ((number = NUMBERED_BUCKETS + place) >= BUCKETS_MAX)
            return fail(error, INVALID, "past the limit of %d named buckets", NUMBERED_BUCKETS);
    }
    object->fields = &objects->config->booking.buckets[number];
    return true;
}

static bool open_admins(struct config *config, const char *index, struct object *object,
                        GError **error)
{
    int64_t level;
    if (!read_integer(index, 1, 5, &level, error))
        return false;
    /* Moab's fourth and fifth levels have no rights here. */
    object->fields = level <= 3 ? &config->admins[level - 1] : NULL;
    return true;
}

static bool open_one(struct objects *objects, enum block_id block, const char *index,
                     Waka__ConfigLine *line, struct object *object, GError **error)
{
    switch (block) {
    case BLOCK_SYSTEM:
        object->fields = objects->system;
        return true;
    case BLOCK_NODE:
        object->fields = objects->global_node;
        return true;
    case BLOCK_STANDING:
        return open_standing(objects, index, line, object, error);
    case BLOCK_SUBMIT_RULE:
        return (object->fields = submit_rule_open(objects->config, index, line, error)) != NULL;
    case BLOCK_BUCKET:
        return open_bucket(objects, index, object, error);
    case BLOCK_ADMIN:
        return open_admins(objects->config, index, object, error);
    case BLOCK_SCHEDULER:
    case BLOCK_ACCOUNTING:
    case BLOCK_RESOURCE_MANAGER:
        object->fields = objects->config;
        return true;
    default:
        return open_credential(objects->config, (enum credential_kind)block, index, object, error);
    }
}

GArray *objects_open(struct objects *objects, enum block_id block, const char *index,
                     Waka__ConfigLine *line, GError **error)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct object));
    if (block == BLOCK_NODE && !g_str_equal(index, GLOBAL_NODE))
        return open_nodes(objects->config, index, found, error) ? g_steal_pointer(&found) : NULL;
    struct object object = {0};
    if (!open_one(objects, block, index, line, &object, error))
        return NULL;
    if (object.fields)
        g_array_append_val(found, object);
    return g_steal_pointer(&found);
}

static void finish_credential(void *name, void *value, void *unused)
{
    struct credential_draft *draft = value;
    draft->settings.flags = draft->qos_flags | draft->job_flags | draft->plain_flags;
}

static void finish_buckets(struct objects *objects)
{
    struct bucket *buckets = objects->config->booking.buckets;
    for (int i = 0; i < BUCKETS_MAX; i++)
        if (buckets[i].qos_names && g_strv_contains(buckets[i].qos_names, "ALL"))
            buckets[i].qos_names = NULL;
    /* The named ones come first, so that bucket 0 takes only what they leave. */
    for (int i = 0; objects->bucket_names->len && i < NUMBERED_BUCKETS; i++) {
        struct bucket numbered = buckets[i];
        buckets[i] = buckets[NUMBERED_BUCKETS + i];
        buckets[NUMBERED_BUCKETS + i] = numbered;
    }
}

static void add_limited_members(void *name, void *value, void *groups)
{
    const struct credential_settings *settings = value;
    for (enum measure measure = 0; measure < MEASURES; measure++)
        for (const struct member_limit *at = settings->members[measure]; at; at = at->earlier)
            if (at->kind == CREDENTIAL_GROUP)
                g_hash_table_add(groups, (char *)(at->name ?: DEFAULT_NAME));
    for (const struct named_limit *at = settings->named_limits; at; at = at->earlier)
        if (at->target.kind == CREDENTIAL_GROUP)
            g_hash_table_add(groups, (char *)(at->target.name ?: DEFAULT_NAME));
}

static void find_counted_groups(struct config *config)
{
    config->counted_groups = arena_table(config->arena, g_str_hash, g_str_equal);
    for (size_t i = 0; i < config->record->n_settings; i++) {
        const struct setting *setting = config->record->settings[i];
        if (g_str_equal(setting->key, blocks[CREDENTIAL_GROUP].key) &&
            !names_include("QLIST QDEF PLIST PDEF ALIST ADEF RSVMAX*", setting->attribute))
            g_hash_table_add(config->counted_groups, (char *)setting->index);
    }
    for (int kind = CREDENTIAL_ACCOUNT; kind <= CREDENTIAL_QOS; kind++)
        g_hash_table_foreach(config->credentials[kind], add_limited_members,
                             config->counted_groups);
}

void objects_finish(struct objects *objects)
{
    struct config *config = objects->config;
    for (int kind = 0; kind < CREDENTIAL_KINDS; kind++)
        g_hash_table_foreach(config->credentials[kind], finish_credential, NULL);
    finish_credential(NULL, objects->system, NULL);
    config->system = objects->system->settings;
    config->tokens = objects->global_node->gres;
    finish_buckets(objects);
    find_counted_groups(config);
    accounts_finish(config);
    submit_rules_finish(config);
    for (unsigned i = 0; i < config->standing->len; i++)
        standing_finish(config, config->standing->pdata[i]);
}
