//! Telling the walls and portals that stay put from those that move, so that rooms are not found over and over.

use bevy_ecs::prelude::*;

/// How many frames something new waits before rooms are found with it. What moves from the start never gets there.
const FIRST_WAIT: u64 = 2;
/// How many it waits after a change. That doubles each time it changes after having come to rest, as a lift does.
const LEAST_WAIT: u64 = 60;
const LONGEST_WAIT: u64 = 60 * 64;

/// The number of this frame, from 1.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Now(pub u64);

pub(crate) fn count_frame(mut now: ResMut<Now>) {
    now.0 += 1;
}

/// Since when something has been there, and as it is.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rest {
    last_seen: u64,
    changed_at: u64,
    wait: u64,
}

impl Rest {
    /// Notes that it is there in this frame. To have been away is a change too.
    pub fn see(&mut self, Now(now): Now, has_changed: bool) {
        if self.last_seen == 0 {
            (self.changed_at, self.wait) = (now, FIRST_WAIT);
        } else if has_changed || self.last_seen + 1 != now {
            let had_rested = self.changed_at + self.wait <= self.last_seen;
            self.wait = (self.wait << u32::from(had_rested)).clamp(LEAST_WAIT, LONGEST_WAIT);
            self.changed_at = now;
        }
        self.last_seen = now;
    }

    /// Whether it is there in this frame.
    pub fn is_there(self, Now(now): Now) -> bool {
        self.last_seen == now
    }

    /// Whether it has only just come, so that more may follow.
    pub fn is_arriving(self, Now(now): Now) -> bool {
        self.wait == FIRST_WAIT && now < self.changed_at + FIRST_WAIT
    }

    /// Whether it came or changed in this frame.
    pub fn is_new(self, Now(now): Now) -> bool {
        self.changed_at == now
    }

    /// Whether it is there now, and has been at rest since the frame `then` or longer.
    pub fn has_rested_since(self, then: Now, now: Now) -> bool {
        self.is_there(now) && self.changed_at + self.wait <= then.0
    }
}
