//! The options that every command takes, and the settings that they make.

use clap::ValueEnum;
use framewalk::{ForkPolicy, Rules, Settings, World};

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Options of every command")]
pub struct WalkOptions {
    /// How the world is culled and ordered [default: retail for DAT folders and for trace, else modern]
    #[arg(long, global = true, value_name = "RULES")]
    rules: Option<RulesName>,
    /// Rings of blocks round the eye's that have buildings and objects [default: all under modern rules; 1, or
    /// what the world asks for, under retail's]
    #[arg(long, global = true, value_name = "N")]
    detail_radius: Option<u8>,
    /// Whether walls, buildings and hills hide what is behind them, under modern rules
    #[arg(long, global = true, value_name = "SWITCH", default_value = "on")]
    occlusion: Switch,
    /// Whether the sun casts shadows, under modern rules
    #[arg(long, global = true, value_name = "SWITCH", default_value = "on")]
    shadows: Switch,
    /// Threads that may share a frame's culling [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
    /// When they share it
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    fork: Fork,
    /// Cull without vector instructions
    #[arg(long, global = true)]
    scalar: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum RulesName {
    /// The 2013 client's walk, exactly
    Retail,
    /// A right picture and a true depth buffer on any level
    Modern,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Switch {
    On,
    Off,
}

#[derive(Clone, Copy, ValueEnum)]
enum Fork {
    /// Only when the frame has enough work to repay waking them
    Auto,
    /// In every frame
    Always,
}

/// The rules as `--rules` spells them.
pub fn rules_name(rules: Rules) -> &'static str {
    if rules == Rules::Retail { "retail" } else { "modern" }
}

impl WalkOptions {
    /// The same options, with retail rules unless `--rules` was given.
    pub fn retail_by_default(self) -> Self {
        Self { rules: self.rules.or(Some(RulesName::Retail)), ..self }
    }

    /// The same options, for frames that nothing will light.
    pub fn without_shadows(self) -> Self {
        Self { shadows: Switch::Off, ..self }
    }

    /// The settings to open a world with. The world may widen their radii.
    pub(super) fn settings(&self) -> Settings {
        let mut settings = Settings::new(match self.rules {
            Some(RulesName::Retail) => Rules::Retail,
            Some(RulesName::Modern) | None => Rules::Modern,
        });
        settings.threads = self.threads.map_or(0, usize::from);
        settings.occlusion = self.occlusion == Switch::On;
        settings.shadows = self.shadows == Switch::On;
        settings.scalar = self.scalar;
        settings.fork = match self.fork {
            Fork::Auto => ForkPolicy::Auto,
            Fork::Always => ForkPolicy::Always,
        };
        settings
    }

    /// Puts `--detail-radius` in place of what the world asked for. The landscape reaches at least as far.
    pub(super) fn override_radii(&self, world: &mut World) {
        let Some(radius) = self.detail_radius else { return };
        let mut settings = world.settings().clone();
        (settings.detail_radius, settings.object_radius) = (radius, Some(radius));
        settings.landscape_radius = settings.landscape_radius.max(radius);
        world.set_settings(settings);
    }
}
