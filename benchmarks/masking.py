"""Measures the secrets filter on installed packages: what it masks in them, and its speed.

python benchmarks/masking.py django requests textual    # add --show to list each mask's line
"""

import argparse
import importlib.util
import time
from pathlib import Path

from ponder.agents.material.masking import masked, masks_in

SUFFIXES = {".py", ".js", ".ts", ".json", ".yaml", ".yml", ".toml", ".md", ".txt", ".html"}
TEN_MB = 10_000_000


def texts_of(package: str) -> dict[Path, str]:
    spec = None if Path(package).is_dir() else importlib.util.find_spec(package)
    folder = Path(spec.submodule_search_locations[0] if spec else package)
    files = sorted(path for path in folder.rglob("*") if path.suffix in SUFFIXES and path.is_file())
    return {path: path.read_text(errors="replace") for path in files}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="+", help="installed packages, or folders")
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    everything = []
    for package in options.packages:
        texts = texts_of(package)
        changed = [
            (path, before)
            for path, text in texts.items()
            for before, after in zip(text.split("\n"), masked(text).split("\n"), strict=True)
            if before != after and masks_in(after)
        ]
        lines = sum(text.count("\n") for text in texts.values())
        print(f"{package}: {len(changed)} of {lines:,} lines masked, in {len(texts):,} files")
        for path, line in changed if options.show else ():
            print(f"    {path.name}: {line.strip()[:150]}")
        everything += texts.values()
    sample = "".join(everything)
    sample = (sample * (TEN_MB // len(sample) + 1))[:TEN_MB]
    started = time.process_time()
    masked(sample)
    print(f"10 MB of these: {time.process_time() - started:.2f} s of CPU")


if __name__ == "__main__":
    main()
