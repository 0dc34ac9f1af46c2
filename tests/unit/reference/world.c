#include "tests/unit/reference/world.h"

#include "proto/arena.h"
#include "proto/message.h"
#include "sched/config/acl.h"
#include "sched/lifecycle/run_end.h"
#include "sched/rules/reservation/standing.h"

static int between(GRand *random, int low, int high)
{
    return g_rand_int_range(random, low, high + 1);
}

static bool one_in(GRand *random, int count)
{
    return between(random, 1, count) == 1;
}

static void draw_cluster(struct world *world, GRand *random)
{
    world->node_count = between(random, 1, NODES_MAX);
    for (int i = 0; i < world->node_count; i++)
        world->nodes[i] = (struct plain_node){between(random, 1, 4), 1024 * between(random, 1, 4),
                                              one_in(random, 2)};
    world->window_count = between(random, 0, WINDOWS_MAX);
    for (int i = 0; i < world->window_count; i++) {
        struct plain_window *window = &world->windows[i];
        window->nodes = between(random, 1, (1 << world->node_count) - 1);
        window->user = between(random, 0, USERS - 1);
        window->start = one_in(random, 2) ? 0 : between(random, 1, 12);
        window->end =
            !window->start && one_in(random, 2) ? TICKS : window->start + between(random, 1, 8);
    }
    world->tokens = between(random, 1, 4);
    world->tokens_of_user_0 = between(random, 0, world->tokens / 2);
    for (int user = 0; user < USERS; user++)
        world->procs_max[user] = one_in(random, 3) ? between(random, 2, 8) : 0;
    world->depth = one_in(random, 4) ? JOBS : between(random, 1, 2);
}

static void draw_job(const struct world *world, GRand *random, struct plain_job *job)
{
    job->user = between(random, 0, USERS - 1);
    job->walltime = between(random, 1, 8);
    job->run = between(random, 1, job->walltime);
    /* One that passes a limit by itself would be refused. */
    do {
        job->units = between(random, 1, 4);
        job->procs = one_in(random, 2) ? 1 : between(random, 2, 3);
    } while (job->units * job->procs > (world->procs_max[job->user] ?: G_MAXINT));
    job->memory_mb = 512 * between(random, 0, 3);
    job->spread = job->procs > 1 && one_in(random, 2);
    job->fast = one_in(random, 4);
    job->held = one_in(random, 12);
    job->tokens = one_in(random, 3) ? between(random, 1, world->tokens) : 0;
}

static struct draft *begin(struct world *world)
{
    return draft_new(world->model, world_moment(world), (struct blob_reader){0});
}

static void tell_planner(void *planner, struct key key, const void *record)
{
    planner_update(planner, key, record);
}

static void commit(struct world *world, struct draft *draft)
{
    draft_for_each_record(draft, tell_planner, world->planner);
    draft_keep(draft);
}

void world_configure(const struct world *world, struct draft *draft)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "RESERVATIONDEPTH %d\nNODECFG[GLOBAL] GRES=licence:%d\n",
                           world->depth, world->tokens);
    if (world->tokens_of_user_0)
        g_string_append_printf(
            text,
            "SRCFG[tokens] RESOURCES=gres:licence:%d TASKCOUNT=1 PERIOD=INFINITY USERLIST=u0\n",
            world->tokens_of_user_0);
    for (int user = 0; user < USERS; user++)
        if (world->procs_max[user])
            g_string_append_printf(text, "USERCFG[u%d] MAXPROC=%d\n", user, world->procs_max[user]);

    Waka__Cluster cluster = *draft->model->cluster;
    Waka__ConfigFile file = WAKA__CONFIG_FILE__INIT;
    file.name = "waka.cfg";
    file.text = binary_of_string(text->str);
    Waka__ConfigVersion version = WAKA__CONFIG_VERSION__INIT;
    version.number = ++cluster.config_version;
    version.files = (Waka__ConfigFile *[]){&file};
    version.n_files = 1;
    draft_put(draft, KEY(CONFIG, version.number, ""), &version);
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
    reservations_reconcile(draft, "the test");
}

static Waka__Resources *resources_of(struct arena *arena, int procs, int memory_mb)
{
    Waka__Resources *resources = arena_message(arena, waka__resources);
    resources->procs = procs;
    resources->memory_mb = memory_mb;
    return resources;
}

static void put_node(struct draft *draft, int index, const struct plain_node *plain)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Node node = WAKA__NODE__INIT;
    node.name = arena_printf(arena, "n%d", index);
    node.resources = resources_of(arena, plain->procs, plain->memory_mb);
    if (plain->fast)
        arena_append(arena, &node, features, "fast");
    draft_put(draft, KEY(NODE, 0, node.name), &node);
}

static void put_window(const struct world *world, struct draft *draft, int index)
{
    const struct plain_window *plain = &world->windows[index];
    g_autoptr(Arena) arena = arena_new();
    Waka__Reservation reservation = WAKA__RESERVATION__INIT;
    reservation.name = arena_printf(arena, "window%d", index);
    reservation.id = arena_printf(arena, "%s.1", reservation.name);
    reservation.window = arena_message(arena, waka__window);
    reservation.window->start_s = EPOCH_S + (int64_t)plain->start * TICK_S;
    reservation.window->end_s = plain->end == TICKS ? 0 : EPOCH_S + (int64_t)plain->end * TICK_S;
    reservation.acl = arena_message(arena, waka__acl);
    g_assert_true(acl_parse(arena, ACL_TYPE(USER), arena_printf(arena, "u%d", plain->user),
                            reservation.acl, NULL));
    for (int i = 0; i < world->node_count; i++) {
        if (!(plain->nodes >> i & 1))
            continue;
        Waka__Share *share = arena_message(arena, waka__share);
        share->node = arena_printf(arena, "n%d", i);
        share->resources = resources_of(arena, world->nodes[i].procs, 0);
        arena_append(arena, &reservation, shares, share);
    }
    draft_put(draft, KEY(RESERVATION, 0, reservation.id), &reservation);
}

struct world *world_new(uint32_t seed)
{
    struct world *world = g_new0(struct world, 1);
    GRand *random = g_rand_new_with_seed(seed);
    draw_cluster(world, random);
    for (int i = 0; i < JOBS; i++) {
        draw_job(world, random, &world->jobs[i]);
        world->jobs[i].arrival = i ? world->jobs[i - 1].arrival + one_in(random, 3) : 0;
    }
    g_rand_free(random);

    world->model = model_new();
    world->planner = planner_new(model_new());
    struct draft *draft = begin(world);
    for (int i = 0; i < world->node_count; i++)
        put_node(draft, i, &world->nodes[i]);
    world_configure(world, draft);
    for (int i = 0; i < world->window_count; i++)
        put_window(world, draft, i);
    commit(world, draft);
    return world;
}

void world_free(struct world *world)
{
    planner_free(world->planner);
    model_free(world->model);
    g_free(world);
}

static void submit(struct draft *draft, uint64_t id, const struct plain_job *plain)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Chunk *chunk = arena_message(arena, waka__chunk);
    chunk->count = plain->units;
    chunk->unit = resources_of(arena, plain->procs, plain->memory_mb);
    chunk->layout =
        plain->spread ? WAKA__CHUNK__LAYOUT__LAYOUT_NODES : WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE;
    if (plain->fast)
        arena_append(arena, chunk, features, "fast");
    Waka__Gres token = WAKA__GRES__INIT;
    token.name = "licence";
    token.count = plain->tokens;

    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.name = "job";
    spec.user = spec.group = arena_printf(arena, "u%d", plain->user);
    spec.queue = "batch";
    spec.qos = "DEFAULT";
    spec.submitted_s = draft->moment.now_s;
    spec.walltime_s = (int64_t)plain->walltime * TICK_S;
    arena_append(arena, &spec, chunks, chunk);
    if (plain->tokens)
        arena_append(arena, &spec, tokens, &token);
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    status.holds = plain->held ? WAKA__HOLD__HOLD_USER : 0;
    status.held_since_s = plain->held ? spec.submitted_s : 0;
    draft_put(draft, KEY(JOB_SPEC, id, ""), &spec);
    draft_put(draft, KEY(JOB_STATUS, id, ""), &status);
}

void world_advance(struct world *world)
{
    static const Waka__RunReport success = WAKA__RUN_REPORT__INIT;
    struct draft *draft = begin(world);
    for (int i = 0; i < JOBS; i++) {
        const struct plain_job *plain = &world->jobs[i];
        const struct job *job = model_job(world->model, i + 1);
        if (plain->arrival == world->tick)
            submit(draft, i + 1, plain);
        else if (job && job->status->state == WAKA__JOB_STATE__JOB_STATE_RUNNING &&
                 job->status->started_s + (int64_t)plain->run * TICK_S == draft->moment.now_s)
            run_end(draft, job, &success);
    }
    commit(world, draft);
}

bool world_pass(struct world *world)
{
    int64_t next_pass_s;
    scoped_message const Waka__Plan *plan =
        planner_pass(world->planner, world_moment(world), &next_pass_s);
    if (plan) {
        struct draft *draft = begin(world);
        plan_commit(draft, plan);
        commit(world, draft);
    }
    return plan;
}
