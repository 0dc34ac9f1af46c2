/* The daemons' log: one line on standard error for each g_message(), g_warning() or g_printerr().
 *
 * Under the journal a line begins with its priority, as sd-daemon(3) describes; elsewhere with the
 * time and a word. Control characters are escaped, so a message may quote anybody's text. */
#pragma once

void log_start(void);
