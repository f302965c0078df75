//! `framewalk view`: a window to walk or fly in. It uses the engine's public API alone.

mod body;
mod character;
mod doors;
mod flight;
mod keys;
mod labels;
mod map;
mod overlay;
mod screen;
mod state;
mod times;
mod watch;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use framewalk::RenderError;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

use self::keys::{Action, Input};
use self::overlay::{Figures, Overlay};
use self::screen::Screen;
use self::state::State;
use self::times::{Lap, Times};
use self::watch::Watch;
use crate::open::{PosesArg, WalkOptions, WorldArg};
use crate::report::warn;

/// A longer frame, as after a pause, moves the world on by only this many seconds.
const MAX_FRAME_SECONDS: f32 = 0.25;
/// How often a window that cannot be drawn into, such as a minimised one, is tried again.
const IDLE_WAIT: Duration = Duration::from_millis(100);
/// How long a driver may take to come back after it has lost the device.
const RESET_PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
    #[command(flatten)]
    poses: PosesArg,
}

/// The connection to the display, which a process can make once.
pub fn connect() -> Result<EventLoop<()>> {
    EventLoop::new()
        .ok()
        .context("there is no display to open a window on; `framewalk render` draws without one")
}

pub fn run(args: &Args, options: &WalkOptions, display: Result<EventLoop<()>>) -> Result<()> {
    let watch = Watch::start(&args.world, options);
    let mut opened = args.world.open(options)?;
    let poses = opened.poses(&args.poses)?;
    ensure!(!poses.is_empty(), "there is no pose to start at; add one, or leave out --poses");
    opened.approach(&poses[0])?;
    let mut state = State::new(opened, poses)?;
    if args.poses.file.is_some() {
        state.act(Action::NextPose)?;
    }
    let title = format!("framewalk: {}", args.world.name.display());
    let mut app = App { title, state, watch, poses: args.poses.clone(), viewer: None, outcome: Ok(()) };
    display?.run_app(&mut app)?;
    app.outcome
}

struct App {
    title: String,
    state: State,
    watch: Option<Watch>,
    poses: PosesArg,
    viewer: Option<Viewer>,
    outcome: Result<()>,
}

impl App {
    fn open_window(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let attributes =
            Window::default_attributes().with_title(&self.title).with_inner_size(LogicalSize::new(1280, 720));
        self.viewer = Some(Viewer::new(Arc::new(event_loop.create_window(attributes)?))?);
        Ok(())
    }

    fn redraw(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let Some(viewer) = &mut self.viewer else { return Ok(()) };
        if let Some(export) = self.watch.as_ref().and_then(Watch::take) {
            self.state.reload(export, &self.poses)?;
        }
        match viewer.redraw(event_loop, &mut self.state) {
            Err(error) if matches!(error.downcast_ref(), Some(RenderError::DeviceLost)) => {
                self.replace_device()
            }
            // A level that has just been read may still be more than the device can hold.
            Err(error) => {
                viewer.screen.window.request_redraw();
                self.state.revert(error)
            }
            Ok(()) => Ok(()),
        }
    }

    /// Gives the window a new device and renderer. The world is untouched, and is uploaded again.
    fn replace_device(&mut self) -> Result<()> {
        let Some(Viewer { screen, input, .. }) = self.viewer.take() else { return Ok(()) };
        let window = Arc::clone(&screen.window);
        // The old surface goes first, since a window can have only one.
        drop(screen);
        warn("the graphics device was lost; opening another");
        let deadline = Instant::now() + RESET_PATIENCE;
        let viewer = loop {
            match Viewer::new(Arc::clone(&window)) {
                Err(_) if Instant::now() < deadline => std::thread::sleep(IDLE_WAIT),
                viewer => break viewer.context("the graphics device was lost, and no other opens")?,
            }
        };
        self.viewer = Some(Viewer { input, ..viewer });
        self.state.tell("The graphics device was lost, and has been replaced.");
        Ok(())
    }

    fn settle(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        if self.outcome.is_ok() && (outcome.is_err() || self.state.wants_to_quit) {
            self.outcome = outcome;
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let opened = self.open_window(event_loop);
        self.settle(event_loop, opened);
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        if let (StartCause::ResumeTimeReached { .. }, Some(viewer)) = (cause, &self.viewer) {
            event_loop.set_control_flow(ControlFlow::Wait);
            viewer.screen.window.request_redraw();
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(viewer) = &mut self.viewer else { return };
        let is_for_overlay = viewer.overlay.take_event(&event);
        viewer.input.take_event(&event, is_for_overlay);
        let outcome = match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.state.act(Action::Quit),
            WindowEvent::RedrawRequested => self.redraw(event_loop),
            _ => Ok(()),
        };
        self.settle(event_loop, outcome);
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go before the display does.
        self.viewer = None;
    }
}

/// The window, with all that lasts as long as its graphics device does.
struct Viewer {
    screen: Screen,
    overlay: Overlay,
    input: Input,
    times: Times,
    last_frame: Instant,
}

impl Viewer {
    fn new(window: Arc<Window>) -> Result<Self> {
        window.request_redraw();
        Ok(Self {
            screen: Screen::new(Arc::clone(&window))?,
            overlay: Overlay::new(window),
            input: Input::default(),
            times: Times::new(),
            last_frame: Instant::now(),
        })
    }

    fn redraw(&mut self, event_loop: &ActiveEventLoop, state: &mut State) -> Result<()> {
        let Self { screen, overlay, input, times, .. } = self;
        let is_minimised = screen.window.is_minimized() == Some(true);
        let Some(texture) = (if is_minimised { None } else { screen.acquire()? }) else {
            event_loop.set_control_flow(ControlFlow::wait_duration(IDLE_WAIT));
            return Ok(());
        };
        times.end(Lap::Present);

        let before = std::mem::replace(&mut self.last_frame, Instant::now());
        let seconds = (self.last_frame - before).as_secs_f32().min(MAX_FRAME_SECONDS);
        state.advance(input.take_steering(seconds), seconds, screen.size())?;
        times.end(Lap::Update);
        state.walk()?;
        times.end_walk(state.frame.timings());
        let prepared = screen.prepare(state)?;
        state.confirm();
        times.end(Lap::Prepare);
        let target = texture.texture.create_view(&Default::default());
        let world_pass = screen.record(&target, &prepared);
        times.end(Lap::Record);

        let figures = Figures { times, gpu_calls: prepared.gpu_calls(), adapter_name: &screen.adapter_name };
        let paint = overlay.paint(state, &figures, &mut input.actions);
        let overlay_pass = screen.record_overlay(&target, paint)?;
        times.end(Lap::Overlay);
        screen.present(texture, [world_pass, overlay_pass]);
        times.end(Lap::Present);
        times.end_frame();
        screen.window.request_redraw();
        // One action is taken after each frame, so that it acts on the picture that the earlier ones led to.
        match input.actions.pop_front() {
            Some(Action::LoseDevice) => screen.lose_device(),
            Some(action) => state.act(action)?,
            None => {}
        }
        Ok(())
    }
}
