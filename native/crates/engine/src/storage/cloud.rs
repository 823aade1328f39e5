//! Files in object stores.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::client::{HttpError, HttpErrorKind};
use object_store::list::PaginatedListOptions;
use object_store::multipart::PartId;
use object_store::path::Path;
use object_store::{MultipartId, ObjectMeta, ObjectStoreExt, PutMode, coalesce_ranges};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use super::client::Client;
use super::{FileStatus, NamedFile, Parts, StoredFile, failure, host, names_in};
use crate::{Error, Result};

/// Reading through a gap of this size is faster than another request.
const GAP_BYTES: u64 = 1 << 20;
const REQUEST_BYTES: u64 = 4 << 20;
const REQUESTS_FOR_RANGE: usize = 8;
const PARTS_IN_FLIGHT: usize = 3;
const REPEATS: usize = 3;
const MOST_THREADS: usize = 8;

/// Its threads only move bytes, and never call the host.
static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(cores.min(MOST_THREADS))
        .thread_name("benostream-io")
        .enable_all()
        .build()
});

fn runtime() -> Result<&'static Runtime> {
    RUNTIME.as_ref().map_err(|cause| Error::Storage(format!("Cannot start I/O threads: {cause}")))
}

/// An object or a prefix, with a client that has the current credentials.
#[derive(Clone)]
pub(super) struct Object {
    client: Arc<Client>,
    path: Path,
    text: String,
}

impl Object {
    /// `None` unless the location lies in an object store.
    pub fn at(path: Path, text: String) -> Result<Option<Self>> {
        let client = host::settings(&text)?.map(|settings| Client::of(&settings)).transpose()?;
        Ok(client.map(|client| Self { client, path, text }))
    }

    pub fn status(&self) -> Result<FileStatus> {
        if self.path.as_ref().is_empty() {
            return Err(Error::NotFound(self.text.clone()));
        }
        Ok(self.repeat(|| self.client.bucket.head(&self.path))?.into())
    }

    pub fn read(&self) -> Result<Bytes> {
        self.repeat(|| async { self.client.bucket.get(&self.path).await?.bytes().await })
    }

    pub fn read_ranges(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        self.repeat(|| coalesce_ranges(ranges, |range| self.fetch(range), GAP_BYTES))
    }

    /// One connection is slower than several, so a long range is read in pieces.
    async fn fetch(&self, range: Range<u64>) -> object_store::Result<Bytes> {
        let piece = |start: u64| {
            self.client.bucket.get_range(&self.path, start..range.end.min(start + REQUEST_BYTES))
        };
        let pieces = stream::iter(range.clone().step_by(REQUEST_BYTES as usize)).map(piece);
        let mut pieces: Vec<Bytes> = pieces.buffered(REQUESTS_FOR_RANGE).try_collect().await?;
        Ok(if pieces.len() == 1 { pieces.remove(0) } else { pieces.concat().into() })
    }

    pub fn put_if_absent(&self, bytes: Bytes) -> Result<()> {
        let create = PutMode::Create.into();
        self.wait(self.client.bucket.put_opts(&self.path, bytes.into(), create)).map(drop)
    }

    pub fn replace(&self, bytes: Bytes) -> Result<()> {
        self.repeat(|| self.client.bucket.put(&self.path, bytes.clone().into())).map(drop)
    }

    pub fn upload(self) -> Box<dyn Parts> {
        let (sent, sending) = Default::default();
        Box::new(Multipart { object: self, id: None, sent, sending, size: 0 })
    }

    pub fn list(&self) -> Result<Vec<String>> {
        let listing = self.repeat(|| self.client.bucket.list_with_delimiter(Some(&self.path)))?;
        Ok(names_in(&self.path, &listing))
    }

    pub fn page(&self, after: &str, limit: usize) -> Result<Option<Vec<NamedFile>>> {
        if !self.client.lists_in_order() {
            return Ok(None);
        }
        let prefix = format!("{}/", self.path);
        let options = PaginatedListOptions {
            offset: Some(format!("{prefix}{after}")),
            max_keys: Some(limit),
            ..Default::default()
        };
        let page =
            self.repeat(|| self.client.bucket.list_paginated(Some(&prefix), options.clone()))?;
        let files = page.result.objects;
        // A store may end a page early.
        let is_whole = page.page_token.is_none() || files.len() == limit;
        let named =
            |file: ObjectMeta| NamedFile { name: self.below(&file).into(), status: file.into() };
        Ok(is_whole.then(|| files.into_iter().map(named).collect()))
    }

    pub fn walk(&self) -> Result<Vec<StoredFile>> {
        let files: Vec<_> =
            self.repeat(|| self.client.bucket.list(Some(&self.path)).try_collect())?;
        // An empty object marks a folder: no file of a table is empty.
        let files = files.iter().filter(|file| file.size > 0).map(|file| StoredFile {
            path: format!("{}/{}", self.text.trim_end_matches('/'), self.below(file)),
            modified_millis: file.last_modified.timestamp_millis() as u64,
        });
        Ok(files.collect())
    }

    pub fn delete(&self) -> Result<()> {
        self.repeat(|| async { unless_absent(self.client.bucket.delete(&self.path).await) })
    }

    pub fn delete_folder(&self) -> Result<()> {
        let bucket = &self.client.bucket;
        self.repeat(|| {
            let files = bucket.list(Some(&self.path)).map_ok(|file| file.location);
            bucket
                .delete_stream(files.boxed())
                .map(|done| unless_absent(done.map(drop)))
                .try_collect()
        })
    }

    fn below<'a>(&self, file: &'a ObjectMeta) -> &'a str {
        let rest = file.location.as_ref().strip_prefix(self.path.as_ref());
        rest.unwrap_or_default().trim_start_matches('/')
    }

    fn repeat<T, F: Future<Output = object_store::Result<T>>>(
        &self,
        operation: impl Fn() -> F,
    ) -> Result<T> {
        self.wait(until_whole(operation))
    }

    fn wait<T>(&self, operation: impl Future<Output = object_store::Result<T>>) -> Result<T> {
        let outcome = runtime()?.block_on(operation);
        outcome
            .map_err(|error| failure(&self.text, error, |text| self.client.without_secrets(text)))
    }
}

/// `object_store` retries a request, but not a connection that breaks within the reply.
async fn until_whole<T, F: Future<Output = object_store::Result<T>>>(
    operation: impl Fn() -> F,
) -> object_store::Result<T> {
    let is_cut = |error: &object_store::Error| {
        std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source())
            .filter_map(|cause| cause.downcast_ref::<HttpError>())
            .any(|cause| !matches!(cause.kind(), HttpErrorKind::Connect | HttpErrorKind::Timeout))
    };
    for _ in 0..REPEATS {
        match operation().await {
            Err(error) if is_cut(&error) => {}
            outcome => return outcome,
        }
    }
    operation().await
}

fn unless_absent(outcome: object_store::Result<()>) -> object_store::Result<()> {
    match outcome {
        Err(object_store::Error::NotFound { .. }) => Ok(()),
        other => other,
    }
}

/// A file of less than one part takes a single request.
struct Multipart {
    object: Object,
    id: Option<MultipartId>,
    sent: Vec<PartId>,
    sending: VecDeque<JoinHandle<object_store::Result<PartId>>>,
    size: u64,
}

impl Multipart {
    /// An upload may outlast its credentials.
    fn renew(&mut self) -> Result<Object> {
        let Object { path, text, .. } = self.object.clone();
        self.object = Object::at(path, text)?.unwrap_or_else(|| self.object.clone());
        Ok(self.object.clone())
    }

    fn await_parts(&mut self, leaving: usize) -> Result<()> {
        for part in self.sending.drain(..self.sending.len().saturating_sub(leaving)) {
            self.sent.push(self.object.wait(async { part.await? })?);
        }
        Ok(())
    }
}

impl Parts for Multipart {
    fn add(&mut self, part: Bytes) -> Result<()> {
        self.await_parts(PARTS_IN_FLIGHT - 1)?;
        let object = self.renew()?;
        let id = match &self.id {
            Some(id) => id.clone(),
            None => object.repeat(|| object.client.bucket.create_multipart(&object.path))?,
        };
        self.id = Some(id.clone());
        self.size += part.len() as u64;
        let number = self.sent.len() + self.sending.len();
        self.sending.push_back(runtime()?.spawn(async move {
            let send =
                || object.client.bucket.put_part(&object.path, &id, number, part.clone().into());
            until_whole(send).await
        }));
        Ok(())
    }

    fn finish(&mut self, last: Bytes) -> Result<()> {
        let Some(id) = self.id.clone() else {
            return self.renew()?.replace(last);
        };
        if !last.is_empty() {
            self.add(last)?;
        }
        self.await_parts(0)?;
        let (object, parts) = (self.renew()?, std::mem::take(&mut self.sent));
        match object
            .repeat(|| object.client.bucket.complete_multipart(&object.path, &id, parts.clone()))
        {
            // The retry of a completion whose reply was lost finds no upload.
            Err(error) if !object.status().is_ok_and(|file| file.size == self.size) => Err(error),
            _ => Ok(()),
        }
    }

    fn abort(&mut self) {
        self.sending.drain(..).for_each(|part| part.abort());
        if let Some(id) = &self.id {
            let object = &self.object;
            let _ = object.wait(object.client.bucket.abort_multipart(&object.path, id));
        }
    }
}
