"""Building and installing what is committed, as somebody without the packages would."""

import os
import re
import subprocess

import pytest

from harness import ROOT, Shell
from harness.hosts import USER

pytestmark = pytest.mark.long

# Without debugging information, ccache can reuse objects from one folder in another.
QUICK = ["-Doptimization=0", "-Ddebug=false"]


def run(*words, cwd):
    subprocess.run(words, cwd=cwd, check=True)


@pytest.fixture
def clone(scratch):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    run("git", "clone", "--quiet", ROOT.as_uri(), "waka", cwd=scratch)
    run("meson", "setup", "build", *QUICK, cwd=scratch / "waka")
    return scratch / "waka"


def test_a_fresh_clone_installs_services_that_run_a_job(network, clone, scratch):
    run("meson", "install", "-C", "build", "--quiet", "--destdir", scratch / "stage", cwd=clone)
    [host] = network.boot("solo")
    host.put(scratch / "stage/usr/local", "/usr/local")
    guide = (clone / "docs/admin/install.md").read_text()
    host.run(re.search(r"^meson install -C build\n(.*?)```", guide, re.M | re.S)[1])

    host.run("""waka init hpc --replicas solo --nodes solo
                cp -a hpc/replica-1 /var/lib/waka/replica
                cp -a hpc/agent-solo /var/lib/waka/agent
                systemctl enable --now wakad waka-agent""")
    host.run("waka wait $(echo hostname | qsub -o out)", user=USER)
    assert (network.home / USER / "out").read_text() == "solo\n"


def test_the_tarball_builds_and_runs_a_job(clone, scratch):
    run("meson", "dist", "-C", "build", "--no-tests", "--formats=gztar", cwd=clone)
    [tarball] = (clone / "build/meson-dist").glob("*.tar.gz")
    source = scratch / "unpacked"
    source.mkdir()
    run("tar", "-xf", tarball, "--strip-components=1", cwd=source)
    assert os.access(source / "ops/package", os.X_OK)
    run("meson", "setup", "build", f"--prefix={scratch}/prefix", *QUICK, cwd=source)
    run("meson", "install", "-C", "build", "--quiet", cwd=source)
    run("rm", "-rf", source, clone, cwd=scratch)

    Shell(scratch / "prefix", scratch).run("bash", "-ec", """
        trap 'waka local down cluster' EXIT
        eval "$(waka local up cluster --replicas 1 --nodes 1)"
        waka wait "$(echo 'echo hello' | qsub -o out)" """)
    assert (scratch / "out").read_text() == "hello\n"
