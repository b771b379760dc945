"""Running an exported graph in a runtime."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from untrack_ros.core import Array
from untrack_ros.networks.backends import onnxruntime, openvino
from untrack_ros.networks.backends.hardware import cpu_has_bf16
from untrack_ros.networks.backends.sessions import Plan, Session
from untrack_ros.networks.export.graph import Graph, entry
from untrack_ros.networks.steps import HAS_HISTORY, Entries, Step, Steps

_WITH_HISTORY = {HAS_HISTORY: np.ones(1, np.float32)}


def compiled_steps(graph: Graph, plan: Plan, *, keep: bool = False) -> Steps:
    """Compile each step once: it takes one view, and a memory with every entry.

    With `keep`, OpenVINO's work is cached for the next load.
    """
    blank = graph.blank()
    if plan.precision == 'int8':
        # The layers that stay in floating point.
        lower = cpu_has_bf16() and not graph.kind.scales_itself
        plan = replace(plan, precision='bf16' if lower else 'fp32')
    one_view = Steps(*(_compiled(graph, plan, name, keep=keep) for name in Steps._fields))

    def completed(inputs: Entries) -> Entries:
        return blank | inputs | _WITH_HISTORY if 'history' in inputs else blank | inputs

    return Steps(
        one_view.start,
        lambda inputs: _crop_by_crop(one_view.locate, completed(inputs)),
        lambda inputs: one_view.commit(completed(inputs)),
        lambda inputs: _crop_by_crop(one_view.inspect, inputs),
        lambda inputs: _crop_by_crop(one_view.point, inputs),
    )


def _crop_by_crop(step: Step, inputs: Entries) -> Entries:
    crops = inputs['crops'].transpose(0, 3, 1, 2)
    if len(crops) == 1:
        return step(inputs | {'crops': crops})
    answers = [step(inputs | {'crops': crop[None]}) for crop in crops]
    return {name: np.concatenate([answer[name] for answer in answers]) for name in answers[0]}


def _compiled(graph: Graph, plan: Plan, name: str, *, keep: bool) -> Step:
    wanted = graph.outputs(name)
    if not wanted:
        return lambda _: {}
    model = graph.part(wanted)
    sources = [entry(port.name) for port in model.graph.input]
    results = [entry(output) for output in wanted]
    open_session = partial(_session, model.SerializeToString(), plan, keep=keep)
    # A track that starts from a box never points.
    session = _opened_on_first_use(open_session) if name == 'point' else open_session()

    def run(inputs: Entries) -> Entries:
        outputs = session([inputs[source] for source in sources])
        return dict(zip(results, outputs, strict=True))

    return run


def _session(model: bytes, plan: Plan, *, keep: bool) -> Session:
    if plan.backend == 'openvino':
        return openvino.session(model, plan, keep=keep)
    return onnxruntime.session(model, plan)


def _opened_on_first_use(open_session: Callable[[], Session]) -> Session:
    opened = cache(open_session)

    def run(inputs: list[Array]) -> list[Array]:
        session = opened()
        return session(inputs)

    return run
