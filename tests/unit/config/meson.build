unit_tests += [
  ['text', files('text.c'), [sched]],
  ['config', files('config.c'), [sched]],
  ['verdicts', files('verdicts.c'), [sched]],
]
