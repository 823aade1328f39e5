//! Uploads a file to an object store, several parts at a time.

use std::collections::VecDeque;

use bytes::Bytes;
use object_store::MultipartId;
use object_store::multipart::PartId;
use tokio::task::JoinHandle;

use super::Parts;
use super::cloud::{Object, runtime, until_whole};
use crate::{Result, memory};

const PARTS_IN_FLIGHT: usize = 3;

/// A file of less than one part takes a single request.
pub(super) struct Multipart {
    object: Object,
    id: Option<MultipartId>,
    sent: Vec<PartId>,
    sending: VecDeque<JoinHandle<object_store::Result<PartId>>>,
    size: u64,
}

impl Multipart {
    pub fn new(object: Object) -> Self {
        Self { object, id: None, sent: Vec::new(), sending: VecDeque::new(), size: 0 }
    }

    /// An upload may outlast its credentials.
    fn renew(&mut self) -> Result<Object> {
        self.object = self.object.renewed()?;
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
        self.await_parts((memory::buffer_bytes() / part.len().max(1)).min(PARTS_IN_FLIGHT - 1))?;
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
