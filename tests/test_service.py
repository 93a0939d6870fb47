"""The example service, under gunicorn with forked workers, on a port of the loopback interface."""

import http.client
import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from generated_tables import members

import maxmargin

pytest.importorskip("gunicorn.arbiter")

EXAMPLES = Path(__file__).parents[1] / "examples"
ROWS = json.loads(members(40, seed=1).write_json())
# The hardest case: before it forks, the parent uses Polars's threads.
WARMED_UP = """
import polars
from service import app, model
model.predict(polars.read_csv("train.csv"))
"""


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("service"), members(1000)
    frame.write_csv(folder / "train.csv")
    (folder / "warmed.py").write_text(WARMED_UP)
    model = maxmargin.fit_table(frame, "left", C=1.0)
    maxmargin.save(model, folder / "m")

    with socket.create_server(("127.0.0.1", 0)) as listener:

        def post(body, path="/predict"):
            connection = http.client.HTTPConnection(*listener.getsockname(), timeout=60)
            connection.request("POST", path, body if isinstance(body, str) else json.dumps(body))
            with connection.getresponse() as response:
                answer = response.status, json.load(response)
            connection.close()
            return answer

        flags = f"--preload --workers 2 --threads 2 --bind fd://{listener.fileno()} --pythonpath"
        with subprocess.Popen(
            [sys.executable, "-m", "gunicorn", *flags.split(), EXAMPLES, "warmed:app"],
            cwd=folder,
            env=os.environ | {"MODEL": "m", "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)},
            pass_fds=[listener.fileno()],
        ) as server:
            yield model, post
            server.terminate()


def test_workers_give_the_model_s_answers(service):
    model, post = service
    with ThreadPoolExecutor(4) as pool:
        statuses, alone = zip(*pool.map(post, ROWS), strict=True)
    assert set(statuses) == {200}
    assert post(ROWS) == (200, list(alone))
    assert [one["prediction"] for one in alone] == model.predict(ROWS).tolist()
    assert [one["probabilities"]["yes"] for one in alone] == model.predict_proba(ROWS)[
        :, 1
    ].tolist()
    assert [one["reasons"] for one in alone] == model.reasons(ROWS)


def test_bad_requests_get_their_cause(service):
    _, post = service
    status, answer = post([ROWS[0], ROWS[1] | {"fee": "cheap"}])
    assert status == 400
    assert "row 2, column 'fee'" in answer["error"]
    assert [post(body)[0] for body in ("{", "3", "[" * 100_000)] == [400] * 3
    assert post(" " * (2**20 + 1))[0] == 413
    assert post(ROWS[0], "/")[0] == 404
