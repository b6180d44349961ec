"""The explorer in a pseudo-terminal, with the time of each frame."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable
from pathlib import Path

import pyte
from harness import PROGRAM

END_OF_FRAME = b"\x1b[?2026l"


class Explorer:
    def __init__(self, data: Path, workspace: Path, size: tuple[int, int] = (160, 50)) -> None:
        columns, rows = size
        self.terminal, inner = os.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.pending = b""
        self.began = time.perf_counter()
        words = [PROGRAM, data, "--workspace", workspace]
        self.process = subprocess.Popen([str(word) for word in words], stdin=inner, stdout=inner, stderr=inner)
        os.close(inner)

    def frames(self, quiet: float, longest: float = 600) -> list[tuple[float, bytes]]:
        """Each with the seconds since the last key. They are only collected here, as emulating them is slow."""
        frames, end = [], time.perf_counter() + longest
        while time.perf_counter() < end and select.select([self.terminal], [], [], quiet)[0]:
            *whole, self.pending = (self.pending + os.read(self.terminal, 1 << 16)).split(END_OF_FRAME)
            frames += [(time.perf_counter() - self.began, frame) for frame in whole]
        return frames

    def press(self, keys: str) -> None:
        self.began = time.perf_counter()
        os.write(self.terminal, keys.encode())

    def seconds_until(self, shows: Callable[[str], bool] = bool, quiet: float = 0.5) -> float:
        """By default, until the first frame."""
        found = None
        for seconds, frame in self.frames(quiet):
            self.stream.feed(frame)
            if found is None and shows(self.text()):
                found = seconds
        if found is None:
            raise RuntimeError("the screen never showed it:\n" + self.text())
        return found

    def text(self) -> str:
        return "\n".join(self.screen.display)

    def wait_for(self, shows: Callable[[str], bool], limit: float = 120) -> float:
        """The same for a screen that never comes to rest."""
        while time.perf_counter() - self.began < limit:
            found = None
            for seconds, frame in self.frames(quiet=0.03, longest=0.05):
                self.stream.feed(frame)
                if found is None and shows(self.text()):
                    found = seconds
            if found is not None:
                return found
        raise RuntimeError("the screen never showed it:\n" + self.text())

    def peak_gb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")")[-1].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def close(self) -> None:
        os.close(self.terminal)
        self.process.wait()
