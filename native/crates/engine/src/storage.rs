//! The one way to files, for table metadata, data and indexes alike.
//!
//! A location is `file:` and an absolute path, taken literally: nothing is URL-decoded. A file
//! appears whole or not at all, and is durable when the call that wrote it returns.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::LazyLock;
use std::time::UNIX_EPOCH;

use bytes::Bytes;
use futures::executor::block_on;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{MultipartUpload, ObjectStore, ObjectStoreExt, PutMode};
use serde::Serialize;
use walkdir::WalkDir;

use crate::{Error, Result};

const PART_BYTES: usize = 8 << 20;

static LOCAL: LazyLock<LocalFileSystem> = LazyLock::new(|| LocalFileSystem::new().with_fsync(true));

#[derive(Debug, Serialize)]
pub struct FileStatus {
    pub size: u64,
    /// Changes when the file is replaced.
    pub version: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredFile {
    pub path: String,
    pub modified_millis: u64,
}

/// A file or folder in a store.
#[derive(Clone, Debug)]
pub struct Location {
    store: &'static dyn ObjectStore,
    path: Path,
    text: String,
}

impl Location {
    pub fn parse(text: &str) -> Result<Self> {
        let path =
            text.strip_prefix("file://").or_else(|| text.strip_prefix("file:")).unwrap_or(text);
        if !path.starts_with('/') {
            // The rest of a URL may hold a secret.
            let scheme = text.split(':').next().unwrap_or_default();
            return Err(Error::Unsupported(format!(
                "Storage '{scheme}' is not supported. Use an absolute path on a local or mounted file system"
            )));
        }
        let path = Path::parse(path)
            .map_err(|cause| Error::InvalidInput(format!("Cannot use the path {text}: {cause}")))?;
        Ok(Self { store: &*LOCAL, path, text: text.to_owned() })
    }

    pub fn status(&self) -> Result<FileStatus> {
        let meta = self.wait(self.store.head(&self.path))?;
        Ok(FileStatus { size: meta.size, version: meta.e_tag.unwrap_or_default() })
    }

    pub fn read(&self) -> Result<Bytes> {
        self.wait(async { self.store.get(&self.path).await?.bytes().await })
    }

    /// Reads each range in full, or fails.
    pub fn read_ranges(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let is_whole =
            |(part, range): (&Bytes, &Range<u64>)| range.start + part.len() as u64 == range.end;
        let ends_early = |file: FileStatus| ranges.iter().any(|range| range.end > file.size);
        match self.wait(self.store.get_ranges(&self.path, ranges)) {
            Ok(parts) if parts.iter().zip(ranges).all(is_whole) => Ok(parts),
            // The store gives no error of its own kind for a range past the end.
            Err(error) if !self.status().is_ok_and(ends_early) => Err(error),
            _ => Err(Error::Corrupt("the file is shorter than recorded".into())),
        }
    }

    pub fn read_range(&self, range: Range<u64>) -> Result<Bytes> {
        Ok(self.read_ranges(&[range])?.pop().unwrap_or_default())
    }

    /// Writes a new file. Of any number of racing writers exactly one succeeds, and the others
    /// get [`Error::AlreadyExists`].
    pub fn put_if_absent(&self, bytes: Bytes) -> Result<()> {
        self.wait(self.store.put_opts(self.writable()?, bytes.into(), PutMode::Create.into()))
            .map(drop)
    }

    pub fn replace(&self, bytes: Bytes) -> Result<()> {
        self.wait(self.store.put(self.writable()?, bytes.into())).map(drop)
    }

    pub fn upload(&self) -> Result<Upload> {
        let parts = Some(self.wait(self.store.put_multipart(self.writable()?))?);
        Ok(Upload { location: self.clone(), parts, pending: Vec::new(), written: 0 })
    }

    /// The names of the files and folders directly inside this folder.
    pub fn list(&self) -> Result<Vec<String>> {
        let listing = self.wait(self.store.list_with_delimiter(Some(&self.path)))?;
        let paths =
            listing.objects.iter().map(|file| &file.location).chain(&listing.common_prefixes);
        Ok(paths.filter_map(|path| path.filename().map(str::to_owned)).collect())
    }

    /// The files at any depth under this folder, with unfinished uploads and no symbolic link.
    pub fn walk(&self) -> Result<Vec<StoredFile>> {
        let (root, mut files) = (self.local_path(), Vec::new());
        for entry in WalkDir::new(&root).follow_root_links(false).min_depth(1) {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
                Ok((status, entry)) if status.is_file() => {
                    let age = status.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
                    files.extend(entry.path().to_str().map(|path| StoredFile {
                        path: format!("{}{}", self.text, &path[root.len()..]),
                        modified_millis: age.as_millis() as u64,
                    }));
                }
                Ok(_) => {}
                Err(cause) => self.unless_absent("list", Err(cause.into()))?,
            }
        }
        Ok(files)
    }

    /// Deletes the file if it is there, even an unfinished upload, which the store would refuse.
    pub fn delete(&self) -> Result<()> {
        self.unless_absent("delete", std::fs::remove_file(self.local_path()))
    }

    /// Deletes the folder if it is there. Unlike a listing, this never follows a symbolic link.
    pub fn delete_folder(&self) -> Result<()> {
        self.unless_absent("delete", std::fs::remove_dir_all(self.local_path()))
    }

    fn local_path(&self) -> String {
        format!("/{}", self.path)
    }

    fn unless_absent(&self, action: &str, outcome: io::Result<()>) -> Result<()> {
        match outcome {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(Error::Storage(format!("Cannot {action} {}: {cause}", self.text)))
            }
            _ => Ok(()),
        }
    }

    /// `object_store` keeps `name#1` for its unfinished uploads, and takes a file that ends like
    /// `C:` for a folder. Both names are fine for folders.
    fn writable(&self) -> Result<&Path> {
        let name = self.path.filename().unwrap_or_default();
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|x| x.is_ascii_digit());
        if name.split_once('#').is_some_and(|(_, suffix)| is_number(suffix))
            || matches!(name.as_bytes(), [.., b'A'..=b'Z' | b'a'..=b'z', b':' | b'|'])
        {
            return Err(Error::InvalidInput(format!(
                "Cannot write {}: the ending of its name is reserved. Choose another name",
                self.text
            )));
        }
        Ok(&self.path)
    }

    fn wait<T>(&self, operation: impl Future<Output = object_store::Result<T>>) -> Result<T> {
        block_on(operation).map_err(|error| match error {
            object_store::Error::NotFound { .. } => Error::NotFound(self.text.clone()),
            object_store::Error::AlreadyExists { .. } => Error::AlreadyExists(self.text.clone()),
            other => Error::Storage(format!("Cannot access {}: {other}", self.text)),
        })
    }
}

/// A file being written. It appears on [`Upload::finish`], and leaves nothing if it is dropped.
pub struct Upload {
    location: Location,
    parts: Option<Box<dyn MultipartUpload>>,
    pending: Vec<u8>,
    written: u64,
}

impl Upload {
    /// Publishes the file and returns its size.
    pub fn finish(&mut self) -> Result<u64> {
        self.send_pending()?;
        if let Some(parts) = &mut self.parts {
            self.location.wait(parts.complete())?;
        }
        self.parts = None;
        Ok(self.written)
    }

    fn send_pending(&mut self) -> Result<()> {
        let parts = self.parts.as_mut().ok_or(Error::Internal("the upload is finished".into()))?;
        self.location.wait(parts.put_part(std::mem::take(&mut self.pending).into()))
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(PART_BYTES - self.pending.len());
        self.pending.extend_from_slice(&bytes[..taken]);
        self.written += taken as u64;
        if self.pending.len() == PART_BYTES {
            self.send_pending().map_err(io::Error::other)?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let Some(parts) = &mut self.parts {
            let _ = block_on(parts.abort());
        }
    }
}
