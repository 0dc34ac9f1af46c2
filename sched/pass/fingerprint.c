#include "sched/pass/fingerprint.h"

#include "proto/message.h"
#include "sched/model/held_resources.h"

static uint32_t hash_message(const void *message)
{
    g_autoptr(GBytes) bytes = message_pack(message);
    return g_bytes_hash(bytes);
}

uint64_t fingerprint_of_rules(const struct model *model)
{
    uint64_t hash = model->cluster->config_version;
    for_each_reservation (reservation, model)
        hash = hash * UINT64_C(0x9e3779b97f4a7c15) + hash_message(reservation);
    return hash;
}

uint32_t fingerprint_of_action(const struct model *model, const Waka__JobSpec *spec,
                               Waka__Share *const *shares, size_t share_count)
{
    uint32_t hash = hash_message(spec);
    for (size_t i = 0; i < share_count; i++) {
        const struct node *node = model_node(model, shares[i]->node);
        for (size_t j = 0; node && j < node->profile->n_features; j++)
            hash = hash * 33 + g_str_hash(node->profile->features[j]);
    }
    return hash;
}
