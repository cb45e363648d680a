import http.client
import json
import socket
from urllib.parse import urlsplit

import endpoint
import pytest
from browsing import serving
from commands import turnchart

from turnchart.runtime import Runtime


def simulation(**fields):
    return {"simulation": {"start": "2026-03-02T10:00", **fields}}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("served") / "agent.db"
    with Runtime.open(path, timezone="UTC") as runtime:
        for subject in ("mei", "meiling", "wen"):
            runtime.machine("outreach", subject).send("message")
    return path


@pytest.fixture(scope="module")
def url(database):
    with serving("--db", database) as url:
        yield urlsplit(url)


def ask(url, path, body=None, **headers):
    connection = http.client.HTTPConnection(url.hostname, url.port, timeout=120)
    try:
        payload = body if body is None or isinstance(body, bytes) else json.dumps(body)
        names = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, payload, names)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def test_it_answers_its_own_page_under_either_name(url):
    assert url.hostname == "127.0.0.1"
    for host in (url.netloc, f"localhost:{url.port}"):
        assert ask(url, "/", Host=host)[0] == 200
        assert ask(url, "/api/simulate", simulation(), Host=host, Origin=f"http://{host}")[0] == 200


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Host", "other.example:{port}"),
        ("Host", "localhost.other.example:{port}"),
        ("Host", ""),
        ("Origin", "http://other.example"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
    ],
)
def test_a_foreign_host_or_origin_is_refused(url, header, value):
    headers = {header: value.format(port=url.port)}
    assert ask(url, "/", **headers)[0] == 403
    assert ask(url, "/api/usage", {}, **headers)[0] == 403


def test_histories_and_names_need_the_key_in_the_printed_address(url):
    key = url.query.removeprefix("key=")
    assert key not in ask(url, "/")[1]
    assert ask(url, "/api/history", {"subject": "mei"})[0] == 403
    assert ask(url, "/api/save", {})[0] == ask(url, "/api/sign", {})[0] == 403
    assert "changed on disk" in ask(url, "/api/save", {"version": "older"}, X_Key=key)[1]
    assert ask(url, "/api/subjects", {"start": ""}, X_Key="guess")[0] == 403
    assert ask(url, "/api/history", {"subject": "mei"}, X_Key=key)[0] == 200
    assert json.loads(ask(url, "/api/subjects", {"start": "mei"}, X_Key=key)[1]) == ["mei", "meiling"]


def test_the_database_is_left_as_it_was(url, database):
    before = database.read_bytes()
    move = {"machine": "outreach", "event": "message"}
    assert ask(url, "/api/simulate", simulation(move=move))[0] == 200
    assert json.loads(ask(url, "/api/usage", {})[1])["events"] == 3
    assert database.read_bytes() == before


@pytest.mark.parametrize(
    ("call", "body", "cause"),
    [
        ("simulate", b"{", "not valid JSON"),
        ("simulate", b"\xff\xfe\xfd", "not valid JSON"),
        ("simulate", [], "expected a JSON object"),
        ("simulate", simulation(start="soon"), "start"),
        ("simulate", simulation(moves=3), "moves"),
        ("content", {"edits": []}, "expected an object"),
        ("content", {"edits": {"paws": "1h"}}, "Did you mean 'pause'?"),
        ("content", {"edits": {"wording.en": "x"}}, "one value of that table"),
        ("content", {"edits": {"wording.en.checkin.close.text": "{who}"}}, "unknown placeholder"),
        ("upload", {"name": "a", "content": "?"}, "base64"),
        ("simulate", simulation(timezone="Mars"), "unknown time zone"),
        ("simulate", simulation(move={"machine": "chekin", "event": "start"}), "Did you mean 'checkin'?"),
        ("picture", {"machine": "checkin", "view": "nope", "locale": "en", "counts": None}, "unknown view"),
        ("trace", {"name": "agent.db"}, "unknown trace"),
        ("trace", {}, "'name' is required"),
        ("upload", {"name": "empty.jsonl", "content": ""}, "empty.jsonl: it has no steps"),
    ],
)
def test_a_bad_request_is_told_its_cause(url, call, body, cause):
    status, text = ask(url, f"/api/{call}", body)
    assert status == 400
    assert cause in json.loads(text)["error"]


def test_a_named_model_is_asked_once_for_a_message_and_only_with_the_key(monkeypatch):
    typed = simulation(locale="en", moves=[{"machine": "checkin", "event": "start"}, {"text": "my bus is here"}])
    with endpoint.serving(monkeypatch) as model, serving("--model", "any") as address:
        model.readings, model.drafts, url = [{"checkin": "busy"}], ["Off you go."], urlsplit(address)
        assert ask(url, "/api/simulate", typed)[0] == 403
        for _ in range(2):
            steps = json.loads(ask(url, "/api/simulate", typed, X_Key=url.query.removeprefix("key="))[1])["steps"]
            assert steps[-1]["event"] == "busy" and steps[-1]["said"][0]["text"] == "Off you go."
        assert len(model.asked) == 2, "one reading and one reply"


def test_a_port_in_use_is_reported():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in turnchart("studio", "--port", taken.getsockname()[1], code=2).err


def test_a_missing_database_is_an_error_when_named_and_a_warning_when_configured(tmp_path, capfd):
    assert "no such file" in turnchart("studio", "--port", 0, "--db", tmp_path / "gone.db", code=2).err
    (tmp_path / "turnchart.toml").write_text('db = "gone.db"')
    with serving(cwd=tmp_path) as url:
        assert ask(urlsplit(url), "/")[0] == 200
    assert "no usage or histories" in capfd.readouterr().err
    assert not (tmp_path / "gone.db").exists()


def test_an_export_never_replaces_a_trace_nor_holds_half_of_one(tmp_path):
    trace = tmp_path / "one.jsonl"
    text = '{"at": "2026-03-02T10:00"}\n{"machine": "checkin", "event": "strat"}\n'
    trace.write_text(text)
    assert "not an HTML file" in turnchart("studio", "--export", trace, code=2).err
    assert trace.read_text() == text
    assert "one.jsonl:2" in turnchart("studio", "--export", tmp_path / "out.html", "--trace", trace, code=2).err
    assert not (tmp_path / "out.html").exists()
