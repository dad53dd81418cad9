//! Runs the validator of SPIRV-Tools.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{Result, ensure, error};

/// Fails unless `spirv-val` accepts the module of this kernel.
pub fn validate(name: &str, words: &[u32]) -> Result<()> {
    let run = || {
        let mut child = Command::new("spirv-val")
            .args(["--target-env", "vulkan1.2", "-"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        child.stdin.take().map_or(Ok(()), |mut input| input.write_all(bytemuck::cast_slice(words)))?;
        child.wait_with_output()
    };
    let output =
        run().map_err(|cause| error!(Internal, "KA_VALIDATE is set, but `spirv-val` does not run: {cause}"))?;
    ensure!(
        output.status.success(),
        Internal,
        "`spirv-val` refuses kernel `{name}`: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}
