//! Keeping the blocks round the focus present: asking for them nearest first, publishing them under a
//! budget, and releasing those that are left behind.

mod loader;
mod region;
mod source;

pub use source::{BlockSource, SourceError, StreamEvent, StreamSettings};

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use framewalk_walk::invalid::check_point;
use framewalk_walk::{BlockId, BuiltBlock, Invalid, Location};

use self::loader::{Loaded, Loader, Request};
use self::region::Region;
use crate::World;

/// What a part costs to publish or release, in bytes: its rows, its entries in lists and its GPU transform.
const BYTES_A_PART: usize = 256;

/// What streaming knows of one block.
#[derive(Default)]
struct Entry {
    /// The request that it is waiting for. The answer to any other is stale.
    ticket: Option<u64>,
    /// Loaded and waiting for its share of the budget.
    ready: Option<Box<BuiltBlock>>,
    /// Whether the block in the tables came from the source.
    published: bool,
}

#[derive(Default)]
pub(crate) struct Streaming {
    loader: Option<Loader>,
    settings: StreamSettings,
    region: Option<Region>,
    /// Every block that has been wanted and not yet left behind: empty ones, failed ones and the host's too.
    entries: BTreeMap<BlockId, Entry>,
    /// The blocks that the region wants and that have a ticket or are ready.
    pending: BTreeSet<BlockId>,
    /// Each block that is ready, after its urgency.
    ready: BTreeSet<(i64, BlockId)>,
    /// The blocks with an entry that the region does not keep.
    left_behind: BTreeSet<BlockId>,
    tickets: u64,
    events: Vec<StreamEvent>,
}

impl Streaming {
    /// Leaves a block to the host.
    pub fn disown(&mut self, id: BlockId) {
        self.entries.entry(id).and_modify(|entry| *entry = Entry::default());
        self.index(id);
    }

    /// Brings the three sets up to date with a block's entry, so that no update has to read all entries.
    fn index(&mut self, block: BlockId) {
        fn set<T: Ord>(members: &mut BTreeSet<T>, value: T, is_member: bool) {
            if is_member {
                members.insert(value);
            } else {
                members.remove(&value);
            }
        }
        let Some(region) = self.region else { return };
        let entry = self.entries.get(&block);
        let is_ready = entry.is_some_and(|entry| entry.ready.is_some());
        let is_coming = is_ready || entry.is_some_and(|entry| entry.ticket.is_some());
        set(&mut self.pending, block, is_coming && region.wants(block));
        set(&mut self.ready, (region.urgency(block), block), is_ready);
        set(&mut self.left_behind, block, entry.is_some() && !region.keeps(block, self.settings.hysteresis));
    }

    fn request(&mut self, block: BlockId) -> Request {
        self.tickets += 1;
        let entry = self.entries.entry(block).or_default();
        (entry.ticket, entry.ready) = (Some(self.tickets), None);
        self.index(block);
        Request { block, ticket: self.tickets }
    }

    /// Asks for the blocks of `region` that have not been asked for, and drops stale requests.
    fn move_to(&mut self, region: Region, is_present: impl Fn(BlockId) -> bool) {
        let Some(loader) = self.loader.as_ref().filter(|_| self.region != Some(region)) else { return };
        let mut requests = loader.take_waiting();
        let slack = self.settings.hysteresis;
        // A block that stays is never asked for again, so its reload must stay too.
        let is_reload = |block| {
            region.keeps(block, slack) && self.entries.get(&block).is_some_and(|entry| entry.published)
        };
        let stale: Vec<_> = requests
            .extract_if(.., |request| !region.wants(request.block) && !is_reload(request.block))
            .collect();
        for stale in stale {
            match self.entries.get_mut(&stale.block) {
                Some(entry) if entry.published => entry.ticket = None,
                _ => drop(self.entries.remove(&stale.block)),
            }
        }
        self.entries.retain(|&block, entry| entry.published || region.keeps(block, slack));
        for block in region.blocks() {
            if is_present(block) {
                self.entries.entry(block).or_default();
            } else if !self.entries.contains_key(&block) {
                requests.push(self.request(block));
            }
        }
        self.region = Some(region);
        (self.pending, self.ready, self.left_behind) = Default::default();
        for block in self.entries.keys().copied().collect::<Vec<_>>() {
            self.index(block);
        }
        self.send(requests);
    }

    fn send(&self, requests: Vec<Request>) {
        if let Some((loader, region)) = self.loader.as_ref().zip(self.region) {
            loader.add_waiting(requests, |block| region.urgency(block));
        }
    }

    /// Takes an answer, if it is still wanted. A block that the source no longer has is given back for release.
    fn receive(&mut self, Loaded { request, outcome }: Loaded) -> Option<BlockId> {
        let entry =
            self.entries.get_mut(&request.block).filter(|entry| entry.ticket == Some(request.ticket))?;
        entry.ticket = None;
        let is_emptied = entry.published && matches!(outcome, Ok(None));
        match outcome {
            Ok(ready) => entry.ready = ready,
            Err(error) => self.events.push(StreamEvent::Failed { block: request.block, error }),
        }
        self.index(request.block);
        is_emptied.then_some(request.block)
    }
}

impl World {
    /// Loads the blocks round the focus from `source` from now on, in the background, and releases those of
    /// any earlier source, as [`stream_events`](Self::stream_events) then says. Blocks that the host inserts are
    /// neither replaced nor released. Like dropping the world, it does not wait for the loads that the earlier source
    /// has begun: that source is dropped on its own thread when they return.
    pub fn stream_from(&mut self, source: impl BlockSource, settings: StreamSettings) {
        let loader = Some(Loader::new(source, settings.threads));
        let earlier =
            std::mem::replace(&mut self.streaming, Streaming { loader, settings, ..Streaming::default() });
        for (&block, _) in earlier.entries.iter().filter(|(_, entry)| entry.published) {
            self.release(block);
        }
    }

    /// What streaming did in the last [`update`](Self::update) or [`await_blocks`](Self::await_blocks).
    pub fn stream_events(&self) -> &[StreamEvent] {
        &self.streaming.events
    }

    /// How many blocks round the focus are still to come. At 0, frames are complete.
    pub fn pending_blocks(&self) -> usize {
        self.streaming.pending.len()
    }

    /// Moves the focus and waits until every block round it has come or failed, with no budget: for the
    /// start of a game, or after a teleport. Gives whether they did within `timeout`.
    ///
    /// # Errors
    /// If `focus` is out of range.
    pub fn await_blocks(&mut self, focus: Location, timeout: Duration) -> Result<bool, Invalid> {
        check_point(focus.point(), "focus")?;
        let start = Instant::now();
        self.streaming.events.clear();
        loop {
            self.exchange_blocks(Some(focus), usize::MAX);
            self.set_focus(Some(focus));
            let Some(loader) = self.streaming.loader.as_ref().filter(|_| self.pending_blocks() > 0) else {
                return Ok(true);
            };
            let Some(loaded) = timeout.checked_sub(start.elapsed()).and_then(|left| loader.wait(left)) else {
                return Ok(false);
            };
            self.take_answer(loaded);
        }
    }

    /// Asks the source again for a streamed block near the focus: one that failed, has changed or was
    /// [removed](Self::remove_block). What is present stays until the new one is ready, and if that fails.
    pub fn reload_block(&mut self, id: BlockId) {
        if self.streaming.entries.get(&id).is_some_and(|entry| entry.published || !self.has_block(id)) {
            let request = self.streaming.request(id);
            self.streaming.send(vec![request]);
        }
    }

    /// Streaming's share of an update.
    pub(crate) fn stream(&mut self, focus: Option<Location>) {
        self.streaming.events.clear();
        self.exchange_blocks(focus, self.streaming.settings.bytes_an_update);
    }

    fn exchange_blocks(&mut self, focus: Option<Location>, budget: usize) {
        self.follow_focus(focus);
        while let Some(loaded) = self.streaming.loader.as_ref().and_then(Loader::poll) {
            self.take_answer(loaded);
        }
        if !self.streaming.ready.is_empty() || !self.streaming.left_behind.is_empty() {
            // Publishing first keeps the assets that old and new blocks share from leaving and coming back.
            self.publish_ready(budget);
            self.release_distant(budget);
            // The focus's own block says whether the landscape is wanted.
            self.follow_focus(focus);
        }
    }

    fn follow_focus(&mut self, focus: Option<Location>) {
        if let Some(focus) = focus.filter(|_| self.streaming.loader.is_some()) {
            self.streaming
                .move_to(Region::round(&self.tables, focus), |block| self.tables.blocks.get(block).is_some());
        }
    }

    fn take_answer(&mut self, loaded: Loaded) {
        if let Some(emptied) = self.streaming.receive(loaded) {
            self.release(emptied);
            self.streaming.disown(emptied);
        }
    }

    /// Publishes ready blocks, nearest first, as far as the budget goes.
    fn publish_ready(&mut self, budget: usize) {
        let mut spent = 0_usize;
        while let Some(&(_, id)) = self.streaming.ready.first()
            && let Some(entry) = self.streaming.entries.get_mut(&id)
        {
            let cost = |block: &BuiltBlock| {
                self.tables.assets.bytes_lacking(block.meshes()) + BYTES_A_PART * (1 + block.meshes().count())
            };
            let before = spent;
            spent += entry.ready.as_deref().map_or(0, cost);
            let Some(block) = entry.ready.take_if(|_| before == 0 || spent <= budget) else { return };
            entry.published = true;
            self.streaming.index(id);
            self.publish(*block);
            self.streaming.events.push(StreamEvent::Published(id));
        }
    }

    /// Releases blocks that have been left behind, as far as the budget goes.
    fn release_distant(&mut self, budget: usize) {
        let mut spent = 0_usize;
        while let Some(&id) = self.streaming.left_behind.first()
            && (spent == 0 || spent < budget)
        {
            let entry = self.streaming.entries.remove(&id);
            self.streaming.index(id);
            if entry.is_some_and(|entry| entry.published) {
                spent += BYTES_A_PART * self.tables.blocks.get(id).map_or(0, |block| block.parts.len());
                self.release(id);
            }
        }
    }

    fn release(&mut self, id: BlockId) {
        if let Some((block, loader)) = self.unpublish(id).zip(self.streaming.loader.as_ref()) {
            loader.discard(block);
            self.streaming.events.push(StreamEvent::Released(id));
        }
    }
}
