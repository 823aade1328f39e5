//! Parquet's hybrid of run lengths and bit packing, read a run at a time.

pub(super) enum Run<'a> {
    Repeated { value: u32, count: usize },
    Packed(Packed<'a>),
}

pub(super) struct Packed<'a> {
    /// They may go on beyond the run.
    pub bytes: &'a [u8],
    pub width: usize,
    pub count: usize,
}

impl Packed<'_> {
    pub fn values(&self) -> impl Iterator<Item = u32> {
        let mask = (1 << self.width) - 1;
        (0..self.count).map(move |at| (word_at(self.bytes, at * self.width) & mask) as u32)
    }
}

/// At least 57 bits from that one on, with zeros past the end.
#[inline]
pub(super) fn word_at(bytes: &[u8], bit: usize) -> u64 {
    let rest = &bytes[bit / 8..];
    let word = match rest.first_chunk() {
        Some(&word) => u64::from_le_bytes(word),
        None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    word >> (bit % 8)
}

/// Visits the runs of `count` values. `None` if the bytes do not hold them, or `visit` says so.
#[inline]
pub(super) fn for_each_run(
    mut bytes: &[u8],
    width: usize,
    mut count: usize,
    mut visit: impl FnMut(Run<'_>) -> Option<()>,
) -> Option<()> {
    while count > 0 && width <= 32 {
        let header = u32::try_from(varint(&mut bytes)?).ok()? as usize;
        let (is_packed, length) = (header & 1 == 1, header >> 1);
        let taken = count.min(if is_packed { length * 8 } else { length });
        let used = if is_packed { (taken * width).div_ceil(8) } else { width.div_ceil(8) };
        let (own, rest) = bytes.split_at_checked(used).filter(|_| taken > 0)?;
        visit(match is_packed {
            true => Run::Packed(Packed { bytes, width, count: taken }),
            false => {
                let value = own.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
                Run::Repeated { value, count: taken }
            }
        })?;
        (bytes, count) = (rest, count - taken);
    }
    (count == 0).then_some(())
}

#[inline]
pub(super) fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}
