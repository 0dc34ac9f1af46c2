#include "tests/simulation/cluster/nodes.h"

#include "proto/message.h"
#include "tests/simulation/cluster/processes.h"
#include "tests/simulation/cluster/replicas.h"
#include "tests/simulation/world/network.h"
#include "tests/simulation/world/tally.h"

static struct machine {
    struct host *host;
    struct spool spool;
    unsigned spool_number;
    char spool_id[16];
    Waka__Register claim;
    const Waka__LeaseTerms *terms; /* In its spool. */

    struct agent_io io;
    struct agent *agent;
    struct link *link;
    struct event *alarm;
} machines[NODES_MAX];

static unsigned machine_count;
static Waka__Gres gpus = WAKA__GRES__INIT;
static Waka__Resources resources = WAKA__RESOURCES__INIT;
static void (*answer_user)(void *client, const Waka__Reply *reply);
static bool stopped;

static struct machine *machine_on(const struct host *host)
{
    return &machines[host->number - FIRST_NODE_HOST];
}

/* The agent's connection */

static void on_opened(struct link *link, void *data)
{
    agent_link_opened(((struct machine *)data)->agent);
}

static void on_frame(struct link *link, const Waka__Frame *frame, void *data)
{
    agent_receive(((struct machine *)data)->agent, frame);
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct machine *machine = data;
    if (machine->link != link)
        return;
    machine->link = NULL;
    agent_link_closed(machine->agent, reason->message);
}

static void connect_to(void *data, unsigned replica)
{
    static const struct link_handler handler = {on_opened, on_frame, on_closed};
    struct machine *machine = data;
    machine->link = network_connect(machine->host, replicas_choose(replica), &handler, machine);
}

static void disconnect(void *data)
{
    g_clear_pointer(&((struct machine *)data)->link, link_close);
}

static void send_frame(void *data, const Waka__Frame *frame)
{
    struct machine *machine = data;
    if (machine->link && frame->body_case != WAKA__FRAME__BODY_HELLO)
        link_send(machine->link, frame);
}

static void answer(void *data, void *client, const Waka__Reply *reply)
{
    if (((struct machine *)data)->host->up)
        answer_user(client, reply);
}

/* Its spool */

static bool record(void *data, const struct run_id *runs, size_t count, GError **error)
{
    struct machine *machine = data;
    bool fails = in_force(machine->host->disk_fails_until_ms);
    for (size_t i = 0; i < count && !(fails && one_in(2)); i++)
        if (host_may(machine->host, DEED_WRITE))
            spool_record(&machine->spool, runs[i]);
    if (fails)
        tally("fault: a run could not be recorded");
    return !fails || fail(error, FAILED, "the disk is full");
}

static bool start(void *data, const Waka__RunOrder *order, const char *cluster_name,
                  struct control lease, GError **error)
{
    struct machine *machine = data;
    if (host_may(machine->host, DEED_WRITE))
        spool_start(&machine->spool, order, lease);
    return true;
}

static void control(void *data, struct run_id run, struct control order)
{
    struct machine *machine = data;
    if (host_may(machine->host, DEED_SEND))
        spool_control(&machine->spool, run, order);
}

static void forget(void *data, struct run_id run)
{
    struct machine *machine = data;
    if (host_may(machine->host, DEED_WRITE))
        spool_forget(&machine->spool, run);
}

static bool keep_terms(void *data, const Waka__LeaseTerms *terms)
{
    struct machine *machine = data;
    if (in_force(machine->host->disk_fails_until_ms) || !host_may(machine->host, DEED_WRITE))
        return false;
    message_unref(machine->terms);
    machine->terms = message_copy(terms);
    return true;
}

/* Its witnesses. A question and its answer each take the network's time, or are lost. */

struct testimony {
    struct machine *asker, *witness;
    Waka__WitnessQuery query;
};

static void carry(struct machine *from, struct machine *to, void (*arrive)(void *),
                  struct testimony *testimony)
{
    static uint64_t delays;
    if (from->host->up && !network_is_cut(from->host, to->host))
        later(to->host, network_delay_ms(&delays, from->host, to->host), arrive, testimony);
    else
        g_free(testimony);
}

static void on_testimony(void *data)
{
    g_autofree struct testimony *testimony = data;
    if (testimony->asker->host->up)
        agent_witness_answered(testimony->asker->agent, testimony->witness->host->name,
                               &testimony->query);
}

static void on_question(void *data)
{
    struct testimony *testimony = data;
    testimony->query.agrees =
        testimony->witness->host->up && agent_testify(testimony->witness->agent);
    if (testimony->query.agrees)
        tally("witnesses that saw no leader");
    carry(testimony->witness, testimony->asker, on_testimony, testimony);
}

static void ask_witness(void *data, const char *name, const char *address,
                        const Waka__WitnessQuery *query)
{
    struct testimony testimony = {data, machine_on(network_find(address)), *query};
    carry(data, testimony.witness, on_question, g_memdup2(&testimony, sizeof testimony));
}

/* Its life */

static int64_t read_clock(void *data)
{
    return world.now_ms;
}

static void log_line(void *data, const char *line)
{
    trace("%s", line);
}

static void give_up(void *data, const char *reason)
{
    breach("the agent gives up: %s", reason);
}

static void on_alarm(void *machine)
{
    ((struct machine *)machine)->alarm = NULL;
}

static void take_turn(struct host *host)
{
    struct machine *machine = machine_on(host);
    if (!host->up)
        return;
    spool_report(&machine->spool, machine->agent);
    int64_t due_ms = agent_step(machine->agent);
    event_cancel(&machine->alarm);
    if (due_ms != NEVER_MS && host->up)
        machine->alarm = later(host, due_ms - world.now_ms, on_alarm, machine);
}

static void boot(void *data)
{
    /* Enough names to reach every replica. They appear only in the agent's log. */
    static const char *const replicas[] = {"a", "b", "c", "d", "e", "f", "g", "h", NULL};
    struct machine *machine = data;
    g_clear_pointer(&machine->agent, agent_free);
    if (stopped) {
        spool_clear(&machine->spool);
        g_clear_pointer(&machine->terms, message_unref);
        return;
    }
    trace("starts");
    g_snprintf(machine->spool_id, sizeof machine->spool_id, "spool%u", machine->spool_number);
    machine->agent = agent_new(
        (struct agent_setup){replicas, draw(0, 7), &machine->claim, machine->terms}, &machine->io);
    machine->host->up = true;
    spool_hand_over(&machine->spool, machine->agent);
}

static void die(struct host *host)
{
    struct machine *machine = machine_on(host);
    disconnect(machine);
    event_cancel(&machine->alarm);
    later(host, one_in(4) ? draw(5000, 20000) : draw(1, 1500), boot, machine);
}

void nodes_start(struct hardware hardware, void (*relay)(void *client, const Waka__Reply *reply))
{
    static Waka__Gres *gres[] = {&gpus};
    gpus.name = "gpus";
    gpus.count = hardware.gpus;
    resources.procs = hardware.procs;
    resources.memory_mb = hardware.memory_mb;
    resources.gres = gres;
    resources.n_gres = 1;
    answer_user = relay;
    machine_count = hardware.node_count;
    for (unsigned i = 0; i < machine_count; i++) {
        struct machine *machine = &machines[i];
        *machine = (struct machine){.host = &world.hosts[FIRST_NODE_HOST + i],
                                    .claim = WAKA__REGISTER__INIT,
                                    .io = {.data = machine,
                                           .now_ms = read_clock,
                                           .log = log_line,
                                           .give_up = give_up,
                                           .connect = connect_to,
                                           .disconnect = disconnect,
                                           .send = send_frame,
                                           .answer = answer,
                                           .record = record,
                                           .start = start,
                                           .control = control,
                                           .forget = forget,
                                           .ask_witness = ask_witness,
                                           .keep_terms = keep_terms}};
        machine->claim.resources = &resources;
        machine->claim.address = machine->host->name;
        machine->claim.spool_id = machine->spool_id;
        machine->host->turn = take_turn;
        machine->host->die = die;
        spool_init(&machine->spool, machine->host, hardware.procs);
        later(machine->host, draw(0, one_in(8) ? 8000 : 300), boot, machine);
    }
}

void node_reboot(struct host *host, bool loses_spool)
{
    struct machine *machine = machine_on(host);
    host_kill(host);
    spool_lose_processes(&machine->spool);
    if (loses_spool) {
        g_ptr_array_set_size(machine->spool.runs, 0);
        machine->spool_number++;
        g_clear_pointer(&machine->terms, message_unref);
    }
}

struct agent *agent_on(const struct host *host)
{
    return host->up ? machine_on(host)->agent : NULL;
}

unsigned nodes_count_runs(void)
{
    unsigned count = 0;
    for (unsigned i = 0; i < machine_count; i++)
        count += machines[i].spool.runs->len;
    return count;
}

void nodes_stop(void)
{
    stopped = true;
    for (unsigned i = 0; i < machine_count; i++)
        host_kill(machines[i].host);
}
