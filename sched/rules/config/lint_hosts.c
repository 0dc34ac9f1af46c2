/* Lint that compares the configuration with the nodes. */
#include <inttypes.h>

#include "proto/base/idioms.h"
#include "sched/model/model.h"
#include "sched/resource/gres.h"
#include "sched/rules/config/linter.h"
#include "sched/text/hostlist.h"

static const Waka__Node *node_at(const struct linter *linter, unsigned index)
{
    return linter->nodes->pdata[index];
}

static bool can_afford(struct linter *linter, int64_t matches)
{
    return (linter->matches_left -= matches) >= 0;
}

static const char *compress(struct linter *linter, const GPtrArray *names)
{
    return arena_keep(linter->config->arena,
                      hostlist_compress((const char **)names->pdata, names->len), g_free);
}

static bool matches_a_node(const struct linter *linter, const char *piece)
{
    g_autoptr(Hostlist) hosts = hostlist_parse(piece, NULL);
    for (unsigned i = 0; i < linter->nodes->len; i++)
        if (hostlist_matches(hosts, node_at(linter, i)->name))
            return true;
    return false;
}

static void compare_with_maui(struct linter *linter, const struct setting *setting,
                              const struct hostlist *hosts, const GPtrArray *names)
{
    if ((linter->comparisons_left -= names->len) < 0)
        return;
    g_autoptr(GPtrArray) gained = g_ptr_array_new();
    g_autoptr(GPtrArray) lost = g_ptr_array_new();
    for (unsigned i = 0; i < names->len; i++) {
        bool matches = hostlist_matches(hosts, names->pdata[i]);
        if (matches != hostlist_matched_in_maui(hosts, names->pdata[i]))
            g_ptr_array_add(matches ? gained : lost, names->pdata[i]);
    }
    if (lost->len)
        remark(linter->config, setting->line, REMARK_MAUI,
               "names and ranges are exact here, but Maui would also have selected %s",
               compress(linter, lost));
    if (gained->len)
        remark(linter->config, setting->line, REMARK_MAUI,
               "Maui had no ranges, and would not have selected %s", compress(linter, gained));
}

static void lint_known_hosts(struct linter *linter, const struct setting *setting,
                             const struct hostlist *hosts, char **pieces)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (unsigned i = 0; i < linter->nodes->len; i++)
        g_ptr_array_add(names, node_at(linter, i)->name);
    for (char **piece = pieces; *piece; piece++) {
        if (!can_afford(linter, names->len))
            return;
        if (!matches_a_node(linter, *piece))
            lint_warn(linter, setting, "'%s' matches no node", *piece);
    }
    compare_with_maui(linter, setting, hosts, names);
}

/* `^n1$x`: no name has letters before its start or after its end, or these characters anywhere. */
static bool can_never_match(const char *pattern)
{
    return g_regex_match_simple("^[^][|\\\\?*{]*(\\w\\^|\\$\\w|[/@%&~;!=])[^|?*{]*$", pattern, 0,
                                0);
}

static void lint_unknown_hosts(struct linter *linter, const struct setting *setting,
                               const struct hostlist *hosts, char **pieces)
{
    const char *exact = NULL;
    for (char **piece = pieces; *piece && can_afford(linter, 10); piece++) {
        g_auto(GStrv) names = hostlist_is_literal(*piece) ? hostlist_expand(*piece, NULL) : NULL;
        GPtrArray spelt = {(void **)names, names ? g_strv_length(names) : 0};
        if (spelt.len > 1 && can_afford(linter, 10 * (int64_t)spelt.len * g_strv_length(pieces)))
            compare_with_maui(linter, setting, hosts, &spelt);
        if (names && !exact)
            exact = arena_printf(linter->config->arena, "%s", *names);
        if (!names && can_never_match(*piece))
            lint_warn(linter, setting, "'%s' matches no node, whatever the nodes are called",
                      *piece);
    }
    if (exact && linter->config->warns_of_maui)
        remark(linter->config, setting->line, REMARK_NOTE,
               "%s is that node alone; Maui would also have selected any such as %s0", exact,
               exact);
}

void lint_hosts(struct linter *linter, const struct setting *setting, const struct hostlist *hosts)
{
    g_auto(GStrv) pieces = hostlist_split(hostlist_text(hosts));
    if (linter->nodes)
        lint_known_hosts(linter, setting, hosts, pieces);
    else
        lint_unknown_hosts(linter, setting, hosts, pieces);
}

static bool has_feature(const struct linter *linter, const Waka__Node *node, const char *feature)
{
    const char *const *configured = config_node(linter->config, node->name)->features;
    return configured ? g_strv_contains(configured, feature)
                      : texts_have(node->features, node->n_features, feature);
}

void lint_features(struct linter *linter, const struct setting *setting,
                   const char *const *features)
{
    for (; linter->nodes && *features && can_afford(linter, linter->nodes->len); features++) {
        /* A node that is known only by its name may have any feature. */
        bool is_found = strchr(*features, '|') || !node_at(linter, 0)->resources;
        for (unsigned i = 0; !is_found && i < linter->nodes->len; i++)
            is_found = has_feature(linter, node_at(linter, i), *features);
        if (!is_found)
            lint_warn(linter, setting, "no node has the feature %s", *features);
    }
}

static gboolean declares_gres(void *node_name, void *settings, void *name)
{
    struct gres_list list = ((const struct node_settings *)settings)->gres;
    return gres_count(list.items, list.n_items, name) > 0;
}

static bool is_on_a_node(const struct linter *linter, const char *name)
{
    for (unsigned i = 0; linter->nodes && i < linter->nodes->len; i++) {
        const Waka__Resources *reported = node_at(linter, i)->resources;
        if (gres_count_in(reported, name))
            return true;
    }
    /* Agents report their own GPUs. */
    return (gres_counts_as(name, GRES_GPUS) && !(linter->nodes && node_at(linter, 0)->resources)) ||
           g_hash_table_find(linter->config->nodes, declares_gres, (char *)name);
}

void lint_gres(struct linter *linter, const struct setting *setting, const Waka__Gres *gres,
               int64_t task_count)
{
    int64_t pool = config_token_count(linter->config, gres->name);
    int64_t wanted = gres->count * MAX(task_count, 1);
    if (pool >= 0 && wanted > pool)
        lint_warn(linter, setting, "it asks for %" PRId64 " of %s, but there are only %" PRId64,
                  wanted, gres->name, pool);
    if (pool < 0 && can_afford(linter, g_hash_table_size(linter->config->nodes)) &&
        !is_on_a_node(linter, gres->name))
        lint_warn(linter, setting,
                  "nothing declares %s, so none is reserved: add NODECFG[GLOBAL] GRES=%s:COUNT",
                  gres->name, gres->name);
}

/* Agents report GPUs by themselves, so without the cluster's nodes nothing can be said of those. */
void lint_rates(struct linter *linter, const struct setting *setting,
                const struct charge_rates *rates)
{
    for (size_t i = 0; i < rates->n_gres; i++) {
        const char *name = rates->gres[i].name;
        if ((linter->nodes || !gres_same_base(name, GRES_GPUS)) &&
            config_token_count(linter->config, name) < 0 &&
            can_afford(linter, g_hash_table_size(linter->config->nodes)) &&
            !is_on_a_node(linter, name))
            lint_warn(linter, setting, "nothing declares %s, so no job will be charged for it",
                      name);
    }
}

static gboolean declares_gres_called(void *node_name, void *settings, void *name)
{
    struct gres_list list = ((const struct node_settings *)settings)->gres;
    return gres_count_called(list.items, list.n_items, name) > 0;
}

static bool is_gres_known(const struct linter *linter, const char *name)
{
    for (unsigned i = 0; linter->nodes && i < linter->nodes->len; i++) {
        const Waka__Resources *reported = node_at(linter, i)->resources;
        if (reported && gres_count_called(reported->gres, reported->n_gres, name))
            return true;
    }
    struct gres_list tokens = linter->config->tokens;
    bool knows_gpus = linter->nodes && node_at(linter, 0)->resources;
    return (g_str_has_prefix(name, "gpu") && !knows_gpus) ||
           gres_count_called(tokens.items, tokens.n_items, name) ||
           g_hash_table_find(linter->config->nodes, declares_gres_called, (char *)name);
}

void lint_gres_name(struct linter *linter, const struct setting *setting, const char *name)
{
    unsigned node_count = linter->nodes ? linter->nodes->len : 0;
    if (can_afford(linter, g_hash_table_size(linter->config->nodes) + node_count) &&
        !is_gres_known(linter, name))
        lint_warn(linter, setting, "nothing declares %s, so no job can have any; is it misspelt?",
                  name);
}

void lint_node_names(struct linter *linter)
{
    if (!linter->nodes)
        return;
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < linter->nodes->len; i++) {
        const char *name = node_at(linter, i)->name;
        g_hash_table_add(known, g_ascii_strdown(name, -1));
        g_hash_table_add(known, g_ascii_strdown(name, (gssize)strcspn(name, ".")));
    }
    const struct record *record = linter->config->record;
    for (size_t i = 0; i < record->n_settings; i++) {
        const struct setting *setting = record->settings[i];
        if (!g_str_equal(setting->key, "NODECFG") || g_str_equal(setting->index, DEFAULT_NAME) ||
            g_str_equal(setting->index, GLOBAL_NODE))
            continue;
        g_autofree char *name = g_ascii_strdown(setting->index, -1);
        bool is_known = strpbrk(name, "[,") ? !can_afford(linter, linter->nodes->len) ||
                                                  matches_a_node(linter, name)
                                            : g_hash_table_contains(known, name);
        if (!is_known)
            lint_warn(linter, setting,
                      "'%s' matches no node; a node exists once its agent connects",
                      setting->index);
    }
}
