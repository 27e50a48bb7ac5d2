# A sourced ROS is built for the system's Python. Without one, ROS comes as wheels, and
# .python-version is the newest that they and ONNX Runtime are built for.
PREFERRED := $(if $(ROS_DISTRO),,$(shell command -v python$$(cat .python-version)))
PYTHON ?= $(or $(PREFERRED),python3)
# Beside a sourced ROS the environment is built differently, so the stamp names which it was.
READY := .venv/.ready-$(or $(ROS_DISTRO),wheels)

.PHONY: venv demo test lint

venv: $(READY)

$(READY): .python-version setup.py constraints.txt scripts/make_venv.py
	$(PYTHON) scripts/make_venv.py $@

# Through the environment and unexpanded, so that a file's name is never read as a command.
unexport SOURCE
demo: export UW_DEMO_SOURCE := $(value SOURCE)
demo: venv
	.venv/bin/uw-enhance demo $${UW_DEMO_SOURCE:+-- "$$UW_DEMO_SOURCE"}

# ROS's own pytest plugins do not load in current pytest.
test: venv
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 .venv/bin/python -m pytest

lint: venv
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache
