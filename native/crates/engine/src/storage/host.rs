//! What the engine asks of the process around it: the settings of object stores, the files of every
//! other remote file system, and the decoding of Parquet pages that the engine refuses.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Parts;
use super::client::StoreSettings;
use crate::{Error, Result};

/// What one answer may hold.
const BYTES_AT_ONCE: u64 = 64 << 20;

#[derive(Serialize)]
#[serde(tag = "ask", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Question<'a> {
    /// Answered in JSON, with null unless the path lies in an object store.
    Settings {
        path: &'a str,
    },
    /// Answered with a text in JSON, which threads share if they may use the same credentials.
    Scope,
    /// Answered with the bytes of all the ranges, each a start and an end.
    Read {
        path: &'a str,
        ranges: &'a [[u64; 2]],
    },
    /// Answered with the upload's number, in JSON.
    Create {
        path: &'a str,
    },
    Write {
        upload: i64,
    },
    Finish {
        upload: i64,
    },
    Abort {
        upload: i64,
    },
    /// Comes with the bytes of the ranges of a Parquet file. Answered with a file that holds only
    /// these leaves of the row group.
    Transcode {
        size: u64,
        ranges: &'a [[u64; 2]],
        group: usize,
        leaves: &'a BTreeSet<usize>,
    },
}

/// Gets a question and the bytes to write. It is called on the thread that called the engine.
pub type Host = fn(&Question<'_>, &[u8]) -> Result<Vec<u8>>;

static HOST: OnceLock<Host> = OnceLock::new();

pub fn install(host: Host) {
    HOST.get_or_init(|| host);
}

fn ask(question: &Question<'_>, bytes: &[u8]) -> Result<Vec<u8>> {
    HOST.get().ok_or(Error::Unsupported("Only local files can be reached".into()))?(question, bytes)
}

fn ask_for<T: DeserializeOwned>(question: &Question<'_>) -> Result<T> {
    // The decoder's own message could quote a secret.
    serde_json::from_slice(&ask(question, &[])?)
        .map_err(|_| Error::Internal("the host's answer cannot be decoded".into()))
}

pub(super) fn settings(path: &str) -> Result<Option<StoreSettings>> {
    ask_for(&Question::Settings { path })
}

pub(super) fn scope() -> Result<String> {
    ask_for(&Question::Scope)
}

pub(super) fn read_ranges(path: &str, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
    let mut all = Vec::new();
    let (mut asked, mut asked_bytes) = (Vec::new(), 0);
    for range in ranges {
        for start in range.clone().step_by(BYTES_AT_ONCE as usize) {
            let end = range.end.min(start + BYTES_AT_ONCE);
            asked.push([start, end]);
            asked_bytes += end - start;
            if asked_bytes >= BYTES_AT_ONCE {
                all.append(&mut ask(&Question::Read { path, ranges: &asked }, &[])?);
                (asked, asked_bytes) = (Vec::new(), 0);
            }
        }
    }
    all.append(&mut ask(&Question::Read { path, ranges: &asked }, &[])?);
    let mut all = Bytes::from(all);
    Ok(ranges.iter().map(|range| all.split_to((range.end - range.start) as usize)).collect())
}

pub(crate) fn transcode(
    size: u64,
    ranges: &[Range<u64>],
    bytes: &[u8],
    group: usize,
    leaves: &BTreeSet<usize>,
) -> Result<Bytes> {
    let ranges: Vec<_> = ranges.iter().map(|range| [range.start, range.end]).collect();
    ask(&Question::Transcode { size, ranges: &ranges, group, leaves }, bytes).map(Bytes::from)
}

pub(super) fn upload(path: &str) -> Result<Box<dyn Parts>> {
    Ok(Box::new(HostParts(ask_for(&Question::Create { path })?)))
}

struct HostParts(i64);

impl Parts for HostParts {
    fn add(&mut self, part: Bytes) -> Result<()> {
        ask(&Question::Write { upload: self.0 }, &part).map(drop)
    }

    fn finish(&mut self, last: Bytes) -> Result<()> {
        self.add(last)?;
        ask(&Question::Finish { upload: self.0 }, &[]).map(drop)
    }

    fn abort(&mut self) {
        let _ = ask(&Question::Abort { upload: self.0 }, &[]);
    }
}
