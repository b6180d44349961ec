//! The lines at the left of a tree.

/// The lines to a row's ancestors. Where there is no room for all `levels`, the innermost fold into a dotted one.
/// Bit k of `continues` says that the ancestor k levels up is not its parent's last child.
pub fn guide_text(continues: u64, levels: usize, room: usize) -> String {
    let continues = |up: usize| continues.checked_shr(up as u32).unwrap_or(0) as usize & 1;
    let outer = (1..levels).rev().take(room - 1).map(|up| ["  ", "│ "][continues(up)]);
    outer.chain((levels > 0).then(|| if levels > room { "··" } else { ["└─", "├─"][continues(0)] })).collect()
}
