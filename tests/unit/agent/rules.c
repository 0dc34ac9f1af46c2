/* The rules about nodes, and every way in which a run ends. Job 1 runs on n1 and n2. */
#include "sched/config/config.h"
#include "sched/lifecycle/node_power.h"
#include "sched/lifecycle/run_end.h"
#include "sched/rules/dispatch.h"
#include "sched/rules/node/lease_terms.h"
#include "sched/rules/node/loss.h"
#include "sched/rules/node/run_list.h"

#define QUEUED WAKA__JOB_STATE__JOB_STATE_QUEUED
#define RUNNING WAKA__JOB_STATE__JOB_STATE_RUNNING
#define COMPLETED WAKA__JOB_STATE__JOB_STATE_COMPLETED
#define STATUS(name) WAKA__STATUS__STATUS_##name

enum {
    NOW_S = 1800000000
};

struct site {
    struct model *model;
    struct draft *draft;
    struct arena *arena;
};

static const Waka__Reply *ask(const struct site *site, Waka__Caller__Origin origin,
                              const char *host, Waka__NodeRequest *node)
{
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.origin = origin;
    caller.host = (char *)host;
    caller.user = origin == WAKA__CALLER__ORIGIN__ORIGIN_NODE ? "" : "root";
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&request, node, node);
    return arena_keep(site->arena, rules_evaluate(site->draft, &caller, &request),
                      (GDestroyNotify)message_unref);
}

#define ask_as(site, origin, host, verb, message)                                                  \
    ({                                                                                             \
        Waka__NodeRequest asked = WAKA__NODE_REQUEST__INIT;                                        \
        oneof_set(&asked, verb, message);                                                          \
        ask(site, WAKA__CALLER__ORIGIN__ORIGIN_##origin, host, &asked);                            \
    })

static Waka__Status enrol(const struct site *site, const char *name, uint32_t procs, char *spool_id)
{
    Waka__Register *claim = arena_message(site->arena, waka__register);
    claim->resources = arena_message(site->arena, waka__resources);
    claim->resources->procs = procs;
    claim->spool_id = spool_id;
    return ask_as(site, NODE, name, enrol, claim)->status;
}

static const Waka__Reply *heartbeat(const struct site *site, const char *name)
{
    return ask_as(site, NODE, name, heartbeat, arena_message(site->arena, waka__heartbeat));
}

static const Waka__JobStatus *status_of(const struct site *site)
{
    return model_job(site->model, 1)->status;
}

static Waka__RunReport *report_of(const struct site *site, int exit_status)
{
    Waka__RunReport *run = arena_message(site->arena, waka__run_report);
    run->job = 1;
    run->attempt = status_of(site)->attempt;
    run->exit_status = exit_status;
    return run;
}

static void report(const struct site *site, const char *name, Waka__RunReport *run)
{
    Waka__ReportRuns *runs = arena_message(site->arena, waka__report_runs);
    arena_append(site->arena, runs, runs, run);
    g_assert_cmpint(ask_as(site, NODE, name, report, runs)->status, ==, STATUS(OK));
}

static void start(const struct site *site, uint64_t id, bool rerunnable)
{
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.not_rerunnable = !rerunnable;
    spec.script_digest = "script";
    const struct job *job = model_job(site->model, id);
    Waka__JobStatus status = job ? *job->status : (Waka__JobStatus)WAKA__JOB_STATUS__INIT;
    status.state = RUNNING;
    status.attempt++;
    status.started_s = NOW_S;
    status.n_shares = 0;
    status.shares = NULL;
    for (int i = 1; i <= 2; i++) {
        Waka__Share *share = arena_message(site->arena, waka__share);
        share->node = arena_printf(site->arena, "n%d", i);
        share->resources = arena_message(site->arena, waka__resources);
        share->resources->procs = 1;
        arena_append(site->arena, &status, shares, share);
    }
    draft_put(site->draft, KEY(JOB_SPEC, id, ""), &spec);
    draft_put(site->draft, KEY(JOB_STATUS, id, ""), &status);
}

static void order_stop(const struct site *site, bool requeue)
{
    Waka__JobStatus status = *status_of(site);
    status.stop = arena_message(site->arena, waka__stop);
    status.stop->cause = requeue ? CAUSE(PREEMPTED) : CAUSE(CANCELLED);
    status.stop->requeue = requeue;
    status.note = "the reason";
    draft_put(site->draft, KEY(JOB_STATUS, 1, ""), &status);
}

static void set_up(struct site *site, const void *unused)
{
    site->arena = arena_new();
    site->model = model_new();
    GTimeZone *zone =
        arena_keep(site->arena, g_time_zone_new_utc(), (GDestroyNotify)g_time_zone_unref);
    site->draft = draft_new(site->model, (struct moment){NOW_S, zone}, (struct blob_reader){0});
    g_assert_cmpint(enrol(site, "n1", 4, "a"), ==, STATUS(OK));
    g_assert_cmpint(enrol(site, "n2", 4, "a"), ==, STATUS(OK));
    start(site, 1, true);
}

static void tear_down(struct site *site, const void *unused)
{
    draft_free(site->draft);
    model_free(site->model);
    arena_free(site->arena);
}

static void routine_requests_write_nothing(struct site *site, const void *unused)
{
    unsigned changes = draft_mark(site->draft).changes;
    g_assert_cmpint(enrol(site, "n1", 4, "a"), ==, STATUS(OK));
    const Waka__Lease *lease = heartbeat(site, "n1")->node->heartbeat;
    g_assert_cmpint(lease->valid_ms, <, site->model->config->node_lost_s * 1000);
    g_assert_cmpint(lease->renew_ms, <, lease->valid_ms);
    g_assert_cmpuint(draft_mark(site->draft).changes, ==, changes);
}

static void bad_claims_are_refused(struct site *site, const void *unused)
{
    g_assert_cmpint(enrol(site, "n3", 0, "a"), ==, STATUS(INVALID));
    g_assert_cmpint(enrol(site, "n3", 65537, "a"), ==, STATUS(INVALID));
    g_assert_cmpint(enrol(site, "n3", 1, ""), ==, STATUS(INVALID));
    g_assert_cmpint(enrol(site, "n 3", 1, "a"), ==, STATUS(INVALID));
    g_assert_cmpint(enrol(site, GLOBAL_NODE, 1, "a"), ==, STATUS(INVALID));
    g_assert_cmpint(enrol(site, "n3", 65536, "a"), ==, STATUS(OK));
}

static void only_the_first_node_ends_the_current_run(struct site *site, const void *unused)
{
    Waka__RunReport *other_attempt = report_of(site, 0);
    other_attempt->attempt++;
    report(site, "n1", other_attempt);
    report(site, "n2", report_of(site, 0));
    g_assert_cmpint(status_of(site)->state, ==, RUNNING);

    report(site, "n1", report_of(site, 3));
    report(site, "n1", report_of(site, 4));
    g_assert_cmpint(status_of(site)->state, ==, COMPLETED);
    g_assert_cmpint(status_of(site)->exit_status, ==, 3);
    g_assert_cmpuint(model_node(site->model, "n2")->tenants->len, ==, 0);
}

static void a_stop_decides_the_fate_of_a_run(struct site *site, const void *unused)
{
    static const struct {
        bool requeue, unprompted;
        int exit_status;
        Waka__JobState state;
        const char *note;
    } cases[] = {
        {true, false, 271, QUEUED, "requeued: the reason"},
        {true, false, 0, QUEUED, "requeued: the reason"}, /* It caught the signal. */
        {true, true, 0, COMPLETED, ""},                   /* It had finished already. */
        {false, false, 271, COMPLETED, "the reason"},
        {false, true, 0, COMPLETED, "the reason"}, /* It cancelled itself, and exited. */
        {false, true, RUN_LOST, COMPLETED, "the reason"},
        {false, true, RUN_RETRY_START, COMPLETED, "the reason"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        order_stop(site, cases[i].requeue);
        Waka__RunReport *run = report_of(site, cases[i].exit_status);
        run->unprompted = cases[i].unprompted;
        report(site, "n1", run);
        g_assert_cmpint(status_of(site)->state, ==, cases[i].state);
        g_assert_cmpstr(status_of(site)->note, ==, cases[i].note);
        g_assert_null(status_of(site)->stop);
        start(site, 1, true);
    }
}

static void a_rerun_holds_though_the_run_has_ended_by_itself(struct site *site, const void *unused)
{
    Waka__JobStatus status = *status_of(site);
    status.stop = arena_message(site->arena, waka__stop);
    status.stop->requeue = true;
    status.stop->cause = CAUSE(RERUN);
    draft_put(site->draft, KEY(JOB_STATUS, 1, ""), &status);
    Waka__RunReport *run = report_of(site, 0);
    run->unprompted = true;
    report(site, "n1", run);
    g_assert_cmpint(status_of(site)->state, ==, QUEUED);
}

static void failed_starts_defer_and_then_hold(struct site *site, const void *unused)
{
    site->model->config->defer_start_count = 2;
    site->model->config->defer_count = 1;
    for (int failures = 1; failures <= 4; failures++) {
        report(site, "n1", report_of(site, RUN_RETRY_START));
        g_assert_cmpint(status_of(site)->state, ==, QUEUED);
        g_assert_cmpint(status_of(site)->deferred_until_s, ==, failures < 2 ? 0 : NOW_S + 3600);
        g_assert_cmpint(status_of(site)->holds, ==, failures < 4 ? 0 : WAKA__HOLD__HOLD_BATCH);
        start(site, 1, false);
    }
}

static void a_lost_node_requeues_what_is_rerunnable(struct site *site, const void *unused)
{
    start(site, 2, false);
    node_declare_dead(site->draft, "n1");
    g_assert_cmpint(status_of(site)->state, ==, QUEUED);
    g_assert_cmpstr(status_of(site)->note, ==, "requeued: node n1 was lost");
    g_assert_cmpint(model_job(site->model, 2)->status->state, ==, COMPLETED);
    g_assert_cmpint(model_job(site->model, 2)->status->exit_status, ==, RUN_LOST);

    g_assert_cmpint(heartbeat(site, "n1")->status, ==, STATUS(WRONG_STATE));
    enrol(site, "n1", 4, "a");
    g_assert_cmpint(heartbeat(site, "n1")->status, ==, STATUS(OK));
}

static void a_lost_sister_stops_the_run_on_the_first_node(struct site *site, const void *unused)
{
    node_declare_dead(site->draft, "n2");
    g_assert_cmpint(status_of(site)->state, ==, RUNNING);
    g_assert_cmpint(status_of(site)->stop->cause, ==, WAKA__STOP__CAUSE__CAUSE_NODE_LOST);
    report(site, "n1", report_of(site, 271));
    g_assert_cmpstr(status_of(site)->note, ==, "requeued: node n2 was lost");
}

static void a_late_claim_of_an_old_spool_does_nothing(struct site *site, const void *unused)
{
    Waka__Register *claim = arena_message(site->arena, waka__register);
    claim->resources = model_node(site->model, "n1")->record->resources;
    claim->spool_id = claim->replaces_spool_id = "former";
    char *present = ask_as(site, NODE, "n1", enrol, claim)->node->enrol->spool_id;
    g_assert_cmpint(status_of(site)->state, ==, RUNNING);

    claim->replaces_spool_id = present;
    ask_as(site, NODE, "n1", enrol, claim);
    g_assert_cmpstr(model_node(site->model, "n1")->record->spool_id, ==, "former");
}

static void a_new_spool_loses_only_the_runs_that_it_held(struct site *site, const void *unused)
{
    enrol(site, "n2", 4, "b");
    g_assert_cmpint(status_of(site)->state, ==, RUNNING);
    enrol(site, "n1", 4, "b");
    g_assert_cmpint(status_of(site)->state, ==, QUEUED);
}

static void offline_needs_admin2_and_outlasts_registration(struct site *site, const void *unused)
{
    Waka__ChangeNodes change = WAKA__CHANGE_NODES__INIT;
    change.names = (char *[]){"n1", "n9"};
    change.n_names = 2;
    change.service = WAKA__CHANGE_NODES__SERVICE__SERVICE_OFFLINE;
    g_assert_cmpint(ask_as(site, AGENT_HOST, "n1", change, &change)->status, ==, STATUS(DENIED));
    g_assert_cmpint(ask_as(site, REPLICA_HOST, "", change, &change)->status, ==, STATUS(NOT_FOUND));
    g_assert_false(model_node(site->model, "n1")->record->offline);

    change.n_names = 1;
    ask_as(site, REPLICA_HOST, "", change, &change);
    enrol(site, "n1", 8, "a");
    g_assert_true(model_node(site->model, "n1")->record->offline);
}

static void listings_come_in_pages(struct site *site, const void *unused)
{
    enrol(site, "n10", 4, "a");
    Waka__ListNodes query = WAKA__LIST_NODES__INIT;
    query.limit = 2;
    const Waka__NodePage *page = ask_as(site, TOKEN, "", list, &query)->node->list;
    g_assert_cmpuint(page->n_nodes, ==, 2);
    g_assert_cmpuint(page->nodes[1]->used->procs, ==, 1);
    query.after_name = page->next_after_name;
    page = ask_as(site, TOKEN, "", list, &query)->node->list;
    g_assert_cmpstr(page->nodes[0]->node->name, ==, "n10");
    g_assert_cmpstr(page->next_after_name, ==, "");
}

static GBytes *read_large_script(void *data, struct key key)
{
    return g_bytes_new_take(g_malloc0(1 << 20), 1 << 20);
}

static bool was_sent(void *last_sent, uint64_t job_id, uint32_t attempt)
{
    return job_id <= *(uint64_t *)last_sent;
}

static void orders_carry_each_script_once(struct site *site, const void *unused)
{
    start(site, 2, true);
    uint64_t last_sent = 0;
    struct run_list_source source = {{read_large_script}, was_sent, &last_sent};
    g_assert_cmpuint(run_list_of(site->arena, site->model, "n2", 1, source)->n_runs, ==, 0);
    for (; last_sent <= 2; last_sent++) {
        const Waka__RunList *orders = run_list_of(site->arena, site->model, "n1", 1, source);
        g_assert_cmpuint(orders->n_runs, ==, 2);
        g_assert_cmpint(orders->partial, ==, last_sent == 0);
        for (size_t i = 0; i < orders->n_runs; i++)
            g_assert_cmpint(orders->runs[i]->script.len > 0, ==, i == last_sent);
    }
}

static void a_node_with_jobs_is_not_told_to_reboot(struct site *site, const void *unused)
{
    Waka__Node record = *model_node(site->model, "n1")->record;
    record.reboot = arena_message(site->arena, waka__node_reboot);
    record.reboot->stage = REBOOT_STAGE(REBOOTING);
    record.reboot->boot_id = "first";
    draft_put(site->draft, KEY(NODE, 0, "n1"), &record);
    struct run_list_source source = {{0}, was_sent, &(uint64_t){1}};
    g_assert_cmpstr(run_list_of(site->arena, site->model, "n1", 1, source)->ends_boot, ==, "");
    report(site, "n1", report_of(site, 0));
    g_assert_cmpstr(run_list_of(site->arena, site->model, "n1", 1, source)->ends_boot, ==, "first");
}

static void a_node_that_powers_down_seeks_no_witnesses(struct site *site, const void *unused)
{
    Waka__Cluster cluster = *site->model->cluster;
    cluster.format = 2;
    draft_put(site->draft, KEY(CLUSTER, 0, ""), &cluster);
    Waka__Heartbeat beat = WAKA__HEARTBEAT__INIT;
    beat.freezes_runs = true;
    enrol(site, "n3", 4, "a");
    const struct node *node = model_node(site->model, "n3");
    g_assert_true(lease_terms_are_due(site->model, node, &beat));
    node_power_down(site->draft, node);
    g_assert_false(lease_terms_are_due(site->model, node, &beat));
}

#define add(test) g_test_add("/nodes/" #test, struct site, NULL, set_up, test, tear_down)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add(routine_requests_write_nothing);
    add(bad_claims_are_refused);
    add(only_the_first_node_ends_the_current_run);
    add(a_stop_decides_the_fate_of_a_run);
    add(a_rerun_holds_though_the_run_has_ended_by_itself);
    add(failed_starts_defer_and_then_hold);
    add(a_lost_node_requeues_what_is_rerunnable);
    add(a_lost_sister_stops_the_run_on_the_first_node);
    add(a_late_claim_of_an_old_spool_does_nothing);
    add(a_new_spool_loses_only_the_runs_that_it_held);
    add(offline_needs_admin2_and_outlasts_registration);
    add(listings_come_in_pages);
    add(orders_carry_each_script_once);
    add(a_node_with_jobs_is_not_told_to_reboot);
    add(a_node_that_powers_down_seeks_no_witnesses);
    return g_test_run();
}
