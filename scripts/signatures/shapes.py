"""The size and layout of C types, worked out from their declarations in Rust source."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

WORD = 8
INTEGERS = {
    1: "u8 i8 bool c_char c_schar c_uchar",
    2: "u16 i16 c_short c_ushort",
    4: "u32 i32 c_int c_uint",
    8: "u64 i64 usize isize c_long c_ulong c_longlong c_ulonglong",
}
FLOATS = {4: "f32 c_float", 8: "f64 c_double"}


class UnknownType(Exception):
    pass


@dataclass(frozen=True)
class Shape:
    # "integer", "float", "pointer", "array", "struct", "union", "void", or "any" for what we only pass on.
    kind: str
    size: int
    alignment: int
    # What a pointer leads to, or an array's element. A name, since a struct can lead to itself.
    target: str = ""
    fields: tuple[tuple[int, Shape], ...] = ()

    def __str__(self) -> str:
        return {"void": "nothing", "any": "any integer or pointer"}.get(self.kind, f"{self.kind} of {self.size} bytes")

    def leaves(self, start: int = 0) -> Iterator[tuple[int, Shape]]:
        """The innermost fields, each with its offset."""
        if not self.fields:
            yield start, self
        for offset, field in self.fields:
            yield from field.leaves(start + offset)


SCALARS = {
    name: Shape(kind, size, size)
    for kind, sizes in (("integer", INTEGERS), ("float", FLOATS))
    for size, names in sizes.items()
    for name in names.split()
} | {"()": Shape("void", 0, 1), "c_void": Shape("void", 0, 1), "Any": Shape("any", WORD, WORD)}


def without_comments(source: str) -> str:
    return re.sub(r"//.*", "", source)


def split_list(text: str) -> list[str]:
    """Splits at the commas that are not inside brackets."""
    items, depth = [""], 0
    for letter in text.replace("->", ""):
        depth += (letter in "([<") - (letter in ")]>")
        if letter == "," and depth == 0:
            items.append("")
        else:
            items[-1] += letter
    return [item.strip() for item in items if item.strip()]


def types_in(text: str) -> list[str]:
    """The types of a list of arguments or fields, with or without their names."""
    return [re.sub(r"^(pub(\(\w+\))? )?(\w+: )?", "", item) for item in split_list(re.sub(r"#\[.*\]", "", text))]


class Declarations:
    """The types that some sources declare. Where several declare one name, the first source's last one counts."""

    def __init__(self, sources: list[str]) -> None:
        self.aliases: dict[str, str] = {}
        self.records: dict[str, tuple[str, list[str]]] = {}
        for source in reversed(sources):
            self.aliases |= dict(re.findall(r"(?m)^(?:pub\S* )?type (\w+) = (.*);", source))
            self.aliases |= {new: old for old, new in re.findall(r"pub use self::(\w+) as (\w+);", source)}
            self.aliases |= {name: size for size, name in re.findall(r"repr\((\w+)\)\]\n.*\npub enum (\w+)", source)}
            for kind, name, named, unnamed in re.findall(r"\b(struct|union) (\w+)(?: \{([^}]*)\}|\((.*)\);)", source):
                fields = types_in(named or unnamed)
                if len(fields) == 1 and unnamed and not unnamed.startswith("["):
                    # A set of flags, which is passed as the number that it wraps.
                    self.aliases[name] = fields[0]
                else:
                    self.records[name] = (kind, fields)

    def shape(self, name: str) -> Shape:
        name = re.sub(r"(::)?(\w+::)+", "", name).strip()
        if name in SCALARS:
            return SCALARS[name]
        if pointer := re.fullmatch(r"(?:\*mut |\*const |&mut |&)(.*)|Ptr<(.*)>", name):
            return Shape("pointer", WORD, WORD, pointer[1] or pointer[2])
        if re.match(r"Option<.*\bfn\(", name):
            return Shape("pointer", WORD, WORD, "c_void")
        if array := re.fullmatch(r"\[(.*); (\d+)(?:usize)?\]", name):
            element = self.shape(array[1])
            return Shape("array", element.size * int(array[2]), element.alignment, array[1])
        if name in self.records:
            return self.record(*self.records[name])
        if name in self.aliases:
            return self.shape(self.aliases[name])
        raise UnknownType(name)

    def record(self, kind: str, types: list[str]) -> Shape:
        fields, end, alignment = [], 0, 1
        for field in map(self.shape, types):
            offset = 0 if kind == "union" else round_up(end, field.alignment)
            fields.append((offset, field))
            end, alignment = max(end, offset + field.size), max(alignment, field.alignment)
        return Shape(kind, round_up(end, alignment), alignment, fields=tuple(fields))


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step
