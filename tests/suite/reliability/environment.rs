//! The pipeline cache and the profiler, which the environment controls.

use ka::Result;
use ka::prelude::*;

use super::{uneven, workload};
use crate::common::{devices, in_child, is_child, scratch_folder};

#[test]
fn the_pipeline_cache_serves_a_second_process_and_survives_damage() -> Result<()> {
    struct Printer;
    impl log::Log for Printer {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }
        fn log(&self, record: &log::Record<'_>) {
            println!("{}", record.args());
        }
        fn flush(&self) {}
    }
    if is_child() {
        log::set_logger(&Printer).unwrap();
        log::set_max_level(log::LevelFilter::Debug);
        return workload(&Device::select("vulkan")?, &uneven(100));
    }
    let folder = scratch_folder("pipelines");
    let compiles = |cache: &std::path::Path| {
        let output = in_child(&[("KA_CACHE", cache.to_str().unwrap())]).unwrap();
        String::from_utf8_lossy(&output.stdout).contains("is compiled")
    };
    let files = || std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    assert!(compiles("off".as_ref()) && compiles("off".as_ref()) && !std::path::Path::new("off").exists());
    assert!(compiles(&folder) && !compiles(&folder));
    files().iter().for_each(|file| std::fs::write(file, "damaged").unwrap());
    assert!(compiles(&folder) && !compiles(&folder));
    // A file cannot have a folder in it.
    assert!(compiles(&files()[0].join("unwritable")));
    std::fs::remove_dir_all(folder).unwrap();
    Ok(())
}

#[test]
fn an_environment_variable_profiles_each_kernel() -> Result<()> {
    let Some(output) = in_child(&[("KA_PROFILE", "1")]) else {
        return devices().iter().try_for_each(|device| (0..3).try_for_each(|_| workload(device, &uneven(100))));
    };
    let errors = String::from_utf8_lossy(&output.stderr);
    let rows: Vec<Vec<&str>> = errors
        .lines()
        .filter(|line| line.starts_with("increment"))
        .map(|line| line.split_whitespace().collect())
        .collect();
    assert!(
        rows.len() == devices().len()
            && rows.iter().all(|row| row[1] == "3" && row[2].parse::<f64>().is_ok_and(|ms| ms > 0.0)),
        "{errors}"
    );
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn the_pipeline_cache_is_in_the_users_cache_folder() -> Result<()> {
    if is_child() {
        // A driver may put a cache of its own at the relative path.
        std::env::set_current_dir(std::env::home_dir().unwrap()).unwrap();
        return workload(&Device::select("vulkan")?, &uneven(100));
    }
    let home = scratch_folder("home");
    let chosen = home.join("chosen");
    // A relative path does not count, as the XDG specification asks.
    for (variable, folder) in [(chosen.to_str().unwrap(), chosen.clone()), ("relative", home.join(".cache"))] {
        in_child(&[("KA_CACHE", ""), ("HOME", home.to_str().unwrap()), ("XDG_CACHE_HOME", variable)]);
        assert!(std::fs::read_dir(folder.join("kernel-abstractions")).unwrap().count() > 0);
    }
    std::fs::remove_dir_all(home).unwrap();
    Ok(())
}
