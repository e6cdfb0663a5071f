#!/usr/bin/env python3
"""Checks the signatures that the library gives NVIDIA's functions against cudarc's bindings.

The simulated driver is ours too, so no other test would notice a wrong one. cudarc generates its bindings from the
headers of each CUDA release, and is a dependency of the tests already. This reads its source, and every `hooks!` and
`driver!` declaration under src/shim, and compares:

- the number of arguments, and the result;
- each argument's class (integer or pointer, float, or struct) and size. `Any` matches any integer or pointer;
- what a typed pointer leads to. Our struct may stop early, but each number in it must be at a field of that size.

A function that cudarc lacks fails the check, unless NOT_IN_CUDARC lists it. All of those are printed.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from shapes import Declarations, Shape, UnknownType, types_in, without_comments

ROOT = Path(__file__).resolve().parents[2]
LIBRARIES = ["driver", "cublas", "cublaslt", "cudnn", "cufft", "curand", "cusolver", "cusolvermg", "cusparse", "nccl"]
NOT_IN_CUDARC = {
    r"_Z\w+": "C++, where the name spells out the arguments",
    r"TFE_Execute|GetPjrtApi": "TensorFlow's and XLA's",
    r"cufftXt\w+|cublasXt\w+": "from headers that cudarc does not bind",
    r"cuCtx(Create|Destroy)|cuDevicePrimaryCtx(Release|Reset)|cu(Stream|Event)Destroy|cuGraphInstantiate"
    r"|cuStreamBeginCapture(_ptsz)?|cuMemHostRegister|cuIpcOpenMemHandle": "first versions, which the headers hide behind their _v2",
}


@dataclass(frozen=True)
class Function:
    name: str
    arguments: list[str]
    result: str
    types: Declarations


def our_functions() -> Iterator[Function]:
    sources = {path: without_comments(path.read_text()) for path in sorted((ROOT / "src/shim").rglob("*.rs"))}
    # Only aliases and C structs can be in a signature, and another struct may have the same name as one.
    declared = r"(?m)^(?:pub\S* )?type .*;|^#\[repr\(C\)\][^;{]*(?:\{[^}]*\}|.*;)"
    types_of = {path: "\n".join(re.findall(declared, source)) for path, source in sources.items()}
    for path, source in sources.items():
        for macro, block in re.findall(r"(?ms)^(?:\w+::)*(hooks|driver)! \{(.*?)^\}", source):
            types = Declarations([types_of[path], *types_of.values()])
            if macro == "hooks":
                found = re.findall(r"\bfn ([\w\s|]+)\(([^)]*)\)\s*->\s*([^=]+?)(?:,\s+unless [^=]+)?\s*=", block)
                expected = len(re.findall(r"(?m)^    fn ", block))
            else:
                found = [(*parts, "i32") for parts in re.findall(r'= ("[^(]*)\((.*)\);', block)]
                expected = block.count(" = ")
            if not found or len(found) != expected:
                sys.exit(f"{path}: understood {len(found)} of the {expected} declarations in {macro}!")
            for names, arguments, result in found:
                for name in re.findall(r"\w+", names):
                    yield Function(name, types_in(arguments), result, types)


def cudarc_functions() -> dict[str, list[Function]]:
    """A name has several signatures if CUDA's releases differ on it."""
    command = ["cargo", "metadata", "--format-version", "1", "--locked", "--filter-platform", "host-tuple"]
    packages = json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)["packages"]
    folder = next(Path(package["manifest_path"]).parent for package in packages if package["name"] == "cudarc")
    functions: dict[str, list[Function]] = {}
    for library in LIBRARIES:
        source = (folder / "src" / library / "sys/mod.rs").read_text()
        types = Declarations([source])
        for name, arguments, result in re.findall(r"(?m)^pub unsafe fn (\w+)\((.*)\)(?: -> (.*))? \{$", source):
            functions.setdefault(name, []).append(Function(name, types_in(arguments), result or "()", types))
    return functions


def is_same_value(ours: Shape, theirs: Shape) -> bool:
    in_a_register = ("integer", "pointer")
    if ours.kind == "any":
        return theirs.kind in in_a_register
    is_same_class = ours.kind == theirs.kind or (ours.kind in in_a_register and theirs.kind in in_a_register)
    return is_same_class and ours.size == theirs.size


def is_same_target(ours: Shape, theirs: Shape) -> bool:
    if theirs.kind == "void":
        return True
    if ours.kind == "array":
        # A buffer for a string, whose length is another argument, or the bytes of a struct.
        return ours.alignment == theirs.size == 1 or ours.size == theirs.size
    if ours.kind != "struct":
        return is_same_value(ours, theirs)
    numbers = [(offset, field) for offset, field in ours.leaves() if field.kind != "array"]
    return ours.size <= theirs.size and all(
        any(offset == place and is_same_value(field, other) for place, other in theirs.leaves())
        for offset, field in numbers
    )


def differences(ours: Function, theirs: Function) -> Iterator[str]:
    if len(ours.arguments) != len(theirs.arguments):
        yield f"takes {len(theirs.arguments)} arguments, not {len(ours.arguments)}"
        return
    places = [f"argument {number + 1}" for number in range(len(ours.arguments))] + ["the result"]
    for place, our_type, their_type in zip(places, [*ours.arguments, ours.result], [*theirs.arguments, theirs.result]):
        our, their = ours.types.shape(our_type), theirs.types.shape(their_type)
        if not is_same_value(our, their):
            yield f"{place} is {their_type} ({their}), not {our_type} ({our})"
        elif our.kind == "pointer" and (
            their.kind != "pointer"
            or not is_same_target(ours.types.shape(our.target), theirs.types.shape(their.target))
        ):
            yield f"{place} is {their_type}, which does not lead to what {our_type} reads"


def main() -> int:
    reference = cudarc_functions()
    unchecked: dict[str, set[str]] = {reason: set() for reason in NOT_IN_CUDARC.values()}
    checked, errors = 0, []
    for ours in our_functions():
        # cuda.h makes the variant for per-thread streams from the same declaration.
        if signatures := reference.get(ours.name.removesuffix("_ptsz").removesuffix("_ptds")):
            checked += 1
            try:
                errors += [f"{ours.name}: {found}" for theirs in signatures for found in differences(ours, theirs)]
            except UnknownType as name:
                errors.append(f"{ours.name}: cannot work out the type {name}")
        elif reasons := [reason for pattern, reason in NOT_IN_CUDARC.items() if re.fullmatch(pattern, ours.name)]:
            unchecked[reasons[0]].add(ours.name)
        else:
            errors.append(f"{ours.name}: cudarc has no such function; if the name is right, add it to NOT_IN_CUDARC")
    for reason, names in unchecked.items():
        print(f"Not checked ({reason}): {' '.join(sorted(names))}")
    for error in dict.fromkeys(errors):
        print(f"error: {error}", file=sys.stderr)
    print(f"Checked {checked} signatures, and could not check {sum(map(len, unchecked.values()))}.")
    return 0 if checked and not errors else 1


if __name__ == "__main__":
    sys.exit(main())
