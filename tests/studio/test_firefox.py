"""The main loop in Mozilla's own build of Firefox, by WebDriver BiDi, since Playwright needs its own."""

import json
import re
import shutil
import subprocess
import time

import pytest

from fewbox.io.labels import read_labels
from fewbox.metrics import overlaps
from fewbox.studio.app import Studio

driving = pytest.importorskip("speed.studio_page", reason="needs playwright")
client = pytest.importorskip("websockets.sync.client")

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
ENTER, HOME, CONTROL = "\ue007", "\ue011", "\ue009"


class Firefox:
    def __init__(self, socket):
        self._socket = socket
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def open(self, address):
        self._call("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def evaluate(self, expression):
        expression, target = (
            f"(async () => JSON.stringify(await ({expression}) ?? null))()",
            {"context": self._context},
        )
        answer = self._call("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def wait_for(self, selector, text=""):
        deadline = time.monotonic() + driving.PATIENCE / 1000
        while not self.evaluate(f"document.querySelector({selector!r})?.textContent.includes({text!r})"):
            assert time.monotonic() < deadline, (selector, text)
            time.sleep(0.2)

    def pixel(self, view, point=None, signs=None):
        return self.evaluate(f"({driving.PIXEL})({json.dumps([view, point, signs])})")

    def drag(self, *pixels):
        """One pixel is a click."""
        moves = [{"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in pixels]
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", [moves[0], down, *moves[1:], up])

    def press(self, selector):
        box = self.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect()")
        self.drag((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))

    def keys(self, *chords):
        for chord in chords:
            self._act("key", [{"type": kind, "value": key} for kind in ("keyDown", "keyUp") for key in chord])

    def _act(self, device, actions):
        self._call(
            "input.performActions",
            context=self._context,
            actions=[{"type": device, "id": device, "actions": actions}],
        )
        self.evaluate(f"({driving.SETTLED})()")

    def _call(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self._socket.recv(driving.PATIENCE / 1000))
        assert answer["type"] == "success", answer
        return answer["result"]


@pytest.fixture
def firefox(tmp_path):
    (tmp_path / "profile").mkdir()
    command = [
        FIREFOX,
        "--headless",
        "--no-remote",
        "--profile",
        tmp_path / "profile",
        "--remote-debugging-port=0",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with client.connect(
                f"{address}/session", proxy=None, open_timeout=120, ping_interval=None
            ) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


@pytest.mark.slow
@pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")
def test_label_correct_teach_review_and_finish(firefox, folder, cartons):
    def saved(name="a"):
        return read_labels(folder / f"{name}.json")

    studio = Studio(folder, port=0, up="z", units="m", steps=1)
    try:
        frame = studio.teacher.scans.open(studio.project.files[0]).frame
        firefox.open(studio.address)
        firefox.wait_for('#scene[data-drawn="0"]')
        firefox.press("#class")
        firefox.keys(*"box", ENTER)
        top = frame.points_to_model(cartons.center + cartons.size * [0, 0, 0.48])[0]
        firefox.drag(firefox.pixel("scene", top.tolist()))
        fitted = saved().boxes
        assert overlaps(fitted, cartons)[0, 0] > 0.7 and fitted.labels[0] == "box"
        firefox.drag(*(firefox.pixel("side", signs=[0, 0, up]) for up in (1, 1.3)))
        assert saved().boxes.size[0, 2] == pytest.approx(1.15 * fitted.size[0, 2], rel=0.03)
        firefox.keys(CONTROL + "z")
        assert saved().boxes.rows == pytest.approx(fitted.rows)

        firefox.press("#teach")
        firefox.wait_for("#teach:not([hidden]) ~ #job", "fine-tuned result")
        firefox.evaluate("document.getElementById('score').focus()")
        firefox.keys(HOME, "v")
        firefox.wait_for("#cards figure")
        firefox.press("#cards figure")
        firefox.keys("y", "v", CONTROL + ENTER)
        assert sum(studio.project.classes().values()) == 2 and saved().complete
        firefox.wait_for("#scans [aria-current=true][title=b]")
    finally:
        studio.close()
