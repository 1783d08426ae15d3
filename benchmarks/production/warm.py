"""What a warm function adds to a call, under AWS's runtime emulator.

    python -m benchmarks.production.warm

A call with a key is counted in the table, and moto takes many times as long over that as DynamoDB would. So these
run on SQLite, and `cost` counts the DynamoDB requests.
"""

import statistics
import time

from benchmarks.production import stage
from tests.support.emulator import emulated
from tests.support.gateway import http_event

CALLS = 100
SLOWEST_PROVIDER_SECONDS = 0.2


def median_ms(function, targets, pause=0.0, expect=""):
    times = []
    for target in targets:
        time.sleep(pause)
        started = time.perf_counter()
        reply = function.invoke(http_event("GET", target, headers=stage.WITH_KEY))
        times.append(1000 * (time.perf_counter() - started))
        assert reply["statusCode"] == 200, reply
    assert expect in reply["body"], reply
    return statistics.median(times)


def main():
    with stage.laptop() as (web, variables):
        variables |= {"SCOUT_API_KEYS": stage.KEY, "SCOUT_RATE_LIMIT": "6000", "SCOUT_CONTACT": "ops@example.org"}
        with emulated("functions/read", variables) as read:
            floor = median_ms(read, ["/health"] * CALLS)
            print(f"{'an empty call':<34}{floor:6.1f} ms")
            for view in ("view=text", "view=highlights&query=who+winds+the+bell", "find=keeper"):
                ms = median_ms(read, [f"/read?url=site1.example.org/a&{view}"] * CALLS, expect='"cached":true')
                print(f"{'cached read, ' + view[:15]:<34}{ms:6.1f} ms  {ms / floor:.1f} x the empty call")

        answer = web.answers["www.bing.com"]
        web["www.bing.com"] = lambda visit: time.sleep(SLOWEST_PROVIDER_SECONDS) or answer(visit)
        with emulated("functions/search", variables) as search:
            targets = [f"/search?query=town+clock+{turn}&intent=factual" for turn in range(25)]
            ms = median_ms(search, targets, pause=1, expect='"status":"ok"')
        slowest = 1000 * SLOWEST_PROVIDER_SECONDS
        print(
            f"{'search over five providers':<34}{ms - slowest:6.1f} ms over the slowest, {ms / slowest:.2f} x its time"
        )


if __name__ == "__main__":
    main()
