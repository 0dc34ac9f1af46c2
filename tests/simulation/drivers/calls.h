/* Users' requests. Like the client library, a call tries one replica or agent after another, under
 * one id, until it has a final reply. */
#pragma once

#include "waka.pb-c.h"

/* Copies `request`. The user root is an administrator. */
void call_as(const char *user, const Waka__Request *request);

/* For the replies that agents relay. */
void call_take_reply(void *client, const Waka__Reply *reply);

/* Calls go by way of the first `count` nodes too. */
void calls_use_agents(unsigned count);

/* Goes back to the clock of the users' host, as a new client would. */
void calls_forget_time(void);

unsigned calls_unanswered(void);
