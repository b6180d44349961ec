"""Records the real explorer on synthetic data, and writes the pictures in assets/. It needs the DejaVu fonts."""

import os
import tempfile
from pathlib import Path

from harness import PROGRAM, measure
from PIL import Image, ImageDraw, ImageFont
from screen import Explorer

ASSETS = Path(__file__).resolve().parent.parent / "assets"
SIZE = (140, 34)
CELL_WIDTH, CELL_HEIGHT = 9, 18
BACKGROUND, FOREGROUND = "#14161b", "#d5d9e0"
NAMED_COLOURS = {"red": "#f2777a", "green": "#8fcf8f", "brown": "#e6c07b", "blue": "#7aa6f0", "cyan": "#6cc7d0"}
REGULAR, BOLD, BRAILLE = (ImageFont.truetype(f"DejaVu{name}.ttf", 15) for name in ("SansMono", "SansMono-Bold", "Sans"))
# The keys of each scene, and the milliseconds for which it is shown.
SCENES = [
    ("", 2500),
    ("j", 2500),
    ("l", 2500),
    ("h2", 4000),
    ("jj", 1500),
    ("\r", 4000),
    ("\r", 3000),
    ("1f", 3000),
    ("\r", 1500),
]


def colour(name: str, default: str) -> str:
    is_hex = len(name) == 6 and all(digit in "0123456789abcdef" for digit in name)
    return f"#{name}" if is_hex else NAMED_COLOURS.get(name.removeprefix("bright"), default)


def picture(explorer: Explorer) -> Image.Image:
    columns, rows = SIZE
    image = Image.new("RGB", (columns * CELL_WIDTH, rows * CELL_HEIGHT), BACKGROUND)
    pen = ImageDraw.Draw(image)
    for row in range(rows):
        for column in range(columns):
            cell = explorer.screen.buffer[row][column]
            ink, paper = colour(cell.fg, FOREGROUND), colour(cell.bg, BACKGROUND)
            if cell.reverse:
                ink, paper = paper, ink
            left, top = column * CELL_WIDTH, row * CELL_HEIGHT
            font = BRAILLE if "\u2800" <= cell.data <= "\u28ff" else BOLD if cell.bold else REGULAR
            pen.rectangle((left, top, left + CELL_WIDTH, top + CELL_HEIGHT), paper)
            pen.text((left, top), cell.data, ink, font)
    return image


def after(explorer: Explorer, keys: str) -> Image.Image:
    for key in keys or [""]:
        explorer.press(key)
        for _, frame in explorer.frames(quiet=1, longest=10):
            explorer.stream.feed(frame)
    return picture(explorer)


def trained(folder: Path, *demo_flags: str) -> Explorer:
    workspace = folder.with_suffix(".workspace")
    measure(PROGRAM, "demo", "--out", folder, *demo_flags)
    for model in ("gcn", "trees", "auto") if not demo_flags else ("auto",):
        measure(PROGRAM, "train", folder, "--workspace", workspace, "--model", model)
    explorer = Explorer(folder, workspace, SIZE)
    explorer.wait_for(lambda screen: "Why" in screen)
    return explorer


if __name__ == "__main__":
    os.environ.update(TERM="xterm-256color", COLORTERM="truecolor", TXLENS_AUTHOR="analyst", TMUX="")
    with tempfile.TemporaryDirectory() as work:
        ledger = trained(Path(work, "cards"), "--ledger")
        first, *rest = (after(ledger, keys) for keys, _ in SCENES)
        durations = [duration for _, duration in SCENES]
        first.save(ASSETS / "explorer.gif", save_all=True, append_images=rest, duration=durations, loop=0)
        after(ledger, "2").save(ASSETS / "graph.png")
        ledger.close()

        graph = trained(Path(work, "sample"))
        after(graph, "5").save(ASSETS / "models.png")
        graph.close()
