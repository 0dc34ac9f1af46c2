#include "tests/simulation/drivers/workload.h"

#include "proto/message.h"
#include "sched/model/held_resources.h"
#include "sched/model/job.h"
#include "sched/text/charges.h"
#include "tests/simulation/checks/entry_checks.h"
#include "tests/simulation/drivers/calls.h"

#define USERS (&world.hosts[USERS_HOST])

enum {
    FLOOD_REQUESTS = 150
};

/* Sends a request of one noun and verb. */
#define ask(user, Noun, NOUN, noun, verb, body)                                                    \
    do {                                                                                           \
        Waka__##Noun##Request inner = WAKA__##NOUN##_REQUEST__INIT;                                \
        Waka__Request outer = WAKA__REQUEST__INIT;                                                 \
        oneof_set(&inner, verb, body);                                                             \
        oneof_set(&outer, noun, &inner);                                                           \
        call_as(flooder ?: (user), &outer);                                                        \
    } while (0)
#define ask_job(user, verb, body) ask(user, Job, JOB, job, verb, body)

static struct simulated_site site;
static int64_t ends_ms, pace_ms;
static unsigned last_name;
static const char *flooder; /* While it is set, every request is this user's. */

/* NULL if there is none. */
static const struct job *any_job(GTree *jobs)
{
    int64_t place = draw(0, MAX(g_tree_nnodes(jobs) - 1, 0));
    for_each_job (job, jobs)
        if (place-- == 0)
            return job;
    return NULL;
}

static char *any_node(struct arena *arena)
{
    return arena_printf(arena, "n%d", (int)draw(1, site.hardware.node_count));
}

/* Submitting */

static Waka__Gres *gres_of(struct arena *arena, const char *name, unsigned count)
{
    Waka__Gres *gres = arena_message(arena, waka__gres);
    gres->name = (char *)name;
    gres->count = count;
    return gres;
}

static Waka__Chunk *draw_chunk(struct arena *arena)
{
    Waka__Chunk *chunk = arena_message(arena, waka__chunk);
    chunk->count = one_in(3) ? draw(1, site.job_nodes_max) : 1;
    chunk->layout = one_in(4) ? WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE : chunk->layout;
    chunk->unit = arena_message(arena, waka__resources);
    chunk->unit->procs = draw(1, site.hardware.procs);
    chunk->unit->memory_mb = one_in(3) ? draw(1, site.hardware.memory_mb) : 0;
    if (one_in(5))
        arena_append(arena, chunk->unit, gres, gres_of(arena, "gpus", draw(1, site.hardware.gpus)));
    return chunk;
}

/* No larger than a chunk can be, unless it is of a range of nodes. */
static Waka__ResourceRequest *draw_free_request(struct arena *arena)
{
    Waka__ResourceRequest *request = arena_message(arena, waka__resource_request);
    request->splits_freely = true;
    unsigned nodes = draw(1, site.job_nodes_max);
    request->nodes_min = one_in(3) ? 0 : nodes;
    request->nodes_max = request->nodes_min && one_in(3) ? nodes + draw(1, 3) : request->nodes_min;
    request->tasks = one_in(3) ? 0 : draw(nodes, (int64_t)nodes * site.hardware.procs);
    request->per_node = arena_message(arena, waka__resources);
    request->per_node->memory_mb = one_in(2) ? draw(1, site.hardware.memory_mb) : 0;
    request->all_procs = one_in(8);
    request->all_memory = one_in(10);
    if (one_in(4)) {
        request->per_job = arena_message(arena, waka__resources);
        arena_append(arena, request->per_job, gres,
                     gres_of(arena, "gpus", draw(nodes, (int64_t)nodes * site.hardware.gpus)));
    } else if (one_in(4)) {
        arena_append(arena, request->per_node, gres, gres_of(arena, "gpus", 1));
    }
    return request;
}

static Waka__JobSpec *draw_spec(struct arena *arena)
{
    Waka__JobSpec *spec = arena_message(arena, waka__job_spec);
    spec->name = arena_printf(arena, "job%u", ++last_name);
    spec->qos = (char *)one_of("low", "low", "plain", "high");
    spec->walltime_s = one_in(6) ? draw(15, 40) : draw(1, 8); /* Some outlast NODELOSTTIME. */
    spec->not_rerunnable = one_in(6);
    spec->not_before_s = one_in(12) ? world_true_time_s() + draw(1, 8) : 0;
    arena_append(arena, spec, chunks, draw_chunk(arena));
    if (one_in(4))
        arena_append(arena, spec, tokens, gres_of(arena, "lic", 1));
    if (one_in(4)) {
        spec->request = draw_free_request(arena);
        spec->request->n_gres = spec->n_tokens;
        spec->request->gres = spec->tokens;
    }
    spec->queue = one_in(4) ? (char *)one_of("batch,quick", "quick,batch", "quick") : "";
    if (one_in(8)) {
        spec->array = arena_message(arena, waka__array_spec);
        spec->array->places = arena_message(arena, waka__ranges);
        arena_append(arena, spec->array->places, bounds, 0);
        arena_append(arena, spec->array->places, bounds, draw(2, 4));
        spec->array->step = 1;
        spec->array->throttle = draw(0, 2);
        spec->array->has_plain_ids = one_in(2);
    }
    return spec;
}

static void add_condition(struct arena *arena, Waka__Dependencies *dependencies)
{
    const struct model *model = entry_checks_model();
    const struct job *array = one_in(2) ? any_job(model->arrays) : NULL;
    const struct job *awaited = array ?: any_job(model->jobs);
    if (!awaited)
        return;
    Waka__Condition *condition = arena_add(arena, dependencies, after);
    condition->job = job_plain_id(awaited->id, awaited->spec);
    condition->by_index = array != NULL;
    condition->kind = array       ? CONDITION(SUCCEEDED)
                      : one_in(5) ? CONDITION(LEFT_QUEUE)
                                  : draw(0, CONDITION(ENDED));
    condition->delay_s = !array && one_in(4) ? draw(1, 5) : 0;
}

static Waka__Dependencies *draw_dependencies(struct arena *arena)
{
    Waka__Dependencies *dependencies = arena_message(arena, waka__dependencies);
    dependencies->any = one_in(4);
    for (int64_t count = dependencies->any ? 3 : draw(1, 2); count > 0; count--)
        add_condition(arena, dependencies);
    return dependencies;
}

static void submit(struct arena *arena)
{
    Waka__Submit job = WAKA__SUBMIT__INIT;
    job.spec = draw_spec(arena);
    job.held = flooder || one_in(20);
    int64_t runs_ms = one_in(10) ? 60000 : draw(1, job.spec->walltime_s * 1000);
    job.script = binary_of_string(arena_printf(arena, "%" PRId64 " %d", runs_ms, one_in(5)));
    job.dependencies = one_in(job.spec->array ? 2 : 8) ? draw_dependencies(arena) : NULL;
    trace("%s: %u x %u processors for %" PRId64 " s, %s", job.spec->name,
          job.spec->chunks[0]->count, job.spec->chunks[0]->unit->procs, job.spec->walltime_s,
          job.spec->qos);
    ask_job(one_of(SITE_USERS), submit, &job);
}

/* Jobs that exist */

static void change_hold(const struct job *job, unsigned holds, bool releases)
{
    Waka__ChangeHolds change = WAKA__CHANGE_HOLDS__INIT;
    change.id = job->id;
    change.holds = holds;
    if (releases)
        ask_job("root", release, &change);
    else
        ask_job(job->spec->user, hold, &change);
}

static void hold_or_release(struct arena *arena)
{
    const struct job *job = any_job(entry_checks_model()->queued);
    if (job)
        change_hold(job, WAKA__HOLD__HOLD_USER, job->status->holds);
}

static void cancel(struct arena *arena)
{
    const struct job *job =
        any_job(one_in(2) ? entry_checks_model()->active : entry_checks_model()->jobs);
    Waka__Cancel order = WAKA__CANCEL__INIT;
    order.id = job ? job->id : 0;
    if (job)
        ask_job(job->spec->user, cancel, &order);
}

static void disturb_run(struct arena *arena)
{
    const struct job *job = any_job(entry_checks_model()->active);
    Waka__JobId id = WAKA__JOB_ID__INIT;
    id.id = job ? job->id : 0;
    if (job && job->status->holds)
        ask_job("root", resume, &id);
    else if (job && one_in(2))
        ask_job("root", suspend, &id);
    else if (job)
        ask_job("root", rerun, &id);
}

static void change_walltime(struct arena *arena)
{
    const struct job *job = any_job(entry_checks_model()->active);
    if (!job)
        return;
    Waka__Alter alter = WAKA__ALTER__INIT;
    alter.id = job->id;
    alter.spec = arena_message(arena, waka__job_spec);
    alter.spec->walltime_s = MAX(job->spec->walltime_s + draw(-4, 8), 1);
    arena_append(arena, &alter, fields, "walltime_s");
    ask_job("root", alter, &alter);
}

/* Allocations */

#define AMPLE_MS (1000 * CHARGE_HOUR_MS)

static void grant(const char *account, int64_t amount_ms, int64_t from_s, int64_t until_s)
{
    Waka__Grant terms = WAKA__GRANT__INIT;
    terms.amount_ms = amount_ms;
    terms.from_s = from_s;
    terms.until_s = until_s;
    Waka__MakeGrant wish = WAKA__MAKE_GRANT__INIT;
    wish.account = (char *)account;
    wish.grant = &terms;
    ask("root", Account, ACCOUNT, account, grant, &wish);
}

/* A grant pays for a few jobs at most. */
static void grant_a_little(void)
{
    int64_t from_s = one_in(4) ? world_true_time_s() + draw(1, 6) : 0;
    int64_t until_s = one_in(2) ? (from_s ?: world_true_time_s()) + draw(3, 15) : 0;
    grant(one_of(SITE_ACCOUNTS), draw(0, 120000), from_s, until_s);
}

static void refund(void)
{
    Waka__Refund wish = WAKA__REFUND__INIT;
    wish.account = (char *)one_of(SITE_ACCOUNTS);
    wish.amount_ms = draw(1, 3000);
    ask("root", Account, ACCOUNT, account, refund, &wish);
}

static void correct_grant(void)
{
    Waka__Grant terms = WAKA__GRANT__INIT;
    terms.id = draw(1, 2);
    terms.amount_ms = draw(0, 120000);
    terms.until_s = world_true_time_s() + draw(0, 5);
    Waka__CorrectGrant wish = WAKA__CORRECT_GRANT__INIT;
    wish.account = (char *)one_of(SITE_ACCOUNTS);
    wish.grant = &terms;
    wish.sets_amount = one_in(2);
    wish.sets_until = !wish.sets_amount;
    ask("root", Account, ACCOUNT, account, correct, &wish);
}

static void change_allocation(struct arena *arena)
{
    if (site.has_accounts)
        (one_in(4) ? refund : one_in(4) ? correct_grant : grant_a_little)();
}

static void grant_enough(void)
{
    const Waka__Allocation *allocation;
    for (struct key key = KEY(ALLOCATION, 0, "");
         (allocation = model_next(entry_checks_model(), &key));) {
        bool has_enough = false;
        for (size_t i = 0; i < allocation->n_grants; i++)
            has_enough |= allocation->grants[i]->amount_ms == AMPLE_MS;
        if (!has_enough)
            grant(key.name, AMPLE_MS, 0, 0);
    }
}

/* Reading */

static void list_jobs(struct arena *arena)
{
    Waka__ListJobs list = WAKA__LIST_JOBS__INIT;
    list.with_completed = list.with_arrays = list.with_kept = true;
    Waka__JobRequest question = WAKA__JOB_REQUEST__INIT;
    oneof_set(&question, list, &list);
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&request, job, &question);
    request.stale = one_in(5);
    call_as(flooder ?: one_of(SITE_USERS), &request);
}

static void ask_why(struct arena *arena)
{
    const struct job *job = any_job(entry_checks_model()->queued);
    Waka__JobId id = WAKA__JOB_ID__INIT;
    id.id = job ? job->id : 0;
    if (job)
        ask(job->spec->user, Queue, QUEUE, queue, explain, &id);
}

void workload_ask_why_all(void)
{
    for_each_job (job, entry_checks_model()->queued) {
        Waka__JobId id = WAKA__JOB_ID__INIT;
        id.id = job->id;
        ask("root", Queue, QUEUE, queue, explain, &id);
    }
}

/* Administering */

static void reload(struct arena *arena)
{
    Waka__ConfigFile *file = arena_message(arena, waka__config_file);
    char *text = arena_keep(arena, site_draw_configuration(&site), g_free);
    trace("a configuration:\n%s", text);
    file->name = "maui.cfg";
    file->text = binary_of_string(text);
    Waka__ApplyConfig change = WAKA__APPLY_CONFIG__INIT;
    arena_append(arena, &change, files, file);
    ask("root", Config, CONFIG, config, apply, &change);
}

static void reserve(struct arena *arena)
{
    Waka__CreateReservation wish = WAKA__CREATE_RESERVATION__INIT;
    wish.name = arena_printf(arena, "kept%u", ++last_name);
    wish.timing = arena_message(arena, waka__timing);
    wish.timing->duration_s = draw(2, 10);
    wish.timing->start_s = one_in(2) ? world_true_time_s() + draw(2, 10) : 0;
    wish.selection = arena_message(arena, waka__selection);
    if (one_in(2))
        wish.selection->hosts = any_node(arena);
    else
        wish.selection->task_count = draw(1, 2);
    Waka__AclEntry *entry = arena_message(arena, waka__acl_entry);
    entry->name = (char *)one_of(SITE_USERS);
    wish.acl = arena_message(arena, waka__acl);
    arena_append(arena, wish.acl, entries, entry);
    ask("root", Reservation, RESERVATION, reservation, create, &wish);
}

static void release_reservation(struct arena *arena)
{
    Waka__ReleaseReservation order = WAKA__RELEASE_RESERVATION__INIT;
    for_each_reservation (reservation, entry_checks_model())
        if (!reservation->standing)
            order.id = reservation->id;
    if (*order.id)
        ask("root", Reservation, RESERVATION, reservation, release, &order);
}

static void put_in_service(char *name, bool serves)
{
    Waka__ChangeNodes order = WAKA__CHANGE_NODES__INIT;
    order.names = &name;
    order.n_names = 1;
    order.service = serves ? WAKA__CHANGE_NODES__SERVICE__SERVICE_ONLINE
                           : WAKA__CHANGE_NODES__SERVICE__SERVICE_OFFLINE;
    ask("root", Node, NODE, node, change, &order);
}

static void open_or_close_node(struct arena *arena)
{
    const struct node *node = model_node(entry_checks_model(), any_node(arena));
    if (node)
        put_in_service((char *)node->name, node->record->offline);
}

static const struct {
    unsigned percent;
    void (*run)(struct arena *arena);
} acts[] = {{42, submit}, {16, list_jobs}, {9, change_allocation},   {4, change_walltime},
            {2, ask_why}, {5, cancel},     {4, hold_or_release},     {4, disturb_run},
            {4, reload},  {6, reserve},    {2, release_reservation}, {2, open_or_close_node}};

static void act(void *unused)
{
    if (world.now_ms >= ends_ms)
        return;
    g_autoptr(Arena) arena = arena_new();
    size_t chosen = 0;
    for (int64_t left = draw(0, 99); left >= acts[chosen].percent; chosen++)
        left -= acts[chosen].percent;
    acts[chosen].run(arena);
    /* Bursts make requests share an entry. */
    later(USERS, one_in(3) ? draw(0, 3) : draw(0, pace_ms), act, NULL);
}

void workload_flood(void)
{
    g_autoptr(Arena) arena = arena_new();
    size_t chosen = draw(0, G_N_ELEMENTS(acts) - 1);
    flooder = SITE_FLOODER;
    for (unsigned i = 0; i < FLOOD_REQUESTS; i++)
        acts[chosen].run(arena);
    flooder = NULL;
}

const char *workload_submit_small(void)
{
    static char name[16];
    grant_enough();
    g_snprintf(name, sizeof name, "small%u", ++last_name);
    g_autoptr(Arena) arena = arena_new();
    Waka__Chunk *chunk = arena_message(arena, waka__chunk);
    chunk->count = 1;
    chunk->unit = arena_message(arena, waka__resources);
    chunk->unit->procs = 1;
    Waka__Submit job = WAKA__SUBMIT__INIT;
    job.spec = arena_message(arena, waka__job_spec);
    job.spec->name = name;
    job.spec->walltime_s = 1;
    job.script = binary_of_string("900 0");
    arena_append(arena, job.spec, chunks, chunk);
    ask_job("ann", submit, &job);
    return name;
}

static void grant_at_first(void *unused)
{
    grant_a_little();
}

void workload_start(const struct simulated_site *drawn, int64_t until_ms)
{
    site = *drawn;
    ends_ms = until_ms;
    pace_ms = draw(600, 1800);
    g_autoptr(Arena) arena = arena_new();
    reload(arena);
    for (int i = 0; i < 3 && site.has_accounts; i++)
        later(USERS, draw(300, 2000), grant_at_first, NULL);
    later(USERS, 400, act, NULL);
}

void workload_release_all(void)
{
    const unsigned by_hand = WAKA__HOLD__HOLD_USER | WAKA__HOLD__HOLD_BATCH;
    const struct model *model = entry_checks_model();
    grant_enough();
    for_each_job (job, model->jobs) {
        const Waka__JobStatus *status = job->status;
        Waka__JobId id = WAKA__JOB_ID__INIT;
        id.id = job->id;
        if (status->state == WAKA__JOB_STATE__JOB_STATE_COMPLETED)
            continue;
        if (g_str_equal(job->spec->user, SITE_FLOODER)) {
            Waka__Cancel order = WAKA__CANCEL__INIT;
            order.id = job->id;
            ask_job("root", cancel, &order);
            continue;
        }
        if (status->holds & WAKA__HOLD__HOLD_SUSPENSION)
            ask_job("root", resume, &id);
        if (status->holds & by_hand ||
            (status->array && status->array->user_held && status->array->user_held->n_bounds))
            change_hold(job, by_hand, true);
    }
    for (unsigned i = 0; i < model->nodes->len; i++)
        if (model_node_at(model, i)->record->offline)
            put_in_service((char *)model_node_at(model, i)->name, true);
}
