//! Finds the Vulkan loader.

use std::path::{Path, PathBuf};

use ka_core::{Result, error};

/// Where to look, in order. macOS searches neither Homebrew's folder nor the SDK's by itself, and there MoltenVK can
/// stand in for the loader.
fn candidates(system: &str, sdk: Option<&Path>) -> Vec<PathBuf> {
    match system {
        "windows" => vec!["vulkan-1.dll".into()],
        "android" => vec!["libvulkan.so".into()],
        "macos" | "ios" => {
            let usual = ["/opt/homebrew/lib", "/usr/local/lib", "/opt/local/lib"].map(PathBuf::from);
            let folders = [PathBuf::new()].into_iter().chain(sdk.map(|sdk| sdk.join("lib"))).chain(usual);
            let names = ["libvulkan.dylib", "libvulkan.1.dylib", "libMoltenVK.dylib"];
            names.into_iter().flat_map(|name| folders.clone().map(move |folder| folder.join(name))).collect()
        }
        _ => vec!["libvulkan.so.1".into()],
    }
}

fn advice(system: &str) -> &'static str {
    match system {
        "windows" => "it comes with your GPU's driver",
        "macos" => "`brew install vulkan-loader molten-vk` installs one",
        _ => "on Debian and Ubuntu it is `libvulkan1`",
    }
}

pub fn load() -> Result<ash::Entry> {
    let system = std::env::consts::OS;
    let sdk = std::env::var_os("VULKAN_SDK").map(PathBuf::from);
    load_first(&candidates(system, sdk.as_deref()))
        .map_err(|cause| error!(NoDevice, "no Vulkan loader is installed ({}): {cause}", advice(system)))
}

/// The error is that of the first path.
fn load_first(paths: &[PathBuf]) -> Result<ash::Entry, ash::LoadingError> {
    // SAFETY: a library of this name is trusted to be a Vulkan loader, and is never unloaded.
    let load = |path: &PathBuf| unsafe { ash::Entry::load_from(path) };
    load(&paths[0]).or_else(|first| paths[1..].iter().find_map(|path| load(path).ok()).ok_or(first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mac_is_searched_in_the_usual_folders_and_last_for_moltenvk() {
        let paths = candidates("macos", Some(Path::new("/sdk")));
        let place = |path: &str| paths.iter().position(|found| found == Path::new(path)).expect(path);
        assert_eq!(place("libvulkan.dylib"), 0);
        assert!(place("/sdk/lib/libvulkan.1.dylib") < place("/opt/homebrew/lib/libvulkan.1.dylib"));
        assert!(place("/opt/homebrew/lib/libvulkan.1.dylib") < place("/opt/homebrew/lib/libMoltenVK.dylib"));
        assert!(advice("macos").contains("brew"));
    }

    #[test]
    fn a_later_path_is_tried() {
        let missing = vec![PathBuf::from("/no/such/loader")];
        assert!(load_first(&missing).is_err());
        assert!(load_first(&[missing, candidates(std::env::consts::OS, None)].concat()).is_ok());
    }
}
