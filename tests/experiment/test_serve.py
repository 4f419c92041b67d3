import os
import pty
import subprocess
from subprocess import PIPE, STDOUT

import pandas as pd
import pytest
import websocket

from tests.experiment.serving import PROGRAMS

pytestmark = pytest.mark.slow


# No such port exists, so nothing would listen even if the refusal broke.
@pytest.mark.parametrize(
    "command", ["python serve.py --address 0.0.0.0 --port 99999", "otree prodserver 127.0.0.1:99999"]
)
def test_serving_others_needs_a_password(idle_server, command):
    refused = idle_server.run(*command.split())
    assert refused.returncode != 0
    assert "OTREE_ADMIN_PASSWORD" in refused.stderr


def test_a_participant_reaches_no_page_feed_or_socket_of_the_teachers(server):
    code, bots = server.gather("payoff_a2", 2, group_size=2)
    web, tabs = bots[0].web, ["Data", "Monitor", "Payments", "EditProperties", "StartLinks", "Description"]
    of_session = ["AdminReport", "Projector", "Feed", *(f"Session{tab}" for tab in tabs)]
    others = ["demo", "sessions", "ExportIndex", "ExportWide", f"Download?session={code}"]
    for path in [*others, *(f"{name}/{code}" for name in of_session)]:
        assert web.get(f"{server.url}/{path}").url.endswith("/login")
        assert not server.page(path).url.endswith("/login")
    assert web.post(f"{server.url}/Command/{code}", {"order": "start"}).url.endswith("/login")
    assert bots[0].ask()["phase"] == "start"
    assert web.get(f"{server.url}/api/export_app_custom?app=solo").status_code == 403
    for path in ["create_session", "delete_sessions", "export", f"session_monitor/{code}"]:
        address = f"ws://127.0.0.1:{server.port}/{path}"
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            websocket.create_connection(
                address, cookie=f"session={web.cookies['session']}", http_no_proxy=["127.0.0.1"]
            )


def test_the_defaults_are_the_papers_designs(server):
    *population, pairs, _, _, solo = server.admin.get(f"{server.url}/api/session_configs").json()
    names = ["feedback", "a", "group_size", "periods", "real_world_currency_per_point"]
    assert [[config[name] for name in names] for config in population] == [
        [feedback, a, 12, 100, 0.01] for feedback in ("frequency", "payoff") for a in (1.1, 2, 4)
    ]
    assert [pairs[name] for name in ("matching", *names[:4])] == ["random-pairs", "opponent", 2, 6, 300]
    assert [solo[f"{name}_ms"] for name in ("reveal", "pause", "outcome", "blank")] == [1000, 100, 1000, 250]


@pytest.mark.parametrize(
    ("config", "setting"),
    [
        ("payoff_a2", {"group_size": 13}),
        ("payoff_a2", {"real_world_currency_per_point": -0.01}),
        ("payoff_a2", {"matching": "ring"}),
        ("payoff_a2", {"feedback": "opponent"}),
        ("matrix", {"actions": "hawk, Hawk"}),
        ("matrix", {"actions": "=1+1, dove"}),
        ("matrix", {"actions": "a,b,c,d,e,f,g,h,i"}),
        ("matrix", {"payoffs": "1 2 3; 4 5 6"}),
        ("matrix", {"payoffs": "1 2; 3 0,5"}),
        ("matrix", {"equilibrium": "1/2 1/2"}),
        ("solo", {"participation_fee": -1}),
        ("payoff_a2", {"periods": 0}),
        ("payoff_a2", {"a": 1.234}),
        ("payoff_a2", {"feedback": "both"}),
        ("solo", {"trials_per_block": 10}),
        ("solo", {"keys": "jjk"}),
    ],
)
def test_an_impossible_setting_is_refused_by_name(server, config, setting):
    before = server.admin.get(f"{server.url}/api/sessions").json()
    refusal = server.request_session(config, 12, **setting)
    assert refusal.status_code == 400
    assert refusal.text.startswith(f"{next(iter(setting))} ")
    assert server.admin.get(f"{server.url}/api/sessions").json() == before


def test_a_negative_rate_cannot_be_edited_in(server):
    code, _ = server.create("solo", 1)
    for rate, saved in [("-1", 0), ("", 0), ("NaN", 0), ("0.5", 0.5)]:
        fields = {"participation_fee": 1, "real_world_currency_per_point": rate, "label": "<i>x"}
        reply = server.post(f"SessionEditProperties/{code}", **fields)
        assert ("must be a number from 0" in reply.text) == (not saved)
        config = server.admin.post(f"{server.url}/api/get_session/{code}", json={}).json()["config"]
        assert config["real_world_currency_per_point"] == saved
    assert "&lt;i&gt;x" in server.page("sessions").text


@pytest.mark.parametrize(
    ("config", "app", "rows"), [("frequency_a2", "population", 1200), ("solo", "solo", 225)]
)
def test_otrees_own_bots_are_marked_as_simulated(idle_server, config, app, rows):
    assert idle_server.run("otree", "test", config, "--export", "bots").returncode == 0
    assert (
        pd.read_csv(idle_server.folder / "bots" / f"{app}_custom.csv")["simulated"].tolist() == [True] * rows
    )


@pytest.mark.parametrize(("typed", "answer"), [("short", "at least 8"), ("long enough", "log in as admin")])
def test_a_terminal_is_asked_for_the_password(idle_server, typed, answer):
    keyboard, terminal = pty.openpty()
    command = [PROGRAMS / "python", "serve.py", "--address", "0.0.0.0", "--port", "99999"]  # no such port
    options = {"cwd": idle_server.folder, "env": idle_server.environment, "start_new_session": True}
    with subprocess.Popen(command, stdin=terminal, stdout=PIPE, stderr=STDOUT, **options) as server:
        assert server.stdout.read(17) == b"Choose a password"
        os.write(keyboard, f"{typed}\n".encode())
        _, _, said = server.stdout.read().decode().partition("characters: ")
    os.close(keyboard), os.close(terminal)
    assert answer in said and typed not in said
