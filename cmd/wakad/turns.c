#include "cmd/wakad/turns.h"

struct lane {
    char *user;
    GQueue tickets; /* Never empty. */
};

struct turns {
    GHashTable *lane_of_user;
    GQueue lanes; /* The next to be served is first. */
};

struct turns *turns_new(void)
{
    struct turns *turns = g_new0(struct turns, 1);
    turns->lane_of_user = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return turns;
}

void turns_free(struct turns *turns)
{
    g_hash_table_unref(turns->lane_of_user);
    g_free(turns);
}

void turns_add(struct turns *turns, struct ticket *ticket)
{
    struct lane *lane = g_hash_table_lookup(turns->lane_of_user, ticket->caller->user);
    if (!lane) {
        lane = g_new(struct lane, 1);
        *lane = (struct lane){.user = g_strdup(ticket->caller->user)};
        g_hash_table_insert(turns->lane_of_user, lane->user, lane);
        g_queue_push_tail(&turns->lanes, lane);
    }
    g_queue_push_tail(&lane->tickets, ticket);
}

bool turns_are_waiting(const struct turns *turns)
{
    return turns->lanes.length > 0;
}

struct ticket *turns_next(struct turns *turns)
{
    GList *first = g_queue_pop_head_link(&turns->lanes);
    if (!first)
        return NULL;
    struct lane *lane = first->data;
    struct ticket *ticket = g_queue_pop_head(&lane->tickets);
    if (lane->tickets.length) {
        g_queue_push_tail_link(&turns->lanes, first);
    } else {
        g_list_free_1(first);
        g_hash_table_remove(turns->lane_of_user, lane->user);
    }
    return ticket;
}
