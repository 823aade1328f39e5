//! A walk jumps all over its arrays, so on small pages nearly every step also misses the TLB.
#![allow(unsafe_code)]

/// An array for which Linux is asked to use huge pages. It may decline.
pub(crate) fn on_huge_pages<T>(length: usize, element: impl FnMut() -> T) -> Vec<T> {
    let mut array: Vec<T> = Vec::with_capacity(length);
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = array.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let bytes = (length * size_of::<T>()).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if bytes > 0 {
            // SAFETY: the range lies within the array, and this advice changes no content.
            unsafe { libc::madvise(start.add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
        }
    }
    array.resize_with(length, element);
    array
}
