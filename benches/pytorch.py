"""Times PyTorch on the work of benches/speed/axes.rs. It takes and prints rows in the same form."""

import statistics
import sys
import time

import torch

RUNS, WARM_UP = 15, 0.2
SHAPES = {"square": (16384, 16384), "tall": (2**26, 4), "wide": (4, 2**26), "cube": (512, 1024, 512)}


def on_device(work):
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    work()
    stop.record()
    stop.synchronize()
    return start.elapsed_time(stop)


def time_row(row):
    name, shape, axes = (row + "-square-").split("-")[:3]
    x = torch.rand(SHAPES[shape], device="cuda")
    axes = [min(int(axis), x.dim() - 1) for axis in axes]
    work = {"sum": lambda: x.sum(axes), "scan": lambda: x.cumsum(*axes), "transpose": lambda: x.T.contiguous()}[name]
    on_device(work)
    end = time.monotonic() + WARM_UP
    while time.monotonic() < end:
        on_device(work)
    return statistics.median(on_device(work) for _ in range(RUNS))


print("# PyTorch", torch.__version__)
for row in sys.argv[1:]:
    print(f"{row:<20} {time_row(row):9.4f}")
