"""After changing the API, rewrite the committed document: python -m tests.surfaces.test_openapi"""

import json
import os
import subprocess
import sys
from pathlib import Path

from scout_shared.surfaces.http.routes import openapi_document, section_of
from tests.support.processes import served
from tests.support.routes import ROUTES
from tests.support.template import ROOT

COMMITTED = ROOT / "docs/openapi.json"


def test_the_committed_document_is_current():
    assert json.loads(COMMITTED.read_text()) == openapi_document()


def test_every_route_but_the_consoles_is_described():
    described = {(path, method.upper()) for path, methods in openapi_document()["paths"].items() for method in methods}
    routes = [route for route in ROUTES if section_of(route.path) not in ("/", "/console")]
    assert described == {(route.path.replace(":path}", "}"), method) for route in routes for method in route.methods}


def test_schemathesis_finds_no_crash_and_no_reply_outside_the_schema(variables, tmp_path):
    # 502, 503 and 504 are true reports of the web's failures, so only 500 counts as a crash.
    (tmp_path / "schemathesis.toml").write_text(
        '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "4xx", "502", "503", "504"]\n'
    )
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with served(variables) as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
            "--checks",
            checks,
        ]
        command += ["--phases", "examples,fuzzing", "--seed", "1", "--suppress-health-check", "all"]
        command += ["--max-examples", os.environ.get("FUZZ_EXAMPLES", "15")]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
        log = server.log_file.read_text()
    assert done.returncode == 0, done.stdout[-4000:]
    assert "Traceback" not in log, log[log.find("Traceback") :][:3000]


if __name__ == "__main__":
    COMMITTED.write_text(json.dumps(openapi_document(), indent=1) + "\n")
