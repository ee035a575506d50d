"""The running studio: one folder and one model, shared by any number of tabs."""

from pathlib import Path

import viser

from fewbox.detector import Detector
from fewbox.io.folder import ScanFile
from fewbox.studio.fitting import warm_up
from fewbox.studio.opened import SHOWN_POINTS, OpenScan
from fewbox.studio.project import Project
from fewbox.studio.server import LOOPBACK, start_server, stop_server
from fewbox.studio.stage import PANEL_WIDTH
from fewbox.studio.tab import Tab
from fewbox.studio.teacher import Teacher
from fewbox.view.style import Palette

_BRAND = (28, 126, 214)


class Studio:
    def __init__(
        self,
        folder: str | Path,
        model: str | Path | None = None,
        port: int | None = None,
        up: str = "auto",
        units: str = "auto",
        steps: int | None = None,
    ) -> None:
        self.project = Project(folder)
        self.teacher = Teacher(
            self.project, Detector.load(model), Path(model) if model else None, up, units, steps
        )
        self._palette = Palette(self.project.classes())
        self._tabs: dict[int, Tab] = {}
        self._last_file = self.project.files[0]  # where a reloaded tab resumes
        warm_up(self.teacher.base)
        self.project.on_change = self.teacher.on_findings = self._refresh_tabs
        self.teacher.on_status = self._show_status
        self.server = start_server(port)
        self.server.gui.configure_theme(
            dark_mode=True, show_logo=False, show_share_button=False, brand_color=_BRAND
        )
        self.server.gui.main_panel.dock_right()
        self.server.gui.main_panel.set_width(PANEL_WIDTH)
        self.server.scene.configure_default_lights(False, cast_shadow=False)
        self.server.scene.configure_environment_map(None)
        self.server.on_client_connect(self._connect)
        self.server.on_client_disconnect(self._disconnect)

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.server.get_port()}/"

    def close(self) -> None:
        self.teacher.cancel()
        stop_server(self.server)
        self.teacher.wait()

    # Coroutines, so that a tab cannot leave before it has arrived.
    async def _connect(self, client: viser.ClientHandle) -> None:
        self._tabs[client.client_id] = Tab(client, self.teacher, self._palette, self.open, self._last_file)

    async def _disconnect(self, client: viser.ClientHandle) -> None:
        if tab := self._tabs.pop(client.client_id, None):
            tab.close()

    def open(self, file: ScanFile, ceiling: bool = False, shown: int = SHOWN_POINTS) -> OpenScan:
        self._last_file = file
        return OpenScan.read(
            file, self.project.read(file).boxes, self.teacher.up, self.teacher.units, ceiling, shown
        )

    def _refresh_tabs(self) -> None:
        for tab in list(self._tabs.values()):
            tab.refresh_soon()

    def _show_status(self) -> None:
        for tab in list(self._tabs.values()):
            tab.show_status()
