/* Reading and writing the files of a cgroup v2 folder. The agent and the PAM module use it too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Sets errno if it fails. A file is missing where the kernel lacks its controller or feature. */
__attribute__((format(printf, 3, 4))) bool cgroup_write(const char *cgroup, const char *file,
                                                        const char *format, ...);

/* For reading; or NULL. */
FILE *cgroup_open(const char *cgroup, const char *file);

/* The number after `key` in a file of such pairs; with an empty key, the file's one number. It is 0
 * if either is missing. */
uint64_t cgroup_number(const char *cgroup, const char *file, const char *key);

/* Calls `visit` with the path of each cgroup directly below. */
void cgroup_each_child(const char *cgroup, void (*visit)(const char *child, void *data),
                       void *data);

/* With those below it. One that holds a process stays. Returns whether it is gone. */
bool cgroup_remove(const char *cgroup);
