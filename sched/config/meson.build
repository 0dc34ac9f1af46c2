sched_sources += files(
  'advice.c', 'advice_hosts.c', 'advice_standing.c', 'attributes.c', 'changes.c', 'config.c',
  'describe.c', 'diff.c', 'objections.c', 'objects.c', 'parameters.c', 'parse.c',
  'policy_values.c', 'record.c',
  'rehearsal.c', 'requests.c', 'source.c', 'standing.c', 'table.c', 'values.c', 'versions.c',
)
