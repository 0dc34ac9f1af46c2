/* Hears what the supervisors say of their runs while those go on: see struct notice. */
#pragma once

#include <uv.h>

#include "cmd/waka-agent/spool.h"

struct notices;

typedef void notice_callback(void *data, const struct notice *notice);

struct notices *notices_open(uv_loop_t *loop, const struct spool *spool, notice_callback *heard,
                             void *data, GError **error);

/* The loop must turn once more. */
void notices_close(struct notices *notices);

/* Of a notice that has measurements. It points to `usage`, which is filled in. */
Waka__RunSample notice_sample(const struct notice *notice, Waka__RunUsage *usage);
