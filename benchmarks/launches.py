"""Counting the kernels of a compiled program, from its optimised HLO."""

import re

_LAUNCHING = re.compile(r" (fusion|copy|custom-call|sort)\(")


def loops(hlo: str) -> int:
    """Return how many fused loops a CPU program holds. XLA compiles each by itself."""
    return hlo.count(" fusion(")


def count(hlo: str) -> int:
    """Return a GPU's launches: the fusions, copies, sorts and custom calls, times the trip counts around them.

    A loop of unknown length counts once, and a conditional counts its shorter branch, which is the usual one.
    """
    computations = {
        name: (bool(entry), body)
        for entry, name, body in re.findall(r"^(ENTRY )?%(\S+) .*\{\n((?:  .*\n)*)\}", hlo, re.M)
    }

    def launches(name: str) -> int:
        total = 0
        for line in computations[name][1].splitlines():
            if _LAUNCHING.search(line.partition(", metadata=")[0]):
                total += 1
                continue
            called = re.findall(r"(?:body|to_apply|calls|(?:true|false)_computation)=%([\w.-]+)", line)
            for branches in re.findall(r"branch_computations=\{(.*?)\}", line):
                called += re.findall(r"%([\w.-]+)", branches)
            trips = re.search(r'"known_trip_count":\{"n":"(\d+)"', line)
            total += (int(trips[1]) if trips else 1) * min(map(launches, called), default=0)
        return total

    return launches(next(name for name, (is_entry, _) in computations.items() if is_entry))
