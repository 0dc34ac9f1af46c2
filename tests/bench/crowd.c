/* Many simulated nodes in one process. Each is the real agent's core with a certificate and a TLS
 * connection of its own, but its runs only wait out their walltime.
 *
 *     crowd [--parts] AUTHORITY_DIR FIRST COUNT PROCS ADDRESS...
 *
 * It prints `attached` whenever every node has come to hold a lease, and `detached` when one no
 * longer does. With --parts, each node of a job is given its part, and not only the first. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "cmd/waka-agent/core/agent.h"
#include "proto/auth/authority.h"
#include "proto/link/link.h"
#include "proto/message.h"
#include "tests/unit/scratch.h"

enum {
    NODE_MEMORY_MB = 256 << 10,
    /* Real nodes do their half of a handshake on processors of their own. These share one, and
     * would time out waiting for each other, so only a few connect at once. */
    CONNECTING_MAX = 8,
};

struct crowd {
    const char *const *replicas;
    const struct authority *authority;
    const Waka__Register *claim;
    unsigned detached_count;
    unsigned connecting_count;
    GQueue waiting; /* To connect. */
};

struct node {
    struct crowd *crowd;
    struct credentials *credentials;
    struct agent_io io;
    struct agent *agent;
    struct link *link;
    enum {
        NODE_WAITING,
        NODE_CONNECTING,
        NODE_ATTACHED
    } state;
    uv_timer_t step_timer;
    GSList *runs;
};

struct run {
    uv_timer_t end_timer;
    struct node *node;
    struct run_id id;
};

static int64_t now_ms(void *unused)
{
    return g_get_monotonic_time() / 1000;
}

static void on_step(uv_timer_t *timer)
{
    struct node *node = timer->data;
    if (node->state == NODE_WAITING)
        return;
    int64_t due_ms = agent_step(node->agent);
    uv_update_time(timer->loop);
    if (due_ms != NEVER_MS)
        uv_timer_start(timer, on_step, MAX(due_ms - now_ms(NULL), 1), 0);
}

static void step_soon(struct node *node)
{
    uv_timer_start(&node->step_timer, on_step, 0, 0);
}

static void give_turns(struct crowd *crowd)
{
    while (crowd->connecting_count < CONNECTING_MAX && crowd->waiting.length) {
        struct node *node = g_queue_pop_head(&crowd->waiting);
        node->state = NODE_CONNECTING;
        crowd->connecting_count++;
        step_soon(node);
    }
}

static void note_detached(struct node *node)
{
    struct crowd *crowd = node->crowd;
    if (node->state != NODE_ATTACHED)
        return;
    if (crowd->detached_count++ == 0)
        puts("detached");
    node->state = NODE_WAITING;
    g_queue_push_tail(&crowd->waiting, node);
    give_turns(crowd);
}

static void note_attached(struct node *node)
{
    struct crowd *crowd = node->crowd;
    if (node->state != NODE_CONNECTING)
        return;
    if (--crowd->detached_count == 0)
        puts("attached");
    node->state = NODE_ATTACHED;
    crowd->connecting_count--;
    give_turns(crowd);
}

/* The connection */

static void on_opened(struct link *link, void *data)
{
    struct node *node = data;
    agent_link_opened(node->agent);
    step_soon(node);
}

static bool is_lease(const Waka__Frame *frame)
{
    return frame->body_case == WAKA__FRAME__BODY_REPLY &&
           frame->reply->noun_case == WAKA__REPLY__NOUN_NODE &&
           frame->reply->node->verb_case == WAKA__NODE_REPLY__VERB_HEARTBEAT;
}

static void on_frame(struct link *link, const Waka__Frame *frame, void *data)
{
    struct node *node = data;
    if (is_lease(frame))
        note_attached(node);
    agent_receive(node->agent, frame);
    step_soon(node);
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct node *node = data;
    if (link != node->link)
        return;
    node->link = NULL;
    note_detached(node);
    agent_link_closed(node->agent, reason->message);
    step_soon(node);
}

static void connect_replica(void *data, unsigned replica)
{
    static const struct link_handler handler = {on_opened, on_frame, on_closed};
    struct node *node = data;
    node->link = link_connect(uv_default_loop(), node->crowd->replicas[replica], node->credentials,
                              0, &handler, node);
}

static void disconnect_replica(void *data)
{
    struct node *node = data;
    note_detached(node);
    g_clear_pointer(&node->link, link_close);
}

static void send_frame(void *data, const Waka__Frame *frame)
{
    link_send(((struct node *)data)->link, frame);
}

/* Runs */

static void free_run(uv_handle_t *timer)
{
    g_free(timer->data);
}

static void end_run(uv_timer_t *timer)
{
    struct run *run = timer->data;
    Waka__RunReport report = WAKA__RUN_REPORT__INIT;
    report.job = run->id.job;
    report.attempt = run->id.attempt;
    run->node->runs = g_slist_remove(run->node->runs, run);
    agent_run_ended(run->node->agent, &report);
    step_soon(run->node);
    uv_close((uv_handle_t *)timer, free_run);
}

static bool record_runs(void *data, const struct run_id *runs, size_t count, GError **error)
{
    return true;
}

static bool start_run(void *data, const Waka__RunOrder *order, const char *cluster_name,
                      struct control lease, GError **error)
{
    struct run *run = g_new(struct run, 1);
    *run = (struct run){.end_timer.data = run, .node = data, .id = {order->job, order->attempt}};
    run->node->runs = g_slist_prepend(run->node->runs, run);
    uv_timer_init(uv_default_loop(), &run->end_timer);
    if (order->awaits_prologue)
        agent_run_prepared(run->node->agent, run->id);
    else
        uv_timer_start(&run->end_timer, end_run, order->spec->walltime_s * 1000, 0);
    return true;
}

static void control_run(void *data, struct run_id id, struct control control)
{
    if (control.verb != CONTROL_STOP && control.verb != CONTROL_ABANDON)
        return;
    for (GSList *each = ((struct node *)data)->runs; each; each = each->next) {
        struct run *run = each->data;
        if (run->id.job == id.job && run->id.attempt == id.attempt)
            uv_timer_start(&run->end_timer, end_run, 0, 0);
    }
}

static void forget_run(void *data, struct run_id run)
{
}

/* Starting */

static void log_nothing(void *data, const char *line)
{
}

G_GNUC_NORETURN static void give_up(void *data, const char *reason)
{
    g_printerr("crowd: %s\n", reason);
    exit(EXIT_FAILURE);
}

/* The files pass through memory, where syncing them costs nothing. */
static struct credentials *issue(const struct authority *authority, unsigned number)
{
    char scratch[] = "/dev/shm/crowd-XXXXXX";
    if (!g_mkdtemp(scratch))
        give_up(NULL, "cannot make a folder in /dev/shm");
    struct identity identity = {.role = ROLE_NODE};
    g_snprintf(identity.name, sizeof identity.name, "f%u", number);
    g_autoptr(GError) error = NULL;
    struct credentials *credentials = authority_issue(authority, &identity, scratch, &error)
                                          ? credentials_load(scratch, &error)
                                          : NULL;
    scratch_remove(g_strdup(scratch));
    if (!credentials)
        give_up(NULL, error->message);
    return credentials;
}

/* A node lasts as long as the process. */
static void add_node(struct crowd *crowd, unsigned number)
{
    struct node *node = g_new(struct node, 1);
    *node = (struct node){.crowd = crowd, .credentials = issue(crowd->authority, number)};
    node->io = (struct agent_io){.data = node,
                                 .now_ms = now_ms,
                                 .log = log_nothing,
                                 .give_up = give_up,
                                 .connect = connect_replica,
                                 .disconnect = disconnect_replica,
                                 .send = send_frame,
                                 .record = record_runs,
                                 .start = start_run,
                                 .control = control_run,
                                 .forget = forget_run};
    node->agent = agent_new((struct agent_setup){crowd->replicas, number, crowd->claim}, &node->io);
    node->step_timer.data = node;
    uv_timer_init(uv_default_loop(), &node->step_timer);
    g_queue_push_tail(&crowd->waiting, node);
}

int main(int argc, char **argv)
{
    bool has_parts = argc > 1 && g_str_equal(argv[1], "--parts");
    argc -= has_parts;
    argv += has_parts;
    if (argc < 6)
        give_up(NULL, "usage: crowd [--parts] AUTHORITY_DIR FIRST COUNT PROCS ADDRESS...");
    signal(SIGPIPE, SIG_IGN);
    setlinebuf(stdout);

    g_autoptr(GError) error = NULL;
    g_autoptr(Authority) authority = authority_load(argv[1], &error);
    if (!authority)
        give_up(NULL, error->message);
    unsigned first = g_ascii_strtoull(argv[2], NULL, 10);
    unsigned count = g_ascii_strtoull(argv[3], NULL, 10);
    Waka__Resources resources = WAKA__RESOURCES__INIT;
    resources.procs = g_ascii_strtoull(argv[4], NULL, 10);
    resources.memory_mb = NODE_MEMORY_MB;
    Waka__Register claim = WAKA__REGISTER__INIT;
    claim.resources = &resources;
    claim.spool_id = "simulated";
    claim.detected = has_parts ? &resources : NULL;

    struct crowd crowd = {(const char *const *)argv + 5, authority, &claim, count};
    for (unsigned i = 0; i < count; i++)
        add_node(&crowd, first + i);
    give_turns(&crowd);
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
