//! A whole program: a module whose type `Generated` implements `Program`.

use crate::scope::Spare;
use crate::state::Generator;
use crate::types::Access::{Mutable, Shared};
use crate::types::Ty::*;

const SIGNATURE: &str =
    "fn run(t: Trace<'_>, s: &mut State, mut src: &[u32], dst: &mut [u32], mut x: u32, y: i32) -> Option<u32>";

/// How many rules one statement at the top of a program may expand.
const FUEL: u32 = 4;
const DEPTH: u32 = 4;

/// The source of the program that has this seed.
pub fn program(seed: u64) -> String {
    let mut generator = Generator::new(seed);
    let helper = if generator.one_in(12) { helper(&mut generator) } else { String::new() };
    let body = body(&mut generator);
    indent(&format!(
        "use crate::items::*;\n{helper}pub struct Generated;\n#[device]\nimpl Program for Generated {{\n{SIGNATURE} {{\n{body}}}\n}}\n"
    ))
}

/// A function that hides the imported one of its name.
fn helper(generator: &mut Generator) -> String {
    generator.hides_scale = true;
    let factor = generator.rng.u32(3..9);
    format!("#[device]\nfn scale(value: u32) -> u32 {{ value.wrapping_mul({factor}) }}\n")
}

fn body(generator: &mut Generator) -> String {
    generator.exits.result = Some(Maybe(&U32));
    generator.scope.declare("y", I32, false);
    generator.scope.declare("dst", Ref(Mutable, &Slice(&U32)), false);
    generator.scope.declare("src", Ref(Shared, &Slice(&U32)), true);
    let variable = generator.scope.variables.len() - 1;
    generator.scope.variables[variable].spare = Some(Spare { borrow: "&[9, 8, 6]".into(), variable });
    generator.scope.declare("s", Ref(Mutable, &State), false);
    generator.scope.declare("x", U32, true);
    let mark = generator.scope.mark();
    let declarations = generator.rng.u32(1..4);
    let mut lines = String::new();
    for index in 0..declarations + 2 {
        generator.fuel = FUEL;
        generator.depth = DEPTH;
        lines += &if index < declarations { generator.declaration() } else { generator.statement() };
        lines += "\n";
    }
    let observations = generator.observations(mark);
    // With a quotient in a kernel, NVIDIA's driver optimises its integers in other ways. This one is exact.
    let quotient = "x ^= ((x % 7 * (y as u32 % 5 + 1)) as f32 / (y as u32 % 5 + 1) as f32) as u32;\n";
    let quotient = if generator.one_in(3) { quotient } else { "" };
    // The block ends the shadowing of `x`.
    format!("{{\n{lines}{observations}}}\n{quotient}Some(x)\n")
}

/// Indents each line by the number of braces that are open at its start.
fn indent(source: &str) -> String {
    let mut open = 0;
    let mut indented = String::new();
    for line in source.lines() {
        let level = open - usize::from(line.starts_with('}'));
        indented += &format!("{}{line}\n", "    ".repeat(level));
        open = open + line.matches('{').count() - line.matches('}').count();
    }
    indented
}
