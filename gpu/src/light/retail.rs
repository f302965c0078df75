//! Which of a frame's point lights each part takes, under retail rules.

use framewalk_walk::light::{MAX_DYNAMIC_LIGHTS, MAX_LIGHTS_A_PART, MAX_STATIC_LIGHTS};
use framewalk_walk::tables::{PartFlags, PartLod, Placement};
use framewalk_walk::{Draw, Op, PointLight, Recording, Sphere, Tables};
use glam::{Vec3, Vec4};

use crate::runs::Instance;

/// Room for all the lights that retail keeps. An instance has a bit for each.
const LAMP_SLOTS: usize = 48;
const _: () = assert!(MAX_DYNAMIC_LIGHTS + MAX_STATIC_LIGHTS <= LAMP_SLOTS);

/// The kept lights of a frame, four to a vector.
pub(super) struct Lamps<'a> {
    tables: &'a Tables,
    frame: &'a Recording,
    /// X, Y, Z and range.
    lanes: [[Vec4; 4]; LAMP_SLOTS / 4],
    count: usize,
}

impl<'a> Lamps<'a> {
    pub fn new(tables: &'a Tables, frame: &'a Recording, lights: &[PointLight]) -> Self {
        // No comparison passes in a lane that holds no light.
        let mut lanes = [[Vec4::NAN; 4]; LAMP_SLOTS / 4];
        for (index, light) in lights.iter().enumerate() {
            for (column, value) in
                lanes[index / 4].iter_mut().zip(light.position.extend(light.range).to_array())
            {
                column[index % 4] = value;
            }
        }
        Self { tables, frame, lanes, count: lights.len() }
    }

    /// Sets the light bits of instances, given the index of each one's command. The subsets of a part are neighbours, and share them.
    pub fn assign(&self, instances: &mut [Instance], commands: &[u32]) {
        let mut last = None;
        for (instance, &command) in instances.iter_mut().zip(commands) {
            let Op::Draw(draw) = self.frame.commands[command as usize].op() else { continue };
            let part = (instance.place, draw.mesh);
            let bits = match last {
                Some((known, bits)) if known == part => bits,
                _ => self.taken_by(draw),
            };
            (instance.lights, last) = ([bits as u32, (bits >> 32) as u32], Some((part, bits)));
        }
    }

    /// A bit for each light that a draw takes. A shell takes all, so it gets all that reach it.
    // minimize_object_lighting
    fn taken_by(&self, draw: Draw) -> u64 {
        let PartLod { block, flags, .. } = self.tables.parts.lod[draw.part.index()];
        let Sphere { center, radius } = self.tables.assets.spheres[draw.mesh.index()];
        let (center, scale) = match draw.pose {
            // The part may have moved or grown since the walk, so its placement is not read.
            Some(pose) => {
                let affine = self.frame.poses[pose as usize].affine();
                let axes = [affine.x_axis, affine.y_axis, affine.z_axis];
                let longest = Vec3::from_array(axes.map(|axis| axis.length_squared())).max_element().sqrt();
                (affine.transform_point3(center), longest)
            }
            None => {
                let Placement { transform, scale, .. } = self.tables.parts.placement[draw.part.index()];
                let offset = block.offset_from(self.frame.viewpoint.block);
                (transform.apply(center * scale) + offset, scale.max_element())
            }
        };
        let radius = radius * scale;
        let mut reaching = 0;
        for &[x, y, z, range] in self.lanes[..self.count.div_ceil(4)].iter().rev() {
            let (x, y, z, reach) = (x - center.x, y - center.y, z - center.z, range + radius);
            reaching = reaching << 4 | u64::from((x * x + y * y + z * z).cmplt(reach * reach).bitmask());
        }
        let limit = if flags.has(PartFlags::SHELL) { LAMP_SLOTS } else { MAX_LIGHTS_A_PART };
        while reaching.count_ones() as usize > limit {
            reaching ^= 1 << reaching.ilog2();
        }
        reaching
    }
}
