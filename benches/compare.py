#!/usr/bin/env python3
"""Times this library beside CUDA, CUB and PyTorch, prints the tables of docs/performance.md and draws its chart.

It needs nvcc, PyTorch and matplotlib. With --pack it only builds our side, into a folder that needs
no Rust; run that folder's compare.py on the GPU machine.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SIZES = range(16, 29, 2)
CHARTED = ["sum", "cumsum", "sort"]

# Our row, its words, the peer and its row, and the bytes that an element must move through memory.
ROWS = [
    ("saxpy", "The plain, checked `saxpy` kernel", "CUDA", "saxpy", 12),
    ("saxpy-map", "The same by `zip_map_in_place`", "CUDA", "saxpy", 12),
    ("sum", "`sum` of `u32`", "CUB", "sum", 4),
    ("dot", "A fused dot product", "CUB", "dot", 8),
    ("reduce", "`reduce_into` with your operator, in order", "CUB", "reduce", 4),
    ("cumsum", "`cumsum` of `u32`", "CUB", "cumsum", 8),
    ("cumsum-f32", "`cumsum` of `f32`; only ours is repeatable", "CUB", "cumsum-f32", 8),
    ("filter", "`filter`, half kept; only ours downloads the length", "CUB", "filter", 6),
    ("sort", "`sort` of `u32`", "CUB", "sort", 36),
    ("sort-pairs", "`sort_pairs` of `u32`", "CUB", "sort-pairs", 68),
    ("sort-u64", "`sort` of `u64`", "CUB", "sort-u64", 136),
    ("sort-low-entropy", "`sort` of keys with one bit in 16 set", "CUB", "sort-low-entropy", 36),
    ("sort-sorted", "`sort` of sorted keys", "CUB", "sort-sorted", 36),
    ("sort-by", "`sort_by`, against the merge sort", "CUB", "sort-by", 80),
    ("cumsum-multi-pass", "Multi-pass `cumsum`", "CUB", "cumsum", 12),
    ("filter-multi-pass", "Multi-pass `filter`", "CUB", "filter", 10),
    ("sort-multi-pass", "Multi-pass `sort`", "CUB", "sort", 48),
    *[(f"{row}@{log}", f"`{row}` of 2^{log}", "CUB", f"{row}@{log}", None) for log in (20, 24) for row in CHARTED],
    ("sum-square-0", "`sum_axis(0)` of 16384 × 16384", "PyTorch", "sum-square-0", 4),
    ("sum-square-2", "`sum_axis(1)` of the same", "PyTorch", "sum-square-2", 4),
    ("sum-tall-0", "`sum_axis(0)` of 2^26 × 4", "PyTorch", "sum-tall-0", 4),
    ("sum-tall-2", "`sum_axis(1)` of the same", "PyTorch", "sum-tall-2", 5),
    ("sum-wide-0", "`sum_axis(0)` of 4 × 2^26", "PyTorch", "sum-wide-0", 5),
    ("sum-wide-2", "`sum_axis(1)` of the same", "PyTorch", "sum-wide-2", 4),
    ("sum-cube-1", "`sum_axis(1)` of 512 × 1024 × 512", "PyTorch", "sum-cube-1", 4),
    ("sum-cube-02", "`sum_axis([0, 2])` of the same", "PyTorch", "sum-cube-02", 4),
    ("scan-square-0", "`scan_axis(0)` of 16384 × 16384", "PyTorch", "scan-square-0", 8),
    ("scan-square-2", "`scan_axis(1)` of the same", "PyTorch", "scan-square-2", 8),
    ("transpose", "`transpose().collect()` of the same", "PyTorch", "transpose", 8),
    ("transpose-kernel", "The same by a tiled, checked kernel", "PyTorch", "transpose", 8),
    ("copy-view", "A copy of a flattened 4-D view with rows of 256", "Our dense copy", "copy", 8),
    ("launches", "1,000 dependent launches, wall", "CUDA", "launches", None),
    ("launch-and-wait", "One launch and a wait, wall", "CUDA", "launch-and-wait", None),
    ("sum-wall", "`sum()` with its download, wall", "Its device time", None, None),
    ("sort-wall", "`sort()` and a wait, wall", "Its device time", None, None),
    ("upload", "`copy_from_slice` and a wait, wall", "`memcpy`", None, None),
    ("download", "`copy_to_slice`, wall", "`memcpy`", None, None),
    ("to-vec", "`to_vec`, wall", "`Vec::clone`", None, None),
]


def run(command, rows, **variables):
    """The times of each row. Lines that start with # say what ran."""
    environment = {"KA_DEVICE": "vulkan", **os.environ, **variables}
    rows = list(dict.fromkeys(rows))
    times = {}
    with subprocess.Popen([*command, *rows], env=environment, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout:
            print(line, end="", file=sys.stderr)
            if not line.startswith("#"):
                row, *numbers = line.split()
                times[row] = [float(number) for number in numbers]
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return times


def build_ours():
    if (HERE / "speed").is_file():
        return HERE / "speed"
    command = ["cargo", "bench", "--bench", "speed", "--no-run", "--message-format", "json-render-diagnostics"]
    messages = subprocess.run(command, cwd=HERE, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return [path for message in messages if (path := json.loads(message).get("executable"))][-1]


def build_cub(folder):
    if (HERE / "cub").is_file():
        return HERE / "cub"
    subprocess.run(["nvcc", "-O3", "-std=c++17", "-arch=native", HERE / "cub.cu", "-o", folder / "cub"], check=True)
    return folder / "cub"


def print_table(ours, peers):
    limit, ratios = ours["copy"][0] / 8, {}
    print("| Work | Ours, ms | Peer | Peer, ms | Ratio | Of the memory limit |\n|---|---|---|---|---|---|")
    for row, words, peer, peer_row, moved in ROWS:
        time, other = ours[row][0], peers[peer_row][0] if peer_row else ours[row][1]
        ratios[row], share = time / other, f"{moved * limit / time:.0%}" if moved else ""
        digits = max(0, 3 - math.floor(math.log10(other))) if other >= 1 else 4 if other < 0.1 else 3
        print(f"| {words} | {time:.{digits}f} | {peer} | {other:.{digits}f} | {ratios[row]:.2f} | {share} |")
    along_axes = [ratios[row] for row, _, peer, *_ in ROWS if peer == "PyTorch" and row.startswith("sum")]
    print(f"\nThe limit is a copy: {ours['copy'][0]:.3f} ms. `sum_axis`: {statistics.geometric_mean(along_axes):.2f} in geometric mean.")


def draw_chart(ours, peers, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3), layout="constrained")
    for axes, row in zip(figure.subplots(1, len(CHARTED)), CHARTED):
        for times, label, style in [(ours, "kernel-abstractions", "o-"), (peers, "CUB", "s--")]:
            axes.plot(SIZES, [2**log / times[f"{row}@{log}"][0] / 1e6 for log in SIZES], style, label=label, markersize=4)
        axes.set(title=f"{row} of u32", xlabel="log₂ of the length", xticks=SIZES, ylim=0)
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("billion elements a second")
    figure.axes[0].legend()
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pack", type=Path, metavar="FOLDER")
    parser.add_argument("--chart", type=Path, default=Path("throughput.png"), metavar="FILE")
    options, speed = parser.parse_args(), build_ours()
    if options.pack:
        options.pack.mkdir(parents=True, exist_ok=True)
        shutil.copy(speed, options.pack / "speed")
        for name in ["compare.py", "cub.cu", "pytorch.py"]:
            shutil.copy(HERE / name, options.pack)
        return
    charted = [f"{row}@{log}" for row in CHARTED for log in SIZES]
    with tempfile.TemporaryDirectory() as folder:
        ours = run([speed], ["copy", *[row[0] for row in ROWS], *charted])
        peers = {"copy": ours["copy"]}
        peers |= run([build_cub(Path(folder))], [row[3] for row in ROWS if row[2] in ("CUDA", "CUB")] + charted)
        peers |= run([sys.executable, HERE / "pytorch.py"], [row[3] for row in ROWS if row[2] == "PyTorch"])
        # NVIDIA's driver has a cache of its own, which would hide ours.
        caches = {"KA_CACHE": f"{folder}/cache", "__GL_SHADER_DISK_CACHE": "0"}
        cold, warm = (run([speed], ["first-sort@20"], **caches)["first-sort@20"][0] for _ in range(2))
    print_table(ours, peers)
    print(f"A process's first `sort` of 2^20 keys: {cold:.0f} ms with no pipeline cache, and {warm:.0f} ms with one.")
    draw_chart(ours, peers, options.chart)


main()
