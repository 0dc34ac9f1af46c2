/* Writing Prometheus's text format. Every name gets `waka_` before it, and every sample the label
 * `cluster`. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A label whose values the site chooses has at most so many. The rest count under one more. */
#define LABEL_VALUES_MAX 100
#define OTHER_LABEL_VALUE "(other)"

struct exposition {
    GString *text;
    const char *cluster;
    const char *family; /* The one that samples are being added to. */
};

/* Begins a family: a counter if its name ends in `_total`, and else a gauge. */
void exposition_family(struct exposition *out, const char *name, const char *help);

/* `labels` are names and values in turn, as LABELS() makes them; or NULL. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})
void exposition_sample(struct exposition *out, const char *const *labels, uint64_t value);

/* A family of one sample. */
void exposition_metric(struct exposition *out, const char *name, const char *help, uint64_t value);
void exposition_seconds(struct exposition *out, const char *name, const char *help, int64_t ms);

/* A histogram's samples have suffixes, such as `_bucket`. */
void exposition_histogram(struct exposition *out, const char *name, const char *help);
void exposition_part(struct exposition *out, const char *suffix, const char *const *labels,
                     uint64_t value);
