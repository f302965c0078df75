//! The figures of a run, as a table or as JSON.

use std::io::{self, Write};

use framewalk::files::NamedCamera;
use serde_json::{Map, Value};

/// The middle value, or the greater of the middle two. There must be one, and no NaN.
pub fn median<T: PartialOrd + Copy>(mut values: Vec<T>) -> T {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, |a, b| a.partial_cmp(b).expect("no figure is NaN")).1
}

/// Figures by key, in the order of printing.
#[derive(Default)]
pub struct Figures {
    overall: Vec<(&'static str, Value)>,
    by_pose: Vec<(&'static str, Vec<Value>)>,
}

impl Figures {
    pub fn add(&mut self, key: &'static str, value: impl Into<Value>) {
        self.overall.push((key, value.into()));
    }

    /// Adds a figure for each pose, and their median.
    pub fn add_medians<T: PartialOrd + Copy + Into<Value>>(
        &mut self,
        key: &'static str,
        by_pose: impl IntoIterator<Item = T>,
    ) {
        let by_pose: Vec<T> = by_pose.into_iter().collect();
        self.by_pose.push((key, by_pose.iter().map(|&value| value.into()).collect()));
        self.add(key, median(by_pose));
    }

    /// Each pose's figure under `key`.
    pub fn by_pose(&self, key: &str) -> impl Iterator<Item = f64> {
        let columns = self.by_pose.iter().filter(move |(known, _)| *known == key);
        columns.flat_map(|(_, values)| values).filter_map(Value::as_f64)
    }

    pub fn write_json(&self, out: &mut impl Write, poses: &[NamedCamera]) -> io::Result<()> {
        let row = |(number, pose): (usize, &NamedCamera)| -> Value {
            let figures = self.by_pose.iter().map(|(key, values)| (*key, values[number].clone()));
            figures.chain([("name", pose.name.as_str().into())]).collect()
        };
        let overall =
            self.overall.iter().cloned().chain([("poses", poses.iter().enumerate().map(row).collect())]);
        let object: Map<_, _> = overall.map(|(key, value)| (key.to_owned(), value)).collect();
        writeln!(out, "{}", Value::Object(object))
    }

    /// A row for each pose, with the figures in `columns` that it has, and then every overall figure.
    pub fn write_table(
        &self,
        out: &mut impl Write,
        poses: &[NamedCamera],
        columns: &[&str],
    ) -> io::Result<()> {
        let columns: Vec<_> = self.by_pose.iter().filter(|(key, _)| columns.contains(key)).collect();
        let width = poses.iter().map(|pose| pose.name.chars().count()).fold("pose".len(), usize::max);
        let mut write_row = |name: &str, cell: &dyn Fn(&str, &[Value]) -> String| {
            let cells =
                columns.iter().map(|(key, values)| format!("  {:>1$}", cell(key, values), key.len().max(9)));
            writeln!(out, "{name:<width$}{}", cells.collect::<String>())
        };
        write_row("pose", &|key, _| key.into())?;
        for (number, pose) in poses.iter().enumerate() {
            write_row(&pose.name, &|_, values| shown(&values[number]))?;
        }
        writeln!(out)?;
        self.overall.iter().try_for_each(|(key, value)| writeln!(out, "{key:<24}{:>12}", shown(value)))
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => format!("{:.1}", number.as_f64().unwrap_or_default()),
        other => other.to_string(),
    }
}
