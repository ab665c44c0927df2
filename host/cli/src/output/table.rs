use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{ColumnConstraint, ContentArrangement, presets};
use wasched_core::text::printable;

/// For output that goes to a file or a pipe.
const PLAIN_WIDTH: u16 = 140;

/// A table names at most this many pods; `-o json` has them all.
pub(crate) const MOST_ROWS: usize = 40;

/// A table without borders, in which every cell is made safe for a terminal. The last column wraps.
pub(crate) struct Table {
    title: String,
    inner: comfy_table::Table,
}

impl Table {
    pub(crate) fn titled(title: impl Display, header: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut inner = comfy_table::Table::new();
        inner.load_preset(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        inner.set_width(inner.width().filter(|&width| width > 0).unwrap_or(PLAIN_WIDTH));
        inner.set_header(header.into_iter().map(|cell| printable(cell.as_ref()).into_owned()));
        let fixed = inner.column_count() - 1;
        inner.set_constraints(std::iter::repeat_n(ColumnConstraint::ContentWidth, fixed));
        for column in inner.column_iter_mut() {
            column.set_padding((2, 0));
        }
        Self { title: title.to_string(), inner }
    }

    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.inner.add_row(cells.into_iter().map(|cell| printable(&cell).into_owned()));
    }

    /// Adds as many rows as can be read, and counts the rest.
    pub(crate) fn with_first<const N: usize>(mut self, mut rows: impl Iterator<Item = [String; N]>) -> Self {
        rows.by_ref().take(MOST_ROWS).for_each(|row| self.row(row));
        self.rest(rows.count());
        self
    }

    /// Says that so many are not shown, if any.
    pub(crate) fn rest(&mut self, more: usize) {
        if more > 0 {
            let gap = std::iter::repeat_n(String::new(), self.inner.header().map_or(0, |it| it.cell_count() - 2));
            self.row([format!("... and {more} more")].into_iter().chain(gap).chain(["-o json lists them all".into()]));
        }
    }

    /// A table with no rows is left out.
    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.inner.is_empty() {
            return Ok(());
        }
        if !self.title.is_empty() {
            writeln!(out, "{}", printable(&self.title))?;
        }
        writeln!(out, "{}\n", self.inner.trim_fmt())
    }
}
