# Each target sets up all it needs, inside the checkout. See docs/install.md.
#
#   make demo    both trackers follow a simulated target over DDS
#   make demo-gimbal
#                a simulated gimbal follows a weaving target, and the error is plotted
#   make quick   the tests that need neither ROS nor a network, in under a minute
#   make test    the test suite; pass pytest's options as ARGS='test/nodes -x'
#   make gpu     the CUDA tests, and then the GPU's times
#   make lint    ruff, mypy and import-linter
#   make run     any command in the ROS environment, as ARGS='untrack bench'
#   make clean   remove the environment and the build

SHELL := bash
VENV := $(CURDIR)/.venv
export PATH := $(VENV)/bin:$(PATH)

ifdef ROS_DISTRO
  FLAVOUR := $(ROS_DISTRO)
  PYTHON ?= python3
  REQUIREMENTS := tools/requirements/distro.txt
  VENV_OPTIONS := --system-site-packages
else
  FLAVOUR := wheels
  # The wheels of ROS and of ONNX Runtime exist for no later Python than this file names.
  PYTHON ?= $(or $(shell command -v python$(file <.python-version)),python3)
  REQUIREMENTS := tools/requirements/wheels.txt
  STAND_INS := tools/stand_ins/message_filters tools/stand_ins/vision_msgs
  STAND_INS += tools/stand_ins/tf2_msgs
  export AMENT_PREFIX_PATH := $(VENV)
  export CMAKE_PREFIX_PATH := $(VENV)
endif

WORKSPACE := build/$(FLAVOUR)
ENVIRONMENT := .venv/ready-$(FLAVOUR)
BUILT := $(WORKSPACE)/built
# Folders are listed too: their time changes when a file is removed.
SOURCES := CMakeLists.txt package.xml $(shell find \
  $(wildcard config launch models msg srv untrack_ros) $(STAND_INS) -name __pycache__ -prune -o -print)

# ROS discovery is always limited to this machine. Where the kernel allows it, ROS processes
# also get a network of their own; ISOLATE= turns that off, to watch them with other ROS tools.
ISOLATE ?= $(shell tools/loopback true 2>/dev/null && echo tools/loopback)
IN_ROS = source $(WORKSPACE)/install/local_setup.bash && $(ISOLATE)

.PHONY: demo demo-gimbal quick test gpu lint run build clean
.PHONY: quick-inputs quick-logic test-live test-torch test-rest

demo: $(BUILT)
	@$(IN_ROS) $(WORKSPACE)/install/untrack_ros/lib/untrack_ros/demo $(ARGS)

demo-gimbal: $(BUILT)
	@$(IN_ROS) $(WORKSPACE)/install/untrack_ros/lib/untrack_ros/gimbal_demo $(ARGS)

# Exported models are kept by the digest of their weights and code, so they can outlast a run.
test gpu: export UNTRACK_TEST_CACHE := $(CURDIR)/build/test-cache

QUICK_PYTEST = PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(ISOLATE) python -m pytest -q \
  --ignore test/cameras/test_tracked.py --ignore test/pointing/test_with_tracker.py
QUICK_INPUTS := $(addprefix test/,cameras config recordings synchronisation)
QUICK_LOGIC := $(addprefix test/,core evaluation labelling messages pointing tracking/motion \
  tracking/redetection tracking/verification tracking/test_states.py)
quick: $(ENVIRONMENT)
ifdef ARGS
	@$(QUICK_PYTEST) $(QUICK_INPUTS) $(QUICK_LOGIC) $(ARGS)
else
	@$(MAKE) --no-print-directory --jobs 2 --keep-going --output-sync quick-inputs quick-logic
endif

quick-inputs:
	@$(QUICK_PYTEST) $(QUICK_INPUTS)
quick-logic:
	@$(QUICK_PYTEST) $(QUICK_LOGIC)

# The checkout is taken off Python's path because it would hide the generated untrack_ros.msg.
# A distro's own pytest plugins are written for its older pytest.
PYTEST = export UNTRACK_REQUIRE_ROS=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 && $(IN_ROS) \
  $(NICE) python -c 'import sys; del sys.path[0]; import pytest; sys.exit(pytest.main())'
# The whole suite runs as three parts side by side. The first keeps to a clock and mostly waits,
# so the other two give way to it.
LIVE_TESTS := test/nodes test/tools test/test_install.py test/recordings/test_live.py
TORCH_TESTS := test/cli test/networks test/training
test: $(BUILT)
ifdef ARGS
	@$(PYTEST) $(ARGS)
else
	@$(MAKE) --no-print-directory --jobs 3 --keep-going --output-sync test-live test-torch test-rest
endif

test-torch test-rest: NICE := nice
test-live:
	@$(PYTEST) $(LIVE_TESTS)
test-torch:
	@$(PYTEST) $(TORCH_TESTS)
test-rest:
	@$(PYTEST) $(addprefix --ignore ,$(LIVE_TESTS) $(TORCH_TESTS))

gpu: $(BUILT)
	@$(PYTEST) test/networks test/training -k 'cuda or gpu'
	@$(IN_ROS) untrack bench --device cuda --part stages --part peers

lint: $(ENVIRONMENT)
	ruff check .
	ruff format --check .
	python -m mypy untrack_ros
	lint-imports --no-logo

run: $(BUILT)
	@$(IN_ROS) $(ARGS)

build: $(BUILT)

clean:
	rm -rf .venv build

$(ENVIRONMENT): $(wildcard tools/requirements/*.txt)
	@echo 'Installing $(REQUIREMENTS) into .venv; the first time takes a few minutes'
	@test -f $@ || { rm -rf .venv $(WORKSPACE) && $(PYTHON) -m venv $(VENV_OPTIONS) .venv; }
	@.venv/bin/python -m pip install --disable-pip-version-check --no-compile \
	  --requirement $(REQUIREMENTS) >.venv/pip.log 2>&1 || { tail -n 20 .venv/pip.log; exit 1; }
	@$(if $(STAND_INS),.venv/bin/python tools/relocate_wheels.py)
	@# pip would compile on one core. Some packages ship files that are not valid Python.
	@.venv/bin/python -m compileall -qq -j 0 .venv/lib >>.venv/pip.log 2>&1 || true
	@touch $@

$(BUILT): $(ENVIRONMENT) $(SOURCES)
	@echo 'Building with colcon; its output is in $(WORKSPACE)/build.log'
	@rm -rf $@ $(WORKSPACE)/install/untrack_ros
	@mkdir -p $(WORKSPACE) && touch $@.started
	@colcon --log-level error --log-base $(WORKSPACE)/log build --paths . $(STAND_INS) \
	  --build-base $(WORKSPACE)/build --install-base $(WORKSPACE)/install \
	  --cmake-args --no-warn-unused-cli -Wno-dev -DBUILD_TESTING=OFF \
	  -DPython3_EXECUTABLE=$(VENV)/bin/python >$(WORKSPACE)/build.log
	@mv $@.started $@
