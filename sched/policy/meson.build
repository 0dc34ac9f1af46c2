sched_sources += files(
  'access.c', 'admit.c', 'bounds.c', 'fairshare.c', 'groups.c', 'limits.c', 'meter.c', 'obstacle.c',
  'prepaid.c', 'placement.c', 'policy.c', 'priority.c', 'quota_set.c', 'quotas.c', 'report_fairshare.c',
  'report_priorities.c', 'report_quota.c', 'requests.c', 'route.c', 'usage.c',
)
