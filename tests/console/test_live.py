import json
import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

import rig
from benchmarks.console_driving import with_console
from rig.bus.messages import Event

NOTE = "<img src=x onerror=alert(1)> lights flickered"


def ask(url, path, body=None, **headers):
    address = urlsplit(url)
    connection = HTTPConnection(address.hostname, address.port, timeout=120)
    connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def test_start_watch_note_pause_and_stop_a_trial(shoalrig, page, tmp_path):
    shoalrig("init", tmp_path)
    file, folder = tmp_path / "experiment.toml", tmp_path / "s"
    file.write_text(file.read_text().replace("fps = 60", "fps = 20"))
    with with_console("run", file, "--wait", "--out", folder) as (trial, url):
        page.goto(url)
        expect(page.locator("#phase")).to_have_text("Ready")
        expect(page.locator("#seen")).to_have_text(re.compile("[1-5] of 5"))
        assert not folder.exists()

        page.keyboard.press("g")
        expect(page.locator("#phase")).to_have_text("Recording")
        expect(page.locator("#charts")).to_contain_text(re.compile(r"S_att \d"))
        before = page.locator("#stage canvas").evaluate("canvas => canvas.toDataURL()")
        page.keyboard.press("n")
        page.keyboard.type(NOTE)
        page.keyboard.press("Enter")
        expect(page.locator("#events")).to_contain_text(NOTE)
        assert page.locator("#events img").count() == 0
        page.click("#pause")
        expect(page.locator("#phase")).to_have_text("Paused")
        expect(page.locator("#stimulus")).to_have_text("pause: blank")
        assert page.locator("#stage canvas").evaluate("canvas => canvas.toDataURL()") != before

        page.dblclick("#stop")
        expect(page.locator("#phase")).to_have_text("Stopped")
        assert trial.wait(120) == 0
    said = [(e.kind, e.text) for e in rig.open_session(folder).messages(Event) if e.stage == "operator"]
    assert said == [("note", NOTE), ("paused", ""), ("stopped", "The operator stopped the run.")]


def test_strangers_are_refused(tmp_path):
    with with_console("demo", "--seconds", 3, "--out", tmp_path / "s") as (trial, url):
        path, port, stop = urlsplit(url).path, urlsplit(url).port, {"kind": "stopped"}
        assert ask(url, path)[0] == 200
        for refused in (
            ask(url, "/"),
            ask(url, "/guess/"),
            ask(url, "/guess/order", stop),
            ask(url, path, Host=f"other.example:{port}"),
            ask(url, path + "order", stop, Origin="http://other.example"),
            ask(url, path + "order", stop, Origin=f"http://127.0.0.1:{port + 1}"),
            ask(url, path + "order", stop, Origin="null"),
        ):
            assert refused == (403, b"Use the whole address that shoalrig printed.")
        assert ask(url, path + "order")[0] == 403  # a link or a picture can only GET
        assert ask(url, path + "order", {"kind": "explode"})[0] == 400

        listening = [c.laddr for c in psutil.Process(trial.pid).net_connections() if c.status == "LISTEN"]
        assert port in {address.port for address in listening} and {a.ip for a in listening} == {"127.0.0.1"}
        assert trial.wait(120) == 0
    assert rig.open_session(tmp_path / "s").why_incomplete() is None
    assert path.strip("/") not in (tmp_path / "s" / "session.json").read_text()
