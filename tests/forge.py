"""Writes recordings from docs/format.md alone, so that a test can choose every record."""

import ctypes
import struct
import time

FIELDS = "domain name address value variant serial d1 d2 d3 o1 o2 o3 size at at_ns since label".split()
ROOT, PARTIAL, UNSAMPLED = 1, 2, 3
REAL, ADDITION = 1, 2
RUN = 7

XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
XXH3.argtypes, XXH3.restype = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64], ctypes.c_uint64


def check(data, seed=0):
    return struct.pack("<I", XXH3(data, len(data), seed) & 0xFFFFFFFF or 1)


def bits(real):
    """As a record's field holds it."""
    return int.from_bytes(struct.pack("<d", real), "little")


def varint(value):
    value %= 1 << 64
    size = max(1, -(-value.bit_length() // 7))
    if size > 8:
        return b"\0" + value.to_bytes(8, "little")
    return ((value << 1 | 1) << size - 1).to_bytes(size, "little")


def record(kind, delta, data=b"", more=b"", **fields):
    parts = [blob and varint(len(blob)) + blob for blob in (data, more)]
    parts += [varint(fields[name]) if fields.get(name) else b"" for name in FIELDS]
    mask = sum(1 << bit for bit, part in enumerate(parts) if part)
    return bytes([0x10, kind]) + varint(delta) + varint(mask) + b"".join(parts)


class Process:
    """A tick is a nanosecond, and each record comes a millisecond after the one before."""

    def __init__(self, pid=10):
        self.pid, self.tid, self.now, self.next_node = pid, pid, 0, 16
        self.names, self.ids, self.threads = b"", {}, {}

    def add(self, kind, **fields):
        self.now += 1_000_000
        records, last = self.threads.get(self.tid, (b"", 0))
        self.threads[self.tid] = records + record(kind, self.now - last, **fields), self.now

    def string(self, text, kind=2):
        if (kind, text) not in self.ids:
            self.ids[kind, text] = len(self.ids) + 1
            self.names += record(kind, 0, value=len(self.ids), data=text.encode())
        return self.ids[kind, text]

    def begin(self, name, domain="app"):
        self.add(16, domain=self.string(domain, 1), name=self.string(name))

    def end(self):
        self.add(20)

    def nodes(self, addresses, parent=ROOT):
        steps = [after - before for before, after in zip([0, *addresses], addresses)]
        data = b"".join(varint(step << 1 ^ step >> 63) for step in steps)
        self.add(151, value=self.next_node, serial=parent, data=data)
        self.next_node += len(addresses)
        return self.next_node - 1

    def path(self, names, parent=ROOT):
        """Defines a node for each word."""
        for name in names.split(" "):
            self.add(151, value=self.next_node, serial=parent, name=self.string(name))
            parent, self.next_node = self.next_node, self.next_node + 1
        return parent

    def sample(self, node, weight, **fields):
        self.add(152, value=self.path(node) if isinstance(node, str) else node, size=weight, **fields)

    def write(self, folder):
        start = struct.pack("<4Q", RUN, 1, 1, time.time_ns())
        folder.mkdir(exist_ok=True)
        fixed = start + bytes(16)
        (folder / "run").write_bytes(b"ittprofR\1\0\0\0" + check(fixed) + fixed + bytes(24))
        fixed = start + struct.pack("<2Q4i64s", 0, 0, self.pid, 1, -1, 0, b"host")
        file = (b"ittprofP\1\0\0\0" + check(fixed) + fixed).ljust(2432, b"\0")
        chunks = [(0, self.names), *((tid, records) for tid, (records, _) in self.threads.items())]
        for tid, records in chunks:
            room = -(-len(records) // 8) * 8
            fixed = struct.pack("<4I3Q", tid, tid, 0, room, 0, self.now, self.now + 1)
            file += b"chnk" + check(fixed, len(file)) + fixed + struct.pack("<I28x", len(records))
            file += records.ljust(room, b"\0")
        (folder / f"host-{self.pid}-0.events").write_bytes(file)
        return folder


def lose(folder, what, count):
    """Has the one process of a recording count "events" or "samples" as lost."""
    (file,) = folder.glob("*.events")
    data = bytearray(file.read_bytes())
    struct.pack_into("<Q", data, {"events": 320, "samples": 344}[what], count)
    file.write_bytes(data)


def two_processes(out):
    """A recording with tasks, threads and samples, in which each weight is another power of two."""
    first = Process()
    first.add(155, value=250, data=b"timer")
    first.sample("main setup", 1)
    first.begin("step")
    first.sample("main walk walk leaf", 2)
    first.begin("gemm", "lib")
    first.begin("step")
    first.sample("main walk", 4)
    first.end()
    first.sample("main leaf", 8)
    first.end()
    first.sample(first.path("lost", PARTIAL), 16)
    first.sample(UNSAMPLED, 32, variant=ADDITION, label=11)
    first.end()
    creator = first.path("main spawn")
    first.tid = 11
    first.add(154, value=creator)
    first.sample("start leaf", 64)
    creator = first.path("start spawn", creator)
    first.tid = 12
    first.add(154, value=creator)
    first.sample("start leaf", 128)
    first.write(out)
    second = Process(20)
    second.sample("main setup", 256)
    return second.write(out)
