"""What a header says: which column holds what, and in which unit."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .errors import Unreadable


def words(text: str) -> str:
    """Drop case and punctuation: ' Gyr_X [°/s]' becomes 'gyr x deg s'."""
    text = text.casefold().replace("μ", "u").replace("°", " deg ")
    # An undecodable character stays, or a damaged "µs" would pass for "s".
    return " ".join(re.findall(r"[^\W_]+|\ufffd", text))


class Units(NamedTuple):
    """The units of one quantity. The first is assumed where none is stated."""

    sizes: Mapping[str, float]
    spellings: Mapping[str, str]  # patterns over `words`

    def named(self, text: str) -> str | None:
        return next((unit for unit, pattern in self.spellings.items() if re.fullmatch(pattern, text)), None)


SECOND = r"(s|secs?|seconds?)"
PER_SECOND = rf" ?(per |p)?{SECOND}( ?1)?"
TIME = Units(
    {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9},
    {"s": SECOND} | {f"{p[0]}s": rf"({p}){SECOND}" for p in ("m|milli", "u|micro", "n|nano")},
)
RATE = Units(
    {"rad/s": 1.0, "deg/s": math.pi / 180},
    {"rad/s": rf"rad(ians?)?{PER_SECOND}", "deg/s": rf"dps|deg(rees?)?{PER_SECOND}"},
)


def is_unit(text: str) -> bool:
    return any(units.named(words(text)) for units in (TIME, RATE))


INDEX = re.compile(r"[\[(]\s*(\d+)\s*[\])]")  # as in gyro_rad[0]


def name_and_unit(label: str) -> tuple[str, str]:
    """Split a label into `words`, less any index. A unit is whatever else is in final brackets, or a known suffix."""
    label = INDEX.sub("", label)
    if bracketed := re.fullmatch(r"(.+?)[\[(](.*)[\])]\W*", label):
        return words(bracketed[1]), words(bracketed[2])
    known = "|".join([*TIME.spellings.values(), *RATE.spellings.values()])
    suffixed = re.fullmatch(rf"(.+?) ({known})", words(label))
    return (suffixed[1], suffixed[2]) if suffixed else (words(label), "")


def stated_unit(label: str, units: Units, flag: str) -> str | None:
    """Return the unit in a column's label, or None if it has none."""
    text = name_and_unit(label)[1]
    if text and not units.named(text):
        raise Unreadable(f"column {label!r} has an unknown unit; give {flag}: {' or '.join(units.sizes)}")
    return units.named(text)


def is_euroc(labels: Sequence[str]) -> bool:
    """Return whether these labels of stamps and values are the EuRoC layout's, whose stamps are nanoseconds."""
    stamp, *values = (name_and_unit(label)[0] for label in labels)
    return stamp == "timestamp" and all(re.fullmatch("(q rs|w rs s) [wxyz]", name) for name in values)


def is_counter(label: str) -> bool:
    """Return whether a label says that its column counts samples."""
    name, unit = name_and_unit(label)
    return not TIME.named(unit) and any(re.fullmatch(COUNTER, text) for text in (name, unit))


class Layout(NamedTuple):
    """The columns wanted from a file: the time, if it has one, then one for each axis."""

    quantity: str
    axes: str
    spellings: Sequence[str]  # patterns with {} for the axis, the most telling first
    flag: str
    names: Sequence[str] | None = None  # given with `flag`, in place of the usual spellings

    def named(self, names: Sequence[str] | None) -> "Layout":
        """Return the layout with the columns that its flag gives, if any."""
        return self._replace(names=names[1:] if names and names[0] == NO_TIME else names)

    def positions(self) -> list[int] | None:
        """Return the positions of the wanted columns, if the flag gives them all as numbers."""
        if not self.names or not all(name.isdecimal() for name in self.names):
            return None
        positions = [int(name) - 1 for name in self.names]
        if min(positions) < 0 or len(set(positions)) < len(positions):
            raise Unreadable(f"a column is 0 or is given twice; give {self.usage}")
        return positions

    def candidates(self, labels: Sequence[str]) -> list[list[int]]:
        """Return, for each wanted column, the positions of the labels that could be it."""
        bare = [name_and_unit(label)[0] for label in labels]

        def matching(pattern: str, texts: Sequence[str]) -> list[int]:
            return [i for i, text in enumerate(texts) if re.fullmatch(pattern, text)]

        if self.names:
            whole = [words(label) for label in labels]
            indexed = [" ".join([name, *INDEX.findall(label)]) for name, label in zip(bare, labels, strict=True)]
            return [
                matching(name, whole) or matching(name, indexed) or matching(name, bare)
                for name in map(words, self.names)
            ]
        spelled = [
            [matching(f"(field )?{spelling.format(axis)}( axis)?", bare) for axis in self.axes]
            for spelling in self.spellings
        ]
        time = matching(STAMP, bare) or matching(COUNTER, bare)
        return [time, *max(spelled, key=lambda found: sum(map(bool, found)))]

    def locate(self, labels: Sequence[str]) -> list[int]:
        """Return the position of each wanted column."""
        roles = self.names or ["time", *(f"{self.quantity} {axis}" for axis in self.axes)]
        found = self.candidates(labels)
        if not self.names and not found[0]:  # no time, which a sample rate can stand in for
            roles, found = roles[1:], found[1:]
        for role, positions in zip(roles, found, strict=True):
            if len(positions) != 1:
                problem = "several columns" if positions else "no column"
                among = [labels[i] for i in positions] or list(labels)
                raise Unreadable(f"{problem} for {role!r} among {among}; rename one, or give {self.usage}")
        positions = [position for (position,) in found]
        if len(set(positions)) < len(positions):
            raise Unreadable(f"one column is named twice; give {self.usage}")
        return positions

    @property
    def usage(self) -> str:
        return f"{self.flag} TIME {' '.join(self.axes.upper())}, all as names or all as numbers from 1"


STAMP = r"t|ts|times?|(time ?)?stamps?|seconds|(elapsed|sample) time"
COUNTER = r"((packet|sample|frame) ?)?(counter|count|index|number)|samples?|frames?"
NO_TIME = "-"  # in place of the time's column in a flag
GYRO = Layout(
    "gyro",
    "xyz",
    [
        r"(gyr|gyro|gyroscope|w|w rs s|omega|ω|ang(ular)? ?(vel|velocity|rate)) ?{}",
        r"{}( axis)? ?(gyr|gyro|gyroscope)",
        r"g ?{}",
    ],
    "--imu-columns",
)
# q0 to q3 are left out on purpose: they don't say where the scalar is.
ATTITUDE = Layout(
    "quaternion",
    "wxyz",
    [
        r"(q|q rs|quat|quaternion|orientation|attitude|rot|rotation) ?{}",
        r"{} ?(quat|quaternion|element|component)",
        r"{}",
    ],
    "--reference-columns",
)
