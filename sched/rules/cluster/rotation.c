#include "sched/rules/cluster/rotation.h"

#include <inttypes.h>

#include "sched/model/members.h"

enum {
    NAMED_MAX = 10
};

struct lags {
    struct rotation_goal goal;
    GPtrArray *sentences;
    unsigned count;
};

#define add(lags, ...)                                                                             \
    (++(lags)->count <= NAMED_MAX                                                                  \
         ? g_ptr_array_add((lags)->sentences, g_strdup_printf(__VA_ARGS__))                        \
         : (void)0)

static void judge(struct lags *lags, const char *holder, const Waka__Authorities *has)
{
    if (!has || has->newest_trusted != lags->goal.authority)
        add(lags, "%s does not trust the new authority", holder);
    else if (lags->goal.certificates && has->issuer != lags->goal.authority)
        add(lags, "the certificate of %s is from the old authority", holder);
}

static void judge_replica(struct lags *lags, const Waka__Replica *replica)
{
    g_autofree char *holder = g_strdup_printf("replica %" PRIu64, replica->id);
    if (replica_is_up(replica))
        judge(lags, holder, replica->authorities);
    else
        add(lags, "%s does not answer, and may be behind in the rotation", holder);
}

static void judge_hosts(struct lags *lags, const Waka__Replica *replica)
{
    for (size_t i = 0; i < replica->n_hosts; i++) {
        const Waka__Replica__Host *host = replica->hosts[i];
        g_autofree char *holder =
            g_strconcat(host->is_node ? "node " : "login host ", host->name, NULL);
        judge(lags, holder, host->authorities);
    }
}

GPtrArray *rotation_lags(const Waka__ClusterStatus *status, struct rotation_goal goal)
{
    struct lags lags = {goal, g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < status->n_replicas; i++)
        judge_replica(&lags, status->replicas[i]);
    for (size_t i = 0; i < status->n_replicas; i++)
        judge_hosts(&lags, status->replicas[i]);
    for (size_t i = 0; i < status->n_absent_nodes; i++)
        add(&lags, "node %s is not connected, and may be behind in the rotation",
            status->absent_nodes[i]);
    if (lags.count > NAMED_MAX)
        g_ptr_array_add(lags.sentences, g_strdup_printf("%u more are behind in the rotation",
                                                        lags.count - NAMED_MAX));
    return lags.sentences;
}
