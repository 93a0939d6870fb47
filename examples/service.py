"""An HTTP service for a table model: POST a JSON object, or a list of them, to /predict.

MODEL=churn.model gunicorn --preload --workers 4 --pythonpath examples service:app
"""

import json
import os
from collections.abc import Callable
from typing import Any

import maxmargin

MAX_BYTES = 1 << 20

model = maxmargin.load(os.environ["MODEL"])
classes = model.classes_.tolist()


def answers(rows: Any) -> list[dict[str, Any]]:
    parts = model.predict(rows).tolist(), model.predict_proba(rows).tolist(), model.reasons(rows)
    return [
        {
            "prediction": label,
            "probabilities": dict(zip(classes, chances, strict=True)),
            "reasons": reasons,
        }
        for label, chances, reasons in zip(*parts, strict=True)
    ]


def respond(request: dict[str, Any]) -> tuple[str, Any]:
    if (request["REQUEST_METHOD"], request["PATH_INFO"]) != ("POST", "/predict"):
        return "404 Not Found", {"error": "POST rows to /predict."}
    body = request["wsgi.input"].read(MAX_BYTES + 1)
    if len(body) > MAX_BYTES:
        return "413 Content Too Large", {"error": f"Send at most {MAX_BYTES:,} bytes."}
    try:
        rows = json.loads(body)
        return "200 OK", answers(rows) if isinstance(rows, list) else answers(rows)[0]
    except (ValueError, TypeError, RecursionError) as error:  # it names the row and the column
        return "400 Bad Request", {"error": str(error)}


def app(request: dict[str, Any], start_response: Callable[..., Any]) -> list[bytes]:
    status, content = respond(request)
    start_response(status, [("Content-Type", "application/json")])
    return [json.dumps(content).encode()]
