//! Writes random functions of two `i32`s. `KA_SEED` picks another set.

use std::fmt::Write;

const PROGRAMS: usize = 40;
const TYPES: [&str; 6] = ["i32", "u32", "i8", "u16", "i64", "u64"];

struct Generator {
    rng: fastrand::Rng,
    /// How many labelled loops are open.
    loops: usize,
}

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    fn place(&mut self, depth: u32) -> String {
        match self.rng.u32(..if depth == 0 { 3 } else { 6 }) {
            3 => format!("short[{} as u8 as usize % 3]", self.place(0)),
            4 => format!("long[{} as u8 as usize % 11]", self.place(0)),
            5 => format!("*(if {} > 0 {{ &mut x }} else {{ &mut y }})", self.place(0)),
            variable => ["x", "y", "z"][variable as usize].into(),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        match self.rng.u32(..if depth == 0 { 3 } else { 4 }) {
            3 => format!("({} {} {})", self.condition(depth - 1), self.pick(&["&&", "||"]), self.condition(depth - 1)),
            _ => {
                let ty = self.pick(&TYPES);
                format!(
                    "(({} as {ty}) {} ({} as {ty}))",
                    self.value(depth),
                    self.pick(&["<", "<=", "==", "!=", ">"]),
                    self.value(0)
                )
            }
        }
    }

    /// An `i32` that never panics.
    fn value(&mut self, depth: u32) -> String {
        if depth == 0 {
            return if self.rng.u32(..4) == 0 {
                format!("({}i32)", self.rng.i32(..) >> self.rng.u32(..32))
            } else {
                format!("({})", self.place(1))
            };
        }
        let ty = self.pick(&TYPES);
        let a = self.value(depth - 1);
        let b = self.value(depth - 1);
        let wide_a = format!("({a} as {ty})");
        let wide_b = format!("({b} as {ty})");
        match self.rng.u32(..8) {
            0 | 1 => format!(
                "({wide_a}.{}({wide_b}) as i32)",
                self.pick(&["wrapping_add", "wrapping_sub", "wrapping_mul", "saturating_sub", "min", "max"])
            ),
            2 => format!(
                "({wide_a}.{}({wide_b}).unwrap_or(7) as i32)",
                self.pick(&["checked_div", "checked_rem", "checked_mul", "checked_add"])
            ),
            3 => {
                format!("({wide_a}.{}({b} as u32) as i32)", self.pick(&["wrapping_shl", "wrapping_shr", "rotate_left"]))
            }
            4 => format!("({a} {} {b})", self.pick(&["&", "|", "^"])),
            5 => format!("(({wide_a} % 13) as i32)"),
            6 => format!("(if {} {{ {a} }} else {{ {b} }})", self.condition(depth - 1)),
            _ => format!("(match maybe {{ Some(n @ ..0) => n, Some(n) if n & 1 == 0 => {a}, _ => {b} }})"),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.rng.u32(1..4)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.rng.u32(..if depth == 0 { 5 } else { 10 }) {
            0..=2 => format!("{} = {};\n", self.place(1), self.value(2)),
            3 => format!("maybe = {}.then_some({});\n", self.condition(0), self.value(1)),
            4 if self.loops > 0 => format!(
                "if {} {{ {} 'l{}; }}\n",
                self.condition(1),
                self.pick(&["break", "continue"]),
                self.rng.usize(..self.loops)
            ),
            4 => format!("if {} & 15 == 3 {{ return None; }}\n", self.value(1)),
            5 | 6 => format!(
                "if {} {{\n{}}} else {{\n{}}}\n",
                self.condition(1),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            kind => {
                let label = self.loops;
                let passes = format!("({} & 3)", self.value(0));
                self.loops += 1;
                let body = self.block(depth - 1);
                self.loops -= 1;
                match kind {
                    7 => format!(
                        "'l{label}: for i in {} {{ z ^= i;\n{body}}}\n",
                        ["0..2".into(), format!("(0..={passes}).rev()")][self.rng.usize(..2)]
                    ),
                    8 => format!("let mut left = {passes}; 'l{label}: while left > 0 {{ left -= 1;\n{body}}}\n"),
                    _ => format!(
                        "let mut left = {passes}; 'l{label}: loop {{ if left == 0 {{ break; }} left -= 1; y ^= maybe?;\n{body}}}\n"
                    ),
                }
            }
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=KA_SEED");
    let seed = std::env::var("KA_SEED").map_or(Ok(1), |seed| seed.parse())?;
    let mut generator = Generator { rng: fastrand::Rng::with_seed(seed), loops: 0 };
    let mut source = String::new();
    for index in 0..PROGRAMS {
        writeln!(source, "#[device] fn program{index}(mut x: i32, mut y: i32) -> Outcome {{")?;
        writeln!(source, "let (mut z, mut short, mut long, mut maybe) = (5, [x, y, 1], [y; 11], Some(x));")?;
        writeln!(source, "{}{}Some(([x, y, z], short, long, maybe)) }}", generator.block(3), generator.block(1))?;
    }
    let list: String =
        (0..PROGRAMS).map(|index| format!("(program{index}, op!(|(x, y)| program{index}(x, y))),\n")).collect();
    writeln!(source, "pub fn all() -> Vec<Program> {{ vec![\n{list}] }}")?;
    Ok(std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR")?).join("programs.rs"), source)?)
}
