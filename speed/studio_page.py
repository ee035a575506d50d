"""Works the studio in headless Chromium as a person would. The timings and the tests share it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

from fewbox.studio.app import Studio

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 300_000  # milliseconds

SETTLED = """async () => {
    do await new Promise(requestAnimationFrame); while (document.body.ariaBusy === "true");
    await new Promise(requestAnimationFrame);
}"""
PIXEL = """async ([view, point, signs]) => {
    const load = (name) => import(new URL(`${name}.js`, location));
    const [{ project }, { pointOf }, { selected }, scene, { cameras }] = await Promise.all(
        ["camera", "geometry", "state", "scene", "close_ups"].map(load));
    const [x, y] = project(cameras[view] ?? scene.camera(), point ?? pointOf(selected(), signs));
    const { left, top } = document.querySelector(`#${view} canvas`).getBoundingClientRect();
    return [left + x, top + y];
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--enable-unsafe-swiftshader"])
        yield browser
        browser.close()


def new_page(browser: Browser, width: int = 900, height: int = 700) -> Page:
    page = browser.new_page(viewport={"width": width, "height": height})
    page.set_default_timeout(PATIENCE)
    return page


class StudioPage:
    def __init__(self, page: Page, studio: Studio) -> None:
        self.page, self.studio, self.errors = page, studio, list[str]()
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.load()

    def __getitem__(self, id: str) -> Locator:
        return self.page.locator(f"#{id}")

    def load(self) -> None:
        self.page.goto(self.studio.address)
        self.wait_for_scan()

    def wait_for_scan(self) -> None:
        self.settle()
        self.page.locator('#scene[data-drawn]:not([data-drawn=""])').wait_for()

    def wait_for(self, id: str, text: str) -> None:
        expect(self[id]).to_contain_text(text, timeout=PATIENCE)

    def settle(self) -> None:
        """Returns when every edit has been answered and drawn."""
        self.page.evaluate(SETTLED)

    def key(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def press(self, id: str) -> None:
        self[id].click()
        self.settle()

    def type(self, id: str, text: str, end: str = "Enter") -> None:
        """Key by key, over what the field holds."""
        self[id].click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type(text)
        self.key(end)

    def pixel_of(self, point: np.ndarray) -> list[float]:
        """Where a point of the open scan's upright frame is in the window."""
        return self.page.evaluate(PIXEL, ["scene", point.tolist(), None])

    def pixel_on_box(self, view: str, signs: Any) -> list[float]:
        """Of the selected box. `signs` run from -1 to 1 along each of its axes."""
        return self.page.evaluate(PIXEL, [view, None, list(map(float, signs))])

    def click(self, point: np.ndarray) -> None:
        self.page.mouse.click(*self.pixel_of(point))
        self.settle()

    def drag(self, view: str, start: Any, end: Any, release: bool = True) -> None:
        """Between two places of `pixel_on_box`."""
        first, last = self.pixel_on_box(view, start), self.pixel_on_box(view, end)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        self.page.mouse.move(*last, steps=2)
        if release:
            self.page.mouse.up()
        self.settle()
