"""Makes the libraries of NVIDIA's that this Python's CUDA wheel of PyTorch needs, so that it runs on the simulated driver.

    python link.py TOOLKIT FOLDER

TOOLKIT has the simulated libraries. Run PyTorch with LD_LIBRARY_PATH=FOLDER:TOOLKIT. FOLDER gets:

- CUDA's runtime, from runtime.c. A function that is not written there ends the program, with its name.
- In the same file, each function of NVIDIA's other libraries that is not simulated. It does nothing, and succeeds.
- An empty library for each other name that the wheel asks the loader for.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).parent
NVIDIAS_LIBRARY = re.compile(r"lib(cu|nv|nccl)")
NVIDIAS_FUNCTION = re.compile(r"(__)?cuda|cu(blas|dnn|fft|File|pti|rand|solver|sparse)|nccl|nv(rtc|shmem|tx)")
# What was renamed in some version of the runtime, and kept the arguments that runtime.c reads.
RENAMED = re.compile(r"(cudaGetDeviceProperties|cudaStreamGetCaptureInfo)_v\d")


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def symbols(option: str, files: Iterable[Path]) -> dict[str, str]:
    """Each with its version, which may be empty."""
    lines = output("nm", "--dynamic", "--format=just-symbols", option, *files).split()
    return {name: version for name, _, version in (line.partition("@") for line in lines)}


def stub(name: str) -> str:
    if "cuda" in name[:6]:
        return (
            f'__attribute__((weak)) void {name}(void) {{ errx(1, "the stand-in for CUDA\'s runtime lacks {name}"); }}'
        )
    return f"__attribute__((weak)) int {name}(void) {{ return 0; }}"


def link(path: Path, script: str, *arguments: str | Path) -> None:
    path.with_suffix(".map").write_text(script)
    flags = ["-shared", "-fPIC", "-O2", "-Wall", "-std=gnu11", "-D_GNU_SOURCE", "-fno-optimize-sibling-calls"]
    output("cc", *flags, f"-Wl,-soname,{path.name},--version-script={path.with_suffix('.map')}", "-o", path, *arguments)


def main(toolkit: Path, folder: Path) -> None:
    torch = find_spec("torch")
    assert torch and torch.origin, "PyTorch is not installed"
    wheel = list((Path(torch.origin).parent / "lib").glob("*.so"))
    tables = output("readelf", "--dynamic", *wheel)
    needed = {name for name in re.findall(r"NEEDED.*\[(.*)\]", tables) if NVIDIAS_LIBRARY.match(name)}
    simulated = {name for name in needed if (toolkit / name).exists() and not name.startswith("libcudart")}
    (runtime,) = (name for name in needed if name.startswith("libcudart"))

    wanted = {name: at for name, at in symbols("--undefined-only", wheel).items() if NVIDIAS_FUNCTION.match(name)}
    missing = wanted.keys() - symbols("--defined-only", [toolkit / name for name in simulated]).keys()
    renamed = [match for match in map(RENAMED.fullmatch, missing) if match]
    (folder / "stubs.c").write_text("\n".join(["#include <err.h>", *map(stub, sorted(missing))]))
    versions = "".join(f"{version} {{}};" for version in set(wanted.values()) - {""})

    major = runtime.split(".so.")[1].split(".")[0]
    sources = [HERE / "runtime.c", HERE / "kernels.c", folder / "stubs.c"]
    aliases = [f"-Wl,--defsym={match[0]}={match[1]}" for match in renamed]
    libraries = ["-pthread", "-ldl", "-l:libzstd.so.1", "-l:liblz4.so.1"]
    link(folder / runtime, versions, f"-DMAJOR={major}", "-I", HERE.parent / "include", *sources, *aliases, *libraries)
    for name in needed - simulated - {runtime}:
        link(folder / name, versions, "-x", "c", "/dev/null")


main(*map(Path, sys.argv[1:]))
