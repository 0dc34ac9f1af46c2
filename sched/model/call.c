#include "sched/model/call.h"

#include "proto/base/idioms.h"

bool call_require(const struct call *call, enum level level, const char *action, GError **error)
{
    if (call->level >= level) {
        if (call->draft && level > LEVEL_USER)
            call->draft->admin_host = call->caller->host;
        return true;
    }
    if (level_of_user(call->model, call->caller->user) >= level)
        return fail(error, DENIED,
                    "%s needs %s, which counts only on a replica, on a host in ADMINHOSTS or "
                    "with a token; this is %s",
                    action, level_name(level), call->caller->host);
    return fail(error, DENIED, "%s needs %s, which %s does not have", action, level_name(level),
                call->caller->user);
}

bool call_require_format(const struct call *call, uint32_t format, const char *feature,
                         GError **error)
{
    return model_has_format(call->model, format) ||
           fail(error, WRONG_STATE,
                "%s needs format %u, and this cluster has format %u: once every replica is "
                "upgraded, run `waka cluster finalize`",
                feature, format, call->model->cluster->format);
}

const struct job *call_own_job(const struct call *call, uint64_t id, enum level level,
                               const char *action, GError **error)
{
    const struct job *job = model_job(call->model, id);
    if (!job)
        return fail_null(error, NOT_FOUND, "there is no job %s", job_label(id).text);
    bool owned = g_str_equal(job->spec->user, call->caller->user);
    return owned || call_require(call, level, action, error) ? job : NULL;
}

void *call_new_answer(struct call *call, const ProtobufCMessage *noun, const char *verb)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(noun->descriptor, verb);
    return arena_message_of(call->arena, field->descriptor);
}

static char *keep_as_text(struct arena *arena, const char *bytes)
{
    return arena_keep(arena, g_utf8_make_valid(bytes, -1), g_free);
}

void call_warn(struct call *call, const char *format, ...)
{
    g_autofree char *text = format_varargs(format);
    arena_append(call->arena, call->reply, warnings, keep_as_text(call->arena, text));
}

void call_refuse(struct call *call, const GError *error)
{
    call->reply->noun_case = WAKA__REPLY__NOUN__NOT_SET;
    call->reply->status = error_status(error);
    call->reply->message = keep_as_text(call->arena, error->message);
}
