"""Trains a small convolutional network, with an ITT task around each step and each layer's two passes."""

from collections import OrderedDict

import ittapi
import torch
from torch import nn


def mark(name: str, layer: nn.Module) -> None:
    forward = ittapi.nested_task(f"{name} forward", domain="train")
    backward = ittapi.nested_task(f"{name} backward", domain="train")
    layer.register_forward_pre_hook(lambda *_: forward.begin())
    layer.register_forward_hook(lambda *_: forward.end())
    layer.register_full_backward_pre_hook(lambda *_: backward.begin())
    layer.register_full_backward_hook(lambda *_: backward.end())


model = nn.Sequential(
    OrderedDict(
        stem=nn.Conv2d(3, 32, 3),
        norm=nn.BatchNorm2d(32),
        wide=nn.Conv2d(32, 64, 5),
        pool=nn.MaxPool2d(2),
        narrow=nn.Conv2d(64, 16, 1),
        flatten=nn.Flatten(),
        classify=nn.Linear(16 * 13 * 13, 10),
    )
)
for name, layer in model.named_children():
    mark(name, layer)

images, labels = torch.randn(16, 3, 32, 32, requires_grad=True), torch.randint(10, (16,))
optimizer = torch.optim.SGD(model.parameters(), lr=0.001)
for _ in range(20):
    with ittapi.task("step", domain="train"):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
