//! Materials, textures and vertex colours.

use std::f32::consts::FRAC_PI_2;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use framewalk::glam::{Vec2, Vec3, Vec4, vec2, vec3};
use framewalk::{
    Blend, Change, Feed, Filter, Filters, Material, MaterialDesc, Mesh, Shader, Wrap, files, gltf,
};
use serde_json::{Value, json};

use crate::builder::*;
use crate::{Level, assert_near, assert_says};

const TEXELS: [[u8; 4]; 2] = [[255, 0, 0, 255], [0, 0, 255, 255]];
const FAINT_TEXELS: [[u8; 4]; 2] = [[255, 0, 0, 100], [0, 0, 255, 60]];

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
    let view = file.view(&png(&FAINT_TEXELS));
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
fn only_an_opaque_material_ignores_the_alpha_of_its_texture_and_vertices() {
    let mut file = textured();
    file.primitive()["attributes"]["COLOR_0"] = file.vectors(&[[1.0, 1.0, 1.0, 0.2]; 3]).into();
    for (mode, kept, alpha) in
        [("OPAQUE", TEXELS, 255), ("BLEND", FAINT_TEXELS, 51), ("MASK", FAINT_TEXELS, 51)]
    {
        file.json["materials"][0]["alphaMode"] = mode.into();
        let mesh = mesh_of(&file.level());
        assert_eq!((texels(&mesh.materials()[0]), mesh.vertices()[0].color[3]), (&kept[..], alpha), "{mode}");
    }
}

#[test]
fn a_mask_keeps_what_reaches_its_cutoff_times_its_factor() {
    let mut file = textured();
    file.json["materials"][0]["alphaMode"] = "MASK".into();
    for (cutoff, factor, clip, alpha) in [
        (0.5, 1.0, Some(128), 255),
        (0.2, 1.0, Some(51), 255),
        (0.2, 0.5, Some(102), 255),
        (0.31, 0.31, Some(255), 255),
        (0.5, 0.499, Some(255), 0),
        (1.1, 1.0, Some(255), 0),
        (0.5, 0.0, Some(255), 0),
        (0.0, 0.0, None, 255),
    ] {
        file.json["materials"][0]["alphaCutoff"] = cutoff.into();
        file.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 1, 1, factor]);
        let material = material_of(&file);
        let found = (material.clip, material.texture.as_ref().unwrap().mask(), material.color[3]);
        assert_eq!((found, material.cutout), ((clip, clip, alpha), clip.is_some()), "{cutoff} of {factor}");
    }
}

#[test]
fn emission_has_its_strength_and_an_unlit_material_has_none() {
    let mut glowing = json!({
        "emissiveFactor": [0.25, 0.5, 0],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    });
    let material = painted(glowing.clone());
    assert_eq!((material.emission, material.luminosity), (vec3(1.0, 2.0, 0.0), 0));
    glowing["extensions"]["KHR_materials_unlit"] = json!({});
    let material = painted(glowing);
    assert_eq!((material.emission, material.luminosity), (Vec3::ZERO, 255));
}

#[test]
fn glass_is_blended_unless_it_is_metal() {
    for (metallic, blend) in [(0, Blend::Alpha), (1, Blend::Opaque)] {
        let glass = painted(json!({
            "pbrMetallicRoughness": {"metallicFactor": metallic, "roughnessFactor": 0},
            "extensions": {"KHR_materials_transmission": {"transmissionFactor": 0.75}},
        }));
        assert_eq!((glass.transmission, glass.blend), (0.75, blend));
    }
}

#[test]
fn a_specular_glossiness_material_has_its_diffuse_colour() {
    let mut file = textured();
    file.json["materials"][0] = json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": {
        "diffuseFactor": [1, 0, 0, 1], "diffuseTexture": {"index": 0}, "specularFactor": [0, 0, 0], "glossinessFactor": 0.75,
    }}});
    let material = material_of(&file);
    assert_eq!((material.color, material.metallic, material.roughness), ([255, 0, 0, 255], 0.0, 0.25));
    assert_eq!(texels(&material), TEXELS);
}

#[test]
fn vertex_colours_become_srgb() {
    let mut file = Gltf::triangle();
    file.paint(0, json!({"alphaMode": "BLEND"}));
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

#[test]
fn a_sampler_gives_the_filters() {
    use Filter::{Linear, Nearest};
    let mut file = textured();
    file.json["textures"][0]["sampler"] = 0.into();
    for (sampler, wanted) in [
        (json!({}), (Linear, Linear, Some(Linear))),
        (json!({"magFilter": 9728, "minFilter": 9728}), (Nearest, Nearest, None)),
        (json!({"magFilter": 9729, "minFilter": 9729}), (Linear, Linear, None)),
        (json!({"minFilter": 9984}), (Linear, Nearest, Some(Nearest))),
        (json!({"minFilter": 9985}), (Linear, Linear, Some(Nearest))),
        (json!({"minFilter": 9986}), (Linear, Nearest, Some(Linear))),
        (json!({"magFilter": 9728, "minFilter": 9987}), (Nearest, Linear, Some(Linear))),
    ] {
        file.json["samplers"] = json!([sampler]);
        let Filters { magnify, minify, mip, .. } = material_of(&file).filters;
        assert_eq!((magnify, minify, mip), wanted, "{sampler}");
    }
}

#[test]
fn a_webp_image_is_read_with_or_without_another() {
    let (mut file, mut webp) = (textured(), Vec::new());
    let encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut webp);
    encoder.encode(&[10, 200, 30, 255], 1, 1, image::ExtendedColorType::Rgba8).unwrap();
    let view = file.view(&webp);
    let source = file.push("images", json!({"bufferView": view, "mimeType": "image/webp"}));
    file.json["extensionsRequired"] = json!(["EXT_texture_webp"]);
    for mut texture in [json!({}), json!({"source": 0})] {
        texture["extensions"] = json!({"EXT_texture_webp": {"source": source}});
        file.json["textures"][0] = texture;
        assert_eq!(texels(&material_of(&file)), [[10, 200, 30, 255]]);
    }
}

/// A triangle with three sets of coordinates, whose material has every map and factor.
fn with_every_map() -> Gltf {
    let mut file = textured();
    for (set, uv) in [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]].into_iter().enumerate() {
        file.primitive()["attributes"][format!("TEXCOORD_{set}")] = file.vectors(&[uv; 3]).into();
    }
    let moved = |transform: Value| json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    file.json["textures"][0]["sampler"] =
        file.push("samplers", json!({"wrapS": 33071, "minFilter": 9728})).into();
    file.json["materials"][0] = json!({
        "name": "bricks",
        "alphaMode": "MASK",
        "alphaCutoff": 0.3,
        "pbrMetallicRoughness": {
            "baseColorTexture": moved(json!({"scale": [2, 4], "offset": [1, 0]})),
            "metallicRoughnessTexture": moved(json!({"rotation": FRAC_PI_2})),
            "metallicFactor": 0.25,
            "roughnessFactor": 0.0625,
        },
        "emissiveFactor": [1, 0.5, 0],
        "emissiveTexture": {"index": 0},
        "normalTexture": moved(json!({"texCoord": 2, "offset": [0, 1]})),
        "occlusionTexture": {"index": 0, "texCoord": 2, "strength": 0.5},
        "extensions": {"KHR_materials_transmission": {
            "transmissionFactor": 0.5, "transmissionTexture": moved(json!({"scale": [2, 4], "offset": [1, 0]})),
        }},
    });
    file.json["materials"][0]["normalTexture"]["scale"] = 2.into();
    file
}

/// Where each of a mesh's maps is read at its first vertex.
fn map_uvs(mesh: &Mesh) -> [Option<Vec2>; 5] {
    mesh.materials()[0].maps().map(|map| {
        let uv = if map?.second_uvs { mesh.second_uvs()[0] } else { mesh.vertices()[0].uv };
        Some(map?.uv_transform.transform_point2(uv).round())
    })
}

#[test]
fn each_map_has_its_own_coordinates_and_transform_and_all_share_one_image() {
    let mesh = mesh_of(&with_every_map().level());
    let wanted = [vec2(1.0, 2.0), vec2(3.0, 8.0), vec2(2.0, -1.0), vec2(5.0, 7.0), vec2(5.0, 6.0)];
    assert_eq!((mesh.vertices()[0].uv, map_uvs(&mesh)), (vec2(3.0, 8.0), wanted.map(Some)));
    let material = &mesh.materials()[0];
    let factors = [material.metallic, material.roughness, material.normal_scale, material.occlusion_strength];
    assert_eq!((material.name.as_str(), factors), ("bricks", [0.25, 0.0625, 2.0, 0.5]));
    let images = material.maps().map(|map| map.unwrap().texture.levels().as_ptr());
    assert_eq!(images, [images[0]; 5]);
}

#[test]
fn a_map_keeps_its_coordinates_when_the_base_colour_s_are_scaled_to_nothing() {
    let mut file = textured();
    file.primitive()["attributes"]["TEXCOORD_0"] = file.vectors(&[[1.0, 2.0]; 3]).into();
    file.json["materials"][0]["emissiveTexture"] = json!({"index": 0});
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
        json!({"KHR_texture_transform": {"scale": [0, 0]}});
    assert_eq!(map_uvs(&mesh_of(&file.level()))[0], Some(vec2(1.0, 2.0)));
}

#[test]
fn what_a_material_loses_is_in_the_one_warning() {
    let mut file = with_every_map();
    let source = file.push("images", json!({"uri": "absent.png"}));
    let (absent, empty) =
        (file.push("textures", json!({"source": source})), file.push("textures", json!({})));
    let material = &mut file.json["materials"][0];
    material["occlusionTexture"]["texCoord"] = 1.into();
    material["emissiveTexture"]["index"] = empty.into();
    material["pbrMetallicRoughness"]["metallicRoughnessTexture"]["index"] = absent.into();
    material["pbrMetallicRoughness"]["roughnessFactor"] = 0.5.into();
    let level = file.level();
    assert_eq!(level.file.warnings.len(), 1);
    assert_says(&level.warnings(), &["third set", "absent.png", "no PNG", "rough glass", "material 0"]);
    assert_eq!(level.objects().next().unwrap().model.parts[0].mesh.materials()[0].emission, Vec3::ZERO);
}

#[test]
fn a_normal_map_gets_tangents_which_part_where_it_is_mirrored() {
    let mut file = textured();
    // Two triangles that face south and share an upright edge. The image is upright, and mirrored west of that edge.
    let points = file.points(&[[0.0; 3], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [-1.0, 0.0, 0.0]]);
    let uvs = file.vectors(&[[0.0, 1.0], [0.0, 0.0], [1.0, 1.0], [1.0, 1.0]]);
    let normals = file.points(&[[0.0, -1.0, 0.0]; 4]);
    file.primitive()["indices"] = file.accessor(&[0, 2, 1, 0, 1, 3], UNSIGNED_BYTE, "SCALAR", 6).into();
    file.primitive()["attributes"] = json!({"POSITION": points, "NORMAL": normals, "TEXCOORD_0": uvs});
    assert!(mesh_of(&file.level()).tangents().is_empty());
    file.json["materials"][0]["normalTexture"] = json!({"index": 0});
    let mesh = mesh_of(&file.level());
    let tangents: Vec<_> = mesh.indices().iter().map(|&index| mesh.tangents()[index as usize]).collect();
    let east = Vec4::new(1.0, 0.0, 0.0, 1.0);
    assert_eq!(tangents, [[east; 3], [-east; 3]].concat());
    assert_eq!(mesh.vertices()[0].normal.cross(east.truncate()), Vec3::Z);
}

fn read_tagged(file: &Gltf, shader: Option<Shader>) -> Level {
    let restyle = |desc: &mut MaterialDesc| {
        (desc.tag, desc.shader) = (u64::MAX - desc.name.len() as u64, shader.clone());
    };
    Level::new(gltf::read_with_materials(file.write("test.glb", file.glb()), restyle).unwrap())
}

#[test]
fn the_feed_gives_a_material_s_name_tag_and_maps_and_a_mesh_s_tangents() {
    let world = read_tagged(&with_every_map(), None).world;
    let (mut textures, mut materials, mut tangents) = (Vec::new(), Vec::new(), 0);
    let taken = world.changes(&mut Feed::default(), |change| {
        match change {
            Change::TextureAdded(id, _) => textures.push(Some(id)),
            Change::MaterialAdded(_, material, _) => {
                assert!(material.textures().all(|texture| textures.contains(&world.texture_id(texture))));
                materials.push((material.name.as_str(), material.tag, material.textures().count()));
            }
            Change::MeshAdded(_, mesh, _) => tangents += mesh.tangents().len(),
            _ => {}
        }
        Ok::<_, ()>(())
    });
    assert_eq!((taken, materials, tangents), (Ok(()), vec![("bricks", u64::MAX - 6, 6)], 3));
}

#[test]
fn a_world_file_keeps_all_of_a_material_but_its_shader() {
    let file = with_every_map();
    let (level, path) = (read_tagged(&file, None), file.write("test.world.json", ""));
    assert_eq!(files::write_world(&path, &level.world, &level.file.names).unwrap(), []);
    let copy = files::read_world(&path).unwrap();
    assert_eq!(copy.warnings, []);
    let [mesh, copy] = [mesh_of(&level), copy.blocks[0].objects[0].model.parts[0].mesh.clone()];
    assert_eq!(format!("{:?}", copy.materials()), format!("{:?}", mesh.materials()));
    assert_eq!((copy.tangents(), copy.second_uvs()), (mesh.tangents(), mesh.second_uvs()));
    for (own, copied) in mesh.materials()[0].textures().zip(copy.materials()[0].textures()) {
        assert!(own.levels() == copied.levels() && own.mask() == copied.mask());
    }

    let level = read_tagged(&file, Some(Shader::new("own.wgsl", "")));
    let warnings = files::write_world(&path, &level.world, &level.file.names).unwrap();
    assert_says(&warnings[0].to_string(), &["shaders: 1 dropped"]);
}
