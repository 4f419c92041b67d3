"""A copy of the experiment, served on loopback with a password, and scripted participants."""

import html
import io
import json
import os
import re
import secrets
import shutil
import subprocess
import time
from functools import cached_property
from pathlib import Path

import pandas as pd
import pytest
import requests
import websocket

from tests.live import PATIENCE_SECONDS, free_port, wait_until_serving

EXPERIMENT = Path(__file__).parents[2] / "experiment"
PROGRAMS = EXPERIMENT / ".venv" / "bin"


def direct_session():
    session = requests.Session()
    session.trust_env = False
    return session


class Server:
    def __init__(self, folder):
        if not (PROGRAMS / "otree").exists():
            pytest.skip("oTree is not set up: run `make -C experiment setup`")
        ignored = shutil.ignore_patterns(".*", "db.sqlite3*", "bots", "__pycache__")
        self.folder = shutil.copytree(EXPERIMENT, folder / "experiment", ignore=ignored)
        self.port, self.password, self.log = free_port(), secrets.token_hex(), folder / "server.log"
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        self.admin = direct_session()
        self.admin.headers.update({"otree-rest-key": self.password, "Connection": "close"})

    def start(self, command=None):
        keys = {"OTREE_ADMIN_PASSWORD": self.password, "OTREE_REST_KEY": self.password}
        with self.log.open("a") as log:
            command = [
                *(command or [PROGRAMS / "python", self.folder / "serve.py"]),
                "--port",
                str(self.port),
            ]
            self.process = subprocess.Popen(command, env=self.environment | keys, stdout=log, stderr=log)
        wait_until_serving(self.process, self.port, self.log)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, program, *arguments):
        return subprocess.run(
            [PROGRAMS / program, *arguments],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    @cached_property
    def teacher(self):
        web = direct_session()
        web.headers["Connection"] = "close"
        self.token = dict(re.findall(r'name="(csrf\w+)" value="(\d+)"', web.get(f"{self.url}/login").text))
        web.post(f"{self.url}/login", {"username": "admin", "password": self.password} | self.token)
        return web

    def page(self, path):
        reply = self.teacher.get(f"{self.url}/{path}")
        assert reply.ok, self.log.read_text()
        return reply

    def post(self, path, **fields):
        return self.teacher.post(f"{self.url}/{path}", fields | self.token)

    def order(self, code, order):
        assert self.post(f"Command/{code}", order=order).ok, self.log.read_text()

    def feed(self, code):
        return self.page(f"Feed/{code}").json()

    def download(self, folder, query):
        (folder / "download.csv").write_bytes(self.page(f"Download?{query}").content)
        return folder / "download.csv"

    def request_session(self, config, participants, *, demo=False, room=None, **settings):
        request = {
            "session_config_name": config,
            "num_participants": participants,
            "is_demo": demo,
            "room_name": room,
            "modified_session_config_fields": {"simulated": True} | settings,
        }
        return self.admin.post(f"{self.url}/api/sessions", json=request)

    def create(self, config, participants, **settings):
        """The session's code, and each participant's link."""
        code = self.request_session(config, participants, **settings).json()["code"]
        return code, [f"{self.url}/InitializeParticipant/{seat['code']}" for seat in self.seats(code)]

    def play(self, config, participants, **settings):
        """The session's code, and a bot in each seat, past the instructions and not yet heard from."""
        code, links = self.create(config, participants, **settings)
        return code, [self.bot(link) for link in links]

    def bot(self, link):
        return Bot(self, link)

    def newcomer(self, query=""):
        return Bot(self, f"{self.url}/room/lab?welcome_page_ok=1{query}")

    def gather(self, config, count, seats=None, **settings):
        """The code of a session in the room, and bots that came through its link and are ready."""
        code = self.request_session(config, seats or count, room="lab", **settings).json()["code"]
        bots = [self.newcomer() for _ in range(count)]
        for bot in bots:
            bot.ask()
        return code, bots

    def seats(self, code):
        seats = self.admin.post(f"{self.url}/api/get_session/{code}", json={}).json()["participants"]
        return sorted(seats, key=lambda seat: seat["id_in_session"])

    def export(self, app, code="", function="custom_export"):
        query = {"app": app, "session_code": code, "function_name": function}
        return self.admin.get(f"{self.url}/api/export_app_custom", params=query).text

    def table(self, *arguments):
        return pd.read_csv(io.StringIO(self.export(*arguments)), dtype={"session": str})


class Bot:
    """Does what a participant's browser does, and keeps all that it is sent."""

    def __init__(self, server, link):
        self.server, self.web, self.received = server, direct_session(), []
        self.web.headers["Connection"] = "close"
        self.instructions = self.web.get(link)
        self.page = self.web.post(self.instructions.url)
        self.connect()

    def connect(self):
        path = html.unescape(re.search(r'id="otree-live" data-socket-url="(.*?)"', self.page.text)[1])
        address = f"ws://127.0.0.1:{self.server.port}{path}"
        self.socket = websocket.create_connection(address, PATIENCE_SECONDS, http_no_proxy=["127.0.0.1"])

    def send(self, message):
        self.socket.send(json.dumps(message))

    def receive(self):
        give_up = time.monotonic() + PATIENCE_SECONDS
        while (frame := self.socket.recv_data(control_frame=True))[0] != websocket.ABNF.OPCODE_TEXT:
            assert time.monotonic() < give_up, self.received[-1:]  # the server's pings put off the timeout
        reply = json.loads(frame[1])
        assert reply["otree_success"], self.server.log.read_text()
        self.received.append(reply["live_method_payload"])
        return self.received[-1]

    def ask(self, message=None):
        self.send(message or {})
        return self.receive()

    def until(self, phase, period):
        while not self.received or (self.received[-1]["phase"], self.received[-1]["period"]) != (
            phase,
            period,
        ):
            self.receive()
        return self.received[-1]

    def choose(self, period, choice):
        return self.ask({"answers": "choice", "period": period, "choice": choice})

    def finish(self):
        return self.web.post(self.page.url).text


def start(bots):
    for bot in bots:
        bot.ask()
    for bot in bots:
        bot.until("choice", 1)


def choose(bots, period, choices):
    """All at once, as a class does, so that the server answers them together."""
    for bot, choice in zip(bots, choices, strict=True):
        bot.send({"answers": "choice", "period": period, "choice": choice})
    return [bot.until("feedback", period) for bot in bots]


def go_on(bots, period):
    for bot in bots:
        bot.send({"answers": "feedback", "period": period})
    for bot in bots:
        while (bot.received[-1]["phase"], bot.received[-1]["period"]) == ("feedback", period):
            bot.receive()


def wait_out_the_clock(bot):
    time.sleep(bot.received[-1]["seconds_left"] + 0.05)
    return bot.ask()


def begin(server, code, bots):
    """The teacher presses Start. Returns the size of each bot's group."""
    server.order(code, "start")
    return [bot.until("choice", 1)["size"] for bot in bots]


def play(bots, rounds, first=1):
    """Each row of choices is a period. Returns what each bot was then shown."""
    screens = []
    for period, row in enumerate(rounds, first):
        screens.append(choose(bots, period, row))
        go_on(bots, period)
    return screens
