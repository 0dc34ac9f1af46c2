/* /api/v1/. Each address is a command of `waka`, run here with --json, so the two cannot differ. */
#pragma once

#include "cmd/wakad/http/http.h"
#include "cmd/wakad/http/porter.h"

#define API_PREFIX "/api/v1/"

struct replica;
struct api;

struct api *api_new(struct replica *replica, struct porter *porter);
void api_free(struct api *api);

/* On a connection's thread, for a path that begins with API_PREFIX. */
struct http_answer api_answer(struct api *api, const struct http_request *request);
