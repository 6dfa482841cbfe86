"""Reads a recording's call paths."""

from support import ittprof


class Paths(dict):
    """The weight of each path, which is a tuple of names from the root."""

    def __init__(self, folder, *options):
        text = ittprof("export", folder, "--format", "folded", "-o", "-", *options).stdout
        for path, weight in (line.rsplit(" ", 1) for line in text.splitlines()):
            self[tuple(path.split(";"))] = float(weight)

    def under(self, *names):
        """The weight of the paths that hold all these names."""
        return sum(weight for path, weight in self.items() if set(names) <= set(path))

    def ms(self, *names):
        return self.under(*names) / 1e6
