//! Parts that the host draws, with a pipeline and buffers of its own.

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::wgpu::util::DeviceExt;
use framewalk::{
    Camera, HostMesh, HostTurn, Location, Mesh, Model, ObjectId, Part, Place, RendererDesc, Stage, Transform,
    World, wgpu,
};

use crate::harness::{GPU, Picture, Rgb, Studio, flat, with};
use crate::rays::Rays;
use crate::scenery::*;

const MAGENTA: Rgb = [255, 0, 255];
const TAG: u64 = 77;
/// The card is wider than any doorway, so walls must cover its ends.
const SIZE: [f32; 2] = [7.0, 0.8];

const SHADER: &str = "
    @group(0) @binding(0) var<uniform> clip_from_mesh: mat4x4f;
    @vertex fn vertex(@location(0) position: vec3f) -> @builtin(position) vec4f {
        return clip_from_mesh * vec4(position, 1.0);
    }
    @fragment fn fragment() -> @location(0) vec4f { return vec4(1.0, 0.0, 1.0, 1.0); }";

fn twin() -> Mesh {
    card(paint(MAGENTA), SIZE[0], SIZE[1])
}

fn host_mesh(blended: bool) -> Mesh {
    Mesh::host_drawn(with(HostMesh::new(twin().bounds(), TAG), |host| host.blended = blended)).unwrap()
}

fn pipeline(desc: &RendererDesc) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(SHADER.into());
    let module = GPU.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let attributes = &wgpu::vertex_attr_array![0 => Float32x3];
    let buffers =
        &[Some(wgpu::VertexBufferLayout { array_stride: 12, step_mode: Default::default(), attributes })];
    GPU.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers,
        },
        primitive: Default::default(),
        depth_stencil: Some(desc.depth_stencil()),
        multisample: wgpu::MultisampleState { count: desc.sample_count, ..Default::default() },
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(desc.color_format.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}

/// Draws the card at each turn, over every binding that the renderer had.
fn shoot(world: &World, camera: &Camera, desc: RendererDesc) -> (Picture, Vec<HostTurn>) {
    let buffer = |contents: Vec<[u8; 4]>, usage| {
        let desc = wgpu::util::BufferInitDescriptor { label: None, contents: contents.as_flattened(), usage };
        GPU.device.create_buffer_init(&desc)
    };
    let (pipeline, twin, mut turns) = (pipeline(&desc), twin(), Vec::new());
    let positions =
        twin.vertices().iter().flat_map(|vertex| vertex.position.to_array().map(f32::to_ne_bytes));
    let vertices = buffer(positions.collect(), wgpu::BufferUsages::VERTEX);
    let indices =
        buffer(twin.indices().iter().map(|index| index.to_ne_bytes()).collect(), wgpu::BufferUsages::INDEX);
    let picture = Studio::new(desc).shoot_with(world, camera, |pass, turn| {
        let matrix = buffer(
            turn.clip_from_mesh.to_cols_array().map(f32::to_ne_bytes).into(),
            wgpu::BufferUsages::UNIFORM,
        );
        let group = GPU.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: matrix.as_entire_binding() }],
        });
        pass.set_pipeline(&pipeline);
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        for slot in 0..3 {
            pass.set_bind_group(slot, &group, &[]);
            pass.set_vertex_buffer(slot, vertices.slice(..));
        }
        pass.draw_indexed(0..6, 0, 0..1);
        turns.push(*turn);
    });
    (picture, turns)
}

#[test]
fn a_part_outdoors_is_seen_from_indoors_and_one_indoors_from_outdoors() {
    let outdoors = (SHOP_DOOR + vec3(3.0, -3.0, 1.2), None, from_home(), Stage::Landscape);
    let indoors = (SHOP_DOOR + vec3(0.0, 2.0, 1.2), Some(SHOP), from_street(), Stage::LookIn);
    for (position, cell, camera, stage) in [outdoors, indoors] {
        let street_with = |mesh| with(street(), |block| block.objects.push(object(mesh, position, cell)));
        let (world, rays) = (world_of(&street_with(host_mesh(false))), Rays::of(&street_with(twin())));
        for desc in [flat(), with(flat(), |desc| (desc.reversed_depth, desc.sample_count) = (true, 4))] {
            let (picture, turns) = shoot(&world, &camera, desc);
            assert!(rays.judge(&picture, (stage, desc)).contains(&MAGENTA));
            let told: Vec<_> = turns.iter().map(|turn| (turn.tag, turn.object, turn.stage)).collect();
            assert_eq!(told, [(TAG, Some(ObjectId::Static { block: BLOCK, index: 0 }), stage)]);
        }
    }
}

#[test]
fn a_blended_or_fading_part_has_its_turn_in_the_drain() {
    let (position, raised) = (SHOP_DOOR + vec3(0.0, -1.0, 0.0), Transform::at(Vec3::Z));
    for (blended, translucency) in [(true, 0.0), (false, 0.25)] {
        let mut world = world_of(&street());
        let model = Model::new([
            Part::new(card(paint(GRASS), 0.1, 0.1)),
            Part::new(host_mesh(blended)).with_transform(raised),
        ]);
        let mover =
            world.spawn(model, Place::new(Location::in_block(BLOCK, position), Quat::IDENTITY)).unwrap();
        world.set_translucency(mover, translucency).unwrap();
        let (picture, turns) = shoot(&world, &from_street(), flat());
        let [turn] = turns[..] else { panic!("{turns:?}") };
        assert_eq!(
            (turn.object, turn.part, turn.stage, turn.opacity),
            (Some(mover.into()), 1, Stage::Drain, 1.0 - translucency)
        );
        assert_eq!(Vec3::from(turn.world_from_mesh.translation), position + Vec3::Z);
        assert_eq!(picture.at(position + Vec3::Z), MAGENTA);
    }
}
