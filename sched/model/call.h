/* One request under evaluation: what a rule is given, and the checks that many rules make. */
#pragma once

#include "proto/error.h"
#include "proto/message.h"
#include "sched/model/draft.h"
#include "sched/model/levels.h"

struct planner;

/* One request under evaluation. */
struct call {
    const Waka__Request *request;
    const Waka__Caller *caller;
    enum level level;
    const struct model *model;
    struct moment moment;
    struct draft *draft;
    struct planner *planner;
    void *prepared; /* What the request's prepare stage made, for its rule; or NULL. */

    /* The reply's noun is in place, so a rule need only say
     *     oneof_set(call->reply->job, list, page);
     * It may point into the model, the request and the arena. */
    Waka__Reply *reply;
    struct arena *arena;
};

/* Puts an empty message for the verb in the reply, and returns it to be filled in. */
#define call_answer(call, noun, verb)                                                              \
    (oneof_set((call)->reply->noun, verb,                                                          \
               call_new_answer(call, &(call)->reply->noun->base, #verb)),                          \
     (call)->reply->noun->verb)
void *call_new_answer(struct call *call, const ProtobufCMessage *noun, const char *verb);

/* For rules whose level depends on what is asked. */
bool call_require(const struct call *call, enum level level, const char *action, GError **error);

/* Refuses `feature`, such as "revoking a replica", until an upgrade has been finalized. */
bool call_require_format(const struct call *call, uint32_t format, const char *feature,
                         GError **error);

void call_warn(struct call *call, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The job, if it exists and the caller owns it or has `level`. */
const struct job *call_own_job(const struct call *call, uint64_t id, enum level level,
                               const char *action, GError **error);

/* Sets the reply's status and message from `error`, and drops its noun. */
void call_refuse(struct call *call, const GError *error);
