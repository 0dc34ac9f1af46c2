#include "tests/bench/workload.h"

#include "proto/base/envelope.h"
#include "proto/base/version.h"
#include "sched/config/parse.h"
#include "sched/lifecycle/propagate.h"
#include "sched/lifecycle/run_end.h"
#include "sched/policy/usage.h"
#include "sched/rules/config/versions.h"
#include "sched/rules/dispatch.h"
#include "sched/text/charges.h"

enum {
    START_S = 1800003600, /* A Friday, at 09:00 UTC. */
    MINUTE_S = 60,
    HOUR_S = 3600,
    NODE_PROCS = 32,
    NODE_MEMORY_MB = 128 << 10,
    USERS = 1000,
    MANY_USERS = 20000,
    GROUPS = 100, /* Each has a reservation. */
    RESERVED_NODES = 20,
    SUBMISSION_BATCHES = 100,
};

static int between(struct bench_cluster *cluster, int low, int high)
{
    return g_rand_int_range(cluster->random, low, high + 1);
}

static struct draft *begin(struct bench_cluster *cluster)
{
    return draft_new(cluster->model, cluster->moment, (struct blob_reader){0});
}

/* As a replica does, so that the memory is a replica's. */
static void apply_record(void *data, struct key key, const void *record)
{
    struct bench_cluster *cluster = data;
    scoped_message const void *kept = message_ref(record);
    if (record && key.table == TABLE(JOB_SPEC)) {
        kept = model_share_spec(cluster->model, kept);
        model_apply(cluster->model, key, kept);
    }
    planner_update(cluster->planner, key, kept);
}

static void commit(struct bench_cluster *cluster, struct draft *draft)
{
    jobs_settle(draft);
    draft_for_each_record(draft, apply_record, cluster);
    draft_keep(draft);
}

/* The site */

static void add_nodes(const struct workload *workload, struct draft *draft)
{
    Waka__Resources resources = WAKA__RESOURCES__INIT;
    resources.procs = NODE_PROCS;
    resources.memory_mb = NODE_MEMORY_MB;
    for (unsigned number = 1; number <= workload->nodes; number++) {
        g_autofree char *name = g_strdup_printf("n%u", number);
        Waka__Node node = WAKA__NODE__INIT;
        node.name = name;
        node.resources = &resources;
        draft_put(draft, KEY(NODE, 0, name), &node);
    }
}

/* Accounts are numbered by level: 8 faculties, 64 departments, 512 groups and 4,416 projects. */
enum {
    FIRST_DEPARTMENT = 8,
    FIRST_GROUP = 72,
    FIRST_PROJECT = 584,
    ACCOUNTS = 5000,
};

static int parent_of(int account)
{
    if (account >= FIRST_PROJECT)
        return FIRST_GROUP + account % (FIRST_PROJECT - FIRST_GROUP);
    if (account >= FIRST_GROUP)
        return FIRST_DEPARTMENT + account % (FIRST_GROUP - FIRST_DEPARTMENT);
    return account % FIRST_DEPARTMENT;
}

static void write_accounts(GString *text)
{
    g_string_append(text, "CLASSCFG[DEFAULT] CHARGERATE=procs:1,mem:0.25,gpus:8\n");
    for (int account = 0; account < ACCOUNTS; account++) {
        g_string_append_printf(text, "ACCOUNTCFG[a%d] SHARES=%d", account, 1 + account % 5);
        if (account >= FIRST_DEPARTMENT)
            g_string_append_printf(text, " PARENT=a%d", parent_of(account));
        if (account >= FIRST_DEPARTMENT && account < FIRST_GROUP)
            g_string_append(text, " MAXPROC=16384");
        const char *joint = " MEMBERULIST=";
        for (int user = account - FIRST_PROJECT; user >= 0 && user < MANY_USERS;
             user += ACCOUNTS - FIRST_PROJECT, joint = ",")
            g_string_append_printf(text, "%su%d", joint, user);
        g_string_append_c(text, '\n');
    }
}

static void write_policy(const struct workload *workload, GString *text)
{
    g_string_append(text, "FSPOLICY DEDICATEDPS\nFSDEPTH 7\nFSINTERVAL 24:00:00\nFSDECAY 0.8\n"
                          "FSWEIGHT 100\nFSUSERWEIGHT 10\nFSGROUPWEIGHT 5\nXFACTORWEIGHT 10\n"
                          "GROUPCFG[DEFAULT] FSTARGET=1 MAXPROC=16384\n");
    if (workload->has_many_users)
        g_string_append(text, "USERCFG[DEFAULT] FSTARGET=0.1 MAXJOB=100 MAXPROC=2048,4096\n");
    if (workload->has_accounts)
        write_accounts(text);
    for (int user = 0; user < USERS && !workload->has_many_users; user++)
        g_string_append_printf(text, "USERCFG[u%d] FSTARGET=0.1 MAXJOB=100 MAXPROC=2048,4096\n",
                               user);
    for (int group = 0; group < GROUPS; group++)
        g_string_append_printf(text, "SRCFG[r%d] HOSTLIST=n[%d-%d] GROUPLIST=g%d %s\n", group,
                               group * RESERVED_NODES + 1, (group + 1) * RESERVED_NODES, group,
                               group % 2 ? "PERIOD=INFINITY"
                                         : "STARTTIME=12:00:00 ENDTIME=18:00:00");
}

static void configure(const struct workload *workload, struct draft *draft)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "RESERVATIONDEPTH %u\n", workload->depth);
    if (workload->has_policy)
        write_policy(workload, text);
    Waka__ConfigFile file = WAKA__CONFIG_FILE__INIT;
    file.name = "waka.cfg";
    file.text = binary_of_string(text->str);
    Waka__ConfigVersion version = WAKA__CONFIG_VERSION__INIT;
    version.files = (Waka__ConfigFile *[]){&file};
    version.n_files = 1;
    config_put_version(draft, &version);

    g_autoptr(GError) error = NULL;
    if (!config_is_sound(draft->model->config, &error))
        g_error("%s", error->message);
}

static void ask(struct draft *draft, const Waka__Caller *caller, const Waka__Request *request)
{
    scoped_message const Waka__Reply *reply = rules_evaluate(draft, caller, request);
    if (reply->status != WAKA__STATUS__STATUS_OK)
        g_error("%s", reply->message);
}

static void ask_as_root(struct draft *draft, const Waka__Request *request)
{
    Waka__Caller root = WAKA__CALLER__INIT;
    root.origin = WAKA__CALLER__ORIGIN__ORIGIN_REPLICA_HOST;
    root.user = "root";
    ask(draft, &root, request);
}

static void use_newest_format(struct draft *draft)
{
    Waka__Cluster cluster = *draft->model->cluster;
    cluster.format = newest_format;
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
}

/* Every user has run something on each of the last six days. */
static void record_past_usage(struct bench_cluster *cluster, struct draft *draft)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Chunk *chunk = arena_message(arena, waka__chunk);
    chunk->count = 1;
    chunk->unit = arena_message(arena, waka__resources);
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    arena_append(arena, &spec, chunks, chunk);
    spec.walltime_s = 6 * 24 * HOUR_S;
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    status.state = STATE(RUNNING);
    status.started_s = START_S - spec.walltime_s;
    for (int user = 0; user < MANY_USERS; user++) {
        spec.user = arena_printf(arena, "u%d", user);
        spec.group = arena_printf(arena, "g%d", user % GROUPS);
        if (cluster->workload->has_accounts)
            spec.account =
                arena_printf(arena, "a%d", FIRST_PROJECT + user % (ACCOUNTS - FIRST_PROJECT));
        chunk->unit->procs = between(cluster, 1, NODE_PROCS);
        usage_charge(draft, &(struct job){0, &spec, &status});
    }
}

/* Every faculty and project has a grant. A tenth of the projects have too little for a large job.
 */
static void grant_allocations(struct draft *draft)
{
    for (int account = 0; account < ACCOUNTS; account++) {
        if (account >= FIRST_DEPARTMENT && account < FIRST_PROJECT)
            continue;
        g_autofree char *name = g_strdup_printf("a%d", account);
        Waka__Grant grant = WAKA__GRANT__INIT;
        grant.amount_ms = CHARGE_HOUR_MS * (account < FIRST_DEPARTMENT ? 100000000
                                            : account % 10             ? 1000000
                                                                       : 10000);
        grant.until_s = START_S + 365 * 24 * HOUR_S;
        Waka__MakeGrant wish = WAKA__MAKE_GRANT__INIT;
        wish.account = name;
        wish.grant = &grant;
        declare_request(request, account, grant, &wish);
        ask_as_root(draft, &request);
    }
}

struct draft *bench_cluster_add_member(struct bench_cluster *cluster, const char *user)
{
    Waka__AccountChange change = WAKA__ACCOUNT_CHANGE__INIT;
    change.kind = WAKA__ACCOUNT_CHANGE__KIND__KIND_ADD_NAME;
    change.attribute = "MEMBERULIST";
    change.value = (char *)user;
    Waka__EditAccount edit = WAKA__EDIT_ACCOUNT__INIT;
    edit.name = "a2500";
    edit.changes = (Waka__AccountChange *[]){&change};
    edit.n_changes = 1;
    declare_request(request, config, edit_account, &edit);
    struct draft *draft = begin(cluster);
    ask_as_root(draft, &request);
    return draft;
}

/* Jobs */

struct order {
    int nodes, procs_per_node, walltime_s;
};

/* The jobs that fill the nodes at first. */
static struct order draw_filler(struct bench_cluster *cluster)
{
    int walltime_s = between(cluster, HOUR_S, 12 * HOUR_S);
    if (cluster->workload->fragmented)
        return (struct order){1, between(cluster, 2, NODE_PROCS / 2), walltime_s};
    return (struct order){between(cluster, 1, 16), NODE_PROCS, walltime_s};
}

static struct order draw_waiter(struct bench_cluster *cluster)
{
    int nodes = 1 << between(cluster, 0, 6);
    int procs = cluster->workload->fragmented ? between(cluster, 2, NODE_PROCS) : NODE_PROCS;
    return (struct order){nodes, procs, between(cluster, 10 * MINUTE_S, 12 * HOUR_S)};
}

/* A tenth of the users submit a third of the jobs, and meet their limits. */
static Waka__Caller draw_caller(struct bench_cluster *cluster, struct arena *arena)
{
    double skew = g_rand_double(cluster->random);
    int user = (int)(skew * skew * (cluster->workload->has_many_users ? MANY_USERS : USERS));
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.origin = WAKA__CALLER__ORIGIN__ORIGIN_REPLICA_HOST;
    caller.user = arena_printf(arena, "u%d", user);
    caller.group = arena_printf(arena, "g%d", user % GROUPS);
    caller.host = "login1";
    return caller;
}

/* Up to 6 GB for each processor, and never the same twice for one number of processors. */
static uint64_t draw_unique_memory_mb(struct bench_cluster *cluster, int procs)
{
    int memory_mb;
    do
        memory_mb = between(cluster, 1, MIN(procs * (6 << 10), NODE_MEMORY_MB));
    while (!g_hash_table_add(cluster->shapes, GINT_TO_POINTER(memory_mb * NODE_PROCS + procs)));
    return memory_mb;
}

static Waka__JobSpec *spec_of(struct bench_cluster *cluster, struct order order,
                              struct arena *arena)
{
    Waka__Chunk *chunk = arena_message(arena, waka__chunk);
    chunk->count = order.nodes;
    chunk->unit = arena_message(arena, waka__resources);
    chunk->unit->procs = order.procs_per_node;

    Waka__JobSpec *spec = arena_message(arena, waka__job_spec);
    spec->name = arena_printf(arena, "run-%u", cluster->submitted++);
    spec->walltime_s = order.walltime_s;
    spec->resource_list = arena_printf(arena, "nodes=%d:ppn=%d,walltime=%d", order.nodes,
                                       order.procs_per_node, order.walltime_s);
    spec->launch = arena_message(arena, waka__launch);
    spec->launch->submit_directory = binary_of_string("/home/somebody/project/runs");
    arena_append(arena, spec, chunks, chunk);
    if (cluster->workload->fragmented)
        chunk->unit->memory_mb = draw_unique_memory_mb(cluster, order.procs_per_node);
    else
        spec->node_access = WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB;
    if (cluster->workload->splits) {
        spec->request = arena_message(arena, waka__resource_request);
        spec->request->splits_freely = true;
        spec->request->nodes_min = spec->request->nodes_max = order.nodes;
        spec->request->tasks = order.nodes * order.procs_per_node;
        spec->request->per_node = chunk->unit;
    }
    return spec;
}

static void submit(struct bench_cluster *cluster, struct draft *draft, struct order order)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Caller caller = draw_caller(cluster, arena);
    Waka__Submit submission = WAKA__SUBMIT__INIT;
    submission.spec = spec_of(cluster, order, arena);
    submission.script = binary_of_string("#!/bin/sh\nmpirun ./model\n");
    submission.environment = (ProtobufCBinaryData){sizeof "LANG=C", (uint8_t *)"LANG=C"};
    Waka__JobRequest verb = WAKA__JOB_REQUEST__INIT;
    oneof_set(&verb, submit, &submission);
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&request, job, &verb);
    ask(draft, &caller, &request);
}

static void fill_nodes(struct bench_cluster *cluster)
{
    struct draft *draft = begin(cluster);
    for (int64_t left = (int64_t)cluster->workload->nodes * NODE_PROCS; left > 0;) {
        struct order order = draw_filler(cluster);
        submit(cluster, draft, order);
        left -= (int64_t)order.nodes * order.procs_per_node;
    }
    commit(cluster, draft);
    bench_cluster_settle(cluster, NULL);
}

static void top_up_queue(struct bench_cluster *cluster, unsigned length)
{
    struct draft *draft = begin(cluster);
    while ((unsigned)g_tree_nnodes(cluster->model->queued) < length)
        submit(cluster, draft, draw_waiter(cluster));
    commit(cluster, draft);
}

/* Time */

void bench_cluster_settle(struct bench_cluster *cluster, const Waka__Plan *plan)
{
    int64_t next_pass_s;
    while (plan || (plan = planner_pass(cluster->planner, cluster->moment, &next_pass_s))) {
        struct draft *draft = begin(cluster);
        plan_commit(draft, plan);
        commit(cluster, draft);
        g_clear_pointer(&plan, message_unref);
    }
}

void bench_cluster_advance(struct bench_cluster *cluster)
{
    cluster->moment.now_s += MINUTE_S;
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    for_each_job (job, cluster->model->active)
        if (job->status->started_s + job->spec->walltime_s <= cluster->moment.now_s)
            g_ptr_array_add(due, (void *)job);

    static const Waka__RunReport success = WAKA__RUN_REPORT__INIT;
    struct draft *draft = begin(cluster);
    for (unsigned i = 0; i < due->len; i++)
        run_end(draft, due->pdata[i], &success);
    commit(cluster, draft);
    top_up_queue(cluster, cluster->workload->queued);
}

struct bench_cluster *bench_cluster_new(const struct workload *workload)
{
    struct bench_cluster *cluster = g_new(struct bench_cluster, 1);
    *cluster = (struct bench_cluster){.workload = workload,
                                      .model = model_new(),
                                      .planner = planner_new(model_new()),
                                      .moment = {START_S, g_time_zone_new_utc()},
                                      .random = g_rand_new_with_seed(1),
                                      .shapes = g_hash_table_new(NULL, NULL)};
    struct draft *draft = begin(cluster);
    add_nodes(workload, draft);
    if (workload->has_many_users || workload->splits)
        use_newest_format(draft);
    configure(workload, draft);
    if (workload->has_many_users)
        record_past_usage(cluster, draft);
    if (workload->has_accounts)
        grant_allocations(draft);
    commit(cluster, draft);
    fill_nodes(cluster);

    /* The queue builds up over the hour in which none of those can end. */
    for (unsigned batch = 1; batch <= SUBMISSION_BATCHES; batch++) {
        cluster->moment.now_s += HOUR_S / SUBMISSION_BATCHES;
        top_up_queue(cluster, workload->queued / SUBMISSION_BATCHES * batch);
    }
    bench_cluster_settle(cluster, NULL);
    return cluster;
}

void bench_cluster_free(struct bench_cluster *cluster)
{
    planner_free(cluster->planner);
    model_free(cluster->model);
    g_time_zone_unref(cluster->moment.zone);
    g_hash_table_unref(cluster->shapes);
    g_rand_free(cluster->random);
    g_free(cluster);
}
