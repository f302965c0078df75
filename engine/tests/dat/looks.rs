//! Surfaces and pixel formats.

use std::io::Cursor;

use framewalk::{Blend, BlockDesc, Material};
use image::{ImageFormat, Rgb, RgbImage};

use crate::homestead::*;
use crate::writer::*;
use crate::{sound, texels, warned};

const WOOD_TEXTURE: u32 = 0x0500_0002;
const WOOD_IMAGE: u32 = 0x0600_0002;
const DXT1: u32 = 0x3154_5844;
const DXT3: u32 = 0x3354_5844;
const DXT5: u32 = 0x3554_5844;
const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

fn wood(block: &BlockDesc) -> Material {
    block.objects[0].model.parts[0].mesh.materials()[0].clone()
}

fn material_of(surface: Vec<u8>) -> Material {
    wood(&sound(homestead().asset(WOOD, surface)))
}

fn decoded(size: [u32; 2], format: u32, pixels: &[u8]) -> Vec<[u8; 4]> {
    texels(&wood(&sound(homestead().asset(WOOD_IMAGE, image(size, format, pixels, None))))).to_vec()
}

#[test]
fn plain_formats_give_their_channels() {
    assert_eq!(decoded([2, 1], 20, &[1, 2, 3, 4, 5, 6]), [[3, 2, 1, 255], [6, 5, 4, 255]]);
    assert_eq!(decoded([1, 2], 243, &[1, 2, 3, 4, 5, 6]), [[1, 2, 3, 255], [4, 5, 6, 255]]);
    assert_eq!(decoded([1, 1], 21, &[1, 2, 3, 4]), [[3, 2, 1, 4]]);
    assert_eq!(
        decoded([2, 2], 23, &bytes![[0xF800_u16, 0x07E0, 0x001F, 0x8410]]),
        [RED, [0, 255, 0, 255], BLUE, [132, 130, 132, 255]]
    );
    assert_eq!(decoded([1, 1], 26, &bytes![0x1234_u16]), [[0x22, 0x33, 0x44, 0x11]]);
    for format in [28, 244] {
        assert_eq!(decoded([1, 1], format, &[77]), [[255, 255, 255, 77]]);
    }
}

#[test]
fn block_formats_give_their_colours_and_alphas() {
    // Each row of texels is red, blue, red, red.
    let colors = bytes![0xF800_u16, 0x001F_u16, [4_u8; 4]];
    assert_eq!(decoded([4, 4], DXT1, &colors), [RED, BLUE, RED, RED].repeat(4));
    let punched = bytes![0x001F_u16, 0xF800_u16, [0b1100_u8; 4]];
    assert_eq!(decoded([2, 1], DXT1, &punched), [BLUE, [0; 4]]);
    assert_eq!(decoded([2, 1], DXT3, &bytes![[0x72_u8; 8], colors]), [[255, 0, 0, 0x22], [0, 0, 255, 0x77]]);
    let alphas = [200_u8, 50, 0b1000, 0, 0, 0, 0, 0];
    assert_eq!(decoded([2, 1], DXT5, &bytes![alphas, colors]), [[255, 0, 0, 200], [0, 0, 255, 50]]);
}

#[test]
fn blocks_run_in_rows_and_are_cropped_to_the_image() {
    let [red, blue] = [0xF800_u16, 0x001F].map(|color| bytes![color, 0_u16, 0]);
    let (upper, lower) = ([RED, RED, RED, RED, BLUE].repeat(4), vec![BLUE; 5]);
    assert_eq!(decoded([5, 5], DXT1, &bytes![red, blue, blue, blue]), [upper, lower].concat());
}

#[test]
fn a_jpeg_has_its_own_size() {
    let mut file = Cursor::new(Vec::new());
    RgbImage::from_pixel(16, 8, Rgb([200, 100, 50])).write_to(&mut file, ImageFormat::Jpeg).unwrap();
    let expected = image::load_from_memory(file.get_ref()).unwrap().into_rgba8();
    assert_eq!(decoded([0, 0], 500, file.get_ref()).as_flattened(), expected.as_raw());
}

#[test]
fn indexed_images_are_clear_below_index_8_only_under_a_cut_out_surface() {
    let palette: Vec<_> = (0..2048).map(|index: u32| 0xFF01_0000 | index).collect();
    for (format, pixels, last) in
        [(41, vec![7, 8, 255], [1, 0, 255, 255]), (101, bytes![[7_u16, 8, 0x7FE]], [1, 7, 254, 255])]
    {
        let mut records = homestead();
        records
            .asset(PALETTE, list(&palette))
            .asset(WOOD_IMAGE, image([3, 1], format, &pixels, Some(PALETTE)));
        let block = sound(records.asset(PLASTER, image_surface(CUT_OUT, WOOD_TEXTURE)));
        let (whole, cut) = (wood(&block), &block.buildings[0].shell.materials()[0]);
        assert_eq!((texels(&whole), whole.clip), (&[[1, 0, 7, 255], [1, 0, 8, 255], last][..], None));
        assert_eq!((texels(cut), cut.clip), (&[[1, 0, 7, 0], [1, 0, 8, 255], last][..], Some(100)));
    }
    assert_eq!(material_of(image_surface(CUT_OUT, PLASTER_TEXTURE)).clip, Some(200));
}

#[test]
fn a_surface_gives_colour_translucency_and_luminosity() {
    let read = |material: Material| (material.color, material.translucent, material.luminosity);
    assert_eq!(read(material_of(solid_surface(0xFF6F_3916, 0.0))), ([0x6F, 0x39, 0x16, 255], false, 0));
    assert_eq!(read(material_of(solid_surface(0xFF6F_3916, 0.2))), ([0x6F, 0x39, 0x16, 204], true, 0));
    assert_eq!(read(material_of(bytes![0x12, WOOD_TEXTURE, 0, 0.0, 0.4, 1.0])), ([255; 4], true, 102));
}

#[test]
fn a_surfaces_type_gives_its_blend() {
    for (kind, blend) in [
        (0, Blend::Opaque),
        (0x100, Blend::Alpha),
        (0x200, Blend::InverseAlpha),
        (0x1_0000, Blend::Additive),
        (0x1_0100, Blend::AlphaAdditive),
        (0x1_0200, Blend::InverseAlphaAdditive),
    ] {
        assert_eq!(material_of(image_surface(IMAGE | kind, WOOD_TEXTURE)).blend, blend);
    }
}

#[test]
fn an_image_that_cannot_be_decoded_is_grey() {
    for (image, fault) in [
        (image([1, 1], 99, &[0; 4], None), "format 99"),
        (image([2, 2], 21, &[0; 15], None), "has 15 bytes"),
        (image([5, 4], DXT1, &[0; 8], None), "has 8 bytes"),
        (image([0, 4], DXT5, &[], None), "0 by 4"),
        (image([u32::MAX; 2], 21, &[], None), "past the limit"),
        (image([1, 1], 41, &[1], Some(PALETTE)), "palette lacks"),
        (image([0, 0], 500, &[0xFF, 0xD8, 0xFF], None), "cannot be decoded"),
    ] {
        let folder = homestead().asset(WOOD_IMAGE, image).open();
        let material = wood(&warned(&folder, &["RenderSurface 0x06000002", fault]));
        assert_eq!((material.color, material.texture.is_none()), ([128, 128, 128, 255], true));
    }
}
