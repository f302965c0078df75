//! Asks the processor to fetch what the walk will soon read. A level's hierarchy is far larger than the caches.

use fearless_simd::Simd;

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline]
    fn prefetch_line(sse2: Sse2, line: *const i8) {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(line);
    }
);

/// Starts to load `value`, on processors that have a safe way to ask.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn prefetch<S: Simd, T>(simd: S, value: &T) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        const CACHE_LINE: usize = 64;
        for line in 0..size_of::<T>().div_ceil(CACHE_LINE) {
            prefetch_line(sse2, std::ptr::from_ref(value).cast::<i8>().wrapping_add(line * CACHE_LINE));
        }
    }
}
