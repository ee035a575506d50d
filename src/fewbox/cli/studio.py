"""`fewbox studio`."""

import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.file_options import check_frame_options
from fewbox.cli.options import Model, Units, Up


def studio(
    folder: Annotated[Path, Argument(help="A folder of scans. Labels are saved beside them.")],
    model: Model = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Default: the first free port from 8080.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the studio in the browser.")] = True,
    steps: Annotated[
        int | None, Option(min=1, help="How long Teach fine-tunes, as in `fewbox teach`.")
    ] = None,
    up: Up = "auto",
    units: Units = "auto",
) -> None:
    """Label, teach and review in the browser."""
    check_frame_options(up, units)
    from fewbox.studio.app import Studio
    from fewbox.view.show import open_browser

    running = Studio(folder, model, port, up, units, steps)
    try:
        print(running.address, flush=True)
        print("The studio is running. Every edit is saved at once; Ctrl+C stops it.", file=sys.stderr)
        if browser:
            open_browser(running.server.launch_address())
        while True:
            time.sleep(3600)
    except KeyboardInterrupt:
        running.close()
