//! Cuts a file that is being written into parts.

use std::io::{self, Write};

use bytes::Bytes;

use crate::{Error, Result};

const PART_BYTES: usize = 8 << 20;

pub(super) trait Parts: Send {
    fn add(&mut self, part: Bytes) -> Result<()>;

    /// Publishes the file. The last part may be short or empty.
    fn finish(&mut self, last: Bytes) -> Result<()>;

    fn abort(&mut self);
}

/// A file being written. It appears on [`Upload::finish`], and leaves nothing if it is dropped.
pub struct Upload {
    parts: Option<Box<dyn Parts>>,
    pending: Vec<u8>,
    written: u64,
}

impl Upload {
    pub(super) fn new(parts: Box<dyn Parts>) -> Self {
        Self { parts: Some(parts), pending: Vec::new(), written: 0 }
    }

    /// Publishes the file and returns its size.
    pub fn finish(&mut self) -> Result<u64> {
        self.send(|parts, last| parts.finish(last))?;
        self.parts = None;
        Ok(self.written)
    }

    /// A file that has lost a part can never be finished.
    fn send(&mut self, step: impl FnOnce(&mut dyn Parts, Bytes) -> Result<()>) -> Result<()> {
        let parts = self.parts.as_mut().ok_or(Error::Storage("the upload has ended".into()))?;
        step(parts.as_mut(), std::mem::take(&mut self.pending).into()).inspect_err(|_| self.abort())
    }

    fn abort(&mut self) {
        if let Some(mut parts) = self.parts.take() {
            parts.abort();
        }
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(PART_BYTES - self.pending.len());
        self.pending.extend_from_slice(&bytes[..taken]);
        self.written += taken as u64;
        if self.pending.len() == PART_BYTES {
            self.send(|parts, part| parts.add(part)).map_err(io::Error::other)?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.abort();
    }
}
