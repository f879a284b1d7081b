"""Checks the licence of every crate that can end up in the executable or the wheel, on any system.

A crate that is not offered under MIT or Apache-2.0 must be credited in docs/install.md.
With --notices it prints each crate's licence files instead, to go with an executable that you hand on.
"""

import argparse
import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
OURS = {"MIT", "Apache-2.0"}
# These ask for no more than a notice.
PERMISSIVE = OURS | {"0BSD", "BSD-2-Clause", "BSD-3-Clause", "BSL-1.0", "bzip2-1.0.6", "CC0-1.0", "IJG", "ISC"}
PERMISSIVE |= {"MIT-0", "Unicode-3.0", "Unlicense", "Zlib"}


def is_met(expression: str, accepted: set[str]) -> bool:
    """Evaluates an SPDX expression. An exception after WITH only ever allows more."""
    expression = re.sub(r" WITH [\w.-]+", "", expression).replace("/", " OR ")
    while inner := re.search(r"\(([^()]*)\)", expression):
        expression = expression.replace(inner[0], min(accepted) if is_met(inner[1], accepted) else "unmet")
    return any(all(name.strip() in accepted for name in choice.split(" AND ")) for choice in expression.split(" OR "))


def dependencies() -> list[dict[str, Any]]:
    """The metadata lists every optional crate too, so the tree says which are built."""
    cargo = partial(subprocess.check_output, cwd=ROOT, encoding="utf-8")
    shipped = "--workspace --exclude texelscope-fuzz --all-features --target all --edges no-dev"
    tree = cargo(f"cargo tree --locked --prefix none {shipped}".split())
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    packages = json.loads(cargo("cargo metadata --locked --all-features --format-version 1".split()))["packages"]
    # Only our own packages have no source.
    packages = [package for package in packages if package["source"]]
    return [package for package in packages if (package["name"], "v" + package["version"]) in used]


def print_notices(crates: list[dict[str, Any]]) -> None:
    print((ROOT / "assets/fonts/LICENSE.txt").read_text(encoding="utf-8"))
    for crate in crates:
        print(f"\n==== {crate['name']} {crate['version']} ({crate['license']}) {', '.join(crate['authors'])}\n")
        # Those of any C library that it carries too.
        for path in sorted(Path(crate["manifest_path"]).parent.rglob("*")):
            if path.is_file() and re.match(r"(licen[cs]e|copying|notice)(?!.*\.rs$)", path.name, re.IGNORECASE):
                print(path.read_text(encoding="utf-8", errors="replace"))


def faults(crates: list[dict[str, Any]]) -> list[str]:
    credits, found = (ROOT / "docs/install.md").read_text(encoding="utf-8"), []
    for crate in crates:
        name, licence = crate["name"], crate["license"] or "no stated licence"
        if not is_met(licence, PERMISSIVE):
            found.append(f"{name} is under {licence}, which is not accepted")
        elif not is_met(licence, OURS) and f"`{name}`" not in credits:
            found.append(f"{name} is under {licence}, and docs/install.md does not credit it")
    fonts = (ROOT / "assets/fonts/LICENSE.txt").read_text(encoding="utf-8").replace(" ", "")
    families = {path.name.split("-")[0] for path in (ROOT / "assets/fonts").glob("*.?tf")}
    return found + [f"the font {family} has no licence" for family in families if f"{family},copyright" not in fonts]


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--notices", action="store_true")
    is_notices, crates = options.parse_args().notices, dependencies()
    if is_notices:
        print_notices(crates)
        return 0
    found = faults(crates)
    print("\n".join(found) or f"The licences of {len(crates)} crates and of the fonts are accepted and credited.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
