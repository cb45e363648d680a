"""The service against its own OpenAPI document, with schemathesis."""

import subprocess
import sys

from serving import TOKEN, Server, file_a_change

# A request may fit the schema and still name an event that no chart has. Forgetting twice is no error.
NOT_CHECKED = "positive_data_acceptance,use_after_free"


def test_every_answer_fits_the_document_and_none_is_a_server_error(tmp_path):
    file_a_change(tmp_path / "agents/mei")
    with Server(tmp_path, "--testing", "--timezone", "Asia/Shanghai", "--workspace", "agents/{subject}") as server:
        server.clock("2026-03-03T10:00+08:00")
        server.send("mei", "outreach", "enroll")
        server.clock("2026-03-03T21:30+08:00")
        delivery = server.post("outbox", "lease")[0]["id"]
        server.start("mei", "1", text="hello")
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", "--seed", "1"]
        command += ["--header", f"Authorization: Bearer {TOKEN}", "--checks", "all", "--exclude-checks", NOT_CHECKED]
        command += ["--max-examples", "8", "--generation-database", "none"]
        command += ["--suppress-health-check", "all", "--request-timeout", "120", "--no-shrink", "--no-color"]

        def fuzz(*more):
            done = subprocess.run([*command, *more], cwd=tmp_path, capture_output=True, text=True, timeout=900)
            assert done.returncode == 0, done.stdout + done.stderr

        # Random names get little but 404, so the first run is about things that exist.
        names = {"subject": "mei", "turn": "1", "machine": "checkin", "delivery": delivery}
        settings = tmp_path / "schemathesis.toml"
        settings.write_text("[parameters]\n" + "".join(f'"path.{name}" = "{each}"\n' for name, each in names.items()))
        fuzz("--phases", "coverage,fuzzing", "--exclude-method", "DELETE", "--exclude-path", "/v1/clock")
        settings.unlink()
        fuzz("--phases", "fuzzing")
