import ast
import subprocess
import sys
from pathlib import Path

LAUNCH_FILE = Path(__file__).parents[2] / "launch" / "enhance.launch.py"


def test_the_launch_file_needs_only_what_ros_brings():
    """`ros2 launch` runs on the system's Python, outside our virtual environment."""
    imports = [
        ast.unparse(node)
        for node in ast.parse(LAUNCH_FILE.read_text()).body
        if isinstance(node, ast.ImportFrom) and node.module.startswith("uw_enhance_ros")
    ]
    program = [
        "import sys, yaml",
        "before = set(sys.modules)",
        *imports,
        "checked({'model': 'net.onnx', 'device': 'cpu', 'weights': 'lsui'})",
        "print(*{name.partition('.')[0] for name in sys.modules.keys() - before})",
    ]
    added = subprocess.check_output([sys.executable, "-c", "\n".join(program)], text=True)
    assert set(added.split()) - sys.stdlib_module_names == {"uw_enhance_ros"}
