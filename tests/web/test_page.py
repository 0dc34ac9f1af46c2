"""The page, in headless Chromium."""

from selenium.webdriver import ActionChains

from harness import wait_until
from harness.web import web_of

MARKUP = "<img src=x onerror=alert(1)>"
PICTURE = "return document.querySelector('.drawing canvas').toDataURL()"

SCENARIO = """nodes n[1-4] np=8
file waka.cfg
  NODECFG[GLOBAL] GRES=solver:8
  SRCFG[lab] HOSTLIST=n4 STARTTIME=1:00:00 ENDTIME=2:00:00 USERLIST=ann
  BACKFILLPOLICY {policy}
at 0 as ann qsub -N first -l nodes=2:ppn=8,walltime=1:00:00,gres=solver:3
at 0 as bob qsub -N wide -l nodes=3:ppn=8,walltime=1:30:00
at 0 as cy repeat 3 qsub -N '<!--<script>' -l nodes=1:ppn=4,walltime=30:00
at 3h down n1
at 3h30m up n1
"""


def test_a_job_appears_and_starts_across_a_change_of_leader(start_cluster, browser):
    cluster = start_cluster()
    browser.get(cluster.env["WAKA_WEB"])
    browser.wait_for("Nothing is running or planned")
    browser.picture("empty")

    first = cluster.qsub("sleep 600", "-l", "nodes=2:ppn=4,walltime=10:00")
    cluster.qsub("sleep 600", "-N", MARKUP, "-l", "nodes=2:ppn=4,walltime=10:00")
    browser.wait_for("1 job running 1 job waiting")
    canvas = browser.one(".drawing canvas")
    browser.await_frames()
    canvas.send_keys("nn")
    browser.wait_for("with a priority reservation that follows job 1", "aside")
    assert f"Name {MARKUP} State queued" in browser.text("aside")
    assert "Expected start" in browser.text("aside")
    assert browser.execute_script("return document.images.length") == 1

    leader = cluster.leader()
    cluster.kill_replica(leader)
    cluster.run("qdel", first)
    browser.wait_for("State running", "aside")
    browser.wait_for("Live", "header")
    browser.press("Replicas")
    browser.wait_for(f"{leader} ✕ unreachable")

    cluster.kill(*(f"replica-{id}" for id in cluster.replicas()
                   if id != leader and web_of(cluster, id) != cluster.env["WAKA_WEB"]))
    browser.wait_for("may be stale: the cluster has no leader", "[role=alert]")
    browser.picture("stale")
    cluster.restart()
    browser.wait_for("3 of 3 replicas up")
    wait_until(lambda: not browser.text("[role=alert]"), "the warning to go")


def test_every_view_and_the_loss_of_the_replica_that_serves_them(start_cluster, browser):
    cluster = start_cluster(replicas=1, config="FSPOLICY DEDICATEDPS\nUSERCFG[ann] MAXJOB=7\n")
    cluster.run("waka", "nodes", "offline", "n2", "--note", MARKUP)
    cluster.run("setres -n keep -u ann -s now -d 1:00:00 n1")
    cluster.qsub("true", "-h", "-N", MARKUP)
    cluster.run("changeparam RESERVATIONDEPTH 3")
    browser.get(cluster.env["WAKA_WEB"])
    browser.wait_for("1 of 2 nodes in service")
    browser.await_frames()
    canvas = browser.one(".drawing canvas")
    ActionChains(browser).move_to_element_with_offset(
        canvas, -canvas.size["width"] // 2 + 280, 60 - canvas.size["height"] // 2).click().perform()
    browser.wait_for("USER==ann", "aside")
    assert "0 of 4 processors" in browser.text("aside") and "HISTORY" in browser.text("aside")
    browser.picture("reservation")
    browser.press("Close")

    browser.press("Queue")
    browser.wait_for(f"1 1 {MARKUP}", "table")
    browser.press("1")
    browser.wait_for("user hold", "aside")
    browser.press("Nodes")
    browser.wait_for(MARKUP, "main")
    browser.wait_for("✕ offline")
    browser.press("Shares and limits")
    browser.wait_for("DEDICATEDPS")
    browser.fill("User", "ann")
    browser.wait_for("MAXJOB user ann")

    browser.press("Configuration")
    browser.wait_for("needs a token")
    browser.press("Sign in")
    browser.one("#token").send_keys(cluster.run("waka", "token", cluster.directory).stdout)
    browser.wait_for("+RESERVATIONDEPTH 3", "pre")
    browser.press("Dark")
    browser.picture("configuration")

    cluster.kill_replica(1)
    browser.wait_for("does not answer", "[role=alert]")
    assert "Version 2, in force" in browser.text("main")
    cluster.restart()
    browser.wait_for("Live", "header")


def test_two_scenarios_side_by_side_in_one_file(shell, browser):
    for policy in ["FIRSTFIT", "NONE"]:
        (shell.cwd / f"{policy}.scn").write_text(SCENARIO.format(policy=policy))
    shell.run("waka sim --html out.html FIRSTFIT.scn NONE.scn")
    browser.get((shell.cwd / "out.html").as_uri())
    browser.wait_for("FIRSTFIT.scn 5 jobs started")
    browser.picture("scenarios")

    browser.fill("User", "cy")
    assert browser.text("[role=status]") == "3 jobs"
    browser.await_frames()
    canvas = browser.one(".drawing canvas")
    canvas.send_keys("n")
    browser.wait_for("Job 5 Close FIRSTFIT.SCN Name <!--<script>", "aside")
    backfilled, in_order = browser.text("aside").split("NONE.SCN")
    assert "From Mon 1 Mar 00:00:00" in backfilled and "From Mon 1 Mar 02:30:00" in in_order

    pictures = []
    for key in ["x", "+", "]", "\ue011"]:  # Nothing, two zooms, and Home.
        canvas.send_keys(key)
        browser.await_frames()
        pictures.append(browser.execute_script(PICTURE))
    assert [pictures.index(picture) for picture in pictures] == [0, 1, 2, 0]
    assert "or two to compare" in shell.run("waka sim --html x a b c", status=2).stderr
    assert "no/x" in shell.run("waka sim --html no/x NONE.scn", status=1).stderr


def test_a_trace_under_two_policies(shell, browser):
    (shell.cwd / "t.swf").write_text("; MaxProcs: 4\n" + "".join(
        f"{number} {number} -1 {run} {procs} -1 -1 {procs} {run} -1 1 1 1 -1 -1 -1 -1 -1\n"
        for number, (run, procs) in enumerate([(600, 3), (600, 4), (300, 1)], 1)))
    (shell.cwd / "easy.cfg").write_text("BACKFILLPOLICY FIRSTFIT\n")
    (shell.cwd / "fifo.cfg").write_text("BACKFILLPOLICY NONE\n")
    shell.run("waka sim --swf t.swf --config easy.cfg --config fifo.cfg --html out.html")
    browser.get((shell.cwd / "out.html").as_uri())
    browser.wait_for("9 min 59 s longest wait")
    assert "19 min 58 s longest wait" in browser.text()
    runs = browser.execute_script("return [...document.querySelectorAll('body > script')]"
                                  ".map(script => JSON.parse(script.text))")
    assert [[(bar["start_s"] - run["start_s"], bar["end_s"] - run["start_s"])
             for bar in run["bars"] if bar["id"] == "3"] for run in runs] == [
        [(2, 302)], [(1200, 1500)]]
    assert [[jobs for _, jobs in run["waiting"]] for run in runs] == [[1, 0], [1, 2, 1, 0]]
