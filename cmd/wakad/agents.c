#include "cmd/wakad/agents.h"

#include "proto/base/envelope.h"
#include "proto/base/idioms.h"
#include "sched/lifecycle/sisters.h"
#include "sched/rules/node/run_list.h"
#include "store/store.h"

/* Each node of a job is sent all of its shares, so one start can owe millions of them. */
enum {
    SHARES_PER_FLUSH_MAX = 20000
};

struct attached_agent {
    struct link *link;
    uint64_t from_index, connection;
    bool has_all_runs; /* The last RunList had the details of every run. */
    bool is_dismissed;
    GHashTable *attempt_of_job; /* The runs whose details this link has carried. */
};

struct agents {
    struct replica_state *state;
    GHashTable *agent_of_node;
    GHashTable *owed; /* A set of agents. */
    unsigned config_changes;
};

static void free_attached_agent(void *agent)
{
    g_hash_table_unref(((struct attached_agent *)agent)->attempt_of_job);
    g_free(agent);
}

struct agents *agents_new(struct arena *arena, struct replica_state *state)
{
    return arena_struct(arena, struct agents, state,
                        .agent_of_node = arena_table_full(arena, g_str_hash, g_str_equal, NULL,
                                                          free_attached_agent),
                        .owed = arena_table(arena, NULL, NULL));
}

static void forget(struct agents *agents, struct attached_agent *agent)
{
    g_hash_table_remove(agents->owed, agent);
    g_hash_table_remove(agents->agent_of_node, link_peer(agent->link)->name);
}

static struct pending_request *disconnection_of(const struct attached_agent *agent)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Disconnection closed = WAKA__DISCONNECTION__INIT;
    closed.connection = agent->connection;
    closed.is_complete = agent->has_all_runs;
    GHashTableIter each;
    g_hash_table_iter_init(&each, agent->attempt_of_job);
    for (void *job, *attempt; g_hash_table_iter_next(&each, &job, &attempt);) {
        Waka__RunId *run = arena_add(arena, &closed, sent);
        run->job = GPOINTER_TO_SIZE(job);
        run->attempt = GPOINTER_TO_UINT(attempt);
    }
    Waka__Caller itself = WAKA__CALLER__INIT;
    itself.origin = ORIGIN(NODE);
    itself.host = (char *)link_peer(agent->link)->name;
    scoped_message const Waka__Caller *caller = message_copy(&itself);
    declare_request(request, node, disconnection, &closed);
    return pending_of_request(&request, caller, NULL, NULL);
}

struct pending_request *agents_remove(struct agents *agents, struct link *link)
{
    struct attached_agent *agent =
        g_hash_table_lookup(agents->agent_of_node, link_peer(link)->name);
    if (!agent || agent->link != link)
        return NULL;
    bool is_news = !agent->is_dismissed && model_has_format(agents->state->model, 2);
    struct pending_request *disconnection = is_news ? disconnection_of(agent) : NULL;
    forget(agents, agent);
    return disconnection;
}

void agents_add(struct agents *agents, struct link *link, const Waka__Watch *watch)
{
    const char *node = link_peer(link)->name;
    struct attached_agent *agent = g_hash_table_lookup(agents->agent_of_node, node);
    if (agent && agent->link != link)
        link_close(agent->link);
    if (agent)
        forget(agents, agent);

    agent = new_struct(struct attached_agent, link, watch->from_index, watch->connection,
                       .attempt_of_job = g_hash_table_new(NULL, NULL));
    g_hash_table_insert(agents->agent_of_node, (char *)node, agent);
    g_hash_table_add(agents->owed, agent);
}

static void owe_node(struct agents *agents, const char *name)
{
    void *agent = g_hash_table_lookup(agents->agent_of_node, name);
    if (agent)
        g_hash_table_add(agents->owed, agent);
}

static void owe_for_run(struct agents *agents, const Waka__JobStatus *status)
{
    if (!status || !status->n_shares || status->state == STATE(QUEUED) ||
        status->state == STATE(COMPLETED))
        return;
    owe_node(agents, status->shares[0]->node);
    for (size_t i = 0; status->sisters && i < status->sisters->n_nodes; i++)
        owe_node(agents, status->sisters->nodes[i]);
}

/* Whether all that has changed is that some of the run's other nodes have reported. */
static bool is_sisters_progress(const Waka__JobStatus *before, const Waka__JobStatus *after)
{
    if (!before || !after || !run_sisters(before) || !run_sisters(after) ||
        before->sisters->script_ended != after->sisters->script_ended)
        return false;
    Waka__JobStatus rest_before = *before, rest_after = *after;
    rest_before.sisters = rest_after.sisters = NULL;
    rest_before.n_shares = rest_after.n_shares = 0; /* They do not change within an attempt. */
    return message_equal(&rest_before, &rest_after);
}

/* A job on many nodes changes with each one's report, and most of the others need not hear of it.
 */
static void owe_for_progress(struct agents *agents, const Waka__JobStatus *before,
                             const Waka__JobStatus *after)
{
    if (run_is_preparing(before) != run_is_preparing(after))
        owe_node(agents, after->shares[0]->node);
    const Waka__Sisters *had = before->sisters, *has = after->sisters;
    for (size_t i = 0, kept = 0; i < had->n_nodes; i++)
        if (kept < has->n_nodes && g_str_equal(had->nodes[i], has->nodes[kept]))
            kept++;
        else
            owe_node(agents, had->nodes[i]);
}

static bool changes_run_list(const Waka__Node *before, const Waka__Node *after)
{
    return before->returns != after->returns || before->reboot || after->reboot ||
           !g_str_equal(before->boot_id, after->boot_id) ||
           !g_str_equal(before->spool_id, after->spool_id);
}

void agents_observe(struct agents *agents, struct key key, const void *record)
{
    if (key.table == TABLE(JOB_SPEC)) /* A run's walltime may have changed. */
        owe_for_run(agents, model_record(agents->state->model, KEY(JOB_STATUS, key.number, "")));
    const Waka__Node *before =
        key.table == TABLE(NODE) && record ? model_record(agents->state->model, key) : NULL;
    if (before && changes_run_list(before, record))
        owe_node(agents, key.name);
    if (key.table != TABLE(JOB_STATUS))
        return;
    const Waka__JobStatus *status = model_record(agents->state->model, key);
    if (is_sisters_progress(status, record)) {
        owe_for_progress(agents, status, record);
        return;
    }
    owe_for_run(agents, status);
    owe_for_run(agents, record);
}

static void owe(void *node, void *agent, void *owed)
{
    g_hash_table_add(owed, agent);
}

void agents_resend_all(struct agents *agents)
{
    g_hash_table_foreach(agents->agent_of_node, owe, agents->owed);
}

static bool was_sent(void *agent, uint64_t job_id, uint32_t attempt)
{
    return g_hash_table_lookup(((struct attached_agent *)agent)->attempt_of_job,
                               GSIZE_TO_POINTER(job_id)) == GUINT_TO_POINTER(attempt);
}

static void remember_sent(struct attached_agent *agent, const Waka__RunList *orders)
{
    GHashTable *sent = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < orders->n_runs; i++) {
        const Waka__RunOrder *run = orders->runs[i];
        if (run->spec || was_sent(agent, run->job, run->attempt))
            g_hash_table_insert(sent, GSIZE_TO_POINTER(run->job), GUINT_TO_POINTER(run->attempt));
    }
    g_hash_table_unref(agent->attempt_of_job);
    agent->attempt_of_job = sent;
    agent->has_all_runs = !orders->partial;
}

/* A measure of the work that went into a run list. */
static size_t count_shares(const struct model *model, const Waka__RunList *orders)
{
    size_t count = 0;
    for (size_t i = 0; i < orders->n_runs; i++)
        count += model_job(model, orders->runs[i]->job)->status->n_shares;
    return count;
}

/* True once nothing more is owed. An agent that is not reading gets the latest run list when it
 * does, rather than every version in between. */
static bool send_run_list(struct attached_agent *agent, struct replica_state *state, size_t *shares)
{
    uint64_t index = store_position(state->store).applied_index;
    while (index >= agent->from_index && link_unsent_bytes(agent->link) < LINK_BACKLOG_BYTES) {
        g_autoptr(Arena) arena = arena_new();
        Waka__Frame frame = WAKA__FRAME__INIT;
        oneof_set(&frame, orders,
                  run_list_of(arena, state->model, link_peer(agent->link)->name, index,
                              (struct run_list_source){state_blob_reader(state), was_sent, agent}));
        link_send(agent->link, &frame);
        remember_sent(agent, frame.orders);
        *shares += 1 + count_shares(state->model, frame.orders);
        if (!frame.orders->partial)
            return true;
    }
    return false;
}

bool agents_flush(struct agents *agents)
{
    if (agents->config_changes != agents->state->model->config_changes) /* It names the hooks. */
        agents_resend_all(agents);
    agents->config_changes = agents->state->model->config_changes;
    size_t shares = 0;
    GHashTableIter owed;
    g_hash_table_iter_init(&owed, agents->owed);
    for (void *agent; shares < SHARES_PER_FLUSH_MAX && g_hash_table_iter_next(&owed, &agent, NULL);)
        if (send_run_list(agent, agents->state, &shares))
            g_hash_table_iter_remove(&owed);
    return shares < SHARES_PER_FLUSH_MAX;
}

static void dismiss(void *node, void *agent, void *unused)
{
    ((struct attached_agent *)agent)->is_dismissed = true;
}

void agents_dismiss_all(struct agents *agents)
{
    g_hash_table_foreach(agents->agent_of_node, dismiss, NULL);
}

static void disconnect(void *node, void *agent, void *unused)
{
    link_close(((struct attached_agent *)agent)->link);
}

void agents_disconnect_all(struct agents *agents)
{
    agents_dismiss_all(agents);
    g_hash_table_foreach(agents->agent_of_node, disconnect, NULL);
}
