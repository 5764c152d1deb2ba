PYTHON ?= python3

# The wheels that the ROS node is tested against are for Linux; elsewhere those tests skip.
ROS := $(if $(filter Linux,$(shell uname -s)),.venv-ros/installed)

.PHONY: demo test test-oldest

demo: .venv/installed
	.venv/bin/roombox demo

test: .venv-dev/installed $(ROS)
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy
	.venv-dev/bin/pytest

# JetPack 6's versions, with no torch: make test-oldest PYTHON=python3.10
test-oldest: .venv-oldest/installed
	.venv-oldest/bin/pytest tests/runtime

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv-dev/installed: pyproject.toml
	$(PYTHON) -m venv .venv-dev
	.venv-dev/bin/pip install --quiet --editable ".[dev]"
	touch $@

.venv-oldest/installed: pyproject.toml
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/pip install --quiet --editable ".[bags,stereo]" "numpy<2" "opencv-python-headless==4.8.*" \
		pytest hypothesis scipy filelock "cuda-bindings==12.*; sys_platform == 'linux'"
	touch $@

.venv-ros/installed: pyproject.toml tests/runtime/ros/environment/requirements.txt
	$(PYTHON) -m venv .venv-ros
	.venv-ros/bin/pip install --quiet -r tests/runtime/ros/environment/requirements.txt --editable .
	touch $@
