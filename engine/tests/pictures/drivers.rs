//! The renderer on a Vulkan driver that loses its device, and on one with the descriptor limit of Intel's on Windows.
//!
//! They are the adapter's own driver with a few functions replaced. Each test's state is its thread's.
#![expect(unsafe_code, reason = "wgpu's safe API cannot replace a driver's functions")]

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::{CStr, c_void};

use ash::vk;
use framewalk::{RenderError, Renderer, wgpu};
use framewalk_gpu::offscreen::{Headless, OffscreenError};
use wgpu::hal::api::Vulkan;

use crate::harness::{GPU, Studio, flat, shoot, walk, with};
use crate::scenery::*;
use crate::textures::gallery;

/// `maxUpdateAfterBindDescriptorsInAllPools`.
const MAX_DESCRIPTORS: u32 = 1 << 20;

thread_local! {
    static REAL: RefCell<Option<ash::Device>> = const { RefCell::new(None) };
    static IS_LOST: Cell<bool> = const { Cell::new(false) };
    static POOLS: RefCell<HashMap<vk::DescriptorPool, u32>> = RefCell::default();
}

fn real<T>(call: impl FnOnce(&ash::Device) -> T) -> T {
    REAL.with_borrow(|device| call(device.as_ref().unwrap()))
}

fn unless_lost(call: impl FnOnce(&ash::Device) -> vk::Result) -> vk::Result {
    if IS_LOST.get() { vk::Result::ERROR_DEVICE_LOST } else { real(call) }
}

unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    work: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    // SAFETY: the arguments are the caller's, as in all the functions below.
    unless_lost(|real| unsafe { (real.fp_v1_0().queue_submit)(queue, count, work, fence) })
}

unsafe extern "system" fn wait(
    device: vk::Device,
    info: *const vk::SemaphoreWaitInfo,
    timeout: u64,
) -> vk::Result {
    // SAFETY: as above.
    unless_lost(|real| unsafe { (real.fp_v1_2().wait_semaphores)(device, info, timeout) })
}

unsafe extern "system" fn counter(
    device: vk::Device,
    semaphore: vk::Semaphore,
    value: *mut u64,
) -> vk::Result {
    // SAFETY: as above.
    unless_lost(|real| unsafe { (real.fp_v1_2().get_semaphore_counter_value)(device, semaphore, value) })
}

unsafe extern "system" fn create_pool(
    device: vk::Device,
    info: *const vk::DescriptorPoolCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pool: *mut vk::DescriptorPool,
) -> vk::Result {
    // SAFETY: as above. The info points at as many sizes as it says.
    unsafe {
        let sizes = std::slice::from_raw_parts((*info).p_pool_sizes, (*info).pool_size_count as usize);
        let count: u32 = sizes.iter().map(|size| size.descriptor_count).sum();
        if POOLS.with_borrow(|pools| pools.values().sum::<u32>()) + count > MAX_DESCRIPTORS {
            return vk::Result::ERROR_FRAGMENTATION;
        }
        let result = real(|real| (real.fp_v1_0().create_descriptor_pool)(device, info, allocator, pool));
        POOLS.with_borrow_mut(|pools| pools.insert(*pool, count));
        result
    }
}

unsafe extern "system" fn destroy_pool(
    device: vk::Device,
    pool: vk::DescriptorPool,
    allocator: *const vk::AllocationCallbacks,
) {
    POOLS.with_borrow_mut(|pools| pools.remove(&pool));
    // SAFETY: as above.
    real(|real| unsafe { (real.fp_v1_0().destroy_descriptor_pool)(device, pool, allocator) });
}

/// A second wgpu device on the Vulkan device of a first, which it keeps alive.
fn faulty_device() -> Headless {
    IS_LOST.set(false);
    let (features, limits) = (Renderer::wanted_features(&GPU.adapter), Renderer::wanted_limits(&GPU.adapter));
    let owner = Headless::on(&GPU.adapter, features, limits.clone()).unwrap();
    // SAFETY: the raw device is of this adapter, with these features and extensions, and `owner` outlives the new
    // device and submits nothing. Each replacement has the signature of the function that it is named for.
    let (device, queue) = unsafe {
        let adapter = GPU.adapter.as_hal::<Vulkan>().expect("these tests need the Vulkan back end");
        let first = owner.device.as_hal::<Vulkan>().unwrap();
        let (handle, instance) = (first.raw_device().handle(), first.shared_instance().raw_instance());
        REAL.set(Some(first.raw_device().clone()));
        let load = |name: &CStr| match name.to_bytes() {
            b"vkQueueSubmit" => submit as *const c_void,
            b"vkWaitSemaphores" => wait as _,
            b"vkGetSemaphoreCounterValue" => counter as _,
            b"vkCreateDescriptorPool" => create_pool as _,
            b"vkDestroyDescriptorPool" => destroy_pool as _,
            _ => instance
                .get_device_proc_addr(handle, name.as_ptr())
                .map_or(std::ptr::null(), |found| found as _),
        };
        let (raw, kept) = (ash::Device::load_with(load, handle), owner.clone());
        let (extensions, family) = (first.enabled_device_extensions(), first.queue_family_index());
        let release: wgpu::hal::DropCallback = Box::new(move || drop(kept));
        let open = adapter.device_from_raw(
            raw,
            Some(release),
            extensions,
            features,
            &limits,
            &Default::default(),
            family,
            0,
        );
        let desc = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: limits,
            ..Default::default()
        };
        GPU.adapter.create_device_from_hal(open.unwrap(), &desc).unwrap()
    };
    Headless { adapter: GPU.adapter.clone(), device, queue }
}

#[test]
fn a_device_that_the_driver_loses_gives_an_error_and_no_panic() {
    let (world, camera) = (world_of(&street()), from_home());
    for (staging, lost_before_submit) in [(false, false), (false, true), (true, false)] {
        let mut studio = Studio::on(&faulty_device(), with(flat(), |desc| desc.force_staging = staging));
        let (before, target) = (studio.shoot(&world, &camera), studio.target(&camera));
        let prepared = studio.prepare(&world, &walk(&world, &camera)).unwrap();
        let commands =
            target.record(prepared.clear_color(), |pass| studio.renderer.draw(&prepared, pass, |_, _| {}));
        drop(prepared);
        IS_LOST.set(lost_before_submit);
        studio.gpu.queue.submit([commands]);
        // SAFETY: no other thread uses the device. A real loss ends its work, and this one must wait for that.
        real(|real| unsafe { real.device_wait_idle() }).unwrap();
        IS_LOST.set(true);

        let read = target.read_rgba();
        assert!(matches!(read, Err(OffscreenError::Render(RenderError::DeviceLost))), "{:?}", read.err());
        assert!(matches!(
            framewalk_gpu::wait_for(&studio.gpu.device, &studio.gpu.queue),
            Err(RenderError::DeviceLost)
        ));
        assert!(matches!(studio.prepare(&world, &walk(&world, &camera)), Err(RenderError::DeviceLost)));
        assert!(matches!(Renderer::new(&studio.gpu.device, flat()), Err(RenderError::DeviceLost)));
        shoot(&world, &camera, flat()).expect_same(&before, "on a new device");
    }
}

#[test]
fn any_number_of_textures_stays_within_a_million_descriptors() {
    let mut studio = Studio::on(&faulty_device(), flat());
    let (can, mut kept) = (studio.renderer.submitter().is_bindless(), Vec::new());
    for count in [10, 600, 2100, 8200] {
        let (world, camera, check) = gallery(&vec![[1; 2]; count]);
        check(&studio.shoot(&world, &camera));
        assert_eq!(studio.renderer.submitter().is_bindless(), can && count < 8192, "{count} textures");
        // The pools of every length stay, as the frames that use them do.
        kept.push(studio.prepare(&world, &walk(&world, &camera)).unwrap());
    }
}
