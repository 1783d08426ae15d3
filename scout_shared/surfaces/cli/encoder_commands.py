"""`scout encoders install` and `scout encoders list`. Both act on this machine, even when SCOUT_URL is set."""

import argparse
import sys

from scout_shared.encoders.catalog import MODELS, EncoderModel
from scout_shared.encoders.choose import encoders_folder
from scout_shared.errors import ScoutError
from scout_shared.settings import Settings
from scout_shared.surfaces.http.base import compact_json
from scout_shared.threads import COMPUTE


async def install_encoders(arguments: argparse.Namespace, settings: Settings) -> int:
    from scout_shared.encoders.install import install  # loads numpy and onnx

    folder = encoders_folder(settings)
    for model in [_named(word) for word in arguments.words] or MODELS:
        # On a thread, so that Ctrl-C takes effect at once.
        await COMPUTE.run(install, model, folder, lambda line: print(line, file=sys.stderr))
    return await list_encoders(arguments, settings)


async def list_encoders(arguments: argparse.Namespace, settings: Settings) -> int:
    folder = encoders_folder(settings)
    installed = {model: model.is_in(folder) for model in MODELS}
    if arguments.json:
        rows = [{"name": model.name, "role": model.role, "installed": installed[model]} for model in MODELS]
        print(compact_json({"folder": str(folder), "encoders": rows}))
        return 0
    print(f"In {folder}:")
    for model in MODELS:
        state = "installed" if installed[model] else f"not installed ({model.download_megabytes} MB to fetch)"
        print(f"{model.name:<34}{model.role:<17}{state}")
    if settings.encoders == "off":
        print("None is used, because SCOUT_ENCODERS is off.")
    elif not all(installed.values()):
        print("`scout encoders install` fetches what is missing.")
    return 0


def _named(word: str) -> EncoderModel:
    for model in MODELS:
        if word.lower() in (model.name.lower(), model.repository.lower()):
            return model
    names = ", ".join(model.name for model in MODELS)
    raise ScoutError("invalid_request", f"There is no encoder named {word!r}. Choose from {names}.")
