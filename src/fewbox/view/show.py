"""Shows a scan and its boxes where the user is: in their notebook, or else in their browser."""

import html
import logging
import os
import sys
import tempfile
import webbrowser
from pathlib import Path
from typing import Any

from fewbox.common.atomic import writing
from fewbox.geometry.boxes import Boxes
from fewbox.view.content import Content
from fewbox.view.page import PAGE_POINTS, page_of

logger = logging.getLogger(__name__)

NOTEBOOK_POINTS = 80_000  # the page is saved inside the notebook


def show(
    scan: Any, boxes: Boxes, targets: Boxes | None = None, *, up: str = "auto", units: str = "auto"
) -> Path | None:
    """Gives the temporary file that holds the page, or None in a notebook."""
    if _in_notebook():
        page = html.escape(page_of(Content.of(scan, boxes, targets, up, units, NOTEBOOK_POINTS)))
        frame = f'<iframe sandbox="allow-scripts" srcdoc="{page}" style="width:100%;height:520px;border:0">'
        sys.modules["IPython.display"].display({"text/html": f"{frame}</iframe>"}, raw=True)
        return None
    page = page_of(Content.of(scan, boxes, targets, up, units, PAGE_POINTS))
    # Left in place: the browser may read it after this process has ended.
    with (
        writing(tempfile.gettempdir()),
        tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", prefix="fewbox-", suffix=".html", delete=False
        ) as file,
    ):
        file.write(page)
    if not open_browser(Path(file.name).as_uri()):
        logger.warning("There is no browser to open here. The page is %s", file.name)
    return Path(file.name)


def open_browser(address: str) -> bool:
    # With no display, Python would start a text browser, which takes over the terminal and draws nothing.
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        return False
    return webbrowser.open(address)


def _in_notebook() -> bool:
    """IPython in a terminal has no kernel."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")
