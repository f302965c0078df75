//! A queue that gives things back near to far, to within a few parts in a hundred of their distance.

/// Each doubling of distance has 2 to this power of buckets.
const FRACTION_BITS: u32 = 5;
const BUCKETS: usize = 18 << FRACTION_BITS;
/// Added to distances from the near plane, in metres, so that the first buckets are not needlessly thin.
const OFFSET: f32 = 1.0;
const SHIFT: u32 = f32::MANTISSA_DIGITS - 1 - FRACTION_BITS;
const END: u32 = u32::MAX;

/// A bucket queue. What is pushed nearer than the last thing popped comes next.
pub(super) struct Queue<T> {
    /// Each item, and the next of its bucket.
    items: Vec<(T, u32)>,
    heads: Box<[u32; BUCKETS]>,
    current: usize,
    waiting: usize,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { items: Vec::new(), heads: Box::new([END; BUCKETS]), current: 0, waiting: 0 }
    }
}

impl<T: Copy> Queue<T> {
    /// Adds an item that begins `distance` metres beyond the near plane.
    #[inline(always)]
    pub fn push(&mut self, distance: f32, item: T) {
        let bucket = ((distance + OFFSET).to_bits().saturating_sub(OFFSET.to_bits()) >> SHIFT) as usize;
        let head = &mut self.heads[bucket.max(self.current).min(BUCKETS - 1)];
        self.items.push((item, *head));
        *head = self.items.len() as u32 - 1;
        self.waiting += 1;
    }

    /// The next item. Once there is none, the queue starts again from the near plane.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        if self.waiting == 0 {
            self.items.clear();
            self.current = 0;
            return None;
        }
        while self.heads[self.current] == END {
            self.current += 1;
        }
        let (item, next) = self.items[self.heads[self.current] as usize];
        self.heads[self.current] = next;
        self.waiting -= 1;
        Some(item)
    }

    /// Everything that begins less than this far beyond the near plane has been popped.
    #[inline(always)]
    pub fn finished(&self) -> f32 {
        f32::from_bits(OFFSET.to_bits() + ((self.current as u32) << SHIFT)) - OFFSET
    }
}
