"""Programs whose code grows with one number, each in a different way.

A shape gives the source of `fn work(x: u32) -> u32`, with any items that it needs. `program` runs that on
the device and compares the results with the host's.
"""

from dataclasses import dataclass
from typing import Callable

MAIN = """
#[kernel]
fn apply(input: &[u32], output: &mut [u32]) {
    output[global_index()] = work(input[global_index()]);
}

fn main() -> ka::Result<()> {
    let device = Device::new()?;
    let input = [3, 1_000_003, 77, 4_000_000_000];
    let mut output = Array::<u32>::zeros(&device, input.len())?;
    apply(&Array::from_slice(&device, &input)?, &mut output).launch(input.len())?;
    let on_host = std::thread::Builder::new().stack_size(1 << 28).spawn(move || input.map(work)).unwrap();
    assert_eq!(output.to_vec()?, on_host.join().unwrap());
    Ok(())
}
"""

LARGE_ELEMENTS = """
fn main() -> ka::Result<()> {
    let device = Device::new()?;
    let input: Vec<[u32; WORDS]> = (0..100).map(|i| std::array::from_fn(|k| i * k as u32)).collect();
    let add = op!(|a: [u32; WORDS], b: [u32; WORDS]| std::array::from_fn(|k: usize| a[k] + b[k]));
    let total = Array::from_slice(&device, &input)?.reduce(add)?;
    assert_eq!(total, Some(std::array::from_fn(|k| 4950 * k as u32)));
    Ok(())
}
"""


@dataclass
class Shape:
    name: str
    source: Callable[[int], str]
    # The larger is ten times the code, or the data, of the smaller.
    sizes: tuple[int, int]


SHAPES: list[Shape] = []


def shape(small, large=None):
    def register(source):
        SHAPES.append(Shape(source.__name__, source, (small, large or 10 * small)))
        return source

    return register


def program(body, items=""):
    return f"use ka::prelude::*;\n\n{items}\n#[device]\nfn work(x: u32) -> u32 {{\n{body}\n}}\n{MAIN}"


def lines(count, line):
    return "\n".join(line(i) for i in range(count))


def nested(depth, opening, closing):
    """`depth` levels, with a statement in each."""
    down = lines(depth, lambda i: f"{opening(i)} a = a.wrapping_mul(3) ^ {i};")
    return f"let mut a = x;\n{down}\n{closing * depth}\na"


@shape(150)
def statements(n):
    steps = lines(n, lambda i: f"a = (a ^ (a >> {i % 13 + 1})).wrapping_mul({2 * i + 3}) ^ table[{i % 4}];")
    return program(f"let table = [x, 1, 2, 3];\nlet mut a = x;\n{steps}\na")


@shape(150)
def variables(n):
    steps = lines(n, lambda i: f"let v{i + 1} = (v{i} >> 1) + (x & {i});")
    return program(f"let v0 = x;\n{steps}\nv{n}")


@shape(60)
def mixed(n):
    """Calls, constants, structs, patterns, closures and branches."""
    items = """
const STEP: u32 = 7;
#[device]
#[derive(Clone, Copy)]
struct Pair { low: u32, high: u32 }
#[device]
fn split(x: u32) -> Option<Pair> { if x % 5 == 0 { None } else { Some(Pair { low: x & 255, high: x >> 8 }) } }
"""
    kinds = [
        "if let Some(Pair { low, high }) = split(a) { a = high + low * STEP; }",
        "a = match split(a ^ x) { Some(pair) if pair.low > 9 => pair.high, _ => a / 2 + STEP };",
        "a ^= split(a).map_or(1, |pair| pair.low + (x >> 4));",
        "let (p, q) = (a as f32 * 0.25, &x); a = (p as u32) ^ *q;",
    ]
    return program(f"let mut a = x;\n{lines(n, lambda i: kinds[i % len(kinds)])}\na", items)


@shape(60)
def branches(n):
    """Each branch and loop has all the mutable variables before it in scope."""
    kinds = ["if v{0} % 3 == 1 {{ v{1} = v{1} / 3 + 1; }}", "for k in 0..v{0} % 3 {{ v{1} ^= k; }}"]
    steps = lines(n, lambda i: f"let mut v{i + 1} = v{i} ^ {i}; " + kinds[i % 2].format(i, i + 1))
    return program(f"let v0 = x;\n{steps}\nv{n}")


@shape(100)
def arms(n):
    return program(f"match x % {n + 1} {{\n{lines(n, lambda i: f'{i} => (x >> 3) + {i},')}\n_ => 0,\n}}")


@shape(500)
def elements(n):
    return program(f"let table: [u32; {n}] = [{lines(n, lambda i: f'{i * 7919 % 1000},')}];\ntable[x as usize % {n}]")


@shape(20)
def blocks(n):
    return program(nested(n, lambda i: "{", "}"))


@shape(20)
def ifs(n):
    return program(nested(n, lambda i: f"if a % 64 != {i % 64} {{", "}"))


@shape(30)
def else_ifs(n):
    return program(lines(n, lambda i: f"if x % 1000 == {i} {{ (x >> 2) + {i} }} else") + " { 0 }")


@shape(3)
def loops(n):
    """Each loop runs once, which the compiler cannot know."""
    return program(nested(n, lambda i: "for _ in 0..(x | 1) % 2 + x / u32::MAX {", "}"))


@shape(5)
def closures(n):
    down = lines(n, lambda i: f"let f = |a: u32| {{ let a = a ^ (x >> {i % 32});")
    return program(f"let a = x;\n{down}\na\n" + "}; f(a)\n" * n)


@shape(30)
def operators(n):
    return program("x" + lines(n, lambda i: f" ^ (x >> {i % 31 + 1})"))


@shape(30)
def methods(n):
    return program("x" + lines(n, lambda i: f".wrapping_mul({2 * i + 3})"))


@shape(4)
def maps(n):
    return program("(0..x % 9)" + lines(n, lambda i: f".map(|v| v ^ {i})") + ".sum::<u32>()")


@shape(1)
def filters(n):
    return program("(0..x % 5000)" + lines(n, lambda i: f".filter(|v| v % {i + 7} != 0).step_by(2)") + ".sum::<u32>()")


def functions(n, body):
    first = "#[device]\nfn step0(x: u32) -> u32 { x.wrapping_mul(3) ^ (x >> 7) }\n"
    return program(f"step{n}(x)", first + lines(n, lambda i: f"#[device]\nfn step{i + 1}(x: u32) -> u32 {{ {body(i)} }}"))


@shape(20)
def calls(n):
    return '#![recursion_limit = "512"]\n' + functions(n, lambda i: f"step{i}(x ^ {i}).wrapping_add(x)")


@shape(2)
def double_calls(n):
    return functions(n, lambda i: f"step{i}(step{i}(x) ^ {i})")


@shape(400)
def unrolled(n):
    loop = f"#[unroll]\nfor i in 0..{n}u32 {{ if a % 4096 == i {{ break; }} a = a.wrapping_mul(5) ^ i; }}"
    return program(f"let mut a = x;\n{loop}\na")


@shape(1295, 4096)
def huge_local(n):
    """No GPU holds this, so the right result is a quick refusal."""
    return program(f"let mut t = [[0u32; {n}]; {n}];\nt[x as usize % {n}][1] = x;\nt[3][x as usize % 2]")


def edit_distance(n):
    return program(f"""
let mut t = [[0u32; {n}]; {n}];
for i in 0..{n} {{ t[i][0] = i as u32; t[0][i] = i as u32; }}
for i in 1..{n} {{
    for j in 1..{n} {{
        let differs = (x >> (i % 32) & 1) ^ (x >> (j * 7 % 32) & 1);
        t[i][j] = (t[i - 1][j] + 1).min(t[i][j - 1] + 1).min(t[i - 1][j - 1] + differs);
    }}
}}
t[{n - 1}][{n - 1}]""")


@shape(10, 31)
def small_table(n):
    return edit_distance(n)


@shape(22, 71)
def large_table(n):
    return edit_distance(n)


@shape(26, 256)
def by_value(n):
    items = f"""#[device]
fn step(mut t: [u32; {n}], i: u32) -> [u32; {n}] {{ t[i as usize % {n}] ^= t[(i as usize * 7 + 1) % {n}] + 1; t }}"""
    return program(f"let mut t = [x >> 8; {n}];\nfor i in 0..x % 100 {{ t = step(t, i); }}\nt[x as usize % {n}]", items)


@shape(26, 256)
def large_elements(n):
    return f"use ka::prelude::*;\n\nconst WORDS: usize = {n};\n{LARGE_ELEMENTS}"
