#include "cmd/wakad/replica.h"

#include <stdlib.h>

#include "sched/model/members.h"

/* Waiting for the end of the loop's turn lets all that has arrived share one entry. */
void replica_wake(struct replica *replica)
{
    if (!uv_is_closing((uv_handle_t *)&replica->turn))
        uv_idle_start(&replica->turn, replica->take_turn);
}

void replica_die(const GError *error)
{
    g_warning("stopping: %s", error->message);
    _Exit(EXIT_FAILURE);
}

void failpoint(const char *name)
{
    static GStrv wanted;
    static int visits;
    if (g_once_init_enter(&wanted))
        g_once_init_leave(&wanted, g_strsplit(g_getenv("WAKA_CRASH_AT") ?: "", ":", 2));
    if (g_strcmp0(wanted[0], name) == 0 && ++visits >= g_ascii_strtoll(wanted[1] ?: "1", NULL, 10))
        raise(SIGKILL);
}

struct replication_member replica_member(const struct replica *replica, uint64_t id)
{
    g_autoptr(GArray) members = replication_members(replica->replication);
    for (unsigned i = 0; i < members->len; i++)
        if (g_array_index(members, struct replication_member, i).id == id)
            return g_array_index(members, struct replication_member, i);
    return (struct replication_member){.id = id};
}

bool replica_member_has_left(const struct replica *replica, uint64_t id)
{
    return member_is_removed(replica->state->model, id) &&
           replica_member(replica, id).role == REPLICATION_ABSENT;
}
