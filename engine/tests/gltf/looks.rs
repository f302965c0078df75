//! Materials, textures and vertex colours.

use std::f32::consts::FRAC_PI_2;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use framewalk::{Blend, Material, Mesh, Wrap, gltf};
use serde_json::{Value, json};

use crate::builder::*;
use crate::{Level, assert_near};

const TEXELS: [[u8; 4]; 2] = [[255, 0, 0, 100], [0, 0, 255, 60]];

#[track_caller]
fn mesh_of(level: &Level) -> Mesh {
    level.assert_clean();
    level.objects().next().unwrap().model.parts[0].mesh.clone()
}

fn material_of(file: &Gltf) -> Material {
    mesh_of(&file.level()).materials()[0].clone()
}

fn painted(material: Value) -> Material {
    let mut file = Gltf::triangle();
    file.paint(0, material);
    material_of(&file)
}

fn textured() -> Gltf {
    let mut file = Gltf::triangle();
    let view = file.view(&png(&TEXELS));
    file.texture(json!({"bufferView": view, "mimeType": "image/png"}));
    file
}

fn texels(material: &Material) -> &[[u8; 4]] {
    material.texture.as_ref().unwrap().levels()[0].rgba.as_chunks().0
}

#[test]
fn a_primitive_with_no_material_is_white_opaque_and_one_sided() {
    let material = material_of(&Gltf::triangle());
    assert_eq!((material.color, material.blend, material.two_sided), ([255; 4], Blend::Opaque, false));
}

#[test]
fn a_base_colour_becomes_srgb_and_its_alpha_counts_only_if_blended() {
    let base = json!({"baseColorFactor": [1, 0.5, 0.002, 0.25]});
    let opaque = painted(json!({"pbrMetallicRoughness": base}));
    assert_eq!((opaque.color, opaque.blend), ([255, 188, 7, 255], Blend::Opaque));
    let glass = painted(json!({"pbrMetallicRoughness": base, "alphaMode": "BLEND", "doubleSided": true}));
    assert_eq!((glass.color, glass.blend, glass.two_sided), ([255, 188, 7, 64], Blend::Alpha, true));
}

#[test]
fn a_mask_makes_alpha_all_or_nothing() {
    let mut file = textured();
    file.json["materials"][0]["alphaMode"] = "MASK".into();
    for (cutoff, alphas) in [(0.2, [255, 255]), (0.3, [255, 0]), (0.5, [0, 0])] {
        file.json["materials"][0]["alphaCutoff"] = cutoff.into();
        let material = material_of(&file);
        assert!(material.clip.is_some());
        assert_eq!(texels(&material).iter().map(|texel| texel[3]).collect::<Vec<_>>(), alphas);
    }
    for (alpha, kept) in [(0.4, 0), (0.6, 255)] {
        let base = json!({"baseColorFactor": [1, 1, 1, alpha]});
        assert_eq!(painted(json!({"alphaMode": "MASK", "pbrMetallicRoughness": base})).color[3], kept);
    }
}

#[test]
fn unlit_and_emissive_materials_are_luminous() {
    assert_eq!(painted(json!({})).luminosity, 0);
    assert_eq!(painted(json!({"extensions": {"KHR_materials_unlit": {}}})).luminosity, 255);
    assert_eq!(painted(json!({"emissiveFactor": [0.2, 0.4, 0]})).luminosity, 102);
}

#[test]
fn vertex_colours_become_srgb() {
    let mut file = Gltf::triangle();
    let bytes = file.accessor(&[255, 128, 0, 51].repeat(3), UNSIGNED_BYTE, "VEC4", 3);
    file.json["accessors"][bytes]["normalized"] = true.into();
    for (colors, alpha) in [(file.vectors(&[[1.0, 0.5, 0.0]; 3]), 255), (bytes, 51)] {
        file.primitive()["attributes"]["COLOR_0"] = colors.into();
        assert_eq!(mesh_of(&file.level()).vertices()[2].color, [255, 188, 0, alpha]);
    }
}

#[test]
fn an_image_may_be_in_the_buffer_or_in_a_data_uri() {
    assert_eq!(texels(&material_of(&textured())), TEXELS);
    let mut file = Gltf::triangle();
    file.texture(json!({"uri": format!("data:image/png;base64,{}", BASE64.encode(png(&TEXELS)))}));
    assert_eq!(texels(&material_of(&file)), TEXELS);
}

#[test]
fn an_images_path_starts_from_the_files_folder() {
    for (uri, path) in [
        ("a%20b%E2%9D%A4.png", "level/a b❤.png"),
        ("a b❤.png", "level/a b❤.png"),
        ("maps\\wall.png", "level/maps/wall.png"),
        ("../maps/wall.png", "maps/wall.png"),
    ] {
        let mut file = Gltf::triangle();
        file.texture(json!({"uri": uri}));
        file.write(path, png(&TEXELS));
        let level = Level::new(gltf::read(file.write("level/test.glb", file.glb())).unwrap());
        assert_eq!(texels(&mesh_of(&level).materials()[0]), TEXELS, "{uri}");
    }
}

#[test]
fn a_sampler_gives_the_wrapping() {
    let mut file = textured();
    assert_eq!(material_of(&file).wrap, [Wrap::Repeat; 2]);
    file.json["textures"][0]["sampler"] =
        file.push("samplers", json!({"wrapS": 33071, "wrapT": 33648})).into();
    assert_eq!(material_of(&file).wrap, [Wrap::Clamp, Wrap::Mirror]);
}

#[test]
fn a_texture_picks_its_coordinates_and_may_transform_them() {
    let mut file = textured();
    file.primitive()["attributes"]["TEXCOORD_0"] = file.vectors(&[[9.0, 9.0]; 3]).into();
    file.primitive()["attributes"]["TEXCOORD_1"] = file.vectors(&[[1.0, 0.0]; 3]).into();
    let mut uv_with = |info: Value| {
        file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = info;
        mesh_of(&file.level()).vertices()[0].uv.extend(0.0)
    };
    assert_near(uv_with(json!({"index": 0, "texCoord": 1})), [1.0, 0.0, 0.0]);
    let moved = json!({"texCoord": 1, "scale": [2, 2], "rotation": FRAC_PI_2, "offset": [0.5, 0]});
    assert_near(
        uv_with(json!({"index": 0, "extensions": {"KHR_texture_transform": moved}})),
        [0.5, -2.0, 0.0],
    );
}
