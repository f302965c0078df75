//! Values of the last retail files, as DatReaderWriter's tests assert them.

use super::files::Files;
use super::records::*;
use crate::files::FileError;

/// Of the cell, portal and high-resolution files.
const RECORD_COUNTS: [usize; 3] = [805_348, 79_694, 2_295];

/// How a folder's files compare with retail's.
pub struct Comparison<'a> {
    files: &'a Files,
    /// How many values were compared.
    pub compared: usize,
    /// Those that differ.
    pub faults: Vec<FileError>,
}

impl Comparison<'_> {
    /// Compares the text that `spell` makes of a record with `expected`. `spell` gives `None` if a part is absent.
    fn of<R: Record>(&mut self, id: u32, expected: &str, spell: impl Fn(R) -> Option<String>) {
        let record = self.files.payload::<R>(id).and_then(|payload| R::parse(id, &payload));
        let fault = match record.map(spell) {
            Ok(Some(found)) if found == expected => None,
            Ok(Some(found)) => Some(format!("reads as \"{found}\"")),
            Ok(None) => Some("has too few parts".into()),
            Err(damage) => Some(damage),
        };
        let file = self.files.home::<R>(id);
        self.compared += 1;
        if let Some(fault) = fault {
            let fault = format_args!(
                "{fault}, and retail's reads as \"{expected}\"; if the files are unedited, report this"
            );
            self.faults.push(file.fault::<R>(id, fault));
        }
    }
}

/// `counts` are those of the files' records. They tell retail's files from others.
pub fn compare<'a>(files: &'a Files, counts: &[usize]) -> Comparison<'a> {
    let mut compare = Comparison { files, compared: 0, faults: Vec::new() };
    if (0..2).all(|file| counts[file] != RECORD_COUNTS[file]) {
        return compare;
    }
    let containers = [Some(&files.cell), Some(&files.portal), files.high_resolution.as_ref()];
    for ((file, &found), expected) in containers.into_iter().flatten().zip(counts).zip(RECORD_COUNTS) {
        let fault =
            format_args!("has {found} records, and retail's has {expected}; use the files of one client");
        compare.compared += 1;
        if found != expected {
            compare.faults.push(file.error(fault));
        }
    }
    compare_land(&mut compare);
    compare_models(&mut compare);
    compare_materials(&mut compare);
    compare
}

fn compare_land(compare: &mut Comparison) {
    compare.of(
        0x9AB1_FFFF,
        "info false, heights [120, 139, 93, 110], road false, type 13, slot 9",
        |ground: Ground| {
            let (heights, first) = ([0, 1, 40, 80].map(|index| ground.heights[index]), ground.vertices[0]);
            let (info, road, kind, slot) =
                (ground.has_info, first.is_road, first.terrain_type, first.scenery_slot);
            Some(format!("info {info}, heights {heights:?}, road {road}, type {kind}, slot {slot}"))
        },
    );
    compare.of(
        0x1455_FFFE,
        "5 cells, 10011A9 at [174.003, 17.634, 70.000], 127 leaves, portal (3, 104, 1), stabs [100, 101, 102, 103, 104]",
        |info: BlockInfo| {
            let [Building { shell: Placed { model, frame }, leaf_count, portals }] = &info.buildings[..] else { return None };
            let [portal] = &portals[..] else { return None };
            let (cells, at, link) = (info.cell_count, frame.position, (portal.flags.0, portal.cell, portal.back));
            let mut stabs = portal.stab_list.clone();
            stabs.sort_unstable();
            Some(format!("{cells} cells, {model:X} at {at:.3}, {leaf_count} leaves, portal {link:X?}, stabs {stabs:X?}"))
        },
    );
    compare.of(0x5262_FFFE, "74 cells, 0 buildings, 1 housing", |info: BlockInfo| {
        Some(format!(
            "{} cells, {} buildings, {} housing",
            info.cell_count,
            info.buildings.len(),
            info.housing_count
        ))
    });
    let outline = |cell: &EnvCell| {
        let (surfaces, visible, at) = (cell.surfaces.len(), cell.stab_list.len(), cell.frame.position + 0.0);
        format!("{surfaces} surfaces, {:X} key {} at {at:.1}, {visible} visible", cell.environment, cell.key)
    };
    compare.of(
        0x0002_0102,
        "6 surfaces, D0002E6 key 2 at [0.0, -40.0, -12.0], 20 visible, w -0.7071, z -0.7071, \
         portals [(2, 3, 104, 3), (3, 4, 101, 1), (1, 5, 103, 2)]",
        |cell: EnvCell| {
            let portals: Vec<_> =
                cell.portals.iter().map(|one| (one.flags.0, one.polygon, one.cell, one.back)).collect();
            let [.., z, w] = cell.frame.rotation.to_array();
            Some(format!("{}, w {w:.4}, z {z:.4}, portals {portals:X?}", outline(&cell)))
        },
    );
    compare.of(
        0x7D64_010D,
        "16 surfaces, D0003B2 key 13 at [85.5, 109.5, 12.0], 13 visible, flags 3, 2 portals, 4 statics, \
         200033F at [77.0, 118.0, 12.0]",
        |cell: EnvCell| {
            let (Placed { model, frame }, flags) = (cell.statics.first()?, cell.flags);
            let counts = format_args!("{} portals, {} statics", cell.portals.len(), cell.statics.len());
            Some(format!("{}, flags {flags}, {counts}, {model:X} at {:.1}", outline(&cell), frame.position))
        },
    );
}

fn compare_models(compare: &mut Comparison) {
    compare.of(
        0x0D00_062E,
        "8 vertices from [4.0, -0.6, 1.8], 6 + 6 polygons, BPnn -1.8, BPnN 1.8, BPIn -1.8",
        |Environment(shapes)| {
            let [shape] = &shapes[..] else { return None };
            let roots = [&shape.cell_tree, &shape.physics_tree, shape.drawing_tree.as_ref()?]
                .map(|root| format!("{} {:.1}", root.tag.escape_ascii(), root.plane.d));
            let (count, first) = (shape.vertices.len(), shape.vertices.first()?.position);
            let polygons = format_args!("{} + {}", shape.polygons.len(), shape.physics_polygon_count);
            Some(format!("{count} vertices from {first:.1}, {polygons} polygons, {}", roots.join(", ")))
        },
    );
    compare.of(
        0x0100_05E8,
        "flags 2, surfaces [80001B8], 4 vertices, 1 polygons, BPOL 0.1260",
        |mesh: GfxObj| {
            let GfxObj { flags, surfaces, vertices, polygons, drawing_tree: root, .. } = mesh;
            let counts = format_args!("{} vertices, {} polygons", vertices.len(), polygons.len());
            Some(format!(
                "flags {flags}, surfaces {surfaces:X?}, {counts}, {} {:.4}",
                root.tag.escape_ascii(),
                root.sphere.radius
            ))
        },
    );
    compare.of(
        0x0200_0240,
        "flags 7, 5 parts, 1003769 at scale 0.532",
        |Setup { flags, parts, scales, .. }| {
            Some(format!(
                "flags {flags}, {} parts, {:X} at scale {:.3}",
                parts.len(),
                parts.first()?,
                scales.first()?.x
            ))
        },
    );
    compare.of(
        0x1100_0000,
        "4 levels, 1003769 [10.0, 25.0, 50.0], 100376E [25.0, 50.0, 100.0]",
        |Degrades(levels)| {
            let nearest = levels
                .first_chunk::<2>()?
                .each_ref()
                .map(|level| format!("{:X} {:?}", level.gfx_obj, level.distances));
            Some(format!("{} levels, {}", levels.len(), nearest.join(", ")))
        },
    );
    compare.of(
        0x1200_0074,
        "2000247 at 0.352, displaced [7.38, 7.02], scale [0.7, 1.5]; 0 owned true",
        |Scene(objects)| {
            let [SceneObject { base, frequency, displacement, scale, .. }, _, third] = &objects[..] else {
                return None;
            };
            let first = format_args!(
                "{:X} at {frequency:.3}, displaced {displacement:.2?}, scale {scale:.1?}",
                base.model
            );
            Some(format!("{first}; {:X} owned {}", third.base.model, third.is_server_owned))
        },
    );
    compare.of(REGION_ID, "1 Dereth [1, 600127D, 6000261, 4, 1000FDE, 1001612]", |region: Region| {
        Some(format!("{} {} {:X?}", region.number, region.name.escape_ascii(), region.tail))
    });
}

fn compare_materials(compare: &mut Comparison) {
    compare.of(0x0800_0DCB, "type 2, texture (5001A9A, 0), diffuse 0.8008", |surface: Surface| {
        Some(format!(
            "type {}, texture {:X?}, diffuse {:.4}",
            surface.kind, surface.texture?, surface.diffuse
        ))
    });
    compare.of(0x0800_0219, "type 1, colour [6F, 39, 16, FF]", |surface: Surface| {
        Some(format!("type {}, colour {:X?}", surface.kind, surface.color))
    });
    compare.of(0x0500_330D, "[60074CD]", |SurfaceTexture(images)| Some(format!("{images:X?}")));
    compare.of(0x0600_74CD, "format 20", |image: Image| Some(format!("format {}", image.format)));
    compare.of(
        0x0600_7364,
        "category 4, 512 by 512, format 101, 524288 bytes, palette 400007E",
        |image: Image| {
            let Image { category, width, height, format, pixels, palette } = image;
            Some(format!(
                "category {category}, {width} by {height}, format {format}, {} bytes, palette {:X}",
                pixels.len(),
                palette?
            ))
        },
    );
}
