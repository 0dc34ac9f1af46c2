unit_tests += [
  ['consensus', files('consensus.c', 'diary.c'), [replication]],
  ['replication', files('replication.c', 'diary.c'), [replication]],
]
