/* Reading one line of a scenario, word by word. Keywords are read in any letter case. A function
 * that takes an error says in it what it wanted. */
#pragma once

#include <stdbool.h>

#include "proto/arena.h"
#include "sched/text/moment.h"

struct lexer {
    const char *rest; /* Never begins with a blank. */
    struct arena *arena;
    struct moment start; /* Time 0. */
};

/* "" at the end of the line. */
char *take_word(struct lexer *words);

/* Takes the next word only if it is this one. */
bool take_keyword(struct lexer *words, const char *keyword);

bool take_name(struct lexer *words, const char *what, const char **name, GError **error);
bool take_number(struct lexer *words, uint64_t min, uint64_t max, uint64_t *number, GError **error);
bool take_list(struct lexer *words, char ***names, GError **error);
bool take_span(struct lexer *words, int64_t *span_s, GError **error);
bool take_time(struct lexer *words, int64_t *time_s, GError **error);
bool take_end(const struct lexer *words, GError **error);

/* `2h30m`, for the caller to free. */
char *span_format(int64_t span_s);
