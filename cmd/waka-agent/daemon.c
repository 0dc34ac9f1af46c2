#include "cmd/waka-agent/daemon.h"

#include <time.h>
#include <unistd.h>

#include "cmd/lib/daemon/service.h"
#include "cmd/lib/daemon/settings.h"
#include "cmd/waka-agent/containment.h"
#include "cmd/waka-agent/core/forward.h"
#include "cmd/waka-agent/health.h"
#include "cmd/waka-agent/journal.h"
#include "cmd/waka-agent/notices.h"
#include "cmd/waka-agent/replicas.h"
#include "cmd/waka-agent/revocations.h"
#include "cmd/waka-agent/run_records.h"
#include "cmd/waka-agent/step_file.h"
#include "cmd/waka-agent/stream_listener.h"
#include "cmd/waka-agent/supervisors.h"
#include "cmd/waka-agent/user_socket.h"
#include "cmd/waka-agent/witnesses.h"
#include "proto/base/enforced.h"
#include "proto/link/cert_reload.h"
#include "proto/link/stream_tunnel.h"
#include "proto/message.h"

enum {
    REPORTING_MS_MAX = 10000 /* With no leader, a node that shuts down waits no longer. */
};

struct agent_daemon {
    uv_loop_t *loop;
    int64_t reports_until_ms; /* 0 unless it only reports. */
    const struct agent_settings *settings;
    struct credentials *credentials;
    struct cert_reload cert_reload;
    int64_t heard_s, heard_at_ms; /* The cluster's time in the latest reply, and when that came. */
    const struct spool
        *spool; /* NULL on a host that only submits; so are the node's other parts. */
    struct journal *journal;
    struct supervisors *supervisors;
    struct notices *notices;
    Waka__Register *claim;
    struct stream_listener *stream_listener;
    struct step_passages passages;
    struct witnesses *witnesses;
    const struct hardware *hardware;
    struct devices *devices;
    struct health *health;
    struct programs programs;
    struct containment *containment;
    struct user_socket *user_socket;
    struct agent *agent;
    GStrv replicas;
    struct link *link; /* Any other is one that we have left. */

    uv_timer_t step_timer;
    uv_signal_t stop_signals[2];
    GError *failure;
};

static int64_t now_ms(void *unused)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* 0 until a replica has answered. */
static int64_t cluster_time_s(const struct agent_daemon *daemon)
{
    return daemon->heard_s ? daemon->heard_s + (now_ms(NULL) - daemon->heard_at_ms) / 1000 : 0;
}

/* The earlier of two clocks, so that neither makes a certificate expire by itself. */
static int64_t time_for_trust_s(void *daemon)
{
    return MIN(cluster_time_s(daemon), g_get_real_time() / G_USEC_PER_SEC);
}

/* A reply to a user may be a stored one, so a node goes by those to its own requests. */
static void learn_time(struct agent_daemon *daemon, const Waka__Reply *reply)
{
    if (!reply->now_s || (daemon->spool && reply->tag >= FORWARD_FIRST_TAG))
        return;
    daemon->heard_s = reply->now_s;
    daemon->heard_at_ms = now_ms(NULL);
}

static bool has_runs(const struct spool *spool)
{
    g_autoptr(GArray) runs = spool_list(spool, NULL);
    return runs && runs->len;
}

static void on_step(uv_timer_t *timer)
{
    const struct agent_daemon *daemon = timer->data;
    int64_t due_ms = agent_step(daemon->agent);
    if (daemon->reports_until_ms) {
        due_ms = MIN(due_ms, daemon->reports_until_ms);
        if (!has_runs(daemon->spool) || now_ms(NULL) >= daemon->reports_until_ms)
            uv_stop(daemon->loop);
    }
    uv_update_time(daemon->loop);
    if (due_ms != NEVER_MS) {
        int64_t wait_ms = due_ms - now_ms(NULL);
        uv_timer_start(timer, on_step, MAX(wait_ms, 1), 0);
    }
}

/* After the other events of this turn of the loop. */
static void step_soon(void *data)
{
    struct agent_daemon *daemon = data;
    uv_timer_start(&daemon->step_timer, on_step, 0, 0);
}

/* The connection to a replica */

static void on_link_opened(struct link *link, void *data)
{
    struct agent_daemon *daemon = data;
    agent_link_opened(daemon->agent);
    step_soon(daemon);
}

static void learn_replicas(struct agent_daemon *daemon, const Waka__Addresses *addresses)
{
    g_strfreev(daemon->replicas);
    daemon->replicas = replicas_learn(daemon->settings, link_name(daemon->link), addresses);
    agent_set_replicas(daemon->agent, (const char *const *)daemon->replicas, 0);
}

static void on_link_frame(struct link *link, const Waka__Frame *frame, void *data)
{
    struct agent_daemon *daemon = data;
    if (frame->body_case == BODY(ADDRESSES))
        learn_replicas(daemon, frame->addresses);
    if (frame->body_case == BODY(REVOCATIONS))
        revocations_learn(daemon->settings, daemon->credentials, frame->revocations);
    if (frame->body_case == BODY(REPLY))
        learn_time(daemon, frame->reply);
    agent_receive(daemon->agent, frame);
    step_soon(daemon);
}

static void on_link_closed(struct link *link, const GError *reason, void *data)
{
    struct agent_daemon *daemon = data;
    if (link != daemon->link)
        return;
    daemon->link = NULL;
    agent_link_closed(daemon->agent, reason->message);
    step_soon(daemon);
}

static void connect_replica(void *data, unsigned replica)
{
    static const struct link_handler handler = {on_link_opened, on_link_frame, on_link_closed};
    struct agent_daemon *daemon = data;
    daemon->link = link_connect(daemon->loop, daemon->replicas[replica], daemon->credentials, 0,
                                &handler, daemon);
}

static void disconnect_replica(void *data)
{
    g_clear_pointer(&((struct agent_daemon *)data)->link, link_close);
}

/* So that the replica sees the new certificate. */
static void on_renewed(void *data)
{
    struct agent_daemon *daemon = data;
    if (!daemon->link)
        return;
    disconnect_replica(daemon);
    agent_link_closed(daemon->agent, "this host has a new certificate");
    step_soon(daemon);
}

static void send_frame(void *data, const Waka__Frame *frame)
{
    link_send(((struct agent_daemon *)data)->link, frame);
}

static void answer_user(void *data, void *client, const Waka__Reply *reply)
{
    user_socket_answer(((struct agent_daemon *)data)->user_socket, client, reply);
}

/* Runs */

static bool record_runs(void *data, const struct run_id *runs, size_t count, GError **error)
{
    return spool_record(((struct agent_daemon *)data)->spool, runs, count, error);
}

static bool start_run(void *data, const Waka__RunOrder *order, const char *cluster_name,
                      struct control lease, GError **error)
{
    const struct agent_daemon *daemon = data;
    const char *fault = agent_first_fault(daemon->agent);
    if (fault)
        return fail(error, WRONG_STATE, "health check: %s", fault);
    g_auto(GStrv) prologue = programs_find(&daemon->programs, HOOK_PROLOGUE, error);
    g_auto(GStrv) epilogue =
        prologue ? programs_find(&daemon->programs, HOOK_EPILOGUE, error) : NULL;
    if (!epilogue) {
        health_check_now(daemon->health);
        return false;
    }
    struct run_id run = {order->job, order->attempt};
    struct launch_context context = {.prologue = prologue,
                                     .epilogue = epilogue,
                                     .prologue_is_shared = daemon->programs.configured &&
                                                           daemon->programs.configured->n_prologue,
                                     .cluster_name = cluster_name,
                                     .cluster_time_s = cluster_time_s(daemon),
                                     .node_name = credentials_identity(daemon->credentials)->name,
                                     .settings = daemon->settings,
                                     .vouches = credentials_identity(daemon->credentials)->vouches,
                                     .containment = daemon->containment};
    if (devices_take(daemon->devices, order, launch_share(order, context.node_name),
                     &context.binding, error) &&
        inventory_add(daemon->spool, order, &context, cluster_time_s(daemon), error) &&
        supervisors_start(daemon->supervisors, order, &context, lease, error))
        return true;
    devices_release(daemon->devices, run);
    return false;
}

static void control_run(void *data, struct run_id run, struct control control)
{
    const struct agent_daemon *daemon = data;
    if (control.verb == CONTROL_SUSPEND) {
        devices_suspend(daemon->devices, run);
        inventory_suspend(daemon->spool, run);
    }
    const char *processors =
        control.verb == CONTROL_RESUME ? devices_resume(daemon->devices, run) : NULL;
    if (processors)
        inventory_resume(daemon->spool, run, processors);
    supervisors_control(daemon->supervisors, run, control);
}

static bool read_steps(void *data, struct run_id run, uint64_t *offset, struct arena *arena,
                       Waka__ReportRuns *reports)
{
    return step_file_read(((struct agent_daemon *)data)->spool, run, offset, arena, reports);
}

static void forget_run(void *data, struct run_id run)
{
    spool_forget(((struct agent_daemon *)data)->spool, run);
}

/* Only a run's first node remembers it. */
static void remember_run(void *data, const Waka__FinishedRun *result)
{
    const struct agent_daemon *daemon = data;
    scoped_message const Waka__HeldRun *held = inventory_read(
        daemon->spool, (struct run_id){result->report->job, result->report->attempt});
    const char *node_name = credentials_identity(daemon->credentials)->name;
    if (!held || !held->spec || !held->n_shares || !g_str_equal(held->shares[0]->node, node_name))
        return;
    Waka__JobSpec spec = *held->spec;
    spec.n_conditions = 0;
    spec.script_digest = spec.environment_digest = "";
    Waka__HeldRun run = *held;
    run.spec = &spec;
    run.suspended = false;
    Waka__FinishedRun finished = *result;
    finished.run = &run;
    g_autoptr(GError) error = NULL;
    if (!journal_add(daemon->journal, &finished, &error))
        g_warning("%s", error->message);
}

static Waka__FinishedRuns *recall_runs(void *data, struct arena *arena,
                                       const Waka__LogPosition *known, uint64_t *cursor)
{
    return journal_read(((struct agent_daemon *)data)->journal, arena, known, cursor);
}

static Waka__Inventory *take_inventory(void *data, struct arena *arena)
{
    g_autoptr(GError) error = NULL;
    Waka__Inventory *inventory =
        inventory_take(((struct agent_daemon *)data)->spool, arena, &error);
    if (!inventory)
        g_warning("%s", error->message);
    return inventory;
}

static void keep_incarnation(void *data, uint64_t incarnation)
{
    g_autoptr(GError) error = NULL;
    if (!incarnation_save(((struct agent_daemon *)data)->spool, incarnation, &error))
        g_warning("%s", error->message);
}

static bool keep_terms(void *data, const Waka__LeaseTerms *terms)
{
    g_autoptr(GError) error = NULL;
    if (!lease_terms_save(((struct agent_daemon *)data)->spool, terms, &error))
        g_warning("%s", error->message);
    return !error;
}

static void ask_witness(void *data, const char *name, const char *address,
                        const Waka__WitnessQuery *query)
{
    witnesses_ask(((struct agent_daemon *)data)->witnesses, name, address, query);
}

static void on_witness_answered(void *data, const char *name, const Waka__WitnessQuery *answer)
{
    agent_witness_answered(((struct agent_daemon *)data)->agent, name, answer);
}

static void on_run_ended(void *data, const Waka__RunReport *report)
{
    struct agent_daemon *daemon = data;
    struct run_id run = {report->job, report->attempt};
    containment_end_run(daemon->containment, run);
    devices_release(daemon->devices, run);
    agent_run_ended(daemon->agent, report);
    step_soon(daemon);
}

static void on_notice(void *data, const struct notice *notice)
{
    struct agent_daemon *daemon = data;
    agent_run_prepared(daemon->agent, (struct run_id){notice->job, notice->attempt});
    if (notice->has_steps)
        agent_run_has_steps(daemon->agent, (struct run_id){notice->job, notice->attempt});
    step_soon(daemon);
    if (!notice->is_measured)
        return;
    Waka__RunUsage usage;
    Waka__RunSample sample = notice_sample(notice, &usage);
    devices_measure(daemon->devices, &sample);
    agent_run_measured(daemon->agent, &sample);
}

static void on_health_checked(void *data, const char *fault)
{
    struct agent_daemon *daemon = data;
    agent_set_health(daemon->agent, daemon->reports_until_ms ? "it is shutting down" : fault);
    step_soon(daemon);
}

static void set_programs(void *data, const Waka__NodePrograms *configured)
{
    struct agent_daemon *daemon = data;
    message_unref(daemon->programs.configured);
    daemon->programs.configured = configured ? message_copy(configured) : NULL;
    health_check_now(daemon->health);
}

static bool reboot_node(void *data, GError **error)
{
    const struct agent_daemon *daemon = data;
    return daemon->reports_until_ms /* It is going down already. */ ||
           health_reboot(daemon->health, error);
}

static void on_reboot_failed(void *data, const char *fault)
{
    struct agent_daemon *daemon = data;
    agent_reboot_failed(daemon->agent, fault);
    step_soon(daemon);
}

static void adopt_binding(const struct agent_daemon *daemon, struct run_id run)
{
    scoped_message const Waka__HeldRun *held = inventory_read(daemon->spool, run);
    if (held)
        devices_adopt(daemon->devices, held);
}

static bool adopt_runs(struct agent_daemon *daemon, GError **error)
{
    daemon->supervisors = supervisors_new(daemon->loop, daemon->spool, on_run_ended, daemon, error);
    g_autoptr(GArray) runs = daemon->supervisors ? spool_list(daemon->spool, error) : NULL;
    if (!runs)
        return false;
    for (unsigned i = 0; i < runs->len; i++) {
        struct run_id run = g_array_index(runs, struct run_id, i);
        agent_adopt(daemon->agent, run);
        adopt_binding(daemon, run);
        if (!supervisors_adopt(daemon->supervisors, run, error))
            return false;
    }
    return true;
}

/* Starting and stopping */

static void log_line(void *data, const char *line)
{
    g_message("%s", line);
}

static void give_up(void *data, const char *reason)
{
    struct agent_daemon *daemon = data;
    if (!daemon->failure)
        (void)fail(&daemon->failure, REFUSED, "%s", reason);
    uv_stop(daemon->loop);
}

static void on_stop_signal(uv_signal_t *handle, int signal_number)
{
    uv_stop(handle->loop);
}

static bool open_node(struct agent_daemon *daemon, GError **error)
{
    daemon->containment =
        containment_new(daemon->settings, credentials_identity(daemon->credentials)->name);
    daemon->claim->enforced = daemon->containment->enforced;
    containment_end_unrecorded(daemon->containment, daemon->spool);
    daemon->devices = devices_new(daemon->hardware, daemon->settings,
                                  daemon->containment->enforced & ENFORCED_DEVICES);
    const struct agent_settings *settings = daemon->programs.settings = daemon->settings;
    daemon->health =
        health_start(daemon->loop, &daemon->programs, on_health_checked, on_reboot_failed, daemon);
    if (settings->health_check || settings->prologue || settings->epilogue ||
        daemon->reports_until_ms)
        agent_await_health(daemon->agent);
    daemon->witnesses =
        witnesses_new(daemon->loop, daemon->credentials, on_witness_answered, daemon);
    daemon->journal = journal_open(daemon->spool, error);
    if (daemon->journal)
        daemon->notices = notices_open(daemon->loop, daemon->spool, on_notice, daemon, error);
    if (!daemon->notices || !adopt_runs(daemon, error))
        return false;
    daemon->stream_listener =
        stream_listener_listen(daemon->loop, daemon->settings->listen, daemon->credentials,
                               daemon->spool, daemon->supervisors, daemon->agent, error);
    if (daemon->stream_listener)
        daemon->claim->address = (char *)stream_listener_address(daemon->stream_listener);
    return daemon->stream_listener != NULL;
}

static bool open_daemon(struct agent_daemon *daemon, GError **error)
{
    uv_timer_init(daemon->loop, &daemon->step_timer);
    daemon->step_timer.data = daemon;
    cert_reload_start(&daemon->cert_reload, daemon->loop, daemon->credentials, on_renewed, daemon);
    for (size_t i = 0; i < G_N_ELEMENTS(daemon->stop_signals); i++) {
        uv_signal_init(daemon->loop, &daemon->stop_signals[i]);
        uv_signal_start(&daemon->stop_signals[i], on_stop_signal, i ? SIGINT : SIGTERM);
    }
    step_soon(daemon);
    if (daemon->spool && !open_node(daemon, error))
        return false;
    daemon->passages =
        (struct step_passages){daemon->spool, daemon->supervisors, daemon->credentials};
    daemon->user_socket = user_socket_listen(
        daemon->loop, daemon->settings->socket, daemon->credentials, daemon->agent,
        daemon->spool ? &daemon->passages : NULL, step_soon, daemon, error);
    return daemon->user_socket != NULL;
}

static void close_daemon(struct agent_daemon *daemon)
{
    disconnect_replica(daemon);
    user_socket_close(daemon->user_socket);
    stream_listener_close(daemon->stream_listener);
    stream_tunnels_close();
    witnesses_close(daemon->witnesses);
    cert_reload_close(&daemon->cert_reload);
    g_clear_pointer(&daemon->supervisors, supervisors_free);
    g_clear_pointer(&daemon->notices, notices_close);
    g_clear_pointer(&daemon->journal, journal_close);
    g_clear_pointer(&daemon->devices, devices_free);
    g_clear_pointer(&daemon->containment, containment_free);
    g_clear_pointer(&daemon->health, health_stop);
    message_unref(daemon->programs.configured);
    uv_close((uv_handle_t *)&daemon->step_timer, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(daemon->stop_signals); i++)
        uv_close((uv_handle_t *)&daemon->stop_signals[i], NULL);
    uv_run(daemon->loop, UV_RUN_DEFAULT);
    user_socket_free(daemon->user_socket);
    witnesses_free(daemon->witnesses);
    stream_listener_free(daemon->stream_listener);
}

/* `claim` is NULL on a host that only submits. */
static bool serve(struct agent_daemon *daemon, Waka__Register *claim, GError **error)
{
    const struct agent_io io = {.data = daemon,
                                .now_ms = now_ms,
                                .log = log_line,
                                .give_up = give_up,
                                .connect = connect_replica,
                                .disconnect = disconnect_replica,
                                .send = send_frame,
                                .answer = answer_user,
                                .record = record_runs,
                                .start = start_run,
                                .control = control_run,
                                .forget = forget_run,
                                .read_steps = read_steps,
                                .ask_witness = ask_witness,
                                .keep_terms = keep_terms,
                                .set_programs = set_programs,
                                .reboot = reboot_node,
                                .take_inventory = take_inventory,
                                .keep_incarnation = keep_incarnation,
                                .remember = remember_run,
                                .recall = recall_runs};
    daemon->replicas = replicas_recall(daemon->settings);
    credentials_set_clock(daemon->credentials, time_for_trust_s, daemon);
    revocations_recall(daemon->settings, daemon->credentials);
    scoped_message const Waka__LeaseTerms *terms = claim ? lease_terms_load(daemon->spool) : NULL;
    struct agent_setup setup = {.replicas = (const char *const *)daemon->replicas,
                                .first_replica = g_random_int(),
                                .claim = claim,
                                .terms = terms};
    daemon->claim = claim;
    daemon->agent = agent_new(setup, &io);
    if (open_daemon(daemon, &daemon->failure)) {
        service_report_ready(daemon->loop);
        uv_run(daemon->loop, UV_RUN_DEFAULT);
    }
    close_daemon(daemon);
    agent_free(daemon->agent);
    g_strfreev(daemon->replicas);
    if (!daemon->failure)
        return true;
    g_propagate_error(error, daemon->failure);
    return false;
}

static bool serve_node(struct agent_daemon *daemon, GError **error)
{
    const struct agent_settings *settings = daemon->settings;
    g_autofree char *boot_id = NULL;
    g_autoptr(Spool) spool = g_file_get_contents(settings->boot_id, &boot_id, NULL, error)
                                 ? spool_open(settings->spool, error)
                                 : NULL;
    g_autoptr(Hardware) hardware = spool ? hardware_detect(settings, error) : NULL;
    if (!hardware)
        return false;
    if (daemon->reports_until_ms && !has_runs(spool))
        return true;
    daemon->spool = spool;
    daemon->hardware = hardware;

    Waka__Resources detected = WAKA__RESOURCES__INIT;
    detected.procs = settings->procs ? 0 : hardware->report.threads;
    detected.memory_mb = settings->memory_mb ? 0 : uv_get_total_memory() >> 20;
    Waka__Resources resources = WAKA__RESOURCES__INIT;
    resources.procs = settings->procs ?: detected.procs;
    resources.memory_mb = settings->memory_mb ?: containment_memory_for_jobs_mb();
    resources.n_gres = settings->gres_count;
    resources.gres = settings->gres;
    Waka__Register claim = WAKA__REGISTER__INIT;
    claim.resources = &resources;
    claim.detected = &detected;
    claim.hardware = &hardware->report;
    claim.n_features = settings->features ? g_strv_length(settings->features) : 0;
    claim.features = settings->features;
    claim.spool_id = spool->id;
    g_autofree char *boot_digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, boot_id, -1);
    claim.boot_id = boot_digest;
    claim.certificate_codes = (char *)credentials_identity(daemon->credentials)->codes;
    claim.incarnation = incarnation_load(spool);
    return serve(daemon, &claim, error);
}

static bool check_role(const struct identity *host, bool submit_only, GError **error)
{
    if (host->role != ROLE_NODE && host->role != ROLE_LOGIN)
        return fail(error, INVALID, "the certificate is neither a node's nor a login host's");
    if (host->role == ROLE_LOGIN && !submit_only)
        return fail(error, INVALID, "%s is a login host, which runs no jobs: use --submit-only",
                    host->name);
    return true;
}

bool daemon_run(const char *directory, enum agent_role role, GError **error)
{
    bool submit_only = role == AGENT_SUBMITS_ONLY;
    g_autoptr(AgentSettings) settings = agent_settings_load(directory, error);
    g_autoptr(Credentials) credentials = settings ? credentials_load(directory, error) : NULL;
    if (!credentials || !check_role(credentials_identity(credentials), submit_only, error))
        return false;
    struct agent_daemon daemon = {
        .loop = uv_default_loop(), .settings = settings, .credentials = credentials};
    if (role == AGENT_REPORTS_ONLY)
        daemon.reports_until_ms = now_ms(NULL) + REPORTING_MS_MAX;
    return submit_only ? serve(&daemon, NULL, error) : serve_node(&daemon, error);
}
