"""`waka sim --swf`, on small traces and on the Parallel Workloads Archive's."""
import gzip

import pytest
from harness import shared_file

KTH = "traces/KTH-SP2-1996-2.swf.gz"
HPC2N = "traces/HPC2N-2002-2.1-cln.swf.gz"
CURIE = "traces/CEA-Curie-2011-2.1-cln.swf.gz"


def record(number, submit, run, procs, estimate, user=1):
    return f"{number} {submit} -1 {run} {procs} -1 -1 {procs} {estimate} -1 1 {user} 1" + " -1" * 5


# Job 13 fits before the blocked job 12, and job 14 would delay it.
SMALL = "\n".join([
    "; MaxProcs: 4", record(11, 0, 100, 3, 100), record(12, 10, 50, 4, 50),
    record(13, 20, 999, 1, 80), record(14, 20, 10, 1, 500, user=2),
    record(15, 30, 0, 1, 10), record(16, 30, 10, 5, 10), record(17, 30, 10, 1, -1), ""])


def write(shell, name, content):
    (shell.cwd / name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("content", [
    SMALL, gzip.compress(SMALL.encode()), "\ufeff" + SMALL.replace("\n", " \r\n\r\n"),
    SMALL.replace(" ", "\t").rstrip()], ids=["plain", "gzip", "windows", "tabs"])
def test_small_trace_is_backfilled(shell, content):
    write(shell, "t.swf", content)
    result = shell.json("waka sim --swf t.swf --starts starts")
    assert (shell.cwd / "starts").read_text() == "11\t0\n12\t100\n13\t20\n14\t150\n"
    assert result["skipped"] == {"no_submit_time": 0, "never_ran": 1, "no_estimate": 1,
                                 "no_size": 0, "too_large": 1}
    [figures] = result["policies"]
    assert figures["mean_wait_s"] == (90 + 130) / 4
    assert figures["mean_bounded_slowdown"] == pytest.approx((1 + 2.8 + 1 + 14) / 4)
    assert figures["utilisation_percent"] == pytest.approx(100 * 590 / 640)


def test_two_policies_are_compared(shell):
    write(shell, "t.swf", SMALL)
    write(shell, "none.cfg", "BACKFILLPOLICY NONE\n")
    write(shell, "limit.cfg", "USERCFG[u1] MAXPROC=3\n")
    command = "waka sim --swf t.swf --config none.cfg --config limit.cfg"
    none, limit = shell.json(command)["policies"]
    assert (none["mean_wait_s"], none["refused"]) == ((90 + 130 + 130) / 4, 0)
    assert (limit["mean_wait_s"], limit["refused"]) == (pytest.approx(80 / 3), 1)
    assert "-69.5%" in shell.run(command).stdout


@pytest.mark.parametrize("content, message", [
    (SMALL + "1 2 3\n", "t.swf:9: a job has 18 numbers"),
    (SMALL.replace(" 999 ", " 9x9 "), "t.swf:4: field 4 is not a number"),
    (SMALL.replace("MaxProcs", "Note"), "--procs"),
    (gzip.compress(SMALL.encode())[:-12], "cut short"),
    ("", "no jobs")], ids=["short", "word", "size", "cut", "empty"])
def test_bad_trace_is_refused(shell, content, message):
    write(shell, "t.swf", content)
    assert message in shell.run("waka sim --swf t.swf", status=2).stderr


def replay(shell, trace, backfill, ppn=1):
    write(shell, "policy.cfg", f"BACKFILLPOLICY {backfill}\n")
    result = shell.json("waka", "sim", "--swf", shared_file(trace), "--ppn", ppn,
                        "--config", "policy.cfg", timeout_s=3600)
    return result["policies"][0]


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize("trace, backfill, expected", [
    (KTH, "FIRSTFIT", "6834.59 92.6877 262194"),
    long(KTH, "NONE", "353776.41 6814.9733 946685"),
    long(HPC2N, "FIRSTFIT", "10800.53 89.0365 1163311"),
    long(HPC2N, "NONE", "15842.49 207.3381 1163260")])
def test_archive_trace_gives_the_reference_figures(shell, trace, backfill, expected):
    figures = replay(shell, trace, backfill)
    shown = "{mean_wait_s:.2f} {mean_bounded_slowdown:.4f} {max_wait_s}".format(**figures)
    assert shown == expected


@pytest.mark.long
@pytest.mark.parametrize("trace, wait_s, slowdown", [(KTH, 5903.69, 69.3936),
                                                     (HPC2N, 10222.04, 83.2072)])
def test_shortest_first_is_close_to_the_reference(shell, trace, wait_s, slowdown):
    figures = replay(shell, trace, "SHORTESTFIRST")
    assert figures["mean_wait_s"] == pytest.approx(wait_s, rel=0.02)
    assert figures["mean_bounded_slowdown"] == pytest.approx(slowdown, rel=0.02)


@pytest.mark.long
def test_curie_on_whole_nodes_is_close_to_the_reference(shell):
    assert replay(shell, CURIE, "FIRSTFIT", 16)["mean_wait_s"] == pytest.approx(1283.76, rel=0.05)


@pytest.mark.parametrize("option", ["--starts", "--html"])
def test_no_file_is_named_dash(shell, option):
    write(shell, "small.swf", SMALL)
    assert "take a file" in shell.run(f"waka sim --swf small.swf {option} -", status=2).stderr
    assert not (shell.cwd / "-").exists()
