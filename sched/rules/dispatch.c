#include "sched/rules/dispatch.h"

#include "sched/lifecycle/propagate.h"
#include "sched/model/plain_ids.h"
#include "sched/pass/planner.h"

static const struct rule *const rules_of_noun[] = {
    [NOUN(JOB)] = job_rules,
    [NOUN(NODE)] = node_rules,
    [NOUN(RESERVATION)] = reservation_rules,
    [NOUN(CONFIG)] = config_rules,
    [NOUN(QUEUE)] = queue_rules,
    [NOUN(POLICY)] = policy_rules,
    [NOUN(CLUSTER)] = cluster_rules,
    [NOUN(HISTORY)] = history_rules,
    [NOUN(INTEGRITY)] = integrity_rules,
    [NOUN(RECOVERY)] = recovery_rules,
    [NOUN(TRUST)] = trust_rules,
    [NOUN(ACCOUNT)] = account_rules,
    [NOUN(LICENCE)] = licence_rules,
};

/* A noun's first field is one of its verbs, so that tells where the case is kept. */
unsigned verb_of(const Waka__Request *request)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&waka__request__descriptor, request->noun_case);
    if (!field)
        return 0;
    const ProtobufCMessage *noun = G_STRUCT_MEMBER(ProtobufCMessage *, request, field->offset);
    return G_STRUCT_MEMBER(uint32_t, noun, noun->descriptor->fields[0].quantifier_offset);
}

const struct rule *rule_of(const Waka__Request *request)
{
    unsigned verb = verb_of(request);
    for (const struct rule *rule = verb ? rules_of_noun[request->noun_case] : NULL;
         rule && rule->run; rule++)
        if (rule->verb == verb)
            return rule;
    return NULL;
}

/* A noun has the same number in a request and in its reply. */
static void add_noun(struct call *call)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&waka__reply__descriptor, call->request->noun_case);
    call->reply->noun_case = field->id;
    G_STRUCT_MEMBER(void *, call->reply, field->offset) =
        arena_message_of(call->arena, field->descriptor);
}

/* Whether what its verbs call `id` is a job's. */
static bool is_about_jobs(const Waka__Request *request, const struct rule *rule)
{
    Waka__Request__NounCase noun = request->noun_case;
    return rule->kind != RULE_AGENT &&
           (noun == NOUN(JOB) || noun == NOUN(QUEUE) || noun == NOUN(POLICY) ||
            noun == NOUN(NODE) || noun == NOUN(ACCOUNT));
}

static bool run_rule(struct call *call, GError **error)
{
    const struct rule *rule = rule_of(call->request);
    if (!rule)
        return fail(error, UNSUPPORTED, "this server does not know that request");
    if (rule->kind == RULE_QUESTION && !call->planner)
        return fail(error, INVALID, "only the leader can answer that, so it cannot be read stale");

    bool from_node = call->caller->origin == ORIGIN(NODE);
    if (from_node != (rule->kind == RULE_AGENT))
        return fail(error, DENIED, "%s is only for %s", rule->action,
                    from_node ? "users" : "a node's agent");
    if (!call_require(call, rule->level, rule->action, error))
        return false;
    add_noun(call);
    if (is_about_jobs(call->request, rule))
        call->request = plain_ids_resolve_request(call->model, call->arena, call->request);
    return rule->run(call, error);
}

static const Waka__Reply *make_reply(struct call call)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Reply reply = WAKA__REPLY__INIT;
    call.arena = arena;
    call.reply = &reply;
    call.level = level_of_caller(call.model, call.caller);

    g_autoptr(GError) error = NULL;
    if (!run_rule(&call, &error))
        call_refuse(&call, error);
    reply.now_s = call.moment.now_s;
    reply.cluster_name = call.model->cluster->name;
    reply.time_zone = (char *)g_time_zone_get_identifier(call.moment.zone);

    const Waka__Reply *copy = message_copy(&reply);
    g_assert(copy);
    return copy;
}

const Waka__Reply *rules_evaluate(struct draft *draft, const Waka__Caller *caller,
                                  const Waka__Request *request)
{
    jobs_settle(draft);
    struct draft_mark mark = draft_mark(draft);
    draft->actor = caller->user;
    const Waka__Reply *reply = make_reply((struct call){.request = request,
                                                        .caller = caller,
                                                        .model = draft->model,
                                                        .moment = draft->moment,
                                                        .draft = draft,
                                                        .prepared = draft->prepared});
    draft->actor = "";
    draft->admin_host = NULL;
    if (reply->status != WAKA__STATUS__STATUS_OK)
        draft_rewind(draft, mark);
    jobs_settle(draft);
    return reply;
}

const Waka__Reply *rules_preview(const struct model *model, struct moment moment,
                                 const Waka__Caller *caller, const Waka__Request *request,
                                 void *prepared)
{
    return make_reply((struct call){.request = request,
                                    .caller = caller,
                                    .model = model,
                                    .moment = moment,
                                    .prepared = prepared});
}

const Waka__Reply *rules_answer(struct planner *planner, struct moment moment,
                                const Waka__Caller *caller, const Waka__Request *request)
{
    return make_reply((struct call){.request = request,
                                    .caller = caller,
                                    .model = planner_model(planner),
                                    .moment = moment,
                                    .planner = planner});
}
