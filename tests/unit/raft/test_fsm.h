/* A state machine for tests. Its state is the first byte of each command, as a string. */
#pragma once

#include "raft/machine.h"

struct test_fsm {
    char text[256];
    uint64_t applied_index;
    unsigned restores, captures;
    struct replication_status status;
};

/* The diary is the machine's `data`. */
struct replication_machine test_fsm_machine(struct test_fsm *test_fsm);

struct receipt {
    unsigned answers;
    enum replication_result result;
    uint64_t index;
};

/* Fills in the receipt that is its `data`. */
replication_done fill_receipt;
