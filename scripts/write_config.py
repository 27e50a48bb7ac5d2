"""Write config/enhance.yaml from the declarations in settings.py."""

from pathlib import Path

from uw_enhance_ros.ros.parameter_files import default_file

(Path(__file__).parents[1] / "config" / "enhance.yaml").write_text(default_file(), "utf-8")
