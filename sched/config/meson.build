sched_sources += files(
  'attributes.c', 'config.c', 'objects.c', 'parameters.c', 'parse.c', 'policy_values.c', 'record.c',
  'requests.c', 'source.c', 'standing.c', 'table.c', 'values.c',
)
