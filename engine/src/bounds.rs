//! Boxes that belong to the host: asking whether one is seen, and registering them to be told.

use std::collections::BTreeMap;

use framewalk_walk::invalid::check_point;
use framewalk_walk::visibility::{BoxCache, BoxTest};
use framewalk_walk::{Aabb, Invalid, Location, require};

use crate::{Frame, World};

/// The registered boxes, by the host's ids.
pub(crate) type HostBounds = BTreeMap<u64, (Location, Aabb)>;

impl World {
    /// Whether `frame` may show any of a box. `bounds` is measured from `location`, along the world's axes.
    ///
    /// The box counts as being in its location's cell and in every cell that it reaches into. Outdoors it needs no
    /// block under it. The answer is never no for a box that can be seen, so it is yes for one that
    /// [`set_bounds`](Self::set_bounds) would refuse. A box in a room that the world lacks is not seen.
    pub fn sees(&self, frame: &Frame, location: Location, bounds: Aabb) -> bool {
        check_box(location, bounds).is_err() || self.box_test(frame).sees(location, bounds)
    }

    /// What [`sees`](Self::sees) says of each of `boxes`, in order. It is quicker than asking one by one.
    pub fn sees_each<'a>(
        &'a self,
        frame: &'a Frame,
        boxes: &'a [(Location, Aabb)],
    ) -> impl ExactSizeIterator<Item = bool> {
        let test = self.box_test(frame);
        boxes.iter().map(move |&(location, bounds)| {
            check_box(location, bounds).is_err() || test.sees(location, bounds)
        })
    }

    /// The same, with a cache for each box that the host keeps from frame to frame. Among rooms it is several times
    /// quicker for the boxes that have not moved.
    pub fn sees_each_cached<'a>(
        &self,
        frame: &Frame,
        boxes: impl IntoIterator<Item = (Location, Aabb, &'a mut BoxCache)>,
    ) -> Vec<bool> {
        let mut are_sound = Vec::new();
        let mut sound: Vec<_> = boxes.into_iter().collect();
        sound.retain(|&(location, bounds, _)| {
            let is_sound = check_box(location, bounds).is_ok();
            are_sound.push(is_sound);
            is_sound
        });
        let mut answers = self.box_test(frame).sees_each(&mut sound).into_iter();
        are_sound.into_iter().map(|is_sound| !is_sound || answers.next() == Some(true)).collect()
    }

    /// Registers a box under an id of the host's choosing, or moves the one that has that id. From then on
    /// [`Frame::visible_bounds`] has the id whenever the frame [sees](Self::sees) the box. Nothing is drawn for it,
    /// and no query meets it.
    ///
    /// # Errors
    /// If the location or the box is out of range, or the box is inside out.
    pub fn set_bounds(&mut self, id: u64, location: Location, bounds: Aabb) -> Result<(), Invalid> {
        check_box(location, bounds).map_err(|fault| fault.within(format_args!("bounds {id}")))?;
        self.bounds.insert(id, (location, bounds));
        Ok(())
    }

    /// Forgets a registered box. Gives whether there was one with this id.
    pub fn remove_bounds(&mut self, id: u64) -> bool {
        self.bounds.remove(&id).is_some()
    }

    /// Lists the registered boxes that a frame sees, once it has been walked.
    pub(crate) fn cull_bounds(&self, frame: &mut Frame) {
        frame.visible_bounds.clear();
        if self.bounds.is_empty() {
            return;
        }
        framewalk_jobs::zone!("host bounds");
        let test = BoxTest::new(&self.tables, &frame.recording, frame.walker.visibility());
        let seen = self.bounds.iter().filter(|&(_, &(location, bounds))| test.sees(location, bounds));
        frame.visible_bounds.extend(seen.map(|(&id, _)| id));
    }

    fn box_test<'a>(&'a self, frame: &'a Frame) -> BoxTest<'a> {
        BoxTest::new(&self.tables, &frame.recording, frame.walker.visibility())
    }
}

fn check_box(location: Location, Aabb { min, max }: Aabb) -> Result<(), Invalid> {
    check_point(location.point(), "location")?;
    check_point(min, "min")?;
    check_point(max, "max")?;
    require!(min.cmple(max).all(), "min", "{min} is above max {max} along an axis; swap them there");
    Ok(())
}
