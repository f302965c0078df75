//! What rays through the geometry alone hit, and the walk leaves out.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use fastrand::Rng;
use framewalk::glam::{Vec2, vec2};
use framewalk::{Camera, Frame, Location, Subject};

use super::causes::{Cause, Diagnosis, diagnose};
use super::findings::{Findings, Kind, how_to_see};
use super::{CRACK, Level};
use crate::report::progress_bar;

const RAY_GRID: [u16; 2] = [32, 18];
/// How many poses one thing's omission is looked into from. It may have another cause in each.
const DIAGNOSES_A_THING: u8 = 4;

/// The first omission that has some cause.
struct Omission {
    subject: Subject,
    diagnosis: Diagnosis,
    camera: Camera,
    pixel: Vec2,
    /// All that this cause leaves out.
    subjects: HashSet<Subject>,
}

/// Adds one line for each cause that no other line gives.
pub fn check(level: &Level<'_>, cameras: &[Camera], findings: &mut Findings) -> Result<()> {
    let (progress, mut frame, mut rng) = (progress_bar(cameras.len())?, Frame::new(), Rng::with_seed(1));
    let (mut omissions, mut rows) = (Vec::<Omission>::new(), HashMap::<Cause, usize>::new());
    let mut diagnoses = HashMap::<Subject, u8>::new();
    for &camera in cameras {
        level.world.walk(&camera, &mut frame)?;
        let (sight, mut in_this_pose) = (level.rays.sight(frame.recording()), HashSet::new());
        for pixel in grid(camera.viewport, &mut rng) {
            let Some(hit) = sight.omission(pixel) else { continue };
            let Some((subject, from)) = level.owner(hit.part).zip(camera.ray_origin(pixel)) else { continue };
            let count = diagnoses.entry(subject).or_default();
            if *count == DIAGNOSES_A_THING
                || in_this_pose.contains(&subject)
                || sight.is_at_crack(pixel, CRACK)
            {
                continue;
            }
            *count += 1;
            in_this_pose.insert(subject);
            let diagnosis =
                diagnose(level, &camera, subject, [from, Location::in_block(frame.origin(), hit.point)]);
            if !diagnosis.cause.is_told(findings) {
                let row = *rows.entry(diagnosis.cause).or_insert(omissions.len());
                if row == omissions.len() {
                    omissions.push(Omission { subject, diagnosis, camera, pixel, subjects: HashSet::new() });
                }
                omissions[row].subjects.insert(subject);
            }
        }
        progress.inc(1);
    }
    omissions.iter().for_each(|omission| findings.faults.push(Kind::Omission, omission.in_words(level)));
    Ok(())
}

/// Pixels in rows and columns, which start anywhere.
fn grid(viewport: [u32; 2], rng: &mut Rng) -> impl Iterator<Item = Vec2> + use<> {
    let square = Vec2::from(viewport.map(|pixels| pixels as f32)) / Vec2::from(RAY_GRID.map(f32::from));
    let shift = vec2(rng.f32(), rng.f32());
    (0..RAY_GRID[0])
        .flat_map(move |x| (0..RAY_GRID[1]).map(move |y| (vec2(x.into(), y.into()) + shift) * square))
}

impl Omission {
    fn in_words(&self, level: &Level<'_>) -> String {
        let others = match self.subjects.len() - 1 {
            0 => String::new(),
            1 => ", nor is 1 other thing".into(),
            count => format!(", nor are {count} other things"),
        };
        format!(
            "{}: is in sight at pixel ({:.0}, {:.0}) and is not drawn{others}, because {}. {}",
            level.name(self.subject),
            self.pixel.x,
            self.pixel.y,
            self.diagnosis.in_words(level),
            how_to_see(self.camera)
        )
    }
}
