"""Asking a replica's HTTP server, directly or through headless Chromium."""

import json
import os
import re
import shutil
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from typing import Any, Optional

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from .cluster import Cluster
from .waiting import wait_until


def web_of(cluster: Cluster, replica: int) -> str:
    settings = (cluster.directory / f"replica-{replica}" / "wakad.conf").read_text()
    return "http://" + re.search(r"^http=(.*)$", settings, re.MULTILINE)[1]


def ask(connection: HTTPConnection, path: str, token: Optional[str] = None,
        **headers: str) -> HTTPResponse:
    """The response has a `text`."""
    if token is not None:
        headers["Authorization"] = f"Bearer {token}"
    try:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        return response
    finally:
        connection.close()


def get(web: str, path: str, token: Optional[str] = None, **headers: str) -> HTTPResponse:
    return ask(HTTPConnection(web.removeprefix("http://"), timeout=60), path, token, **headers)


def api(web: str, path: str, token: Optional[str] = None) -> Any:
    response = get(web, f"/api/v1/{path}", token)
    assert response.status == 200, response.text
    return json.loads(response.text)


class Browser(Chrome):
    def __init__(self) -> None:
        options = ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                     "disable-background-networking", "disable-component-update",
                     "disable-dev-shm-usage", "window-size=1360,860",
                     "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
            options.add_argument(f"--{flag}")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)

    def one(self, selector: str) -> Any:
        return wait_until(lambda: self.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def text(self, selector: str = "body") -> str:
        """What is in view there, with single blanks."""
        return " ".join(self.execute_script(
            "const found = document.querySelector(arguments[0]);"
            "return found && !found.hidden ? found.innerText : ''", selector).split())

    def wait_for(self, text: str, selector: str = "body", timeout_s: float = 30) -> None:
        try:
            wait_until(lambda: text in self.text(selector), repr(text), timeout_s)
        except AssertionError as error:
            raise AssertionError(f"{error} in: {self.text()}\n{self.faults()}") from None

    def press(self, text: str) -> None:
        """Activates the button or link with that text, by keyboard."""
        path = f"//*[self::button or self::a][. = '{text}']"
        wait_until(lambda: self.find_elements(By.XPATH, path), text)[0].send_keys("\n")

    def fill(self, label: str, text: str) -> None:
        box = self.find_element(By.XPATH, f"//label[. = '{label}']/input")
        box.clear()
        box.send_keys(text + "\n")

    def await_frames(self) -> None:
        self.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def faults(self) -> list[str]:
        """Script errors and breaches of the content security policy, since the last call."""
        return [entry["message"] for entry in self.get_log("browser")
                if entry["source"] != "network" and entry["level"] == "SEVERE"]

    def picture(self, name: str) -> None:
        """Saved only if $WAKA_SCREENSHOTS names a folder."""
        if folder := os.environ.get("WAKA_SCREENSHOTS"):
            self.await_frames()
            self.save_screenshot(str(Path(folder) / f"{name}.png"))
