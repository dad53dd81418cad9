#!/usr/bin/env python3
"""Times this library beside CUDA, CUB and PyTorch, prints the tables of docs/performance.md and draws its chart.

The part `kernels` needs nvcc, `matmul` PyTorch, `keyed` both, and `speed` also matplotlib.
With --pack it only builds our side,
into a folder that needs no Rust; run that folder's compare.py on the GPU machine.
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
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
# A packed folder keeps its programs here, and none of them is built twice.
PACKED = HERE / "bin"
# Each part, and the benchmark that has our side of it.
PARTS = {"kernels": "kernels", "speed": "speed", "keyed": "speed", "matmul": "speed"}
SIZES = range(16, 29, 2)
CHARTED = ["sum", "cumsum", "sort"]
# These are also given as wall time, for each of the small sizes.
SMALL = ["sum", "cumsum", "filter", "sort", "sort-by"]
SMALL_SIZES = range(16, 25, 2)
FAILURES = []

# A column's title, and the time that it gives or the two whose ratio it is.
KERNEL_COLUMNS = [
    ("Ours, ms", "checked"),
    ("nvcc, ms", "nvcc"),
    ("Ratio", "checked", "nvcc"),
    ("`unchecked`, ms", "unchecked"),
    ("Checked over unchecked", "checked", "unchecked"),
    ("`fast_math`, ms", "fast_math"),
    ("`--use_fast_math`, ms", "fast"),
    ("Ratio", "fast_math", "fast"),
]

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
    ("solver", "Conjugate gradients, with captured scalars, wall", "PyTorch", "solver", None),
    ("solver-broadcast", "The same with broadcast scalars", "PyTorch", "solver", None),
    ("solver-host", "The same with the scalars on the host", "PyTorch", "solver", None),
    ("launches", "1,000 dependent launches, wall", "CUDA", "launches", None),
    ("launch-and-wait", "One launch and a wait, wall", "CUDA", "launch-and-wait", None),
    ("sum-wall", "`sum()` with its download, wall", "Its device time", None, None),
    ("sort-wall", "`sort()` and a wait, wall", "Its device time", None, None),
    ("upload", "`copy_from_slice` and a wait, wall", "`memcpy`", None, None),
    ("download", "`copy_to_slice`, wall", "`memcpy`", None, None),
    ("to-vec", "`to_vec`, wall", "`Vec::clone`", None, None),
]

# Rows of 2^26 elements: ours, its words, and the peer, whose row has the same name.
KEYED_ROWS = [
    *[(f"{row}/{run}", f"`{row.replace('-', '_')}`, runs of {run}", "CUB") for row in ["dedup", "reduce-by-key", "scan-by-key"] for run in [4, 1000]],
    ("merge", "`merge` of two halves", "CUB"),
    ("histogram/256", "`histogram`, 256 bins", "CUB"),
    ("histogram-crowded/256", "The same, all in one bin", "CUB"),
    ("histogram-f32/256", "The same, of spread `f32`", "CUB"),
    ("histogram/65536", "`histogram`, 65,536 bins", "CUB"),
    ("histogram-crowded/65536", "The same, all in one bin", "CUB"),
    ("top-k", "`top_k(100)` of `f32`", "PyTorch"),
    ("median", "`nth_smallest`, the median", "Our `sort`"),
    ("uniform", "`uniform` of `f32`, collected", "PyTorch"),
    ("normal", "`normal` of `f32`, collected", "PyTorch"),
    ("softmax", "Row softmax of 16384 × 4096", "PyTorch"),
    ("page-rank", "20 steps of PageRank, wall", "PyTorch"),
]
SPREADS = {str(length): f"{length:,}" for length in [1, 2, 4, 8, 16, 32, 100, 256, 1000, 4096, 2**16, 2**20, 2**25]}
SPREADS |= {"random": "0 to 2,000", "sparse": "63 empty, then one of 128", "power": "A power law", "half": "Half in one, the rest 8"}

# The order of the factors, and the rows, depth and columns. Each is timed in `f16` and in `f32`.
LARGE_PRODUCTS = [f"{order}-4096x4096x4096" for order in ["nn", "nt", "tn", "tt"]] + ["nn-4093x4099x4097", "tt-4093x4099x4097"]
THIN_PRODUCTS = ["nn-16384x16384x1", "tn-16384x16384x1", "nn-16384x16384x8", "nn-4194304x32x32", "nn-4194304x64x8", "tn-32x4194304x32"]
THIN_PRODUCTS += ["nn-2097152x64x64", "nn-1048576x128x128", "nn-16777216x3x3", "nn-16383x16381x1"]


def lines_of(command, **variables):
    """The words of each line that a benchmark prints. Lines that start with # say what ran."""
    environment = {"KA_DEVICE": "vulkan", **os.environ, **variables}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout:
            print(line, end="", file=sys.stderr)
            if not line.startswith("#"):
                yield line.split()
    if child.returncode:
        FAILURES.append(f"{command[0]} ended with status {child.returncode}")


def run(command, rows, **variables):
    """The numbers of each row."""
    lines = lines_of([*command, *dict.fromkeys(rows)], **variables)
    return {row: [float(number) for number in numbers] for row, *numbers in lines}


def build_ours(part):
    if PACKED.is_dir():
        return PACKED / part
    command = ["cargo", "bench", "--bench", part, "--no-run", "--message-format", "json-render-diagnostics"]
    messages = subprocess.run(command, cwd=HERE, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return [path for message in messages if (path := json.loads(message).get("executable"))][-1]


def build_cuda(source, program, *flags):
    if not program.is_file():
        flags = ["-O3", "-std=c++17", "--extended-lambda", "-arch=native", *flags]
        subprocess.run(["nvcc", *flags, HERE / source, "-o", program], check=True)
    return program


def compare_kernels(folder, names, quick):
    """Prints the table of users' kernels. A twin whose checksum differs from ours is a failure."""
    quick = ["--quick"] if quick else []
    with ThreadPoolExecutor() as pool:
        twins = {"nvcc": pool.submit(build_cuda, "kernels/twins.cu", folder / "twins")}
        twins["fast"] = pool.submit(build_cuda, "kernels/twins.cu", folder / "twins-fast", "--use_fast_math")
        ours = {}
        for name, variant, *numbers in lines_of([build_ours("kernels"), *quick, *names]):
            ours.setdefault(name, {})[variant] = [float(number) for number in numbers]
    variants = {variant for row in ours.values() for variant in row}
    peers = {"nvcc": run([twins["nvcc"].result(), *quick], ours)}
    if "fast_math" in variants:
        peers["fast"] = run([twins["fast"].result(), *quick], ours)

    times = {}
    for name, row in ours.items():
        row |= {peer: rows[name] for peer, rows in peers.items() if name in rows}
        _, expected, tolerance = next(iter(row.values()))
        for variant, (_, checksum, *_) in row.items():
            if not abs(checksum - expected) <= tolerance * expected:
                FAILURES.append(f"{name}: the checksum of {variant} is {checksum}, and ours is {expected}")
        times[name] = {variant: numbers[0] for variant, numbers in row.items()}
    print_kernels([column for column in KERNEL_COLUMNS if set(column[1:]) <= variants | set(peers)], times)


def print_kernels(columns, times):
    def value(row, time, over=None):
        return row.get(time, math.nan) / (row.get(over, math.nan) if over else 1)

    print("| Kernel |", " | ".join(title for title, *_ in columns), "|\n|---|" + "---|" * len(columns))
    for name, row in times.items():
        cells = [f"{value(row, *parts):.{2 if len(parts) == 2 else 3}f}" for _, *parts in columns]
        print(f"| {name} |", " | ".join(cells), "|")
    for title, summary in [("Geometric mean", statistics.geometric_mean), ("Worst", max)]:
        ratios = [[value(row, *parts) for row in times.values()] if len(parts) == 2 else [] for _, *parts in columns]
        print(f"| **{title}** |", " | ".join(f"**{summary(column):.2f}**" if column else "" for column in ratios), "|")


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


def print_small(ours, peers):
    print("\n| Wall time in µs, ours / CUB's |", " | ".join(f"`{row.replace('-', '_')}`" for row in SMALL), "|")
    print("|---|" + "---|" * len(SMALL))
    for log in SMALL_SIZES:
        cells = [" / ".join(f"{times[f'{row}-wall@{log}'][0] * 1e3:.0f}" for times in (ours, peers)) for row in SMALL]
        print(f"| 2^{log} |", " | ".join(cells), "|")


def draw_chart(ours, peers, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3), layout="constrained")
    for axes, row in zip(figure.subplots(1, len(CHARTED)), CHARTED):
        for times, label, style in [(ours, "kernel-abstractions", "o-"), (peers, "CUB", "s--")]:
            axes.plot(SIZES, [2**log / times[f"{row}-wall@{log}"][0] / 1e6 for log in SIZES], style, label=label, markersize=4)
        axes.set(title=f"{row} of u32, wall time", xlabel="log₂ of the length", xticks=SIZES, ylim=0)
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("billion elements a second")
    figure.axes[0].legend()
    figure.savefig(path, dpi=100)


def compare_speed(folder, chart):
    speed = build_ours("speed")
    cub = build_cuda("cub.cu", folder / "cub")
    sized = [f"{row}-wall@{log}" for row in SMALL for log in SMALL_SIZES]
    sized += [f"{row}-wall@{log}" for row in CHARTED for log in SIZES]
    ours = run([speed], ["copy", *[row[0] for row in ROWS], *sized])
    peers = {"copy": ours["copy"]}
    peers |= run([cub], [row[3] for row in ROWS if row[2] in ("CUDA", "CUB")] + sized)
    peers |= run([sys.executable, HERE / "pytorch.py"], [row[3] for row in ROWS if row[2] == "PyTorch"])
    with tempfile.TemporaryDirectory() as cache:
        # NVIDIA's driver has a cache of its own, which would hide ours.
        caches = {"KA_CACHE": cache, "__GL_SHADER_DISK_CACHE": "0"}
        cold, warm = (run([speed], ["first-sort@20"], **caches)["first-sort@20"][0] for _ in range(2))
    print_table(ours, peers)
    print(f"A process's first `sort` of 2^20 keys: {cold:.0f} ms with no pipeline cache, and {warm:.0f} ms with one.")
    print_small(ours, peers)
    draw_chart(ours, peers, chart)


def compare_keyed(folder):
    def sized(rows):
        return [f"{row}@26" for row in rows]

    def of_peer(name):
        return sized(row for row, _, peer in KEYED_ROWS if peer == name)

    sums, sorts = (sized(f"{row}-segments/{spread}" for spread in SPREADS) for row in ["sum", "sort"])
    with ThreadPoolExecutor() as pool:
        cub = pool.submit(build_cuda, "cub_keyed.cu", folder / "cub-keyed")
        ours = run([build_ours("speed")], sized(row[0] for row in KEYED_ROWS) + sums + sorts + ["sort-pairs@26"])
    peers = run([cub.result()], of_peer("CUB") + sorts) | run([sys.executable, HERE / "pytorch.py"], of_peer("PyTorch"))
    print("| Work | Ours, ms | Peer | Peer, ms | Ratio |\n|---|---|---|---|---|")
    for row, words, peer in KEYED_ROWS:
        time, other = (ours[f"{row}@26"] + peers.get(f"{row}@26", []))[:2]
        print(f"| {words} | {time:.3f} | {peer} | {other:.3f} | {time / other:.2f} |")
    print("\n| Lengths | `sum_segments`, ms | Over our copy | `sort_segments`, ms | Over CUB | Over our `sort_pairs` |")
    print("|---" * 6 + "|")
    for words, sum_row, sort_row in zip(SPREADS.values(), sums, sorts):
        (summed, copied), (time,) = ours[sum_row], ours[sort_row]
        ratios = [f"{time / other[0]:.2f}" for other in (peers[sort_row], ours["sort-pairs@26"])]
        print(f"| {words} | {summed:.3f} | {summed / copied:.2f} | {time:.3f} |", " | ".join(ratios), "|")


def compare_matmul():
    cases = [f"{name}-{product}" for name in ["f16", "f32"] for product in LARGE_PRODUCTS + THIN_PRODUCTS]
    cases += [f"{name}-{LARGE_PRODUCTS[0]}" for name in ["bf16", "f64"]]
    rows = [f"matmul/{case}" for case in cases]
    ours, peers = run([build_ours("speed")], ["copy", *rows]), run([sys.executable, HERE / "pytorch.py"], rows)
    limit = ours["copy"][0] / (8 * 2**28)
    print("| Type | Order | Rows × depth × columns | Ours, ms | TFLOPS | cuBLAS, TFLOPS | Of our square | Of the memory limit |")
    print("|---" * 8 + "|")
    for case, row in zip(cases, rows):
        name, order, sizes = case.split("-")
        m, k, n = map(int, sizes.split("x"))
        time, size = ours[row][0], int(name[-2:]) // 8
        rate, peer_rate = (2 * m * k * n / times[row][0] / 1e9 for times in (ours, peers))
        square = 2 * 4096**3 / ours[f"matmul/{name}-{LARGE_PRODUCTS[0]}"][0] / 1e9
        moved = size * k * (m + n) + max(size, 4) * m * n
        shares = f"| {moved * limit / time:.0%}" if f"{order}-{sizes}" in THIN_PRODUCTS else f"{rate / square:.2f} |"
        print(f"| `{name}` | {order} | {m} × {k} × {n} | {time:.3f} | {rate:.1f} | {peer_rate:.1f} | {shares} |")


def pack(folder, parts):
    (folder / PACKED.name).mkdir(parents=True, exist_ok=True)
    for part in {PARTS[part] for part in parts}:
        shutil.copy(build_ours(part), folder / PACKED.name / part)
    shutil.copytree(HERE, folder, ignore=shutil.ignore_patterns("*.rs", "compile", "speed"), dirs_exist_ok=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="only users' kernels, the basic algorithms, those on keys and segments, or matrix products")
    parser.add_argument("names", nargs="*", help="only these kernels and variants")
    parser.add_argument("--quick", action="store_true", help="fewer runs of the kernels, and only the checked variant")
    parser.add_argument("--pack", type=Path, metavar="FOLDER")
    parser.add_argument("--chart", type=Path, default=Path("throughput.png"), metavar="FILE")
    options = parser.parse_intermixed_args()
    parts = [options.part] if options.part else PARTS
    if options.pack:
        return pack(options.pack, parts)
    with tempfile.TemporaryDirectory() as temporary:
        folder = PACKED if PACKED.is_dir() else Path(temporary)
        if "kernels" in parts:
            compare_kernels(folder, options.names, options.quick)
        if "speed" in parts:
            compare_speed(folder, options.chart)
        if "keyed" in parts:
            compare_keyed(folder)
        if "matmul" in parts:
            compare_matmul()
    sys.exit("\n".join(FAILURES) or None)


main()
