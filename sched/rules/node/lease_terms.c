#include "sched/rules/node/lease_terms.h"

#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/model/node_state.h"

enum {
    WITNESSES_MAX = 5,
    /* So many nodes are looked at for each place. */
    PROBES_MAX = 16,
    /* Above any number of nodes, so that strides come to each in turn. */
    STRIDE_PRIME = 1327217909,
};

static bool can_witness(const struct node *node)
{
    return node && !node->record->lost && !node->record->power && *node->record->address &&
           lease_terms_of(node->record);
}

/* The first that will do, from `index` on. Nodes that are powered down may be most of the cluster,
 * and lie side by side. So each is passed by a long stride, and does not count as a probe. */
static const struct node *find_witness(const struct model *model, const struct node *node,
                                       size_t index, char *const *chosen, size_t chosen_count)
{
    size_t total = model->nodes->len, step = 1;
    for (size_t i = 0, probes = 0; i < 2 * total && probes < MIN(total, PROBES_MAX); i++) {
        const struct node *other = model_node_at(model, index % total);
        if (other != node && can_witness(other) && !texts_have(chosen, chosen_count, other->name))
            return other;
        step = other->record->power ? STRIDE_PRIME : step;
        probes += !other->record->power;
        index += step;
    }
    return NULL;
}

/* They are spread evenly over the nodes' names, so that few share the node's rack, and each node is
 * a witness about equally often. Returns how many there are. */
static size_t choose_witnesses(const struct model *model, const struct node *node, char **names)
{
    size_t total = model->nodes->len, count = 0;
    for (size_t place = 1; place <= WITNESSES_MAX; place++) {
        const struct node *witness = find_witness(
            model, node, node->index + place * total / (WITNESSES_MAX + 1), names, count);
        if (witness)
            names[count++] = witness->record->name;
    }
    return count % 2 || !count ? count : count - 1;
}

static bool are_outdated(const struct model *model, const struct node *node,
                         const Waka__LeaseTerms *terms)
{
    if (!terms || terms->lost_ms != model->config->node_lost_s * 1000)
        return true;
    for (size_t i = 0; i < terms->n_witnesses; i++)
        if (!can_witness(model_node(model, terms->witnesses[i])))
            return true;
    if (terms->n_witnesses == WITNESSES_MAX)
        return model->nodes->len >= 2 * terms->chosen_among;
    char *names[WITNESSES_MAX];
    return choose_witnesses(model, node, names) > terms->n_witnesses;
}

bool lease_terms_are_due(const struct model *model, const struct node *node,
                         const Waka__Heartbeat *heartbeat)
{
    const Waka__Node *record = node->record;
    if (!heartbeat->freezes_runs || !model_has_format(model, 2))
        return lease_terms_of(record) != NULL;
    /* It will run nothing, and a whole cluster may be going down, with no witness to be found. */
    if (node_has_power_state(node, POWER(POWERING_DOWN)))
        return false;
    return record->next_terms ? heartbeat->terms_id == record->next_terms->id
                              : are_outdated(model, node, record->terms);
}

/* A restore forgets the latest ids, so each incarnation has a range of its own. */
static uint64_t next_id(const struct model *model, const Waka__LeaseTerms *last)
{
    return MAX(last ? last->id : 0, model->cluster->incarnation << 24) + 1;
}

void lease_terms_update(struct draft *draft, const struct node *node,
                        const Waka__Heartbeat *heartbeat)
{
    const struct model *model = draft->model;
    if (!lease_terms_are_due(model, node, heartbeat))
        return;
    Waka__Node record = *node->record;
    record.terms = heartbeat->freezes_runs ? (Waka__LeaseTerms *)lease_terms_of(&record) : NULL;
    record.next_terms = NULL;

    char *names[WITNESSES_MAX];
    Waka__LeaseTerms next = WAKA__LEASE_TERMS__INIT;
    if (heartbeat->freezes_runs && are_outdated(model, node, record.terms)) {
        next.id = next_id(model, record.terms);
        next.lost_ms = model->config->node_lost_s * 1000;
        next.n_witnesses = choose_witnesses(model, node, names);
        next.witnesses = names;
        next.chosen_among = model->nodes->len;
        record.next_terms = &next;
    }
    draft_put(draft, KEY(NODE, 0, record.name), &record);
}

Waka__LeaseTerms *lease_terms_offer(struct arena *arena, const struct model *model,
                                    const struct node *node)
{
    const Waka__LeaseTerms *terms = lease_terms_of(node->record);
    if (!terms)
        return NULL;
    Waka__LeaseTerms *offer = arena_copy(arena, terms);
    for (size_t i = 0; i < terms->n_witnesses; i++) {
        const struct node *witness = model_node(model, terms->witnesses[i]);
        arena_append(arena, offer, addresses, witness ? witness->record->address : "");
    }
    return offer;
}
