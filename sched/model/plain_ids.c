#include "sched/model/plain_ids.h"

#include "proto/base/idioms.h"
#include "sched/model/array.h"

/* No other job has a number among an array's, so it is the last one before. */
uint64_t plain_id_resolve(const struct model *model, uint64_t id)
{
    if (job_is_member(id) || id > model->cluster->last_job_id)
        return id;
    GTreeNode *next = jobs_after(model->jobs, id);
    GTreeNode *place = next ? g_tree_node_previous(next) : g_tree_node_last(model->jobs);
    const struct job *array = place ? g_tree_node_value(place) : NULL;
    if (!array || array->id == id || !array->spec || !array->spec->array)
        return id;
    return array_member_of_plain_id(array->spec->array, array->id, id) ?: id;
}

uint64_t plain_id_of_one_job(const struct model *model, uint64_t id)
{
    const struct job *job = model_job(model, id);
    return job && job->spec->array ? array_member_of_plain_id(job->spec->array, id, id) ?: id : id;
}

/* The message in the field of that number, or NULL. */
static ProtobufCMessage *chosen_in(const ProtobufCMessage *message, unsigned number)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(message->descriptor, number);
    return field && field->type == PROTOBUF_C_TYPE_MESSAGE
               ? G_STRUCT_MEMBER(ProtobufCMessage *, message, field->offset)
               : NULL;
}

static ProtobufCMessage *verb_message(const Waka__Request *request)
{
    const ProtobufCMessage *noun = chosen_in(&request->base, request->noun_case);
    if (!noun)
        return NULL;
    return chosen_in(noun,
                     G_STRUCT_MEMBER(uint32_t, noun, noun->descriptor->fields->quantifier_offset));
}

/* Returns whether any id is a member's plain one. Changes them only if `rewrites`. */
static bool resolve_fields(const struct model *model, ProtobufCMessage *verb, bool rewrites)
{
    static const char *const names[] = {"id", "ids", "job", NULL};
    bool has_plain_id = false;
    for (unsigned i = 0; i < verb->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &verb->descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_UINT64 || !g_strv_contains(names, field->name))
            continue;
        bool is_list = field->label == PROTOBUF_C_LABEL_REPEATED;
        uint64_t *ids = is_list ? G_STRUCT_MEMBER(uint64_t *, verb, field->offset)
                                : G_STRUCT_MEMBER_P(verb, field->offset);
        size_t count = is_list ? G_STRUCT_MEMBER(size_t, verb, field->quantifier_offset) : 1;
        for (size_t j = 0; j < MIN(count, JOB_IDS_MAX); j++) {
            uint64_t id = plain_id_resolve(model, ids[j]);
            has_plain_id |= id != ids[j];
            if (rewrites)
                ids[j] = id;
        }
    }
    return has_plain_id;
}

const Waka__Request *plain_ids_resolve_request(const struct model *model, struct arena *arena,
                                               const Waka__Request *request)
{
    ProtobufCMessage *verb = verb_message(request);
    if (!verb || !resolve_fields(model, verb, false))
        return request;
    const Waka__Request *copy = arena_hold(arena, message_copy(request));
    resolve_fields(model, verb_message(copy), true);
    return copy;
}
