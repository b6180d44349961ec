"""Builds the wheel with maturin, against the checkout's libtorch or else one that pip brings for the build."""

import importlib.util
import os
from pathlib import Path
from typing import Any

CHECKOUT_LIBTORCH = Path(".libtorch/torch")


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    return [] if CHECKOUT_LIBTORCH.exists() else ["torch==2.11.0"]


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    import maturin

    os.environ["TXLENS_WHEEL"] = "1"
    torch = importlib.util.find_spec("torch")
    if not CHECKOUT_LIBTORCH.exists() and torch and torch.origin:
        os.environ["LIBTORCH"] = str(Path(torch.origin).parent)
    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))
