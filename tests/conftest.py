"""The fixtures, the long suite, the workers, and the last line of the output."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, Cluster, Shell, parallel
from harness.hosts import Network
from harness.profile import hide_login_profile
from harness.shell import SANITIZER_REPORT

LOG_LINES_SHOWN = 60
outcomes = {}


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the long suite instead")
    parser.addoption("--clients", action="store_true", help="run the real clients instead")


def pytest_configure(config):
    if parallel.is_worker(config):
        parallel.take_own_loopback()
    else:
        hide_login_profile()


@pytest.hookimpl(tryfirst=True)  # Before pytest-xdist reads the groups.
def pytest_collection_modifyitems(config, items):
    for suite in ("long", "clients"):
        wanted = config.getoption(suite)
        items[:] = [item for item in items if bool(item.get_closest_marker(suite)) == wanted]
    parallel.arrange(items)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    with parallel.turn_of(item):
        yield


def pytest_runtest_logreport(report):
    if outcomes.get(report.nodeid) != "failed" and (report.when == "call" or not report.passed):
        outcomes[report.nodeid] = report.outcome


def pytest_collectreport(report):
    if not report.passed:
        outcomes[report.nodeid] = report.outcome


def pytest_unconfigure(config):
    if parallel.is_worker(config):
        return
    count = list(outcomes.values()).count
    skipped = f", {count('skipped')} skipped" if count("skipped") else ""
    print(f"{count('passed')} passed, {count('failed')} failed{skipped}")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.failed:
        for cluster in getattr(item, "clusters", []):
            for name, log in cluster.logs().items():
                report.sections.append((name, "\n".join(log.splitlines()[-LOG_LINES_SHOWN:])))


def public_directory():
    """Short enough for a socket's path, and open to the other users that some tests act as."""
    path = Path(tempfile.mkdtemp(prefix="waka-"))
    path.chmod(0o755)
    return path


@pytest.fixture(scope="session")
def prefix():
    """An installed tree of the build in $WAKA_BUILD, by default build/."""
    stage = public_directory()
    subprocess.run(["meson", "install", "-C", BUILD, "--quiet", "--no-rebuild", "--destdir", stage],
                   check=True)
    yield next(stage.rglob("bin/waka")).parents[1]
    shutil.rmtree(stage)


@pytest.fixture
def scratch(monkeypatch):
    """The test's own directory. A sanitizer's report from any process fails the test."""
    path = public_directory()
    reports = path / "sanitizers"
    reports.mkdir()
    reports.chmod(0o1777)
    monkeypatch.setenv("ASAN_OPTIONS", f"log_path={reports}/report")
    monkeypatch.setenv("UBSAN_OPTIONS", f"log_path={reports}/report:print_stacktrace=1")
    # Otherwise GLib's own allocator hides its blocks from the sanitizer.
    monkeypatch.setenv("G_SLICE", "always-malloc")
    monkeypatch.setenv("G_DEBUG", "fatal-criticals")
    yield path
    texts = [report.read_text(errors="replace") for report in reports.iterdir()]
    if not os.environ.get("WAKA_KEEP"):
        shutil.rmtree(path)
    found = [text for text in texts if SANITIZER_REPORT.search(text)]
    assert not found, "\n".join(found)


@pytest.fixture
def shell(prefix, scratch):
    """Runs commands that need no cluster, in an empty directory."""
    (scratch / "home").mkdir()
    return Shell(prefix, scratch / "home")


@pytest.fixture
def start_cluster(prefix, scratch, request):
    """Starts clusters, which stop with the test. `config` is the text of a configuration."""
    clusters = request.node.clusters = []

    def start(replicas=3, nodes=2, procs=4, config=None, env=None, programs=prefix):
        home = scratch / f"home{len(clusters)}"
        home.mkdir()
        cluster = Cluster(programs, home, scratch / f"cluster{len(clusters)}")
        clusters.append(cluster)
        options = ["--replicas", replicas, "--nodes", nodes, "--procs", procs]
        if config is not None:
            (home / "first.cfg").write_text(config)
            options += ["--config", home / "first.cfg"]
        cluster.up(*options, env=env)
        return cluster

    yield start
    for cluster in clusters:
        cluster.down()
    for cluster in clusters:
        for name, log in cluster.logs().items():
            assert not SANITIZER_REPORT.search(log), f"{name}:\n{log}"


@pytest.fixture
def cluster(start_cluster):
    """Three replicas, and nodes n1 and n2 with four processors each."""
    return start_cluster()


@pytest.fixture
def network(scratch, request):
    """Boots hosts made of namespaces, which go with the test."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to make hosts")
    network = Network(scratch)
    request.node.clusters = [network]
    yield network
    network.close()
