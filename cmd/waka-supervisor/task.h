/* A task: one more process of a job, which its owner starts and hears through a stream. */
#pragma once

/* The caller has become the owner, in the job's environment. Ends with the task's exit status. */
_Noreturn void task_serve(void);
