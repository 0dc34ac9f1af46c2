/* /api/v1/. Each address is a command of `waka`, run here with --json, so the two cannot differ. */
#pragma once

#include "cmd/lib/daemon/loop_call.h"
#include "cmd/wakad/http/http.h"

#define API_PREFIX "/api/v1/"

struct replica;
struct api;

/* It lasts as long as the replica's arena. */
struct api *api_new(struct replica *replica, struct loop_call *loop_call);

/* On a connection's thread, for a path that begins with API_PREFIX. */
struct http_answer api_answer(struct api *api, const struct http_request *request);
