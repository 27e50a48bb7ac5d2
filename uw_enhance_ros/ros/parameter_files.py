"""Reading a parameter file as people write it, for the launch file.

ROS itself silently ignores a file whose heading does not match the node's namespace.
"""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.settings import DECLARED, as_parameter

NODE = "uw_enhance"
SECTION = "ros__parameters"


def read_parameters(path: Path, namespace: str) -> dict[str, Any]:
    """The file's values for the node in `namespace`. Names that are not settings pass through."""
    try:
        tree = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise SettingError(f"cannot read the parameter file {path}: {error}") from None
    if not isinstance(tree, dict):
        raise SettingError(f"{path} must map names to values, as config/enhance.yaml does")
    if tree.keys() & DECLARED.keys() or not tree:  # just the settings, with no heading
        return checked(tree)

    sections = dict(_sections(tree, ""))
    name = f"/{namespace.strip('/')}/{NODE}".replace("//", "/")
    chosen = [heading for heading in sections if fnmatchcase(name, heading.replace("/**/", "*/"))]
    named = [heading for heading in sections if heading.endswith(f"/{NODE}")]
    if named and not set(named) & set(chosen):
        # With one candidate there is no doubt which is meant; with more, there is.
        chosen = chosen + named if len(named) == 1 else []
    if not chosen:
        found = ", ".join(sections) or f"no {SECTION}"
        raise SettingError(f"{path} has no section for {name}; it has {found}")
    chosen.sort(key=lambda heading: "*" not in heading)
    return checked({n: v for heading in chosen for n, v in sections[heading].items()})


def checked(values: dict[str, Any]) -> dict[str, Any]:
    """Settings parsed and in the form ROS takes; SettingError names a bad one."""
    return {
        name: as_parameter(DECLARED[name].parse(value)) if name in DECLARED else value
        for name, value in values.items()
    }


def _sections(tree: dict[str, Any], heading: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in tree.items():
        if key == SECTION and isinstance(value, dict | None):
            yield heading, value or {}
        elif isinstance(value, dict):
            yield from _sections(value, f"{heading}/{str(key).strip('/')}")
        else:
            raise SettingError(f"{key!r} under {heading or '/'} is not inside {SECTION}")
