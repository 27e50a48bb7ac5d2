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
from uw_enhance_ros.ros.messages import VIDEO_TOPIC
from uw_enhance_ros.ros.parameter_files import read_parameters
from uw_enhance_ros.tools.bench.trial import Trial
from uw_enhance_ros.tools.message_packages import message_packages
from uw_enhance_ros.tools.tables import table

ADDRESSES = {"vehicle": "192.0.2.1", "topside": "192.0.2.2"}
TETHER_PROFILE = SHARE / "config" / "fastdds_tether.xml"
LOSS_PERCENT, OUTAGE = 1, 10
JPEG_LINK, VIDEO_LINK = 50, 10
"""Mbit/s."""
JPEG_TOPICS, VIDEO_TOPICS = (
    ("image/compressed", "transmission", "quality"),
    (VIDEO_TOPIC, "quality"),
)


def tether_table(
    settings: Mapping[str, Any], seconds: float, clip: Path | None = None
) -> Iterator[str]:
    shipped = {**read_parameters(SHARE / "config" / "tether.yaml", ""), **settings}

    def trial(
        encoding: str, node: str = "vehicle", profile: object = TETHER_PROFILE, **changes: Any
    ) -> Trial:
        places = {"camera": "vehicle", "node": node, "subscriber": "topside"}
        hosts = {role: _enter(host, profile) for role, host in places.items()}
        topics = JPEG_TOPICS if encoding == "jpeg" else VIDEO_TOPICS
        return Trial(shipped | changes, encoding=encoding, topics=topics, hosts=hosts, clip=clip)

    with message_packages("foxglove"), _hosts(VIDEO_LINK):
        trials = {
            "node on the vehicle": trial("h264"),
            "node topside": trial("h264", "topside"),
        }
        yield _table(f"H.264 in {VIDEO_LINK} Mbit/s", trials, seconds)
        yield _recovery(trial("h264"))
    with _hosts(JPEG_LINK):
        trials = {
            "as shipped, node on the vehicle": trial("jpeg"),
            "as shipped, node topside": trial("jpeg", "topside"),
            "best-effort output": trial("jpeg", output_reliability="best_effort"),
            "without the tether's DDS profile": trial("jpeg", profile=PROFILE),
        }
        yield _table(f"JPEG in {JPEG_LINK} Mbit/s", trials, seconds)
        yield _recovery(trial("jpeg"))


def _table(title: str, trials: Mapping[str, Trial], seconds: float) -> str:
    heading = [f"1080p {title}", "Hz", "Mbit/s", "median ms", "99 % ms", "full sets %"]
    return table(heading, ([name, *_measured(trial, seconds)] for name, trial in trials.items()))


def _recovery(trial: Trial) -> str:
    restored = []

    def cut(second: int) -> None:
        if second in (2, 2 + OUTAGE):
            _set_loss(100 if second == 2 else LOSS_PERCENT)
            restored.append(time.time_ns())

    arrivals = trial.run(OUTAGE + 12, cut).arrivals[trial.topics[0]]
    fresh = [arrived for stamp, arrived in arrivals.items() if stamp > restored[-1]]
    back = f"{(min(fresh) - restored[-1]) / 1e9:.1f} s" if fresh else "not within 10 s"
    return f"After a {OUTAGE} s outage, fresh frames came {back} after the link did."


def _measured(trial: Trial, seconds: float) -> list[str]:
    def count(_: int) -> None:
        counter = "/sys/class/net/tether/statistics/tx_bytes"
        sent.append(int(_run("ip", "netns", "exec", _name("vehicle"), "cat", counter)))

    sent: list[int] = []
    readings, topic = trial.run(max(seconds, 2), count), trial.topics[0]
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
def _hosts(megabits: int) -> Iterator[None]:
    with ExitStack() as stack:
        for name in map(_name, ADDRESSES):
            _run("ip", "netns", "add", name)
            stack.callback(_run, "ip", "netns", "delete", name)
            Path("/dev/shm", name).mkdir()
            stack.callback(shutil.rmtree, Path("/dev/shm", name))
        first, second = map(_name, ADDRESSES)
        _run("ip", "-n", first, *f"link add tether type veth peer tether netns {second}".split())
        for host, address in ADDRESSES.items():
            script = f"address add {address}/24 dev tether\nlink set tether up\nlink set lo up\n"
            _run("ip", "-n", _name(host), "-batch", "-", given=script)
            shaping = f"qdisc add dev tether root tbf rate {megabits}mbit burst 16kb latency 100ms"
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
