#!/usr/bin/env python3
"""Shows how the cost of compiling grows with the code, in rustc and at the first launch.

    benches/compile/run.py                               # every shape: check, build and launch
    benches/compile/run.py statements ifs --steps check,release
    benches/compile/run.py loops --steps launch --sizes 8,12
    benches/compile/run.py algorithms --steps release    # a program that calls a dozen algorithms

Times are CPU seconds, user and system, so other work on the machine matters little. Memory is the peak of
the largest process. The library is built beforehand. `launch` is a whole run of the debug build, which
checks its results, on the device that KA_DEVICE names, or else on `cpu`.
"""

import argparse
import functools
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

sys.dont_write_bytecode = True
from shapes import SHAPES, Shape

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SCRATCH = ROOT / "target" / "compile-bench"
# What cargo passes to rustc for `check`, `build` and `build --release`, with its default profiles.
RUSTC = {
    "check": ["--emit=metadata", "-Cincremental=cache"],
    "build": ["-Cdebuginfo=2", "-Cembed-bitcode=no", "-Cincremental=cache", "-odebug"],
    "release": ["-Copt-level=3", "-Cstrip=debuginfo", "-Cembed-bitcode=no", "-orelease"],
}
ALGORITHMS = Shape("algorithms", lambda _: (HERE / "algorithms.rs").read_text(), (1,))


@dataclass
class Cost:
    seconds: float
    megabytes: float
    failure: str | None

    def __str__(self):
        return f"{self.seconds:7.2f} s {self.megabytes:5.0f} MB"


def measure(command, timeout, gigabytes):
    """Runs a command under both limits, and kills all that it started if time runs out."""

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (gigabytes << 30, gigabytes << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (timeout, timeout + 1))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    environment = {"KA_DEVICE": "cpu", **os.environ}
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(
            command, cwd=SCRATCH, env=environment, stdout=log, stderr=log, preexec_fn=limit, start_new_session=True
        )
        # The limit on CPU time does not end a process that waits.
        watchdog = threading.Timer(10 * timeout, os.killpg, [child.pid, signal.SIGKILL])
        watchdog.daemon = True
        watchdog.start()
        _, status, usage = os.wait4(child.pid, 0)
        watchdog.cancel()
        log.seek(0)
        output = [line for line in log.read().splitlines() if line.strip()]
    failure = None
    if os.WIFSIGNALED(status):
        failure = " ".join([signal.strsignal(os.WTERMSIG(status)), *output[-1:]])
    elif status != 0:
        failure = next((line for line in output if line.lower().startswith("error")), " ".join(output[:2]))
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, failure)


@functools.cache
def library(is_release):
    """Builds the library, and gives the arguments with which rustc finds it."""
    profile = ["--release"] if is_release else ["--workspace", "--all-features"]
    subprocess.run(["cargo", "build", "--quiet", "--lib", *profile], cwd=ROOT, check=True)
    folder = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / ("release" if is_release else "debug")
    return [f"-Ldependency={folder}/deps", f"--extern=ka={folder}/libka.rlib"]


def compile_afresh(step):
    shutil.rmtree(SCRATCH / "cache", ignore_errors=True)
    command = ["rustc", "--edition=2024", "main.rs", *RUSTC[step], *library(step == "release")]
    return measure(command, timeout=300, gigabytes=8)


def costs(source, steps, timeout):
    """The cost of each step for one program."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    (SCRATCH / "main.rs").write_text(source)
    needed = [step for step in RUSTC if step in steps or (step == "build" and "launch" in steps)]
    found = {step: compile_afresh(step) for step in needed}
    if "launch" in steps:
        built = found["build"]
        found["launch"] = built if built.failure else measure(["./debug"], timeout, gigabytes=2)
    return found


def report(shape, sizes, steps, timeout):
    results = [costs(shape.source(size), steps, timeout) for size in sizes]
    for step in steps:
        row = [result[step] for result in results]
        cells = [f"{size:5}: {cost}" for size, cost in zip(sizes, row)]
        if len(row) > 1:
            first, last = row[0], row[-1]
            cells.append(f"time x{last.seconds / first.seconds:<5.1f} memory x{last.megabytes / first.megabytes:.1f}")
        print(f"{shape.name:15} {step:8}", "   ".join(cells), flush=True)
        for size, cost in zip(sizes, row):
            if cost.failure:
                print(f"{'':24} {size:5}: {cost.failure[:300]}", flush=True)


def main():
    shapes = {shape.name: shape for shape in [*SHAPES, ALGORITHMS]}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", help=f"some of: {', '.join(shapes)}")
    parser.add_argument("--steps", default="check,build,launch", help="some of: check, build, release, launch")
    parser.add_argument("--sizes", type=lambda text: [int(size) for size in text.split(",")], help="in place of n,10n")
    parser.add_argument("--timeout", type=int, default=20, help="CPU seconds for a launch")
    options = parser.parse_args()
    steps = options.steps.split(",")
    if unknown := (set(options.shapes) - set(shapes)) | (set(steps) - {*RUSTC, "launch"}):
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    for name in options.shapes or shapes:
        report(shapes[name], options.sizes or shapes[name].sizes, steps, options.timeout)


if __name__ == "__main__":
    main()
