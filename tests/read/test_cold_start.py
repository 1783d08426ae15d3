import os
import subprocess
import sys

from tests.support.reading import ARTICLE

SCRIPT = """if True:
    import asyncio, sys
    from scout_shared import Scout

    async def main():
        async with Scout() as scout:
            await scout.read("https://orchard.example.org/")

    asyncio.run(main())
    print(*sys.modules)"""


def test_an_ordinary_read_loads_no_step_that_it_does_not_reach(web, tmp_path):
    web["orchard.example.org"] = ARTICLE
    env = os.environ | web.env | {"SCOUT_HOME": str(tmp_path)}
    loaded = set(subprocess.check_output([sys.executable, "-c", SCRIPT], env=env, text=True).split())
    unreached = ("steps.browser", "steps.jina", "steps.site", "sites.site", "service", "news", "robots", "browser")
    assert "scout_shared.read.steps.http" in loaded
    assert not loaded & {f"scout_shared.read.{name}" for name in unreached}
