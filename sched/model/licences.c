#include "sched/model/licences.h"

#include "sched/config/config.h"

const Waka__OutsideUses *licences_outside_uses(const struct model *model)
{
    static const Waka__OutsideUses none = WAKA__OUTSIDE_USES__INIT;
    return model_record(model, OUTSIDE_USE_KEY) ?: &none;
}

static Waka__OutsideUse *find_use(const struct model *model, const char *licence)
{
    const Waka__OutsideUses *all = licences_outside_uses(model);
    for (size_t i = 0; i < all->n_uses; i++)
        if (g_str_equal(all->uses[i]->licence, licence))
            return all->uses[i];
    return NULL;
}

uint32_t licences_used_outside(const struct model *model, const char *licence)
{
    const Waka__OutsideUse *use = find_use(model, licence);
    return use ? use->count : 0;
}

/* A report keeps its place when it is replaced. */
bool licences_same_outside(const Waka__OutsideUses *left, const Waka__OutsideUses *right)
{
    if (!left || !right || left->n_uses != right->n_uses)
        return left == right;
    for (size_t i = 0; i < left->n_uses; i++)
        if (left->uses[i]->count != right->uses[i]->count ||
            !g_str_equal(left->uses[i]->licence, right->uses[i]->licence))
            return false;
    return true;
}

Waka__Licences *licences_list(const struct model *model, struct arena *arena)
{
    Waka__Licences *list = arena_message(arena, waka__licences);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    const struct gres_list *declared = &model->config->tokens;
    for (size_t i = 0; i < declared->n_items; i++) {
        Waka__Licence *licence = arena_message(arena, waka__licence);
        licence->name = declared->items[i]->name;
        licence->total = declared->items[i]->count;
        licence->outside = find_use(model, licence->name);
        arena_append(arena, list, licences, licence);
        g_hash_table_insert(by_name, licence->name, licence);
    }
    const GArray *holders = model_token_users(model);
    for (unsigned i = 0; holders && i < holders->len; i++) {
        const Waka__Resources *held = g_array_index(holders, struct node_job, i).resources;
        for (size_t j = 0; j < held->n_gres; j++) {
            Waka__Licence *licence = g_hash_table_lookup(by_name, held->gres[j]->name);
            if (licence)
                licence->held += held->gres[j]->count;
        }
    }
    return list;
}
