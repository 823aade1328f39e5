//! Walks a footer in Thrift's compact protocol. Writers put any bytes into its key-value metadata,
//! and the `parquet` crate refuses all but UTF-8, with no way to skip them.

use super::runs::varint;

// The protocol's types.
const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const STRUCT: u8 = 12;

/// The fields `key_value_metadata` and `created_by` of `FileMetaData`.
const NOTES: [u64; 2] = [5, 6];
const MAX_DEPTH: usize = 32;

/// The footer with spaces in the place of its notes, none of which the engine uses. `None` if it is
/// damaged.
pub(super) fn without_notes(footer: &[u8]) -> Option<Vec<u8>> {
    let mut walk = Walk { rest: footer, blanked: footer.to_vec() };
    walk.value(STRUCT, 0, false)?;
    Some(walk.blanked)
}

struct Walk<'a> {
    rest: &'a [u8],
    blanked: Vec<u8>,
}

impl Walk<'_> {
    fn value(&mut self, kind: u8, depth: usize, is_note: bool) -> Option<()> {
        match kind {
            _ if depth > MAX_DEPTH => None,
            TRUE | FALSE | BYTE => self.rest.split_off(..1).map(drop),
            I16..=I64 => varint(&mut self.rest).map(drop),
            DOUBLE => self.rest.split_off(..8).map(drop),
            BINARY => {
                let length = usize::try_from(varint(&mut self.rest)?).ok()?;
                let start = self.blanked.len() - self.rest.len();
                self.rest.split_off(..length)?;
                if is_note {
                    self.blanked[start..start + length].fill(b' ');
                }
                Some(())
            }
            LIST | SET => {
                let header = *self.rest.split_off_first()?;
                let count = match header >> 4 {
                    15 => varint(&mut self.rest)?,
                    short => short.into(),
                };
                (0..count).try_for_each(|_| self.value(header & 15, depth + 1, is_note))
            }
            STRUCT => self.fields(depth, is_note),
            _ => None,
        }
    }

    fn fields(&mut self, depth: usize, is_note: bool) -> Option<()> {
        let mut id = 0;
        loop {
            let header = *self.rest.split_off_first()?;
            id = match header >> 4 {
                _ if header == 0 => return Some(()),
                0 => varint(&mut self.rest)? >> 1,
                step => id + u64::from(step),
            };
            // A boolean field has its value in its type.
            if !matches!(header & 15, TRUE | FALSE) {
                self.value(header & 15, depth + 1, is_note || depth == 0 && NOTES.contains(&id))?;
            }
        }
    }
}
