sched_sources += files(
  'control.c', 'expiry.c', 'fit.c', 'job.c', 'listing.c', 'requests.c', 'submit.c', 'validate.c',
)
