"""A lossy tether between two network namespaces that have no other route. Needs root."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from uw_enhance_ros import SHARE
from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.ros.environment import PROFILE, PROFILE_VARIABLES
from uw_enhance_ros.ros.parameter_files import read_parameters
from uw_enhance_ros.tools.bench.trial import Trial
from uw_enhance_ros.tools.tables import table

ADDRESSES = {"vehicle": "192.0.2.1", "topside": "192.0.2.2"}
TETHER_PROFILE = SHARE / "config" / "fastdds_tether.xml"
LOSS_PERCENT, MEGABITS, OUTAGE = 1, 50, 10


def tether_table(settings: Mapping[str, Any], seconds: float) -> Iterator[str]:
    shipped = {**read_parameters(SHARE / "config" / "tether.yaml", ""), **settings}
    with _hosts():

        def trial(node: str = "vehicle", profile: object = TETHER_PROFILE, **changes: Any) -> Trial:
            places = {"camera": "vehicle", "node": node, "subscriber": "topside"}
            hosts = {role: _enter(host, profile) for role, host in places.items()}
            topics = ("image/compressed", "transmission", "quality")
            return Trial(shipped | changes, encoding="jpeg", topics=topics, hosts=hosts)

        trials = {
            "as shipped, node on the vehicle": trial(),
            "as shipped, node topside": trial("topside"),
            "best-effort output": trial(output_reliability="best_effort"),
            "without the tether's DDS profile": trial(profile=PROFILE),
        }
        heading = ["Tether at 1080p", "Hz", "Mbit/s", "median ms", "99 % ms", "full sets %"]
        yield table(heading, ([name, *_measured(t, seconds)] for name, t in trials.items()))

        restored = []

        def cut(second: int) -> None:
            if second in (2, 2 + OUTAGE):
                _set_loss(100 if second == 2 else LOSS_PERCENT)
                restored.append(time.time_ns())

        arrivals = trial().run(OUTAGE + 12, cut).arrivals["image/compressed"]
        fresh = [arrived for stamp, arrived in arrivals.items() if stamp > restored[-1]]
        back = f"{(min(fresh) - restored[-1]) / 1e9:.1f} s" if fresh else "not within 10 s"
        yield f"After a {OUTAGE} s outage, fresh frames came {back} after the link did."


def _measured(trial: Trial, seconds: float) -> list[str]:
    def count(_: int) -> None:
        sent.append(
            int(
                _run(
                    "ip",
                    "netns",
                    "exec",
                    _name("vehicle"),
                    "cat",
                    "/sys/class/net/tether/statistics/tx_bytes",
                )
            )
        )

    sent: list[int] = []
    readings, topic = trial.run(max(seconds, 2), count), "image/compressed"
    megabits = 8e-6 * (sent[-1] - sent[0]) / (len(sent) - 1)
    figures = (
        readings.rate(topic),
        megabits,
        readings.latency(topic),
        readings.latency(topic, 99),
        readings.full_sets(),
    )
    return [f"{figure:.1f}" for figure in figures]


@contextmanager
def _hosts() -> Iterator[None]:
    with ExitStack() as stack:
        for name in map(_name, ADDRESSES):
            _run("ip", "netns", "add", name)
            stack.callback(_run, "ip", "netns", "delete", name)
            Path("/dev/shm", name).mkdir()
            stack.callback(shutil.rmtree, Path("/dev/shm", name))
        first, second = map(_name, ADDRESSES)
        _run(
            "ip",
            "-n",
            first,
            "link",
            "add",
            "tether",
            "type",
            "veth",
            "peer",
            "tether",
            "netns",
            second,
        )
        for host, address in ADDRESSES.items():
            script = f"address add {address}/24 dev tether\nlink set tether up\nlink set lo up\n"
            _run("ip", "-n", _name(host), "-batch", "-", given=script)
            shaping = f"qdisc add dev tether root tbf rate {MEGABITS}mbit burst 16kb latency 100ms"
            _run("tc", "-n", _name(host), *shaping.split())
        _set_loss(LOSS_PERCENT)
        time.sleep(2)  # Fast DDS passes over an interface whose carrier is not yet up
        yield


def _set_loss(percent: int) -> None:
    # Before reassembly, so that each fragment of a large datagram runs the risk, as on a wire.
    rules = f"""flush ruleset
    table ip tether {{ chain in {{ type filter hook prerouting priority -450;
        iifname tether numgen random mod 100 <= {percent - 1} drop
    }}; }}"""
    for host in ADDRESSES:
        _run("ip", "netns", "exec", _name(host), "nft", "-f", "-", given=rules)


def _enter(host: str, profile: object) -> list[str]:
    peer = next(address for name, address in ADDRESSES.items() if name != host)
    variables = [f"ROS_STATIC_PEERS={peer}", *(f"{name}={profile}" for name in PROFILE_VARIABLES)]
    # Two hosts do not share memory, so each gets its own.
    private = ["sh", "-c", 'mount --bind "/dev/shm/$0" /dev/shm && exec "$@"', _name(host)]
    return ["ip", "netns", "exec", _name(host), *private, "env", *variables]


def _name(host: str) -> str:
    return f"uw-{host}-{os.getpid()}"


def _run(*command: str, given: str = "") -> str:
    try:
        return subprocess.run(
            command, input=given, text=True, capture_output=True, check=True
        ).stdout
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        cause = getattr(error, "stderr", error)
        raise EnhanceError(
            f"the tether needs root, iproute2 and nftables: {cause}".strip()
        ) from None
