#include "cmd/waka-agent/hardware/locality.h"

#include <stdbool.h>

/* The candidates on one memory node. */
struct offer {
    int memory_node;
    unsigned nearness, socket, count;
};

static struct offer *offer_at(const GArray *offers, unsigned i)
{
    return &g_array_index(offers, struct offer, i);
}

static int compare_largest_first(const void *left, const void *right)
{
    return (int)((const struct offer *)right)->count - (int)((const struct offer *)left)->count;
}

/* The largest first. */
static GArray *count_offers(const GArray *candidates)
{
    GArray *offers = g_array_new(false, false, sizeof(struct offer));
    for (unsigned i = 0; i < candidates->len; i++) {
        struct candidate candidate = g_array_index(candidates, struct candidate, i);
        unsigned at = 0;
        while (at < offers->len && offer_at(offers, at)->memory_node != candidate.memory_node)
            at++;
        if (at == offers->len)
            g_array_append_vals(
                offers,
                &(struct offer){candidate.memory_node, candidate.nearness, candidate.socket}, 1);
        offer_at(offers, at)->count++;
    }
    g_array_sort(offers, compare_largest_first);
    return offers;
}

static unsigned rank_of(const struct offer *offer, unsigned last_socket)
{
    return 2 * offer->nearness + (offer->socket == last_socket);
}

static unsigned best_offer(const GArray *offers, unsigned wanted, unsigned last_socket)
{
    /* What the last of the fewest nodes must bring, after the largest have brought all theirs. */
    unsigned least = wanted;
    for (unsigned i = 0; offer_at(offers, i)->count < least; i++)
        least -= offer_at(offers, i)->count;

    unsigned best = 0;
    for (unsigned i = 1; i < offers->len && offer_at(offers, i)->count >= least; i++) {
        const struct offer *offer = offer_at(offers, i), *rival = offer_at(offers, best);
        unsigned rank = rank_of(offer, last_socket), rivals_rank = rank_of(rival, last_socket);
        if (rank == rivals_rank ? offer->count < rival->count : rank > rivals_rank)
            best = i;
    }
    return best;
}

void locality_choose(const GArray *candidates, unsigned wanted, GArray *chosen)
{
    g_autoptr(GArray) offers = count_offers(candidates);
    unsigned last_socket = G_MAXUINT;
    for (wanted = MIN(wanted, candidates->len); wanted;) {
        unsigned best = best_offer(offers, wanted, last_socket);
        last_socket = offer_at(offers, best)->socket;
        for (unsigned i = 0; i < candidates->len && wanted; i++) {
            struct candidate candidate = g_array_index(candidates, struct candidate, i);
            if (candidate.memory_node == offer_at(offers, best)->memory_node) {
                g_array_append_val(chosen, candidate.item);
                wanted--;
            }
        }
        g_array_remove_index(offers, best);
    }
}
