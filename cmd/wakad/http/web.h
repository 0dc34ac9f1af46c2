/* Routes HTTP requests to the page's files, the API and the metrics, and decides who may ask.
 * docs/user/web.md has the rules. */
#pragma once

struct replica;
struct web;

/* An address that cannot be had is only logged: the scheduler matters more than its page. */
struct web *web_start(struct replica *replica);

/* Stops answering. Free it when the loop has ended. */
void web_close(struct web *web);
void web_free(struct web *web);
