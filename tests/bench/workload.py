"""Seeded jobs, as lines for flood.c, and the policy of a large site."""
import random

NODE_PROCS = 64
USERS = 1000
HOUR_S = 3600


def user(number):
    return f"u{number % USERS}"


def tiny_jobs(count):
    return ["- 1 1 60\n"] * count


def filling_jobs(nodes):
    """Whole-node jobs of 1 to 16 nodes and 1 to 12 hours, which take every node."""
    draw = random.Random(1)
    jobs = []
    while nodes:
        size = min(draw.randint(1, 16), nodes)
        jobs.append(f"{user(len(jobs))} {size} {NODE_PROCS} {draw.randint(60, 720) * 60}\n")
        nodes -= size
    return jobs


def queued_jobs(count):
    """Whole-node jobs of 1, 2, 4 ... 64 nodes and 10 minutes to 12 hours."""
    draw = random.Random(2)
    return [f"{user(number * USERS // count)} {2 ** draw.randint(0, 6)} {NODE_PROCS} "
            f"{draw.randint(10, 720) * 60}\n" for number in range(count)]


def site_configuration(nodes):
    """Fairshare, limits, depth 32, and 100 reservations that hold a tenth of the nodes."""
    size = nodes // 1000
    pools = [f"SRCFG[pool{number}] PERIOD=INFINITY USERLIST={user(number)},{user(number + 100)} "
             f"HOSTLIST=f[{number * size + 1}-{(number + 1) * size}]" for number in range(100)]
    return "\n".join(["RESERVATIONDEPTH 32", "FSPOLICY DEDICATEDPS", "FSWEIGHT 1",
                      "FSUSERWEIGHT 100",
                      "USERCFG[DEFAULT] FSTARGET=0.1 MAXJOB=200 MAXPROC=16384", *pools, ""])
