"""A signac-flow project. With no argument it submits its operations, and waits for them."""

import subprocess
import sys
import time
from pathlib import Path

import flow
import signac
from flow.environment import DefaultPBSEnvironment


class Project(flow.FlowProject):
    pass


@Project.post.true("square")
@Project.operation(directives={"omp_num_threads": 1})  # Else its template leaves procs= empty.
def square(job):
    Path("began").touch()
    while not Path("go").exists():
        time.sleep(0.1)
    job.doc.square = job.sp.number**2


def submit():
    subprocess.run([sys.executable, __file__, "submit"], check=True)


if len(sys.argv) > 1:
    Project(environment=DefaultPBSEnvironment).main()
else:
    project = signac.init_project()
    jobs = [project.open_job({"number": number}).init() for number in (1, 2)]
    submit()
    while not Path("go").exists():
        time.sleep(0.1)
    # It must find the first two in qstat's XML, or it would submit them again.
    jobs.append(project.open_job({"number": 3}).init())
    submit()
    while not all("square" in job.doc for job in jobs):
        time.sleep(0.1)
    Path("result").write_text(str(sum(job.doc.square for job in jobs)))
