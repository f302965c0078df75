//! The ring of per-frame slots, and the fence that keeps the CPU out of those that the GPU may read.

use std::sync::Arc;

/// Holds a slot until it is dropped. It rides with each submission that reads the slot.
#[derive(Clone, Default)]
pub(crate) struct Fence(Arc<()>);

/// A shared hold on a filled slot.
pub(crate) struct Lease<T> {
    pub slot: Arc<T>,
    pub fence: Fence,
}

impl<T> Lease<T> {
    /// The slot, if no other lease or fence of it exists. `get_mut` orders their drops before our writes.
    fn idle(&mut self) -> Option<&mut T> {
        Arc::get_mut(&mut self.fence.0).and(Arc::get_mut(&mut self.slot))
    }
}

/// Slots that are written only while nothing else holds them. It grows rather than waits.
#[derive(Default)]
pub(crate) struct Ring<T> {
    slots: Vec<Lease<T>>,
}

impl<T: Default> Ring<T> {
    /// Fills an idle slot, or else a new one, and lends it out.
    pub fn fill<E>(&mut self, write: impl FnOnce(&mut T) -> Result<(), E>) -> Result<Lease<T>, E> {
        self.fill_best(|_| true, write)
    }

    /// The same, but of the idle slots it takes one that `fits`, if there is one.
    pub fn fill_best<E>(
        &mut self,
        fits: impl Fn(&T) -> bool,
        write: impl FnOnce(&mut T) -> Result<(), E>,
    ) -> Result<Lease<T>, E> {
        let idle = self
            .slots
            .iter_mut()
            .enumerate()
            .filter_map(|(index, lease)| Some((!fits(lease.idle()?), index)));
        let index = idle.min().map(|(_, index)| index).unwrap_or_else(|| {
            self.slots.push(Lease { slot: Arc::default(), fence: Fence::default() });
            self.slots.len() - 1
        });
        let lease = &mut self.slots[index];
        write(lease.idle().expect("only the ring can lend an idle slot"))?;
        Ok(Lease { slot: Arc::clone(&lease.slot), fence: lease.fence.clone() })
    }

    pub fn idle_slots(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().filter_map(Lease::idle)
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    fn fill(ring: &mut Ring<u32>, frame: u32) -> Lease<u32> {
        let write = |slot: &mut u32| {
            *slot = frame;
            Ok::<_, ()>(())
        };
        ring.fill(write).unwrap()
    }

    /// A submission holds only the fence, and reads its slot some frames later, as a real GPU does.
    #[test]
    fn a_gpu_that_lags_reads_what_was_written_for_it() {
        for lag in [0, 1, 3, 7] {
            let (mut ring, mut in_flight) = (Ring::default(), VecDeque::new());
            for frame in 0..50 {
                let Lease { slot, fence } = fill(&mut ring, frame);
                let index = ring.slots.iter().position(|lease| Arc::ptr_eq(&lease.slot, &slot)).unwrap();
                in_flight.push_back((frame, index, fence));
                if in_flight.len() > lag {
                    let (written, index, _fence) = in_flight.pop_front().unwrap();
                    assert_eq!(*ring.slots[index].slot, written, "with a lag of {lag}");
                }
            }
            assert_eq!(ring.len(), lag + 1);
        }
    }

    #[test]
    fn a_slot_drawn_twice_waits_for_both_submissions_and_its_handle() {
        let mut ring = Ring::default();
        let lease = fill(&mut ring, 1);
        let [first, second] = [lease.fence.clone(), lease.fence.clone()];
        drop(first);
        assert_eq!(ring.idle_slots().count(), 0);
        drop(lease);
        assert_eq!(ring.idle_slots().count(), 0);
        drop(second);
        assert_eq!(ring.idle_slots().count(), 1);
    }

    #[test]
    fn a_handle_dropped_unused_and_a_failed_fill_free_their_slot() {
        let mut ring = Ring::default();
        drop(fill(&mut ring, 1));
        assert!(ring.fill(|_| Err(())).is_err());
        let _held = fill(&mut ring, 2);
        assert_eq!(ring.len(), 1);
    }
}
