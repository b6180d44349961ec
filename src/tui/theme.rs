//! Colours, and the plain forms of the screen for terminals without colour or without Unicode.
//!
//! Text keeps the terminal's own colours, and the accents are of middling brightness. So one palette reads
//! on dark and light backgrounds alike, and the terminal need not be asked which it has.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::data::Label;
use crate::workspace::verdicts::Verdict;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[derive(strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Palette {
    /// Red for fraud, green for honest
    #[default]
    Default,
    /// Orange for fraud, blue for honest
    Colorblind,
    /// No colour; the default under NO_COLOR
    Mono,
}

#[derive(Clone, Copy, Default)]
pub struct Theme {
    pub palette: Palette,
    pub ascii: bool,
}

const fn ink(index: u8) -> Style {
    Style::new().fg(Color::Indexed(index))
}

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const FAINT: Style = ink(244);
pub const BORDER: Style = ink(242);
pub const ACCENT: Style = ink(32);
pub const HEADING: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const WARNING: Style = ink(172);
/// They tell lines apart, and mean nothing.
pub const TINTS: [Style; 5] = [ink(134), ink(37), ink(136), ink(67), ink(168)];
pub const SELECTED: Style = ink(231).bg(Color::Indexed(25)).add_modifier(Modifier::BOLD);
/// The cursor of a pane that does not have the focus.
pub const RESTING: Style = ink(231).bg(Color::Indexed(240));

impl Theme {
    fn either(self, usual: u8, colorblind: u8) -> Style {
        ink(if self.palette == Palette::Colorblind { colorblind } else { usual })
    }

    pub fn fraud(self) -> Style {
        self.either(167, 166)
    }

    pub fn honest(self) -> Style {
        self.either(35, 33)
    }

    pub fn label(self, label: Label) -> Style {
        [FAINT, self.honest(), self.fraud()][label.index()]
    }

    pub fn verdict(self, verdict: Verdict) -> Style {
        match verdict {
            Verdict::Unsure => WARNING,
            Verdict::Victim | Verdict::Service => ACCENT,
            _ => self.label(verdict.label()),
        }
        .add_modifier(Modifier::BOLD)
    }

    /// For a score from 0 to 1.
    pub fn heat(self, level: f32) -> Style {
        const STEPS: [(u8, u8); 6] = [(35, 33), (71, 67), (136, 102), (172, 136), (166, 172), (167, 166)];
        let (usual, colorblind) = STEPS[((level * 6.0) as usize).min(5)];
        if level.is_nan() { FAINT } else { self.either(usual, colorblind) }
    }

    /// For curves that lie over each other.
    pub fn series(self, index: usize) -> Style {
        let (usual, colorblind) =
            [(32, 33), (172, 166), (35, 244), (134, 169), (167, 37), (37, 136)][index % 6];
        self.either(usual, colorblind)
    }

    /// Applied to each finished frame, so that no view has to know.
    pub fn restrict(self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            if self.palette == Palette::Mono {
                if cell.bg != Color::Reset {
                    cell.modifier |=
                        if Some(cell.bg) == RESTING.bg { Modifier::UNDERLINED } else { Modifier::REVERSED };
                }
                cell.fg = Color::Reset;
                cell.bg = Color::Reset;
            }
            if let Some(plain) = cell.symbol().chars().next().filter(|_| self.ascii).and_then(ascii_for) {
                cell.set_char(plain);
            }
        }
    }
}

/// Only our own symbols: the letters in users' text stay.
fn ascii_for(symbol: char) -> Option<char> {
    Some(match symbol {
        '\u{2800}' => ' ',
        '\u{2801}'..='\u{28ff}' | '•' | '●' | '◆' => '*',
        '▣' => 'A',
        '▤' => 'B',
        '◈' => 'C',
        '◐' => 'D',
        '▥' => 'E',
        '◎' => 'F',
        '◇' => '$',
        '─' | '–' | '−' => '-',
        '━' | '╸' | '⇄' => '=',
        '│' | '┃' | '▏' => '|',
        '\u{2500}'..='\u{257f}' => '+',
        '▁' | '▂' => '_',
        '░' | '·' => '.',
        '▪' => ':',
        '△' => 'A',
        '…' => '~',
        '\u{2580}'..='\u{259f}' | '■' => '#',
        '▶' | '▸' | '▷' | '→' | '›' | '≥' => '>',
        '◀' | '←' | '‹' | '≤' => '<',
        '▲' | '↑' => '^',
        '▾' | '↓' | '▼' => 'v',
        '○' => 'o',
        '×' | '✓' => 'x',
        '↵' | '↩' => '<',
        '\u{fffd}' => '?',
        _ => return None,
    })
}
