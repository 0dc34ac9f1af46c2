/* The leader on a real store, with the log replaced by a call. */
#include "cmd/lib/state/leader.h"

#include "proto/message.h"
#include "sched/model/job.h"
#include "sched/rules/job/storage_limits.h"
#include "store/store.h"
#include "tests/unit/scratch.h"

struct world {
    struct replica_state *state;
    struct leader *leader;
    struct clock_reading now;
    uint64_t term;
    uint64_t index;
    const Waka__Reply *reply; /* The last. */
};

static void elect(struct world *world)
{
    static const Waka__Cluster first = WAKA__CLUSTER__INIT;
    g_clear_pointer(&world->leader, leader_free);
    world->leader =
        leader_new(world->state, ++world->term, &first, (struct leader_hooks){0}, world->now);
}

/* Takes `entry`. */
static bool apply(struct world *world, GBytes *entry)
{
    bool took_effect;
    g_assert_true(state_apply(world->state, ++world->index, g_bytes_get_data(entry, NULL),
                              g_bytes_get_size(entry), &took_effect, NULL));
    g_bytes_unref(entry);
    return took_effect;
}

static void settle(struct world *world)
{
    for (GBytes *entry; (entry = leader_next_entry(world->leader, world->now));) {
        g_assert_true(apply(world, entry));
        leader_entry_applied(world->leader, world->index);
    }
}

static void pass_time(struct world *world, int seconds)
{
    while (seconds--) {
        world->now.wall_s++;
        world->now.steady_ms += 1000;
        settle(world);
    }
}

static void set_up(struct world *world, const void *unused)
{
    world->state = state_open(store_open(scratch_directory(), "id", STORE_SCRATCH, NULL), NULL);
    world->now = (struct clock_reading){1800000000, 5000};
    elect(world);
    settle(world);
}

static void tear_down(struct world *world, const void *unused)
{
    leader_free(world->leader);
    store_close(world->state->store);
    state_free(world->state);
    message_unref(world->reply);
}

static void keep_reply(void *data, const Waka__Reply *reply)
{
    struct world *world = data;
    message_unref(world->reply);
    world->reply = message_copy(reply);
}

static void send_request(struct world *world, const Waka__Caller *caller, Waka__Request *request)
{
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, request, request);
    scoped_message const Waka__Frame *shared_frame = message_copy(&frame);
    scoped_message const Waka__Caller *shared_caller = message_copy(caller);
    g_clear_pointer(&world->reply, message_unref);
    struct pending_request *pending = pending_new(shared_frame, shared_caller, keep_reply, world);
    if (request->noun_case == WAKA__REQUEST__NOUN_NODE &&
        request->node->verb_case == WAKA__NODE_REQUEST__VERB_HEARTBEAT)
        leader_take_heartbeat(world->leader, pending, world->now);
    else
        leader_take_request(world->leader, pending);
}

static void send_write(struct world *world, char *user, int64_t created_s, Waka__Request request)
{
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.origin = WAKA__CALLER__ORIGIN__ORIGIN_REPLICA_HOST;
    caller.user = caller.group = user;
    Waka__RequestId id = WAKA__REQUEST_ID__INIT;
    id.client = "client";
    id.created_s = created_s;
    request.id = &id;
    send_request(world, &caller, &request);
}

static void write_as(struct world *world, char *user, int64_t created_s, Waka__JobRequest *job)
{
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&request, job, job);
    send_write(world, user, created_s, request);
}

static void submit_waiting(struct world *world, char *user, int64_t created_s, int64_t not_before_s,
                           Waka__Dependencies *dependencies)
{
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.name = "job";
    spec.not_before_s = not_before_s;
    Waka__Submit submission = WAKA__SUBMIT__INIT;
    submission.spec = &spec;
    submission.dependencies = dependencies;
    Waka__JobRequest job = WAKA__JOB_REQUEST__INIT;
    oneof_set(&job, submit, &submission);
    write_as(world, user, created_s, &job);
}

static void submit(struct world *world, char *user, int64_t created_s)
{
    submit_waiting(world, user, created_s, 0, NULL);
}

static uint64_t submitted_id(struct world *world, char *user, int64_t created_s)
{
    submit(world, user, created_s);
    settle(world);
    g_assert_cmpstr(world->reply->message, ==, "");
    return world->reply->job->submit->id;
}

static void speak_as_node(struct world *world, bool enrols)
{
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.origin = WAKA__CALLER__ORIGIN__ORIGIN_NODE;
    caller.host = "n1";
    Waka__Resources resources = WAKA__RESOURCES__INIT;
    resources.procs = 1;
    resources.memory_mb = 1;
    Waka__Register enrolment = WAKA__REGISTER__INIT;
    enrolment.resources = &resources;
    enrolment.spool_id = "spool";
    Waka__Heartbeat heartbeat = WAKA__HEARTBEAT__INIT;
    Waka__NodeRequest node = WAKA__NODE_REQUEST__INIT;
    Waka__Request request = WAKA__REQUEST__INIT;
    if (enrols)
        oneof_set(&node, enrol, &enrolment);
    else
        oneof_set(&node, heartbeat, &heartbeat);
    oneof_set(&request, node, &node);
    send_request(world, &caller, &request);
    settle(world);
}

static bool node_is_lost(const struct world *world)
{
    return model_node(world->state->model, "n1")->record->lost;
}

static void nothing_shows_before_its_entry_commits(struct world *world, const void *unused)
{
    submit(world, "ua", world->now.wall_s);
    GBytes *entry = leader_next_entry(world->leader, world->now);
    g_assert_null(world->reply);
    g_assert_null(model_job(world->state->model, 1));

    g_assert_true(apply(world, entry));
    leader_entry_applied(world->leader, world->index);
    g_assert_cmpuint(world->reply->job->submit->id, ==, 1);
    g_assert_nonnull(model_job(world->state->model, 1));
}

static void a_retry_at_the_next_leader_takes_effect_once(struct world *world, const void *unused)
{
    submit(world, "ua", world->now.wall_s);
    g_assert_true(apply(world, leader_next_entry(world->leader, world->now)));
    elect(world);
    g_assert_cmpint(world->reply->status, ==, WAKA__STATUS__STATUS_INTERRUPTED);

    g_assert_cmpuint(submitted_id(world, "ua", world->now.wall_s), ==, 1);
    g_assert_cmpuint(submitted_id(world, "ub", world->now.wall_s), ==, 2);
}

static void an_overtaken_leaders_entry_does_nothing(struct world *world, const void *unused)
{
    submit(world, "ua", world->now.wall_s);
    GBytes *late = leader_next_entry(world->leader, world->now);
    elect(world);
    g_assert_cmpuint(submitted_id(world, "ub", world->now.wall_s), ==, 1);
    g_assert_false(apply(world, late));
    g_assert_cmpstr(model_job(world->state->model, 1)->spec->user, ==, "ub");
}

static void an_expired_reply_stays_unknown_if_the_clock_goes_back(struct world *world,
                                                                  const void *unused)
{
    int64_t first_s = world->now.wall_s;
    submitted_id(world, "ua", first_s);
    pass_time(world, 600);
    g_assert_cmpuint(submitted_id(world, "ua", first_s), ==, 1);
    pass_time(world, 1);
    submitted_id(world, "ub", world->now.wall_s);

    world->now.wall_s = first_s + 1;
    submit(world, "ua", first_s);
    settle(world);
    g_assert_cmpint(world->reply->status, ==, WAKA__STATUS__STATUS_OUTCOME_UNKNOWN);
    g_assert_null(model_job(world->state->model, 3));
}

/* Format 1 left such stores: replies had been dropped up to a time that is yet to come. */
static void a_store_that_was_written_in_the_future_heals(struct world *world, const void *unused)
{
    ((Waka__Cluster *)world->state->model->cluster)->format = 1;
    int64_t true_s = world->now.wall_s;
    world->now.wall_s += 86400;
    submitted_id(world, "ua", world->now.wall_s);
    world->now.wall_s += 660;
    submitted_id(world, "ua", world->now.wall_s);
    g_assert_cmpint(world->state->model->cluster->replies_from_s, >, true_s);

    world->now.wall_s = true_s;
    elect(world);
    g_assert_cmpuint(submitted_id(world, "ub", true_s), ==, 3);
    pass_time(world, 5);
    g_assert_cmpuint(submitted_id(world, "uc", true_s + 2), ==, 4);

    g_assert_cmpint(model_job(world->state->model, 1)->spec->submitted_s, ==, true_s + 86400);
    world->now.is_certain = true;
    settle(world);
    g_assert_cmpint(model_job(world->state->model, 1)->spec->submitted_s, ==, true_s + 5);
}

static void a_retry_gets_its_reply_from_a_leader_that_is_behind(struct world *world,
                                                                const void *unused)
{
    int64_t first_s = world->now.wall_s;
    submitted_id(world, "ua", first_s);
    world->now.wall_s -= 700;
    g_assert_cmpuint(submitted_id(world, "ua", first_s), ==, 1);
    submit(world, "ub", first_s);
    settle(world);
    g_assert_cmpint(world->reply->status, ==, WAKA__STATUS__STATUS_OUTCOME_UNKNOWN);
}

static void a_start_time_comes_again_if_the_clock_goes_back(struct world *world, const void *unused)
{
    Waka__Condition condition = WAKA__CONDITION__INIT;
    condition.kind = WAKA__CONDITION__KIND__KIND_ENDED;
    condition.job = submitted_id(world, "ua", world->now.wall_s);
    Waka__Dependencies dependencies = WAKA__DEPENDENCIES__INIT;
    dependencies.n_after = 1;
    dependencies.after = (Waka__Condition *[]){&condition};
    submit_waiting(world, "ua", world->now.wall_s + 1, world->now.wall_s, &dependencies);
    settle(world);

    world->now.wall_s -= 5;
    Waka__Cancel cancel = WAKA__CANCEL__INIT;
    cancel.id = condition.job;
    Waka__JobRequest job = WAKA__JOB_REQUEST__INIT;
    oneof_set(&job, cancel, &cancel);
    write_as(world, "ua", world->now.wall_s, &job);
    pass_time(world, 4);
    const struct model *model = world->state->model;
    g_assert_cmpuint(model_job(model, 2)->status->holds, ==, WAKA__HOLD__HOLD_START_TIME);
    pass_time(world, 1);
    g_assert_cmpuint(model_job(model, 2)->status->holds, ==, 0);
}

static void a_node_is_lost_after_five_silent_minutes(struct world *world, const void *unused)
{
    speak_as_node(world, true);
    const struct node *node = model_node_at(world->state->model, 0);
    pass_time(world, 10);
    g_assert_false(node->record->silent);
    pass_time(world, 190);
    g_assert_true(node->record->silent);
    speak_as_node(world, false);
    g_assert_false(node->record->silent);

    uint64_t index = world->index;
    speak_as_node(world, false);
    g_assert_cmpint(world->reply->status, ==, WAKA__STATUS__STATUS_OK);
    g_assert_cmpuint(world->index, ==, index);

    pass_time(world, 300);
    g_assert_false(node_is_lost(world));
    pass_time(world, 1);
    g_assert_true(node_is_lost(world));
    speak_as_node(world, false);
    g_assert_cmpint(world->reply->status, ==, WAKA__STATUS__STATUS_WRONG_STATE);
}

static void a_new_or_paused_leader_gives_grace(struct world *world, const void *unused)
{
    speak_as_node(world, true);
    pass_time(world, 299);
    elect(world);
    pass_time(world, 299);
    world->now.steady_ms += 3600000;
    pass_time(world, 299);
    g_assert_false(node_is_lost(world));
}

static void assert_queue_is_full(struct world *world, char *user, const char *words)
{
    submit(world, user, ++world->now.wall_s);
    settle(world);
    g_assert_cmpint(world->reply->status, ==, WAKA__STATUS__STATUS_QUEUE_FULL);
    g_assert_nonnull(strstr(world->reply->message, words));
}

static void pretend_to_hold(struct world *world, char *user, int jobs, uint32_t bytes_each)
{
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.user = user;
    spec.blob_bytes = bytes_each;
    scoped_message const Waka__JobSpec *shared = message_copy(&spec);
    tallies_count(world->state->model->tallies, shared, jobs);
}

/* The real amounts would take gigabytes, so the tally is moved to just short of each. */
static void a_user_may_hold_only_so_much(struct world *world, const void *unused)
{
    pretend_to_hold(world, "cat", USER_JOBS_MAX - 1, 0);
    submitted_id(world, "cat", ++world->now.wall_s);
    assert_queue_is_full(world, "cat", "at most 2000000 jobs");
    pretend_to_hold(world, "cat", 1 - USER_JOBS_MAX, 0);

    pretend_to_hold(world, "ann", 1, (USER_JOB_MIB_MAX << 20) - 100000);
    g_autofree char *script = g_strnfill(60000, '#');
    Waka__Submit submission = WAKA__SUBMIT__INIT;
    submission.spec = &(Waka__JobSpec)WAKA__JOB_SPEC__INIT;
    submission.script = binary_of_string(script);
    Waka__JobRequest job = WAKA__JOB_REQUEST__INIT;
    oneof_set(&job, submit, &submission);
    for (const char *variant = "aaab"; *variant; variant++) {
        script[1] = *variant;
        write_as(world, "ann", ++world->now.wall_s, &job);
        settle(world);
        g_assert_cmpstr(world->reply->message, ==, "");
    }
    assert_queue_is_full(world, "ann", "at most 1024 MiB");
    submitted_id(world, "bob", world->now.wall_s);
}

static void a_full_cluster_takes_jobs_only_from_those_with_few(struct world *world,
                                                               const void *unused)
{
    pretend_to_hold(world, "ann", 2, 500 << 20);
    pretend_to_hold(world, "bob", 1, 530 << 20);
    submitted_id(world, "bob", ++world->now.wall_s);
    pretend_to_hold(world, "cat", 1, 10 << 20);
    assert_queue_is_full(world, "bob", "the cluster");
    submitted_id(world, "dan", ++world->now.wall_s);
    pretend_to_hold(world, "eve", 1, 190 << 20);
    assert_queue_is_full(world, "dan", "the cluster");
}

static void a_request_does_not_wait_behind_another_users_flood(struct world *world,
                                                               const void *unused)
{
    for (int i = 0; i < 100; i++)
        submit(world, "ann", world->now.wall_s - i);
    submit(world, "bob", world->now.wall_s);
    settle(world);
    g_assert_cmpstr(model_job(world->state->model, 2)->spec->user, ==, "bob");
}

static void change_setting(struct world *world, int64_t created_s, char *line)
{
    Waka__ChangeParameter change = WAKA__CHANGE_PARAMETER__INIT;
    change.line = line;
    Waka__ConfigRequest config = WAKA__CONFIG_REQUEST__INIT;
    oneof_set(&config, change, &change);
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&request, config, &config);
    send_write(world, "root", created_s, request);
}

static void a_setting_binds_the_next_job_in_its_own_entry(struct world *world, const void *unused)
{
    change_setting(world, world->now.wall_s, "USERCFG[ann] DEFAULT.WCLIMIT=60");
    submit(world, "ann", world->now.wall_s);
    change_setting(world, world->now.wall_s - 1, "USERCFG[ann] DEFAULT.WCLIMIT=120");
    submit(world, "ann", world->now.wall_s - 1);
    uint64_t index = world->index;
    settle(world);
    g_assert_cmpuint(world->index, ==, index + 1);
    g_assert_cmpint(model_job(world->state->model, 1)->spec->walltime_s, ==, 60);
    g_assert_cmpint(model_job(world->state->model, 2)->spec->walltime_s, ==, 120);
}

static Waka__Status remove_first(struct world *world, Waka__Replica *replicas[2])
{
    Waka__ClusterStatus found = WAKA__CLUSTER_STATUS__INIT;
    found.replicas = replicas;
    found.n_replicas = 2;
    Waka__Step step = WAKA__STEP__INIT;
    step.id = replicas[0]->id;
    step.found = &found;
    Waka__ClusterRequest cluster = WAKA__CLUSTER_REQUEST__INIT;
    oneof_set(&cluster, remove, &step);
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&request, cluster, &cluster);
    pass_time(world, 1);
    send_write(world, "root", world->now.wall_s, request);
    settle(world);
    return world->reply->status;
}

static void the_last_replica_with_all_history_stays(struct world *world, const void *unused)
{
    Waka__Replica old = WAKA__REPLICA__INIT;
    old.id = 1;
    old.role = "follower";
    old.votes = true;
    Waka__Replica new = old;
    new.id = 2;
    new.lacks_history = true;
    g_assert_cmpint(remove_first(world, (Waka__Replica *[]){&old, &new}), ==,
                    WAKA__STATUS__STATUS_WRONG_STATE);
    new.lacks_history = false;
    g_assert_cmpint(remove_first(world, (Waka__Replica *[]){&old, &new}), ==,
                    WAKA__STATUS__STATUS_OK);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(test) g_test_add("/leader/" #test, struct world, NULL, set_up, test, tear_down)
    ADD(nothing_shows_before_its_entry_commits);
    ADD(a_retry_at_the_next_leader_takes_effect_once);
    ADD(an_overtaken_leaders_entry_does_nothing);
    ADD(an_expired_reply_stays_unknown_if_the_clock_goes_back);
    ADD(a_store_that_was_written_in_the_future_heals);
    ADD(the_last_replica_with_all_history_stays);
    ADD(a_retry_gets_its_reply_from_a_leader_that_is_behind);
    ADD(a_start_time_comes_again_if_the_clock_goes_back);
    ADD(a_node_is_lost_after_five_silent_minutes);
    ADD(a_new_or_paused_leader_gives_grace);
    ADD(a_user_may_hold_only_so_much);
    ADD(a_full_cluster_takes_jobs_only_from_those_with_few);
    ADD(a_request_does_not_wait_behind_another_users_flood);
    ADD(a_setting_binds_the_next_job_in_its_own_entry);
    return g_test_run();
}
