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
        let index = self.slots.iter_mut().position(|lease| lease.idle().is_some()).unwrap_or_else(|| {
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
