#include "cmd/wakad/cluster/revoked.h"

#include "cmd/wakad/replica.h"
#include "cmd/wakad/sessions.h"
#include "sched/rules/cluster/revocations.h"
#include "store/store.h"

/* A row of another incarnation is of a replica that a restore or recovery left behind, unless its
 * id is in use again. One that is being removed is needed until Raft has let it go. */
static void add_former_members(const struct replica *replica, struct arena *arena,
                               Waka__Revocations *list)
{
    const struct model *model = replica->state->model;
    const Waka__Member *row;
    for (struct key key = KEY(MEMBER, 0, ""); (row = model_next(model, &key));)
        if ((row->removed || row->incarnation != model->cluster->incarnation) &&
            replica_member(replica, row->id).role == REPLICATION_ABSENT)
            revocations_add_removed(arena, list, row->id);
}

void revoked_update(struct replica *replica)
{
    const struct model *model = replica->state->model;
    g_autoptr(Arena) arena = arena_new();
    Waka__Revocations all = WAKA__REVOCATIONS__INIT;
    all.incarnation = model->cluster->incarnation;
    all.index = store_position(replica->state->store).applied_index;
    add_former_members(replica, arena, &all);
    revocations_add_kind(arena, &all, model, REVOKED(REPLICA));
    Waka__Revocations replicas = all;
    revocations_add_kind(arena, &all, model, REVOKED(HOST));

    const struct identity *own = credentials_identity(replica->credentials);
    g_autoptr(GError) error = NULL;
    if (identity_check(own, credentials_revocations(replica->credentials), NULL) &&
        !identity_check(own, &all, &error))
        g_warning("%s", error->message);
    credentials_set_revocations(replica->credentials, &all);
    links_review();
    sessions_review(replica->sessions);
    sessions_announce_revocations(replica->sessions, &replicas, &all);
}

static bool begins_with(const Waka__Revocations *list, const Waka__Revocations *former)
{
    size_t count = 0;
    for (; count < list->n_revocations && list->revocations[count]->removed; count++)
        if (count == former->n_revocations ||
            !message_equal(list->revocations[count], former->revocations[count]))
            return false;
    return count == former->n_revocations;
}

void revoked_tick(struct replica *replica)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Revocations former = WAKA__REVOCATIONS__INIT;
    add_former_members(replica, arena, &former);
    if (!begins_with(credentials_revocations(replica->credentials), &former)) {
        revoked_update(replica);
        replica_wake(replica);
    }
}
