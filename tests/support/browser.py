"""Drives the timeline page in headless Chromium, which is kept off the network."""

import shutil
from pathlib import Path

import pytest

webdriver = pytest.importorskip("selenium.webdriver")
if not shutil.which("chromium") or not shutil.which("chromedriver"):
    pytest.skip("not installed: chromium and chromedriver", allow_module_level=True)

FLAGS = ["--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
         "--disable-background-networking", "--disable-component-update", "--no-first-run",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1400,1000"]


class Page:
    def __init__(self, *flags):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in FLAGS + list(flags):
            options.add_argument(flag)
        service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)
        self.driver.set_script_timeout(300)

    def open(self, path, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(Path(path).resolve().as_uri() + fragment)
        assert self.read("true") is True

    def read(self, expression):
        """Evaluates JavaScript once the page has drawn, with `display`, `view` and `trace`."""
        return self.driver.execute_async_script(f"""
            started.then(async (display) => {{
                await new Promise(requestAnimationFrame);
                await new Promise(requestAnimationFrame);
                const {{view}} = display, {{trace}} = view;
                return {expression};
            }}).then(arguments[0], (error) => arguments[0](String(error)));""")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        self.read("true")
        return self.find(selector).text

    def console(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def window(self):
        return self.read("[view.from, view.to]")

    def spot(self, track, time, down=0.8):
        """The place on the canvas of a time within a track."""
        return self.read(f"[view.x({time}), view.top(trace.tracks[{track}]) + "
                         f"{down} * trace.tracks[{track}].height]")

    def mouse(self, kind, spot, **more):
        left, top = self.read("(({x, y}) => [x, y])(byId('overlay').getBoundingClientRect())")
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                                    {"type": kind, "x": left + spot[0], "y": top + spot[1], **more})

    def hover(self, spot):
        """The tooltip's text."""
        self.mouse("mouseMoved", spot)
        return self.text("#tooltip")

    def drag(self, start, stop, modifiers=0):
        for kind, spot in (("mousePressed", start), ("mouseMoved", stop), ("mouseReleased", stop)):
            self.mouse(kind, spot, button="left", buttons=1, clickCount=1, modifiers=modifiers)

    def color(self, spot):
        pixel = self.read(f"""((pen) => {{
            pen.drawImage(byId("canvas"), {-round(spot[0])}, {-round(spot[1])});
            return Array.from(pen.getImageData(0, 0, 1, 1).data);
        }})(document.createElement("canvas").getContext("2d"))""")
        return "#" + bytes(pixel[:3]).hex()
