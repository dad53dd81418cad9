//! What a Mac would compile: the modules of the `apple` pose, translated to Metal as MoltenVK does.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use ka::prelude::*;

use crate::common::scratch_folder;

/// The Metal source of the module in a file.
pub fn translate(module: &Path) -> Result<String, Box<dyn Error>> {
    let output = Command::new("spirv-cross").args(["--msl", "--msl-version", "30000"]).arg(module).output()?;
    assert!(output.status.success(), "{}: {}", module.display(), String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Its name is a keyword of Metal.
#[kernel]
fn new(a: &mut [u32], b: &mut [u32]) {
    std::mem::swap(&mut a[0], &mut b[0]);
}

#[kernel(workgroup = 32)]
fn rotate(values: &mut [u32]) {
    let next = values[(local_index() + 1) % 32];
    barrier();
    values[local_index()] = next;
}

#[test]
#[ignore = "needs spirv-cross"]
fn metal_loads_before_it_stores() -> Result<(), Box<dyn Error>> {
    let device = Device::select("sanitize:apple")?;
    let mut a = Array::zeros(&device, 32)?;
    let mut b = Array::zeros(&device, 32)?;
    let folder = scratch_folder("metal");
    let swap = new(&mut a, &mut b).inspect(1)?;
    let rotation = rotate(&mut a).inspect(32)?;
    for (name, compiled, expected) in
        [("new", swap, &["load", "store"][..]), ("rotate", rotation, &["load", "barrier", "store"])]
    {
        let path = folder.join(name);
        fs::write(&path, compiled.spirv().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?;
        let source = translate(&path)?;
        assert!(source.contains(&format!("kernel void ka_{name}(")), "{source}");
        // A delayed load stands in the line of the store that uses it.
        assert!(source.lines().all(|line| accesses(line).count() <= 1), "{source}");
        let mut order: Vec<_> = source.lines().flat_map(accesses).collect();
        order.dedup();
        assert!(order.starts_with(expected), "{source}");
    }
    Ok(fs::remove_dir_all(folder)?)
}

#[kernel]
fn multiply(a: &[f32], b: &mut [f32]) {
    b[0] *= a[0];
}

/// The translator's own function for an exact product adds +0, so that `-1.0 * 0.0` is +0.
#[test]
#[ignore = "needs spirv-cross"]
fn metal_keeps_the_sign_of_a_product() -> Result<(), Box<dyn Error>> {
    let device = Device::select("sanitize:apple")?;
    let words = multiply(&Array::zeros(&device, 1)?, &mut Array::zeros(&device, 1)?).spirv()?;
    let folder = scratch_folder("metal-product");
    let path = folder.join("multiply");
    fs::write(&path, words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?;
    let source = translate(&path)?;
    assert!(
        !source.contains("spvFMul") && source.lines().any(|line| line.contains("fma(") && line.contains("-0.0")),
        "{source}"
    );
    Ok(fs::remove_dir_all(folder)?)
}

/// What a line does with device memory, in order.
fn accesses(line: &str) -> impl Iterator<Item = &'static str> {
    let (target, value) = line.split_once(" = ").unwrap_or(("", line));
    let kinds =
        [("load", value.contains("->")), ("store", target.contains("->")), ("barrier", value.contains("barrier("))];
    kinds.into_iter().filter_map(|(kind, happens)| happens.then_some(kind))
}
