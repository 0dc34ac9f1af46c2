/* Requests and replies on the stack. Each wraps a noun's message, which wraps a verb's. */
#pragma once

#include "proto/message.h"
#include "waka.pb-c.h"

/* The message of a verb that has nothing to say. */
extern Waka__Nothing message_nothing;
#define NOTHING (&message_nothing)

/* Declares `name`, a request: `declare_request(request, cluster, status, NOTHING)`. */
#define declare_request(name, noun, verb, message)                                                 \
    Waka__Request name = WAKA__REQUEST__INIT;                                                      \
    envelope_fill(name, waka__##noun##_request__init, noun, verb, message)

/* Likewise a reply. */
#define declare_reply(name, noun, verb, message)                                                   \
    Waka__Reply name = WAKA__REPLY__INIT;                                                          \
    envelope_fill(name, waka__##noun##_reply__init, noun, verb, message)

#define envelope_fill(name, init, noun, verb, message)                                             \
    __typeof__(*(name).noun) name##_noun;                                                          \
    init(&name##_noun);                                                                            \
    oneof_set(&name##_noun, verb, message);                                                        \
    oneof_set(&(name), noun, &name##_noun)
