"""Environment variables for ROS processes. The launch file imports this, so it stays light."""

import os
from pathlib import Path

from uw_enhance_ros import SHARE

PROFILE = (SHARE / "config" / "fastdds_large_images.xml").resolve()
"""With no link in its path, or Kilted would load it once for each variable, and complain."""
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
"""Read by Jazzy and before, and by Kilted and after."""
PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
"""Fast DDS reads these from the working directory."""
EXIT_BAD_SETUP = 2
"""The node's exit status when starting it again would not help."""


def own_profile() -> str | None:
    """The user's own Fast DDS profile, if they have one."""
    named = [os.environ.get(name) for name in PROFILE_VARIABLES]
    return next(filter(None, named + [f for f in PROFILE_FILES if Path(f).exists()]), None)


def profile_variables() -> tuple[str, ...]:
    """The one that the sourced ROS reads; both for the wheels, which do not say what they are."""
    if not (distro := os.environ.get("ROS_DISTRO")):
        return PROFILE_VARIABLES
    return (PROFILE_VARIABLES[distro >= "kilted"],)  # releases are named in alphabetical order


def profile_environment() -> dict[str, str]:
    """What to add to the environment so that large images flow."""
    return {} if own_profile() else dict.fromkeys(profile_variables(), str(PROFILE))


def isolate() -> None:
    """Keep this process and its children on this host, and out of any vehicle's domain."""
    domain = 1 + os.getpid() % 99
    if os.environ.get("ROS_DOMAIN_ID") == str(domain):
        domain = 100
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID=str(domain))
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
