//! The overlay: times, counters, the map, the debug switches and the keys.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use egui::{Align, Align2, Area, CollapsingHeader, Color32, Context, Id, Layout, RichText, Stroke, Ui};
use framewalk::glam::vec2;
use framewalk::{Location, Rules};
use winit::event::WindowEvent;
use winit::window::Window;

use super::keys::{Action, HELP};
use super::labels;
use super::map::Map;
use super::screen::Paint;
use super::state::State;
use super::times::{LAP_NAMES, Times};
use crate::debug::{DebugName, TILE_OPACITY};
use crate::open::{Coordinates, rules_name};
use crate::trace::spelled;

/// Of each column of cards, in points.
const COLUMN_WIDTH: f32 = 200.0;
const MARGIN: f32 = 8.0;
const ERROR: Color32 = Color32::from_rgb(255, 120, 110);
const ACCENT: Color32 = Color32::from_rgb(240, 180, 70);

pub struct Overlay {
    window: Arc<Window>,
    egui: egui_winit::State,
    map: Map,
}

/// What the overlay shows besides the viewer's state.
pub struct Figures<'a> {
    pub times: &'a Times,
    pub gpu_calls: usize,
    pub adapter_name: &'a str,
}

impl Overlay {
    pub fn new(window: Arc<Window>) -> Self {
        let context = Context::default();
        context.set_theme(egui::Theme::Dark);
        context.global_style_mut(|style| {
            style.visuals.override_text_color = Some(Color32::from_gray(225));
            style.interaction.selectable_labels = false;
            (style.spacing.item_spacing.y, style.spacing.interact_size.y) = (2.0, 15.0);
        });
        let scale = Some(window.scale_factor() as f32);
        let egui = egui_winit::State::new(context, egui::ViewportId::ROOT, &window, scale, None, None);
        Self { window, egui, map: Map::default() }
    }

    /// Whether the event was for the overlay. Keys never are: they all belong to the viewer.
    pub fn take_event(&mut self, event: &WindowEvent) -> bool {
        !matches!(event, WindowEvent::KeyboardInput { .. })
            && self.egui.on_window_event(&self.window, event).consumed
    }

    /// Lays the overlay out. What the user clicks is added to `actions`.
    pub fn paint(
        &mut self,
        state: &mut State,
        figures: &Figures<'_>,
        actions: &mut VecDeque<Action>,
    ) -> Paint {
        let (input, context) = (self.egui.take_egui_input(&self.window), self.egui.egui_ctx().clone());
        let output = context.run_pass(input, |context| {
            debug_tiles(context, state);
            debug_lines(context, state);
            labels::paint(context, state.labels());
            export_error(context, state);
            if !state.shows_overlay {
                return;
            }
            column(context, Align2::LEFT_TOP, |ui| {
                whereabouts(ui, state, figures);
                section(ui, "Frame times", |ui| frame_times(ui, figures.times));
                section(ui, "Counters", |ui| counters(ui, state, figures.gpu_calls));
            });
            column(context, Align2::RIGHT_TOP, |ui| {
                section(ui, "In view", |ui| {
                    self.map.show(ui, COLUMN_WIDTH, &state.level.world, state.culling_camera(), &state.frame);
                });
                section(ui, "Debug views", |ui| switches(ui, state, actions));
                section(ui, "Keys", |ui| HELP.iter().for_each(|&(keys, deed)| row(ui, accented(keys), deed)));
            });
            footer(context, state);
        });
        self.egui.handle_platform_output(&self.window, output.platform_output);
        let pixels_per_point = output.pixels_per_point;
        let triangles = context.tessellate(output.shapes, pixels_per_point);
        Paint { triangles, textures: output.textures_delta, pixels_per_point }
    }
}

fn debug_tiles(context: &Context, state: &State) {
    let mut mesh = egui::Mesh::default();
    for tile in state.debug.tiles(state.culling_camera(), &state.frame) {
        let [min, max] =
            tile.corners.map(|corner| egui::pos2(corner.x, corner.y) / context.pixels_per_point());
        let [r, g, b] = tile.color;
        mesh.add_colored_rect(
            egui::Rect { min, max },
            Color32::from_rgb(r, g, b).gamma_multiply(TILE_OPACITY),
        );
    }
    context.layer_painter(egui::LayerId::background()).add(mesh);
}

fn debug_lines(context: &Context, state: &State) {
    let painter = context.layer_painter(egui::LayerId::background());
    for line in state.debug_lines() {
        let (ends, [r, g, b]) =
            (line.ends.map(|end| egui::pos2(end.x, end.y) / context.pixels_per_point()), line.color);
        painter.line_segment(ends, Stroke::new(2.0, Color32::from_rgb(r, g, b)));
    }
}

/// It stays until an export can be read, even while the rest of the overlay is hidden.
fn export_error(context: &Context, state: &State) {
    let Some(error) = &state.export_error else { return };
    card(context, Align2::CENTER_TOP, |ui| {
        ui.set_width(middle_width(context));
        ui.label(
            RichText::new("The export cannot be used. This is the last good level.").size(16.0).color(ERROR),
        );
        ui.add(egui::Label::new(error).wrap());
    });
}

/// Of a card between the two columns, in points.
fn middle_width(context: &Context) -> f32 {
    (context.content_rect().width() - 2.0 * COLUMN_WIDTH - 10.0 * MARGIN).max(COLUMN_WIDTH)
}

fn card(context: &Context, corner: Align2, contents: impl FnOnce(&mut Ui)) {
    let frame = egui::Frame::new().fill(Color32::from_black_alpha(200)).corner_radius(6).inner_margin(MARGIN);
    Area::new(Id::unique(corner.0))
        .anchor(corner, -corner.to_sign() * MARGIN)
        .fade_in(false)
        .show(context, |ui| frame.show(ui, contents));
}

/// A card that scrolls when the window is too low for it.
fn column(context: &Context, corner: Align2, contents: impl FnOnce(&mut Ui)) {
    card(context, corner, |ui| {
        let height = (context.content_rect().height() - 4.0 * MARGIN).max(0.0);
        ui.set_width(COLUMN_WIDTH);
        ui.set_max_height(height);
        egui::ScrollArea::vertical().max_height(height).show(ui, contents);
    });
}

fn section(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    ui.add_space(3.0);
    CollapsingHeader::new(RichText::new(title).color(Color32::WHITE))
        .default_open(true)
        .show_unindented(ui, contents);
}

fn accented(text: impl Into<String>) -> RichText {
    RichText::new(text).color(ACCENT)
}

fn row(ui: &mut Ui, left: impl Into<RichText>, right: impl Into<RichText>) {
    ui.horizontal(|ui| {
        ui.label(left.into());
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.label(right.into()));
    });
}

fn whereabouts(ui: &mut Ui, state: &State, figures: &Figures<'_>) {
    let seconds = figures.times.frame.as_secs_f32();
    let rate = if seconds > 0.0 { format!("{:.0} fps", seconds.recip()) } else { String::new() };
    row(
        ui,
        accented(if state.is_flying() { "Flying" } else { "Walking" }).size(16.0),
        RichText::new(rate).size(16.0),
    );
    let settings = state.level.world.settings();
    row(ui, "rules", accented(rules_name(settings.rules)));
    if settings.rules != Rules::Retail {
        for (name, is_on) in [("occlusion", settings.occlusion), ("shadows", settings.shadows)] {
            row(ui, name, accented(if is_on { "on" } else { "off" }));
        }
    }
    let room = match state.frame.root().filter(|_| !state.frame.is_unrooted()) {
        None => "no cell".into(),
        Some(cell) if !cell.is_interior() && matches!(state.level.coordinates, Coordinates::Blender) => {
            "outdoors".into()
        }
        Some(cell) => state.level.names.cell(cell),
    };
    place(ui, state, "eye", Some((room, state.culling_camera().eye)));
    let pointer = ui.ctx().pointer_hover_pos().map(|at| at * ui.ctx().pixels_per_point());
    place(ui, state, "pointer", pointer.and_then(|at| state.picture().surface_at(vec2(at.x, at.y))));
    ui.add(egui::Label::new(RichText::new(figures.adapter_name).size(11.0).color(Color32::GRAY)).truncate());
    if state.frame.reached_view_limit() {
        ui.label(accented("A flood reached its limit of views."));
    }
}

/// Two rows: a point as the level's author would write it, and the name of what is there.
fn place(ui: &mut Ui, state: &State, title: &str, place: Option<(String, Location)>) {
    let (name, point) = place.map(|(name, at)| (name, state.level.coordinates.spell(at))).unwrap_or_default();
    row(ui, title, point);
    ui.add(egui::Label::new(accented(name)).truncate());
}

fn frame_times(ui: &mut Ui, times: &Times) {
    let figure = |time: Duration| match time.as_micros() {
        micros @ ..1000 => format!("{micros} µs"),
        micros => format!("{:.1} ms", micros as f32 / 1000.0),
    };
    LAP_NAMES.iter().zip(times.means).for_each(|(&name, mean)| row(ui, name, figure(mean)));
    row(ui, accented("whole frame"), accented(figure(times.frame)));
}

fn counters(ui: &mut Ui, state: &State, gpu_calls: usize) {
    let counters = state.frame.counters();
    let rows = [
        ("commands", counters.commands),
        ("GPU calls", gpu_calls),
        ("blocks", counters.blocks),
        ("cells", counters.cells),
        ("objects", counters.objects),
        ("views", counters.views),
        ("look-ins", counters.look_ins),
        ("punches", counters.punches),
        ("seals", counters.seals),
    ];
    rows.iter().for_each(|&(name, count)| row(ui, name, count.to_string()));
}

fn switches(ui: &mut Ui, state: &State, actions: &mut VecDeque<Action>) {
    let of_view = |name, label| (label, state.debug.is_on(name), Action::ToggleDebug(name));
    let switches = [
        of_view(DebugName::Portals, "portal outlines"),
        of_view(DebugName::Views, "view polygons"),
        of_view(DebugName::Panels, "punches and seals"),
        of_view(DebugName::Runs, "colour by GPU call"),
        of_view(DebugName::Depth, "depth"),
        ("freeze the culling", state.frozen.is_some(), Action::ToggleFreeze),
        ("replay the frame", state.debug.drawn.command_limit.is_some(), Action::ToggleReplay),
        of_view(DebugName::Occluders, "occluders"),
        of_view(DebugName::OcclusionBuffer, "occlusion buffer"),
    ];
    for (key, (label, mut is_on, action)) in (1..).zip(switches) {
        ui.horizontal(|ui| {
            ui.label(accented(format!("{key}")));
            if ui.checkbox(&mut is_on, label).changed() {
                actions.push_back(action);
            }
        });
    }
}

/// The replay's slider while that is on, else the caption.
fn footer(context: &Context, state: &mut State) {
    let commands = state.frame.commands();
    let Some(limit) = &mut state.debug.drawn.command_limit else {
        if let Some(caption) = state.caption() {
            let label = egui::Label::new(RichText::new(caption).size(16.0)).extend();
            card(context, Align2::CENTER_BOTTOM, |ui| drop(ui.add(label)));
        }
        return;
    };
    card(context, Align2::CENTER_BOTTOM, |ui| {
        let width = middle_width(context);
        ui.set_width(width);
        ui.spacing_mut().slider_width = width;
        ui.add(egui::Slider::new(limit, 0..=commands.len()).show_value(false));
        row(ui, accented(format!("{limit} of {} commands", commands.len())), "comma and full stop step");
        let last = commands[..commands.len().min(*limit)].last();
        let line = last.map_or(" ".into(), |&command| spelled(command, &state.level.world, &state.frame));
        ui.add(egui::Label::new(RichText::new(line).monospace()).truncate());
    });
}
