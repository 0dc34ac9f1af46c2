unit_tests += [
  ['meter', files('meter.c'), [sched]],
  ['quota_set', files('quota_set.c'), [sched]],
]
