#include "cmd/wakad/ticket.h"

#include "proto/message.h"

struct ticket *ticket_new(const Waka__Frame *frame, const Waka__Caller *caller,
                          void (*deliver)(void *origin, const Waka__Reply *reply), void *origin)
{
    struct ticket *ticket = g_new(struct ticket, 1);
    *ticket = (struct ticket){
        .frame = message_ref(frame),
        .request = frame->request,
        .caller = message_ref(caller),
        .deliver = deliver,
        .origin = origin,
    };
    return ticket;
}

struct ticket *ticket_of_request(Waka__Request *request, const Waka__Caller *caller,
                                 void (*deliver)(void *origin, const Waka__Reply *reply),
                                 void *origin)
{
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, request, request);
    scoped_message const Waka__Frame *shared = message_copy(&frame);
    return ticket_new(shared, caller, deliver, origin);
}

void ticket_answer(struct ticket *ticket, const Waka__Reply *reply)
{
    Waka__Reply addressed = *reply;
    addressed.tag = ticket->request->tag;
    if (ticket->index)
        addressed.index = ticket->index;
    ticket->deliver(ticket->origin, &addressed);

    message_unref(ticket->reply);
    message_unref(ticket->caller);
    message_unref(ticket->frame);
    g_free(ticket);
}

void ticket_refuse(struct ticket *ticket, Waka__Status status, const char *message)
{
    Waka__Reply reply = WAKA__REPLY__INIT;
    reply.status = status;
    reply.message = (char *)message;
    ticket_answer(ticket, &reply);
}

void tickets_refuse(GQueue *tickets, Waka__Status status, const char *message)
{
    for (struct ticket *ticket; (ticket = g_queue_pop_head(tickets));)
        ticket_refuse(ticket, status, message);
}
