PYTHON ?= python3

# The wheels that the ROS node is tested against are for Linux; elsewhere those tests skip.
ROS := $(if $(filter Linux,$(shell uname -s)),.venv-ros/installed)

.PHONY: demo test

demo: .venv/installed
	.venv/bin/roombox demo

test: .venv-dev/installed $(ROS)
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy
	.venv-dev/bin/pytest

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv-dev/installed: pyproject.toml
	$(PYTHON) -m venv .venv-dev
	.venv-dev/bin/pip install --quiet --editable ".[dev]"
	touch $@

.venv-ros/installed: pyproject.toml tests/runtime/ros/environment/requirements.txt
	$(PYTHON) -m venv .venv-ros
	.venv-ros/bin/pip install --quiet -r tests/runtime/ros/environment/requirements.txt --editable .
	touch $@
