import json
import os
import subprocess
import sys

from scout_shared.surfaces.cli.chat import spoken
from tests.support import town, valley


def test_a_chat_carries_its_conversation_from_line_to_line(web, tmp_path):
    model = valley.script(web, "The clock was built in 1887.")
    variables = town.settle(web, tmp_path) | {f"SCOUT_{name.upper()}": value for name, value in model.items()}
    lines = (
        f"When was the town hall clock built?\n\n{'x' * 501}\r\nWhen was it built?\n/help\n/new\nWhen was it built?\n"
    )
    main = "from scout_shared.surfaces.cli.main import main; raise SystemExit(main())"
    command = [sys.executable, "-c", main, "ask", "--json", "--urls", town.CLOCK]
    done = subprocess.run(command, input=lines, env=os.environ | variables, capture_output=True, text=True, timeout=60)
    first, refused, second, fresh = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, refused["error"]["code"]) == (1, "invalid_request")
    assert second["conversation_id"] == first["conversation_id"] != fresh["conversation_id"]
    assert "/new forgets" in done.stderr


async def test_a_person_sees_the_answer_and_its_source(make_guide):
    reply = await (await make_guide("Brede Tower was built in 1852.")).ask("When was Brede Tower built?")
    assert spoken(reply).splitlines() == ["Brede Tower was built in 1852 [E1].", "  [E1] Brede Tower"]
