unit_tests += [
  ['agent-core', files('core.c'), [agent_core]],
  ['node-rules', files('rules.c'), [sched]],
]
