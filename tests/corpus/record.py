#!/usr/bin/env python3
"""Turns what `tests/gpu/check.py --keep FOLDER` has kept into the corpus's streams. README.md has the steps."""

import argparse
import json
import lzma
import re
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
HERE = Path(__file__).resolve().parent
# A pause is noted once this much time has passed. More would only make the streams larger.
SECONDS_BETWEEN_NOTES = 0.05
# Enough of a site's innermost frames to tell its role.
ROLE_FRAMES = 12
ENDINGS = {"Freed": "free", "Collected": "collect", "Reclaimed": "reclaim"}
# A tick is at least twice as long as one of these.
PARTS_OF_A_RUN = 128
SMALLEST_PILE = 32


@dataclass
class Made:
    number: int
    site: int
    born: int


def find_program(name):
    found = [path for folder in (HERE, HERE.parent / "gpu") for path in folder.rglob(f"{name}.*") if is_source(path)]
    if len(found) != 1:
        sys.exit(f"a stream needs one program of its name, and {len(found)} are called {name}")
    return found[0]


def is_source(path):
    return path.suffix in (".py", ".cu")


def trim(site, program, frames):
    """The indexes in `frames` of those that decide the site's role and place."""
    kept = []
    for position, frame in enumerate(site["stack"]):
        is_own = Path(frame["file"] or "").name == program.name
        if frame["file"] or position < ROLE_FRAMES or position == site["place"]:
            module = frame["module"] and ("/corpus/program" if frame["module"].startswith("/tmp/") else frame["module"])
            file = f"/corpus/{program.name}" if is_own else frame["file"]
            file = file and file.replace(str(HERE.parent), "/corpus")
            function = frame["function"] and frame["function"][:120]
            described = {"module": module, "function": function, "file": file, "line": frame["line"], "is_own": is_own}
            kept.append(frames.setdefault(json.dumps(described), len(frames)))
    return kept


class Events:
    """A free names its object by how many were made after it, and a use by its number. Both repeat, and so compress well."""

    def __init__(self, site_of: dict[int, int]) -> None:
        self.site_of = site_of
        self.events: list[Json] = []
        self.live: dict[str, Made] = {}
        self.made = self.moments = 0
        # How many objects each site has.
        self.counts: Counter[int] = Counter()

    def add(self, what: str, words: list[str]) -> None:
        if what == "make" and int(words[1]) in self.site_of:
            self.make(words[0], self.site_of[int(words[1])], int(words[2]))
        elif what in ENDINGS and words[0] in self.live:
            self.end(ENDINGS[what], words[0])
        elif what == "resize" and words[0] in self.live:
            self.events.append({what: [self.made - self.live[words[0]].number, int(words[1])]})
        elif what == "use":
            if numbers := [self.live[key].number for key in words if key in self.live and self.keeps_use(key)]:
                self.events.append({what: numbers})
        elif what == "table" and words[0] in self.live:
            self.events.append({what: self.live[words[0]].number})
        elif what == "fail" and int(words[0]) in self.site_of:
            self.events.append({what: [self.site_of[int(words[0])], int(words[1])]})
        elif what == "work":
            self.moments += int(words[0])
            earlier = self.events.pop()[what] if self.events and what in self.events[-1] else 0
            self.events.append({what: earlier + int(words[0])})
        elif what in ("host", "device"):
            self.events.append({what: int(words[0])})

    def make(self, key: str, site: int, size: int) -> None:
        if key in self.live:  # It was freed by a route that the library does not see.
            self.end("free", key)
        self.made += 1
        self.moments += 1
        self.live[key] = Made(self.made, site, self.moments)
        self.counts[site] += 1
        self.events.append({"make": [site, size]})

    def end(self, ending: str, key: str) -> None:
        made = self.live.pop(key)
        self.counts[made.site] -= 1
        self.events.append({ending: self.made - made.number})

    def keeps_use(self, key: str) -> bool:
        """Nothing so young is watched, unless it is in a pile."""
        made = self.live[key]
        return self.moments - made.born >= self.moments // PARTS_OF_A_RUN or self.counts[made.site] >= SMALLEST_PILE


def events_of(lines: Iterable[str], site_of: dict[int, int]) -> list[Json]:
    events, noted = Events(site_of), 0.0
    for line in lines:
        seconds, what, *words = line.split()
        if float(seconds) - noted >= SECONDS_BETWEEN_NOTES:
            noted = round(float(seconds), 3)
            events.events.append({"at": noted})
        events.add(what, words)
    return events.events


def convert(folder):
    program = find_program(folder.name)
    process = max(json.loads((folder / "processes.json").read_text()), key=lambda process: len(process["sites"]))
    sites, frames = [site for site in process["sites"] if site["kind"] != "call"], {}
    labelled = ((index, re.fullmatch(r"site (\d+)", key)) for index, site in enumerate(sites) for key in site["labels"])
    site_of = {int(match[1]): index for index, match in labelled if match}
    described = [
        {
            "kind": site["kind"],
            # A closed pool's segments are the program's until a report has seen their frames.
            "role": "program" if site["role"] == "segment" and "pool" not in site["labels"] else site["role"],
            "api": site["api"],
            "stack": trim(site, program, frames),
        }
        for site in sites
    ]
    stream = {
        "program": str(program.relative_to(HERE.parent)),
        "exit_status": process["exit_status"],
        "seconds": round(process["seconds"], 3),
        "frames": [json.loads(frame) for frame in frames],
        "sites": described,
        "events": events_of((folder / f"{process['pid']}.events").read_text().splitlines(), site_of),
    }
    text = json.dumps(stream, separators=(",", ":")).replace(f'"{sys.prefix}/', '"/venv/')
    packed = lzma.compress(text.encode())
    (HERE / "streams" / f"{folder.name}.json.xz").write_bytes(packed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kept", type=Path, nargs="+", help="a folder for each program")
    for kept in parser.parse_args().kept:
        convert(kept)
