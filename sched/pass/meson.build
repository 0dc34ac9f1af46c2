sched_sources += files(
  'backfill.c', 'commit.c', 'effort.c', 'explain.c', 'failures.c', 'fence.c', 'forecast.c', 'memo.c',
  'order.c', 'outlook.c', 'pass.c', 'place.c', 'plan.c', 'planner.c', 'pool.c', 'preempt.c',
  'requests.c', 'resume.c', 'room.c', 'roster.c', 'search.c', 'shape.c', 'site.c', 'turn.c',
  'visit.c',
)
