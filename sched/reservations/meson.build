sched_sources += files(
  'acl.c',
  'admission.c',
  'holdings.c',
  'requests.c',
  'selector.c',
  'standing.c',
  'task.c',
  'window.c',
)
