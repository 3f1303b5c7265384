"""Times `opihouse train skill` on the demo study, by default and with the full protocol."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import opihouse
from opihouse.demo import create_demo

RUNS = {"default": ([], 30), "full": (["--full"], 300)}


def time_training(study: Path, options: list[str]) -> tuple[float, float]:
    """Wall and CPU seconds of the whole command, its closing build included."""
    before, start = os.times(), time.perf_counter()
    command = [sys.executable, "-m", "opihouse", "train", "skill", str(study), *options]
    subprocess.run(command, check=True, stdout=sys.stderr)
    wall_s, after = time.perf_counter() - start, os.times()
    return wall_s, after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument(
        "--small", action="store_true", help="2 splits and 4 permutations, to try the benchmark"
    )
    parser.add_argument("--study", type=Path, help="a built demo study, to which the runs are added")
    arguments = parser.parse_args()
    size = ["--repeats", "2", "--permutations", "4"] * arguments.small
    with tempfile.TemporaryDirectory() as scratch:
        study = arguments.study or Path(scratch) / "demo"
        if not arguments.study:
            create_demo(study)
            opihouse.build(study, quiet=True)
        times = {name: time_training(study, RUNS[name][0] + size) for name in arguments.runs}
    print("| Run | Wall (s) | CPU (s) | Target (s) |\n|---|---|---|---|")
    for name, (wall_s, cpu_s) in times.items():
        print(f"| {name}{' (small)' * arguments.small} | {wall_s:.1f} | {cpu_s:.1f} | {RUNS[name][1]} |")


if __name__ == "__main__":
    main()
