unit_tests += [
  ['text', files('text.c'), [sched]],
  ['config', files('config.c'), [sched]],
  ['quota_set', files('quota_set.c'), [sched]],
  ['verdicts', files('verdicts.c'), [sched]],
]
