"""Times PyTorch on the work of benches/speed, in the same way. It takes and prints rows in the same form."""

import statistics
import sys
import time
import warnings

import torch

# In seconds, as in bench.rs and clock.rs.
RUNS, MEASURING, PROBING, PATIENCE = 15, 0.01, 1, 5
WARM_UP = 0.01 if "--quick" in sys.argv else 0.2
SHAPES = {"square": (16384, 16384), "tall": (2**26, 4), "wide": (4, 2**26), "cube": (512, 1024, 512)}


def on_device(work):
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    work()
    stop.record()
    stop.synchronize()
    return start.elapsed_time(stop)


def wall(work):
    start = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e3


def repeat(run, seconds, least=1):
    end, times = time.monotonic() + seconds, []
    while len(times) < least or time.monotonic() < end:
        times.append(run())
    return times


def probe():
    """The time of a fixed number of the GPU's cycles."""
    return on_device(lambda: torch.cuda._sleep(10**6))


def median(run):
    """Measures again until the GPU is at its full clock both before and after."""

    def measure():
        run()
        repeat(run, WARM_UP)
        return statistics.median(repeat(run, MEASURING, RUNS))

    end = time.monotonic() + PATIENCE
    while time.monotonic() < end:
        if probe() <= 1.05 * FULL_CLOCK:
            result = measure()
            if probe() <= 1.05 * FULL_CLOCK:
                return result
    print("# the next row ran below the full clock")
    return measure()


def time_axes(row):
    name, shape, axes = (row + "-square-").split("-")[:3]
    x = torch.rand(SHAPES[shape], device="cuda")
    axes = [min(int(axis), x.dim() - 1) for axis in axes]
    work = {"sum": lambda x: x.sum(axes), "scan": lambda x: x.cumsum(*axes), "transpose": lambda x: x.T.contiguous()}[name]
    result = median(lambda: on_device(lambda: work(x)))
    assert torch.allclose(work(x).double(), work(x.double()), rtol=1e-4, atol=0), f"{row} differs from its value in f64"
    return result


def solve(a, b):
    x, r, p = torch.zeros_like(b), b.clone(), b.clone()
    rr = r.dot(r)
    for _ in range(100):
        ap = a @ p
        alpha = rr / p.dot(ap)
        x += alpha * p
        r -= alpha * ap
        following = r.dot(r)
        p = r + following / rr * p
        rr = following
    return x


def time_solver(side=2048):
    rows = torch.arange(side * side + 1, dtype=torch.int32, device="cuda")
    offsets = torch.tensor([-side, -1, 0, 1, side], dtype=torch.int32, device="cuda")
    columns = ((rows[:-1, None] + offsets) % (side * side)).flatten()
    values = torch.tensor([-1, -1, 4.01, -1, -1], dtype=torch.float64, device="cuda").repeat(side * side)
    a = torch.sparse_csr_tensor(5 * rows, columns, values, (side * side, side * side), check_invariants=False)
    b = torch.rand(side * side, dtype=torch.float64, device="cuda")
    result = median(lambda: wall(lambda: solve(a, b)))
    assert (b - a @ solve(a, b)).abs().max() < 1e-3, "conjugate gradients left a large residual"
    return result


def time_top_k():
    x = torch.rand(2**26, device="cuda")
    assert torch.equal(x.topk(100).values, x.sort(descending=True).values[:100]), "topk differs from a sort"
    return median(lambda: on_device(lambda: x.topk(100)))


def time_random(fill, mean, deviation):
    x = torch.empty(2**26, device="cuda")
    result = median(lambda: on_device(lambda: fill(x)))
    assert abs(x.mean() - mean) < 1e-3 and abs(x.std() - deviation) < 1e-3, "the random numbers have other moments"
    return result


def time_softmax():
    x = torch.rand(16384, 4096, device="cuda")
    assert torch.allclose(x.softmax(1).double(), x.double().softmax(1), rtol=1e-4, atol=0), "softmax differs in f64"
    return median(lambda: on_device(lambda: x.softmax(1)))


def rank_pages(links, degrees):
    ranks = torch.full_like(degrees, 1 / len(degrees))
    for _ in range(20):
        ranks = 0.85 * (links @ (ranks / degrees)) + 0.15 / len(degrees)
    return ranks


def time_page_rank(edges=2**26, vertices=2**22):
    offsets = ((torch.arange(vertices + 1, device="cuda").double() / vertices).sqrt().sqrt() * edges).int()
    sources = torch.randint(vertices, [edges], dtype=torch.int32, device="cuda")
    degrees = sources.bincount(minlength=vertices).clamp(min=1).float()
    links = torch.sparse_csr_tensor(offsets, sources, torch.ones(edges, device="cuda"), (vertices, vertices), check_invariants=False)
    assert abs(rank_pages(links, degrees).sum() - 1) < 1e-2, "the ranks do not sum to 1"
    return median(lambda: wall(lambda: rank_pages(links, degrees)))


def time_matmul(case):
    """A case as in matmul.rs. cuBLAS does the work."""
    name, order, sizes = case.split("-")
    rows, depth, columns = map(int, sizes.split("x"))
    dtype = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32, "f64": torch.float64}[name]

    def factor(shape, letter):
        stored = torch.randint(-8, 8, shape[::-1] if letter == "t" else shape, device="cuda").to(dtype)
        return stored.T if letter == "t" else stored

    a, b = factor((rows, depth), order[0]), factor((depth, columns), order[1])
    torch.set_float32_matmul_precision("highest")
    output = {"out_dtype": torch.float32} if dtype.itemsize == 2 else {}
    assert torch.equal(torch.mm(a, b, **output).double(), a.double() @ b.double()), f"{case} differs from its value in f64"
    return median(lambda: on_device(lambda: torch.mm(a, b, **output)))


def time_row(row):
    if row.startswith("matmul/"):
        return time_matmul(row.removeprefix("matmul/"))
    return JOBS[row]() if row in JOBS else time_axes(row)


JOBS = {
    "solver": time_solver,
    "top-k@26": time_top_k,
    "uniform@26": lambda: time_random(torch.Tensor.uniform_, 0.5, 12**-0.5),
    "normal@26": lambda: time_random(torch.Tensor.normal_, 0, 1),
    "softmax@26": time_softmax,
    "page-rank@26": time_page_rank,
}

warnings.filterwarnings("ignore", "Sparse")
print("# PyTorch", torch.__version__)
probe()
FULL_CLOCK = min(repeat(probe, PROBING))
for row in (word for word in sys.argv[1:] if not word.startswith("-")):
    print(f"{row:<28} {time_row(row):9.4f}")
