unit_tests += [
  ['consensus', files('consensus.c', 'test_fsm.c'), [replication]],
  ['replication', files('replication.c', 'test_fsm.c'), [replication]],
]
