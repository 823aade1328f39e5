//! A file is on disk when the call that wrote it returns. This binary defines `fsync`, which takes
//! the place of the C library's, and so sees each call.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::c_int;
use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use benostream_engine::storage::Location;
use tempfile::tempdir;

use crate::support::location;

const CONTENT: &[u8] = b"content";

#[derive(Debug, PartialEq)]
enum Synced {
    /// A file has a temporary name until it is complete.
    File { inode: u64, bytes: u64 },
    /// One entry of a folder that was synced.
    Entry(PathBuf),
}

thread_local! {
    static SYNCED: RefCell<Vec<Synced>> = const { RefCell::new(Vec::new()) };
}

/// Only records the call. No test outlives a crash, and they run faster without the wait.
#[unsafe(no_mangle)]
extern "C" fn fsync(descriptor: c_int) -> c_int {
    let link = format!("/proc/self/fd/{descriptor}");
    let (path, status) = (fs::read_link(&link).unwrap(), fs::metadata(&link).unwrap());
    SYNCED.with_borrow_mut(|synced| match fs::read_dir(path) {
        Ok(entries) => synced.extend(entries.flatten().map(|entry| Synced::Entry(entry.path()))),
        Err(_) => synced.push(Synced::File { inode: status.ino(), bytes: status.len() }),
    });
    0
}

fn assert_durable(write: impl FnOnce(Location)) {
    let folder = tempdir().unwrap();
    let path = folder.path().canonicalize().unwrap().join("table/metadata/file");
    SYNCED.take();
    write(Location::parse(&location(&path)).unwrap());
    let synced = SYNCED.take();
    let when = |event: Synced| {
        let position = synced.iter().position(|seen| *seen == event);
        position.unwrap_or_else(|| panic!("{event:?} is not among {synced:?}"))
    };
    let inode = path.metadata().unwrap().ino();
    let content = when(Synced::File { inode, bytes: CONTENT.len() as u64 });
    // The file's own entry, and those of the two folders that were created for it.
    let entry = |path: &Path| when(Synced::Entry(path.into()));
    let entries: Vec<usize> = path.ancestors().take(3).map(entry).collect();
    assert!(content < entries[0], "the name was durable before the content: {synced:?}");
}

#[test]
fn put_if_absent_syncs_the_file_and_its_folders() {
    assert_durable(|file| file.put_if_absent(CONTENT.into()).unwrap());
}

#[test]
fn replace_syncs_the_file_and_its_folders() {
    assert_durable(|file| file.replace(CONTENT.into()).unwrap());
}

#[test]
fn finishing_an_upload_syncs_the_file_and_its_folders() {
    assert_durable(|file| {
        let mut upload = file.upload().unwrap();
        upload.write_all(CONTENT).unwrap();
        upload.finish().unwrap();
    });
}
