"""The clone that Scout runs from, and the programs that deploying runs in it: the layer build and the SAM CLI."""

import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import yaml

from scout_shared.errors import ScoutError
from scout_shared.surfaces.deploy.plan import DeployPlan

ROOT = Path(__file__).resolve().parents[3]

SAM_CLI = "aws-sam-cli==1.170.0"
# Its pins conflict with Scout's, so uv installs it at first use into an environment of its own, and caches that.
SAM = [sys.executable, "-m", "uv", "tool", "run", "--python", sys.executable, "--from", SAM_CLI, "sam"]


def template_path() -> Path:
    if not (ROOT / "layers/build.py").is_file() or not (ROOT / "template.yaml").is_file():
        raise ScoutError(
            "invalid_request",
            "Deploying needs the template and the functions, which an installed package does not hold. "
            "Clone Scout's repository, and run ./scout deploy there.",
        )
    if not find_spec("uv"):
        raise ScoutError("invalid_request", f"This environment lacks uv. Run {ROOT / 'scout'} deploy, which has it.")
    return ROOT / "template.yaml"


def build_layers(plan: DeployPlan) -> None:
    """Always builds afresh: SAM would put a layer that is stale, or for another processor, on the stack unchecked."""
    build = [sys.executable, str(ROOT / "layers/build.py"), "--architecture", plan.after["Architecture"]]
    build += ["--ocr-languages", plan.after["OcrLanguages"]]
    _run(build, {}, "The layer could not be built, and nothing was deployed.")


def sam_deploy(plan: DeployPlan) -> None:
    """Uploads every file that the template names, and creates or updates the stack."""
    # Without --template-file, SAM prefers whatever `sam build` built last, which may be the browser.
    command = [*SAM, "deploy", "--template-file", str(template_path()), "--stack-name", plan.name]
    command += ["--region", plan.account.region, *(["--profile", plan.account.profile] if plan.account.profile else [])]
    command += ["--resolve-s3", "--capabilities", "CAPABILITY_IAM", "--no-fail-on-empty-changeset"]
    # SAM removes the tags that it is not given.
    tags = [_tag(key, value) for key, value in (plan.stack.tags if plan.stack else {}).items()]
    options = {"parameter_overrides": [plan.overrides], "tags": tags}
    with tempfile.TemporaryDirectory() as folder:
        # This takes the place of any samconfig.toml, and spares the values SAM's command-line parser.
        config = Path(folder, "samconfig.yaml")
        config.write_text(yaml.safe_dump({"version": 0.1, "default": {"deploy": {"parameters": options}}}), "utf-8")
        failure = "SAM could not be installed, or could not deploy the stack."
        _run([*command, "--config-file", str(config)], {"SAM_CLI_TELEMETRY": "0"}, failure)


def _tag(key: str, value: str) -> str:
    """Without the final space, SAM would read the value `a b=c` as two tags."""
    return f'"{key}"="{value}"' + (" " if "=" in key + value else "")


def _run(command: list[str], variables: dict[str, str], failure: str) -> None:
    done = subprocess.run(command, cwd=ROOT, env=variables | dict(os.environ), stdin=subprocess.DEVNULL, check=False)
    if done.returncode != 0:
        raise ScoutError("upstream_error", f"{failure} The reason is printed above.", retryable=False)
