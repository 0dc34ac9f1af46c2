"""Fits y = 3x with torch.distributed on processors. Each rank has its own data, so they agree on
the weight only if their gradients meet. It runs under srun alone, or under torchrun."""

import os
import time
from pathlib import Path

import torch
import torch.distributed as distributed

distributed.init_process_group(
    "gloo", rank=int(os.environ.get("RANK", os.environ["SLURM_PROCID"])),
    world_size=int(os.environ.get("WORLD_SIZE", os.environ["SLURM_NTASKS"])))
Path("began").touch()
while not Path("go").exists():
    time.sleep(0.1)

model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1, bias=False))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
# Alone, rank 0 would find 2 and rank 1 would find 4.
x, y = torch.ones(1), torch.tensor([2.0 + 2 * distributed.get_rank()])
for _ in range(60):
    optimizer.zero_grad()
    torch.nn.functional.mse_loss(model(x), y).backward()
    optimizer.step()

nodes = [None] * distributed.get_world_size()
distributed.all_gather_object(nodes, os.environ["SLURMD_NODENAME"])
if distributed.get_rank() == 0:
    Path("result").write_text(f"{model.module.weight.item():.2f} {' '.join(sorted(nodes))}")
