//! The table of runs.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::choice::RunChoice;
use crate::text::{clock, cut, figure};
use crate::tui::action::Scope;
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, FAINT, PLAIN, STRONG, WARNING};
use crate::tui::widgets::Canvas;
use crate::workspace::RunState;

pub fn draw(choice: &RunChoice, cx: &Context, canvas: &mut Canvas, area: Rect, focused: bool) {
    let inner = canvas.panel(area, Line::styled("Runs", STRONG), Some(Scope::Models), focused);
    let wide = inner.width >= 110;
    let compared = choice.compared(cx);
    let theme = canvas.theme;
    let columns = |cells: [String; 9]| {
        let [run, model, seed, val, auprc, f1, auroc, time, device] = cells;
        let more = if wide { format!("{auroc:>11} {time:>6} {device:<6} ") } else { String::new() };
        format!("{run:>3} {model:<14} {seed:>4} {val:>9} {auprc:>10} {f1:>7} {more} ")
    };
    let heading = columns(
        ["run", "model", "seed", "val AUPRC", "test AUPRC", "test F1", "test AUROC", "time", "device"]
            .map(str::to_owned),
    );
    let rows = canvas.lines(inner, [Line::styled(format!("   {heading}split"), FAINT)]);
    canvas.footnote(area, Line::styled("▶ in use  ▷ shown here  ● on the charts  ✓ marked", FAINT));
    canvas.list(rows, Scope::Models, &choice.cursor, cx.runs.all.len(), focused, |index| {
        let info = &cx.runs.all[index];
        let (val, test) = info.figures.as_ref().map(|figures| (&figures.val, &figures.test)).unzip();
        let test = test.filter(|test| test.rows > 0);
        let (time, remark) = match &info.state {
            RunState::Finished(outcome) => {
                let style = if outcome.looks_ahead.is_some() || outcome.held_back { WARNING } else { FAINT };
                let mark = if outcome.held_back { "held back; " } else { "" };
                (
                    clock(outcome.seconds),
                    Span::styled(cut(&format!("{mark}{}", outcome.describe_split()), 100), style),
                )
            }
            state => (String::new(), Span::styled(state.name(), WARNING)),
        };
        let cells = columns([
            info.run.id.to_string(),
            info.name(),
            info.run.start.job.recipe.seed.to_string(),
            figure(val.and_then(|val| val.auprc())),
            figure(test.and_then(|test| test.auprc())),
            figure(
                test.zip(choice.judged_threshold(cx, info))
                    .map(|(test, threshold)| test.confusion(threshold).of_fraud().f1),
            ),
            figure(test.and_then(|test| test.auroc())),
            time,
            info.device.clone(),
        ]);
        let mark = match Some(info.run.id) {
            id if id == cx.runs.in_use => "▶",
            id if id == cx.investigation.scoring().run_id() => "▷",
            _ => " ",
        };
        let colour = compared.iter().position(|own| own.run.id == info.run.id);
        Line::from(vec![
            Span::styled(mark, ACCENT),
            colour.map_or(Span::raw(" "), |colour| Span::styled("●", theme.series(colour))),
            Span::styled(if choice.marked.contains(&info.run.id) { "✓" } else { " " }, ACCENT),
            Span::styled(cells, PLAIN),
            remark,
        ])
    });
}
