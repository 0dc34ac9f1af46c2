unit_tests += [
  ['agent-core', files('core.c'), [agent_core]],
  ['agent-devices', files('devices.c'), [agent_host, sched]],
  ['node-rules', files('rules.c'), [sched]],
]
