//! The one way to files, for table metadata, data and indexes alike. May use `messages`.
//!
//! A location is a scheme and a path, taken literally: nothing is URL-decoded. A file appears whole
//! or not at all, and is durable when the call that wrote it returns.

mod access;
mod client;
mod cloud;
mod concurrent;
pub mod host;
mod local;
mod multipart;
mod upload;

use std::ops::Range;

use bytes::Bytes;
use object_store::path::Path;
use object_store::{ListResult, ObjectMeta};

use self::cloud::Object;
use self::local::LocalFile;
use self::upload::Parts;
use crate::messages::{FileStatus, NamedFile, StoredFile};
use crate::{Error, Result};

pub(crate) use self::access::get_or_load;
pub(crate) use self::concurrent::{
    MAX_CONCURRENT, Prefetch, buffer_share, concurrently, prefetch, refuses_requests,
    without_requests,
};
pub use self::upload::Upload;

impl From<ObjectMeta> for FileStatus {
    /// Some stores quote a tag in one kind of answer and not in another.
    fn from(meta: ObjectMeta) -> Self {
        Self { size: meta.size, version: meta.e_tag.unwrap_or_default().trim_matches('"').into() }
    }
}

/// A file or folder. It holds no credentials, so it may be kept for any time.
#[derive(Clone, Debug)]
pub struct Location {
    path: Path,
    text: String,
    is_local: bool,
}

enum Place {
    Local(LocalFile),
    Cloud(Object),
}

/// Runs a method that local files and objects both have.
macro_rules! on_either {
    ($location:expr, $file:ident => $call:expr) => {
        match $location.place()?.ok_or_else(|| $location.left_to_host())? {
            Place::Local($file) => $call,
            Place::Cloud($file) => $call,
        }
    };
}

impl Location {
    pub fn parse(text: &str) -> Result<Self> {
        let local = local_path(text);
        let path = match (local, text.split_once(":/")) {
            (Some(path), _) => path,
            (_, Some((scheme, rest))) if scheme != "file" => match rest.strip_prefix('/') {
                Some(rest) => {
                    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
                    if authority.split_once('@').is_some_and(|(user, _)| user.contains(':')) {
                        return Err(Error::InvalidInput(format!(
                            "A location of '{scheme}' holds a password. Give it as a storage setting"
                        )));
                    }
                    path
                }
                None => rest,
            },
            _ => return Err(Error::Unsupported("A location has to be an absolute path".into())),
        };
        let path = Path::parse(path)
            .map_err(|cause| Error::InvalidInput(format!("Cannot use the path {text}: {cause}")))?;
        Ok(Self { path, text: text.to_owned(), is_local: local.is_some() })
    }

    /// Whether a request costs much more than its bytes do.
    pub fn is_remote(&self) -> bool {
        !self.is_local
    }

    pub fn status(&self) -> Result<FileStatus> {
        on_either!(self, file => file.status())
    }

    pub fn read(&self) -> Result<Bytes> {
        on_either!(self, file => file.read())
    }

    /// Reads each range in full, or fails.
    pub fn read_ranges(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let is_whole =
            |(part, range): (&Bytes, &Range<u64>)| range.start + part.len() as u64 == range.end;
        let ends_early = |file: FileStatus| ranges.iter().any(|range| range.end > file.size);
        let parts = match self.place()? {
            Some(Place::Local(file)) => file.read_ranges(ranges),
            Some(Place::Cloud(object)) => object.read_ranges(ranges),
            None => return host::read_ranges(&self.text, ranges),
        };
        match parts {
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
        on_either!(self, file => file.put_if_absent(bytes))
    }

    pub fn replace(&self, bytes: Bytes) -> Result<()> {
        on_either!(self, file => file.replace(bytes))
    }

    pub fn upload(&self) -> Result<Upload> {
        Ok(Upload::new(match self.place()? {
            Some(Place::Local(file)) => file.upload()?,
            Some(Place::Cloud(object)) => object.upload(),
            None => host::upload(&self.text)?,
        }))
    }

    /// The names of the files and folders directly inside this folder.
    pub fn list(&self) -> Result<Vec<String>> {
        on_either!(self, folder => folder.list())
    }

    /// The first files of this folder whose names sort after `after`, in one request. `None` where
    /// there is no such request.
    pub fn page(&self, after: &str, limit: usize) -> Result<Option<Vec<NamedFile>>> {
        match self.place()? {
            Some(Place::Cloud(folder)) => folder.page(after, limit),
            _ => Ok(None),
        }
    }

    /// The files at any depth under this folder.
    pub fn walk(&self) -> Result<Vec<StoredFile>> {
        on_either!(self, folder => folder.walk())
    }

    /// Deletes the file if it is there.
    pub fn delete(&self) -> Result<()> {
        on_either!(self, file => file.delete())
    }

    /// Deletes the folder if it is there.
    pub fn delete_folder(&self) -> Result<()> {
        on_either!(self, folder => folder.delete_folder())
    }

    /// `None` for a file system that only the host can reach.
    fn place(&self) -> Result<Option<Place>> {
        let (path, text) = (self.path.clone(), self.text.clone());
        Ok(match self.is_local {
            true => Some(Place::Local(LocalFile { path, text })),
            false => Object::at(path, text)?.map(Place::Cloud),
        })
    }

    fn left_to_host(&self) -> Error {
        Error::Internal(format!("{} belongs to a file system of the host", self.text))
    }
}

/// [`Location::is_remote`], without parsing the location.
pub(crate) fn is_remote(location: &str) -> bool {
    local_path(location).is_none()
}

fn local_path(text: &str) -> Option<&str> {
    let path = text.strip_prefix("file://").or_else(|| text.strip_prefix("file:")).unwrap_or(text);
    path.starts_with('/').then_some(path)
}

/// Some writers mark a folder with an empty object of its own name.
fn names_in(folder: &Path, listing: &ListResult) -> Vec<String> {
    let paths = listing.objects.iter().map(|file| &file.location).chain(&listing.common_prefixes);
    paths
        .filter(|path| *path != folder)
        .filter_map(|path| path.filename().map(Into::into))
        .collect()
}

fn failure(text: &str, error: object_store::Error, tidy: impl FnOnce(String) -> String) -> Error {
    match error {
        object_store::Error::NotFound { .. } => Error::NotFound(text.into()),
        object_store::Error::AlreadyExists { .. } => Error::AlreadyExists(text.into()),
        other => Error::Storage(format!("Cannot access {text}: {}", tidy(other.to_string()))),
    }
}
