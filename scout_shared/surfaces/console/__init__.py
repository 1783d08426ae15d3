"""The web console: serves the files in static/, each with a content security policy."""

import hashlib
from functools import cache
from pathlib import Path

from scout_shared.errors import ScoutError
from scout_shared.surfaces.console.bundle import bundle
from scout_shared.surfaces.http.base import Api, HttpResponse, RequestContext, Route

_STATIC = Path(__file__).with_name("static")
_CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_MAIN = "main.js"
_WORKER = "worker.js"

# worker.js imports from this folder, which also holds the WebAssembly runtime.
TRANSFORMERS_JS = "https://cdn.jsdelivr.net/npm/@huggingface/transformers@3.8.1/dist/"
_MODEL_HUB = "https://huggingface.co https://*.huggingface.co https://*.hf.co"  # downloads redirect to subdomains

_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types worker"
)
# A worker obeys the policy sent with its own script. This one leaves out 'self', so its code cannot call Scout.
_WORKER_POLICY = (
    f"default-src 'none'; script-src {TRANSFORMERS_JS} 'wasm-unsafe-eval'; "
    f"connect-src {TRANSFORMERS_JS} {_MODEL_HUB}; worker-src 'none'"
)


async def _serve(context: RequestContext) -> HttpResponse:
    name = context.path_fields.get("name", "index.html")
    if name not in _files():
        raise ScoutError("not_found", "The console has no such file. Its page is at /.")
    text, content_type = _files()[name]
    may_load_model = name == _WORKER and context.backend.engine.settings.browser_model
    policy = _WORKER_POLICY if may_load_model else _PAGE_POLICY
    tag = f'"{hashlib.sha256((policy + text).encode()).hexdigest()[:20]}"'
    headers = {
        "Content-Security-Policy": policy,
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-cache",
        "ETag": tag,
    }
    if tag in context.request.headers.get("if-none-match", ""):
        return HttpResponse(304, "", content_type, headers)
    return HttpResponse(200, text, content_type, headers)


@cache
def _files() -> dict[str, tuple[str, str]]:
    """Each file's text and content type, by name. A requested name is looked up here, and never used as a path."""
    paths = [path for path in _STATIC.iterdir() if path.suffix in _CONTENT_TYPES and not path.name.startswith(".")]
    texts = {path.name: path.read_text("utf-8") for path in paths}
    texts[_MAIN] = bundle(_MAIN, texts)
    return {path.name: (texts[path.name], f"{_CONTENT_TYPES[path.suffix]}; charset=utf-8") for path in paths}


API = Api(routes=tuple(Route(path, ("GET",), _serve, need="nothing") for path in ("/", "/console/{name}")))
