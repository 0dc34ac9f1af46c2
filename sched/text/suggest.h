/* Finding what a mistyped word was meant to be. */
#pragma once

/* Start from `{.typed = word}`. `nearest` stays NULL until a candidate is near enough. */
struct suggestion {
    const char *typed;
    const char *nearest;
    unsigned distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
