/* Where a job starts and writes: from the paths that were typed to absolute ones. */
#pragma once

#include "cmd/lib/submit/submission.h"

option_reader paths_read_input, paths_read_output, paths_read_error; /* `[HOST:]PATH`. */
option_reader paths_read_start_directory, paths_read_work_directory;

/* Keeps a final slash, which says that a directory is meant. */
const char *paths_absolute(struct cli *cli, const char *directory, const char *path);

/* Replaces `~`, `$HOME` and their like. Another variable is refused. */
const char *paths_expand_folder(struct submission *submission, const char *typed, GError **error);

/* After the last option, these set the paths of the job's launch. */
bool paths_finish_directories(struct submission *submission, GError **error);
bool paths_finish_streams(struct submission *submission, GError **error);

/* Makes the folders that -o and -e need, and so is for a job that is really to be sent. */
bool paths_make_folders(const struct submission *submission, GError **error);

/* Fails if the job's output would be written over its script. */
bool paths_check_script(const struct submission *submission, const char *script, GError **error);
