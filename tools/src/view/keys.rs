//! What the keys and the mouse do. Keys are named by their place on a US keyboard.

use std::collections::{HashSet, VecDeque};

use framewalk::glam::{Vec2, Vec3, vec2};
use winit::event::{ElementState, KeyEvent, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use crate::debug::DebugName;

/// Radians a second that the keys turn the view.
const TURN_SPEED: f32 = 2.2;
/// Radians a pixel that dragging does.
const DRAG_SPEED: f32 = 0.004;
/// What a touchpad scrolls for one notch of a wheel.
const PIXELS_A_NOTCH: f32 = 50.0;

/// The keys as the overlay lists them. Those of the debug views are beside their switches.
pub const HELP: [(&str, &str); 15] = [
    ("W A S D", "move; Shift is faster"),
    ("drag, arrows", "look round"),
    ("wheel", "zoom"),
    ("Space, C", "jump; fly up, down"),
    ("E", "open or close a door"),
    ("F", "fly or walk"),
    ("V", "first person"),
    ("T, Home", "next pose; the start"),
    ("R", "modern or retail rules"),
    ("O", "occlusion on or off"),
    ("K", "shadows on or off"),
    ("L", "show or hide leaks"),
    ("P", "save this pose"),
    ("H", "hide the overlay"),
    ("Esc", "quit"),
];

/// What a key does once, when it is pressed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    UseDoor,
    FlyOrWalk,
    FirstPerson,
    NextPose,
    Restart,
    SwitchRules,
    SwitchOcclusion,
    SwitchShadows,
    SavePose,
    ToggleOverlay,
    ToggleLeaks,
    ToggleDebug(DebugName),
    ToggleFreeze,
    ToggleReplay,
    /// Replays so many commands more.
    StepReplay(isize),
    /// Destroys the graphics device, as a driver's reset does.
    LoseDevice,
    Quit,
}

impl Action {
    fn of(key: KeyCode) -> Option<Self> {
        Some(match key {
            KeyCode::KeyE => Self::UseDoor,
            KeyCode::KeyF => Self::FlyOrWalk,
            KeyCode::KeyV => Self::FirstPerson,
            KeyCode::KeyT => Self::NextPose,
            KeyCode::Home => Self::Restart,
            KeyCode::KeyR => Self::SwitchRules,
            KeyCode::KeyO => Self::SwitchOcclusion,
            KeyCode::KeyK => Self::SwitchShadows,
            KeyCode::KeyP => Self::SavePose,
            KeyCode::KeyH => Self::ToggleOverlay,
            KeyCode::KeyL => Self::ToggleLeaks,
            KeyCode::Digit1 => Self::ToggleDebug(DebugName::Portals),
            KeyCode::Digit2 => Self::ToggleDebug(DebugName::Views),
            KeyCode::Digit3 => Self::ToggleDebug(DebugName::Panels),
            KeyCode::Digit4 => Self::ToggleDebug(DebugName::Runs),
            KeyCode::Digit5 => Self::ToggleDebug(DebugName::Depth),
            KeyCode::Digit6 => Self::ToggleFreeze,
            KeyCode::Digit7 => Self::ToggleReplay,
            KeyCode::Digit8 => Self::ToggleDebug(DebugName::Occluders),
            KeyCode::Digit9 => Self::ToggleDebug(DebugName::OcclusionBuffer),
            KeyCode::F9 => Self::LoseDevice,
            KeyCode::Comma => Self::StepReplay(-1),
            KeyCode::Period => Self::StepReplay(1),
            KeyCode::Escape => Self::Quit,
            _ => return None,
        })
    }
}

/// How the user steers during one frame.
#[derive(Clone, Copy, Default)]
pub struct Steering {
    /// Right, forward and up, each from -1 to 1.
    pub push: Vec3,
    pub is_hurried: bool,
    /// Radians to the left, and up.
    pub turn: Vec2,
    /// Notches of the wheel, inward.
    pub zoom: f32,
}

/// Gathers the window's events between frames.
#[derive(Default)]
pub struct Input {
    pub actions: VecDeque<Action>,
    held: HashSet<KeyCode>,
    /// Pressed since the last frame, so that a tap shorter than a frame counts too.
    tapped: HashSet<KeyCode>,
    cursor: Option<Vec2>,
    is_dragging: bool,
    dragged: Vec2,
    notches: f32,
}

impl Input {
    /// `is_for_overlay` says that the pointer is over the overlay.
    pub fn take_event(&mut self, event: &WindowEvent, is_for_overlay: bool) {
        match event {
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => self.take_key(event),
            WindowEvent::Focused(false) => (self.held, self.is_dragging) = (HashSet::new(), false),
            WindowEvent::MouseInput { state, .. } => self.is_dragging = state.is_pressed() && !is_for_overlay,
            WindowEvent::CursorMoved { position, .. } => {
                let cursor = vec2(position.x as f32, position.y as f32);
                if let Some(before) = self.cursor.replace(cursor).filter(|_| self.is_dragging) {
                    self.dragged += cursor - before;
                }
            }
            WindowEvent::MouseWheel { delta, .. } if !is_for_overlay => {
                self.notches += match delta {
                    MouseScrollDelta::LineDelta(_, lines) => *lines,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / PIXELS_A_NOTCH,
                };
            }
            _ => {}
        }
    }

    fn take_key(&mut self, event: &KeyEvent) {
        let PhysicalKey::Code(key) = event.physical_key else { return };
        if event.state == ElementState::Released {
            self.held.remove(&key);
            return;
        }
        self.held.insert(key);
        self.tapped.insert(key);
        let is_keeping_up = self.actions.is_empty();
        let counts =
            |action: &Action| !event.repeat || is_keeping_up && matches!(action, Action::StepReplay(_));
        self.actions.extend(Action::of(key).filter(counts));
    }

    /// The steering of a frame that lasts `seconds`.
    pub fn take_steering(&mut self, seconds: f32) -> Steering {
        use KeyCode::*;
        let tapped = std::mem::take(&mut self.tapped);
        let any = |keys: &[KeyCode]| keys.iter().any(|key| self.held.contains(key) || tapped.contains(key));
        let axis = |more: KeyCode, less: KeyCode| f32::from(any(&[more])) - f32::from(any(&[less]));
        let turn = vec2(axis(ArrowLeft, ArrowRight), axis(ArrowUp, ArrowDown) / 2.0) * TURN_SPEED * seconds;
        Steering {
            push: Vec3::new(axis(KeyD, KeyA), axis(KeyW, KeyS), axis(Space, KeyC)),
            is_hurried: any(&[ShiftLeft, ShiftRight]),
            turn: turn - std::mem::take(&mut self.dragged) * DRAG_SPEED,
            zoom: std::mem::take(&mut self.notches),
        }
    }
}
