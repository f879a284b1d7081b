"""Checks that rewritten PTX assembles, for old and new cards. nvcc and ptxas are PyPI's, and need no GPU."""

import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = Path(sysconfig.get_path("purelib"), "nvidia/cu13/bin")
# Each source with nvcc's options, those that the driver then gives the assembler, and its fetch sites.
BUILDS = [
    ("kinds.cu", "-lineinfo", "", 17),
    ("kinds.cu", "-G", "-g", 20),
    ("ways.cu", "", "", 5),
    ("elsewhere.cu", "-rdc=true", "-c", 1),
]


def check(ptx: Path, options: str, sites: int | None, scratch: Path) -> None:
    command = ["cargo", "run", "--quiet", "--locked", "--example", "rewrite", "--", str(ptx)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=True)
    counts = re.search(r"(\d+) sites, 0 not understood", done.stderr)
    if not counts or int(counts[1]) == 0 or sites not in (None, int(counts[1])):
        sys.exit(f"{ptx.name} should have {sites or 'some'} sites, all understood: {done.stderr}")
    (scratch / "rewritten.ptx").write_text(done.stdout, encoding="utf-8")
    for card in ["sm_75", "sm_90", "sm_120"]:
        subprocess.run([TOOLS / "ptxas", f"-arch={card}", *options.split(), "rewritten.ptx"], cwd=scratch, check=True)
    print(f"{ptx.name}: {counts[1]} sites assemble")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for source, options, assembler_options, sites in BUILDS:
            ptx = scratch / f"{source}{options}.ptx"
            command = [str(TOOLS / "nvcc"), "-w", "-ptx", *options.split(), source, "-o", str(ptx)]
            subprocess.run(command, cwd=ROOT / "tests/programs", check=True)
            check(ptx, assembler_options, sites, scratch)
        check(ROOT / "crates/capture/tests/fixtures/by_hand.ptx", "", 10, scratch)
        # These come from an older compiler.
        for name in ["texture", "requests", "march"]:
            check(ROOT / f"kernels/{name}.ptx", "", None, scratch)


if __name__ == "__main__":
    main()
