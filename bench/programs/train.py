"""Trains a small network for so many steps, and prints the median time of a step."""

import statistics
import sys
import time

import torch
from torch import nn

net = nn.Sequential(nn.Conv2d(3, 16, 3), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 30 * 30, 10))
x = torch.randn(16, 3, 32, 32)
times: list[float] = []
for _ in range(int(sys.argv[1])):
    start = time.perf_counter()
    net(x).sum().backward()
    times.append(time.perf_counter() - start)
print("step_us", statistics.median(times) * 1e6)
