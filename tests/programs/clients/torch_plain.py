"""No ITT in the script: events come from oneDNN and OpenMP underneath PyTorch."""
import torch
from torch import nn

net = nn.Sequential(nn.Conv2d(3, 16, 3), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 30 * 30, 10))
x = torch.randn(16, 3, 32, 32)
for _ in range(10):
    net(x).sum().backward()
