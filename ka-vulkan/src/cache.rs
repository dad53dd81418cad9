//! Keeps the driver's compiled pipelines on disk, one file each.
//!
//! A file is a magic number, the key, a checksum of the data, and the data. It appears by a rename,
//! so processes can share the folder. Any failure only means that a kernel is compiled again.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};

const MAGIC: &[u8; 8] = b"ka-pipe1";
/// Only files that end in this are ever removed.
const EXTENSION: &str = "ka-pipeline";
/// Past either limit, the files that were used longest ago are removed.
const MAX_BYTES: u64 = 128 << 20;
const MAX_FILES: usize = 2048;

pub struct DiskCache {
    folder: PathBuf,
    device: u64,
}

/// The file of one pipeline.
pub struct Entry {
    path: PathBuf,
    key: [u64; 2],
}

/// It may change with the version of Rust, which only makes the cache stale.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn user_folder() -> Option<PathBuf> {
    Some(choose_native_strategy().ok()?.cache_dir().join("kernel-abstractions"))
}

impl DiskCache {
    /// In the folder that `KA_CACHE` names, or else the user's. `off` and `0` switch it off.
    pub fn from_environment(device: impl Hash) -> Option<Self> {
        let folder = match std::env::var_os("KA_CACHE").filter(|value| !value.is_empty()) {
            Some(value) if value == "off" || value == "0" => None,
            value => value.map(PathBuf::from).or_else(user_folder),
        };
        Some(Self { folder: folder?, device: hash((device, usize::BITS)) })
    }

    pub fn entry(&self, code: impl Hash) -> Entry {
        let key = [self.device, hash(code)];
        Entry { path: self.folder.join(format!("{:016x}{:016x}.{EXTENSION}", key[0], key[1])), key }
    }
}

impl Entry {
    fn header(&self, data: &[u8]) -> Vec<u8> {
        [*MAGIC, self.key[0].to_le_bytes(), self.key[1].to_le_bytes(), hash(data).to_le_bytes()].concat()
    }

    /// The data in a file, if the file is whole and this entry's.
    fn verified<'a>(&self, file: &'a [u8]) -> Option<&'a [u8]> {
        file.split_at_checked(32).filter(|(header, data)| *header == self.header(data)).map(|(_, data)| data)
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        // Opening anything but a plain file could block.
        if !self.path.is_file() {
            return None;
        }
        let file = File::open(&self.path).ok()?;
        let mut bytes = Vec::new();
        (&file).take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
        // A folder that cannot be written still serves.
        let _ = file.set_modified(SystemTime::now());
        self.verified(&bytes).map(Vec::from)
    }

    pub fn store(&self, data: &[u8]) {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let unique = hash((std::process::id(), SystemTime::now(), COUNT.fetch_add(1, Ordering::Relaxed)));
        let folder = self.path.with_file_name("");
        let draft = self.path.with_file_name(format!("{unique:016x}.{EXTENSION}"));
        let stored = fs::create_dir_all(&folder)
            .and_then(|()| fs::write(&draft, [&self.header(data), data].concat()))
            .and_then(|()| fs::rename(&draft, &self.path))
            .and_then(|()| trim(&folder, MAX_BYTES, MAX_FILES));
        if let Err(cause) = stored {
            log::debug!("cannot write to the pipeline cache in {}: {cause}", folder.display());
            let _ = fs::remove_file(&draft);
        }
    }
}

fn trim(folder: &Path, max_bytes: u64, max_files: usize) -> io::Result<()> {
    let describe = |entry: fs::DirEntry| {
        let path = entry.path();
        let metadata = entry.metadata().ok()?;
        (path.extension()? == EXTENSION).then_some((metadata.modified().ok()?, metadata.len(), path))
    };
    let mut files: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(describe).collect();
    files.sort_unstable();
    let mut total = 0;
    for (newer, (_, bytes, path)) in files.into_iter().rev().enumerate() {
        total += bytes;
        if total > max_bytes || newer >= max_files {
            // Another process may have been first.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn cache(name: &str) -> DiskCache {
        DiskCache { folder: std::env::temp_dir().join(format!("ka-cache-{name}-{}", std::process::id())), device: 1 }
    }

    #[test]
    fn only_a_whole_file_of_the_same_key_is_read() {
        let cache = cache("fuzz");
        let mut rng = fastrand::Rng::with_seed(6);
        let entry = cache.entry("code");
        let data = (0..200).map(|_| rng.u8(..)).collect::<Vec<_>>();
        entry.store(&data);
        assert_eq!(entry.load().as_ref(), Some(&data));
        let whole = fs::read(&entry.path).unwrap();
        assert_eq!(cache.entry("other code").verified(&whole), None);
        for _ in 0..20_000 {
            let mut file = whole.clone();
            for _ in 0..rng.usize(1..4) {
                let start = rng.usize(..=file.len());
                let end = rng.usize(start..=file.len().min(start + 300));
                let added = rng.usize(..3);
                file.splice(
                    start..if rng.bool() { end } else { end.min(start + added) },
                    (0..added).map(|_| rng.u8(..)),
                );
            }
            assert_eq!(entry.verified(&file), (file == whole).then_some(&data[..]));
        }
        fs::remove_dir_all(cache.folder).unwrap();
    }

    #[test]
    fn the_least_recently_used_files_go_and_no_others() {
        let cache = cache("trim");
        let entries: Vec<Entry> = (0..6).map(|code| cache.entry(code)).collect();
        for (age, entry) in (1..).zip(&entries) {
            entry.store(&[7; 68]);
            File::open(&entry.path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        fs::write(cache.folder.join("notes.txt"), [0; 1000]).unwrap();
        entries[5].load();
        let kept = || entries.iter().map(|entry| entry.path.exists()).collect::<Vec<_>>();
        trim(&cache.folder, 1000, 4).unwrap();
        assert_eq!(kept(), [true, true, true, false, false, true]);
        trim(&cache.folder, 250, 4).unwrap();
        assert_eq!(kept(), [true, false, false, false, false, true]);
        assert!(cache.folder.join("notes.txt").exists());
        fs::remove_dir_all(cache.folder).unwrap();
    }

    #[test]
    fn readers_never_see_half_of_what_writers_store() {
        let cache = cache("shared");
        cache.entry(0).store(&[0; 1 << 16]);
        std::thread::scope(|scope| {
            for byte in 1..5 {
                let entry = cache.entry(0);
                scope.spawn(move || {
                    (0..50).for_each(|_| {
                        entry.store(&[byte; 1 << 16]);
                        assert!(entry.load().is_some_and(|data| data == [data[0]; 1 << 16]));
                    })
                });
            }
        });
        fs::remove_dir_all(cache.folder).unwrap();
    }
}
