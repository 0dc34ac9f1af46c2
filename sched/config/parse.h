/* Parsing a configuration. Parsing never fails: each line gets a verdict in `config->record`
 * (diagnostics.h), and a line with an error is left out.
 *
 *   USERCFG[ann] MAXJOB=4         source.c joins lines and includes, and cuts them into words
 *                                 parse.c finds the key, and blocks.c the settings of `ann`
 *                                 attributes.c has the row for MAXJOB: its type and its field
 *                                 values.c reads `4` as that type, into that field */
#pragma once

#include "sched/config/source.h"

struct config *config_read(const Waka__ConfigFile *main_file, struct includer includer);

/* Fails with every error, one to a line, as `FILE:LINE: why`. */
bool config_is_sound(const struct config *config, GError **error);

/* `FILE:LINE: messages`, and the messages alone. */
char *config_line_format(const Waka__ConfigLine *line);
char *config_line_message(const Waka__ConfigLine *line);
