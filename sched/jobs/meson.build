sched_sources += files(
  'alter.c', 'alter_started.c', 'array.c', 'control.c', 'dependencies.c', 'expiry.c', 'fit.c',
  'job.c', 'letter.c', 'listing.c', 'members.c', 'named.c', 'outbox.c', 'outcome.c', 'ranges.c', 'requests.c', 'runs.c',
  'settle.c', 'states.c', 'submit.c', 'validate.c', 'waits.c',
)
