//! The build script. It writes random programs that rustc accepts and that end, one for each seed.
//!
//! The grammar is typed: a rule is asked for an expression of a type, and asks others for its operands. `types`,
//! `scope` and `state` hold what the rules share. The other modules each add one family of rules to `Generator`.

mod closures;
mod control;
mod forms;
mod iterators;
mod patterns;
mod places;
mod program;
mod references;
mod scope;
mod state;
mod statements;
mod types;
mod values;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

const DEFAULT_PROGRAMS: u64 = 100;

/// The numbers that an environment variable lists, if it is set.
fn numbers(variable: &str) -> Result<Vec<u64>, String> {
    println!("cargo::rerun-if-env-changed={variable}");
    let text = env::var(variable).unwrap_or_default();
    text.split_whitespace().map(|word| word.parse().map_err(|_| format!("{variable}: `{word}` is no number"))).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let first = numbers("KA_SEED")?.pop().unwrap_or(1);
    let count = numbers("KA_PROGRAMS")?.pop().unwrap_or(DEFAULT_PROGRAMS);
    let skipped = numbers("KA_SKIP_SEEDS")?;
    println!("cargo::rerun-if-env-changed=KA_EDITED");
    let edited = env::var_os("KA_EDITED").map(PathBuf::from);
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    let mut modules = String::new();
    let mut list = String::new();
    for seed in (0..count).map(|index| first.wrapping_add(index)).filter(|seed| !skipped.contains(seed)) {
        // With a file for each program, an error of rustc names the seed.
        let name = format!("seed_{seed}.rs");
        let path = match edited.as_ref().map(|edited| edited.join(&name)) {
            Some(path) if path.exists() => path.canonicalize()?,
            _ => {
                fs::write(folder.join(&name), program::program(seed))?;
                folder.join(&name)
            }
        };
        modules += &format!("#[path = {path:?}]\nmod seed_{seed};\n");
        list += &format!("    Subject::of::<seed_{seed}::Generated>({seed}, include_str!({path:?})),\n");
    }
    Ok(fs::write(folder.join("programs.rs"), format!("{modules}pub const ALL: &[Subject] = &[\n{list}];\n"))?)
}
