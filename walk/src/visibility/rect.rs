//! Rectangles on the screen.

use glam::Vec2;

use crate::Viewpoint;

/// The most rectangles in a list that [`Rect::add_to`] fills.
const MAX_IN_LIST: usize = 8;

/// A rectangle in pixels from the viewport's top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rect {
    pub min: Vec2,
    pub max: Vec2,
}

impl Rect {
    /// It holds nothing, and adds nothing to a union.
    pub const EMPTY: Self = Self { min: Vec2::INFINITY, max: Vec2::NEG_INFINITY };

    pub fn viewport(view: &Viewpoint) -> Self {
        Self { min: Vec2::ZERO, max: Vec2::new(view.width, view.height) }
    }

    /// The smallest that holds the pixels.
    #[inline]
    pub fn around(pixels: &[Vec2]) -> Self {
        pixels.iter().copied().fold(Self::EMPTY, Self::with)
    }

    /// The smallest that holds both it and a pixel.
    #[inline]
    pub fn with(self, pixel: Vec2) -> Self {
        self.union(Self { min: pixel, max: pixel })
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// What both hold, if that has an area.
    #[inline]
    pub fn intersection(self, other: Self) -> Option<Self> {
        let common = Self { min: self.min.max(other.min), max: self.max.min(other.max) };
        common.min.cmplt(common.max).all().then_some(common)
    }

    #[inline]
    pub fn contains(self, other: Self) -> bool {
        self.min.cmple(other.min).all() && other.max.cmple(self.max).all()
    }

    pub fn area(self) -> f32 {
        (self.max - self.min).element_product()
    }

    /// Makes a short list of rectangles cover it too. If the list is full, it joins the one that it adds least to.
    pub fn add_to(mut self, list: &mut Vec<Self>) {
        if list.iter().any(|known| known.contains(self)) {
            return;
        }
        if list.len() == MAX_IN_LIST {
            let growth = |known: &&Self| known.union(self).area() - known.area();
            self = list
                .iter()
                .min_by(|a, b| growth(a).total_cmp(&growth(b)))
                .map_or(self, |known| known.union(self));
        }
        list.retain(|&known| !self.contains(known));
        list.push(self);
    }

    /// Its corners, counter-clockwise on the screen from the bottom left.
    pub fn corners(self) -> [Vec2; 4] {
        [self.min.with_y(self.max.y), self.max, self.max.with_y(self.min.y), self.min]
    }
}
