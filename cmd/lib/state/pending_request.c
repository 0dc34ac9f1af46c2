#include "cmd/lib/state/pending_request.h"

#include "proto/base/idioms.h"

struct pending_request *pending_new(const Waka__Frame *frame, const Waka__Caller *caller,
                                    void (*deliver)(void *origin, const Waka__Reply *reply),
                                    void *origin)
{
    return new_struct(struct pending_request, .holder = message_ref(frame),
                      .request = frame->request, .caller = message_ref(caller), .deliver = deliver,
                      .origin = origin);
}

struct pending_request *pending_of_request(const Waka__Request *request, const Waka__Caller *caller,
                                           void (*deliver)(void *origin, const Waka__Reply *reply),
                                           void *origin)
{
    const Waka__Request *copy = message_copy(request);
    return new_struct(struct pending_request, .holder = copy, .request = copy,
                      .caller = message_ref(caller), .deliver = deliver, .origin = origin);
}

void pending_replace_request(struct pending_request *pending, Waka__Request *request)
{
    pending->request = message_copy(request);
    message_unref(pending->holder);
    pending->holder = pending->request;
}

void pending_answer(struct pending_request *pending, const Waka__Reply *reply)
{
    Waka__Reply addressed = *reply;
    addressed.tag = pending->request->tag;
    if (pending->index)
        addressed.index = pending->index;
    if (pending->deliver)
        pending->deliver(pending->origin, &addressed);

    if (pending->prepared)
        pending->free_prepared(pending->prepared);
    message_unref(pending->reply);
    message_unref(pending->caller);
    message_unref(pending->holder);
    g_free(pending);
}

void pending_refuse(struct pending_request *pending, Waka__Status status, const char *message)
{
    Waka__Reply reply = WAKA__REPLY__INIT;
    reply.status = status;
    reply.message = (char *)message;
    pending_answer(pending, &reply);
}

void pending_refuse_all(GQueue *requests, Waka__Status status, const char *message)
{
    for (struct pending_request *pending; (pending = g_queue_pop_head(requests));)
        pending_refuse(pending, status, message);
}
