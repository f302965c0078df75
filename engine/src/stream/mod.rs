//! Keeping the blocks round the focus present: asking for them nearest first, publishing them under a
//! budget, and releasing those that are left behind.

mod loader;
mod region;
mod source;

pub use source::{BlockSource, SourceError, StreamEvent, StreamSettings};

use std::collections::BTreeMap;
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
    /// Whether any entry may be ready or left behind. While none is, an update reads none.
    has_work: bool,
    tickets: u64,
    events: Vec<StreamEvent>,
}

impl Streaming {
    /// Leaves a block to the host.
    pub fn disown(&mut self, id: BlockId) {
        self.entries.entry(id).and_modify(|entry| *entry = Entry::default());
    }

    fn request(&mut self, block: BlockId) -> Request {
        self.tickets += 1;
        let entry = self.entries.entry(block).or_default();
        (entry.ticket, entry.ready) = (Some(self.tickets), None);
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
        (self.region, self.has_work) = (Some(region), true);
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
        match outcome {
            Ok(None) => return entry.published.then_some(request.block),
            Ok(ready) => (entry.ready, self.has_work) = (ready, true),
            Err(error) => self.events.push(StreamEvent::Failed { block: request.block, error }),
        }
        None
    }
}

impl World {
    /// Loads the blocks round the focus from `source` from now on, in the background, and releases those of
    /// any earlier source, as [`stream_events`](Self::stream_events) then says. Blocks that the host inserts are
    /// neither replaced nor released. Like dropping the world, it waits for the earlier source's running loads.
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
        let is_wanted = |block| self.streaming.region.is_some_and(|region| region.wants(block));
        self.streaming
            .entries
            .iter()
            .filter(|&(&block, entry)| (entry.ticket.is_some() || entry.ready.is_some()) && is_wanted(block))
            .count()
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
        if let Some(region) = self.streaming.region.filter(|_| self.streaming.has_work) {
            // Publishing first keeps the assets that old and new blocks share from leaving and coming back.
            let all_published = self.publish_ready(region, budget);
            self.streaming.has_work = !(self.release_distant(region, budget) && all_published);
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

    /// Publishes ready blocks, nearest first. Gives whether the budget covered them all.
    fn publish_ready(&mut self, region: Region, budget: usize) -> bool {
        let mut spent = 0_usize;
        loop {
            let ready = self.streaming.entries.iter_mut().filter(|(_, entry)| entry.ready.is_some());
            let Some((&id, entry)) = ready.min_by_key(|&(&block, _)| region.urgency(block)) else {
                return true;
            };
            let cost = |block: &BuiltBlock| {
                self.tables.assets.bytes_lacking(block.meshes()) + BYTES_A_PART * (1 + block.meshes().count())
            };
            let before = spent;
            spent += entry.ready.as_deref().map_or(0, cost);
            let Some(block) = entry.ready.take_if(|_| before == 0 || spent <= budget) else { return false };
            entry.published = true;
            self.publish(*block);
            self.streaming.events.push(StreamEvent::Published(id));
        }
    }

    /// Releases blocks that have been left behind. Gives whether the budget covered them all.
    fn release_distant(&mut self, region: Region, budget: usize) -> bool {
        let slack = self.streaming.settings.hysteresis;
        let mut spent = 0_usize;
        while let Some(&id) = self.streaming.entries.keys().find(|&&block| !region.keeps(block, slack)) {
            if spent > 0 && spent >= budget {
                return false;
            }
            if self.streaming.entries.remove(&id).is_some_and(|entry| entry.published) {
                spent += BYTES_A_PART * self.tables.blocks.get(id).map_or(0, |block| block.parts.len());
                self.release(id);
            }
        }
        true
    }

    fn release(&mut self, id: BlockId) {
        if let Some((block, loader)) = self.tables.remove_block(id).zip(self.streaming.loader.as_ref()) {
            loader.discard(block);
            self.streaming.events.push(StreamEvent::Released(id));
        }
    }
}
