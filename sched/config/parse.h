/* Reading a configuration that may be wrong. A reading never fails: the verdicts on its lines are
 * in `config->record`, and a line with an error is left out. */
#pragma once

#include "sched/config/source.h"

struct config *config_read(const Waka__ConfigFile *main_file, struct includer includer);

/* The first file is the main one, and the others are all that it can include. */
struct config *config_read_files(Waka__ConfigFile *const *files, size_t count);

/* Fails with every error, one to a line, as `FILE:LINE: why`. */
bool config_is_sound(const struct config *config, GError **error);

/* `FILE:LINE: messages`, and the messages alone. */
char *config_line_format(const Waka__ConfigLine *line);
char *config_line_message(const Waka__ConfigLine *line);
