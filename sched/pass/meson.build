sched_sources += files(
  'backfill.c', 'commit.c', 'fence.c', 'forecast.c', 'order.c', 'pass.c', 'place.c', 'plan.c',
  'planner.c', 'preempt.c', 'requests.c', 'resume.c', 'room.c', 'roster.c', 'search.c', 'shape.c',
  'site.c', 'turn.c', 'visit.c',
)
