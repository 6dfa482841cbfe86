"""Reads a recording's call paths."""

import collections
import re

from support import ittprof


def folded(folder, *options, **settings):
    text = ittprof("export", folder, "--format", "folded", "-o", "-", *options, **settings).stdout
    stacks = collections.Counter()
    for line in text.split("\n")[:-1]:
        stack, weight = re.fullmatch(r"(.+) (\d+(?:\.\d+)?)", line).groups()
        stacks[stack] += float(weight) if "." in weight else int(weight)
    return dict(stacks)


class Paths(dict):
    """The weight of each path, which is a tuple of names from the root."""

    def __init__(self, folder, *options):
        super().__init__(
            (tuple(path.split(";")), weight) for path, weight in folded(folder, *options).items()
        )

    def under(self, *names):
        """The weight of the paths that hold all these names."""
        return sum(weight for path, weight in self.items() if set(names) <= set(path))

    def ms(self, *names):
        return self.under(*names) / 1e6
