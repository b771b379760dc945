"""`untrack track`."""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from untrack_ros.cli import options
from untrack_ros.cli.common import Force, check_outputs, numbers, progress, say

_VIDEO_SUFFIXES = ('.mp4', '.mkv', '.mov')


def track(  # noqa: PLR0913, PLR0915 - one for each option
    source: Annotated[
        Path, typer.Argument(help='A bag, a video or a folder of images.', exists=True)
    ],
    *,
    box: options.FirstBox = None,
    point: Annotated[
        str | None, typer.Option(metavar='X,Y', help='A point on the target, in place of --box.')
    ] = None,
    select: options.Select = False,
    detections: Annotated[
        str | None,
        typer.Option(
            help="A bag's detector topic. It supports the track, or starts it if need be."
        ),
    ] = None,
    classes: Annotated[
        list[str] | None,
        typer.Option('--class', help='A class that may start the track; may be repeated.'),
    ] = None,
    model: options.ModelName = None,
    out: Annotated[
        Path | None,
        typer.Option(help='The CSV, .mcap, .geojson or .kml; standard output by default.'),
    ] = None,
    video: Annotated[Path | None, typer.Option(help='An overlay video to write.')] = None,
    config: options.Config = None,
    topic: options.Topics = None,
    fps: options.Fps = None,
    camera: options.CameraName = None,
    wavelengths: options.Bands = None,
    start: options.Start = 0.0,
    end: options.End = None,
    device: options.OptionalDevice = None,
    backend: options.Backend = None,
    precision: options.Precision = None,
    threads: options.Threads = None,
    locator: Annotated[
        list[str] | None,
        typer.Option(metavar='NAME=VALUE', help='A parameter of target_locator; may be repeated.'),
    ] = None,
    fix_topic: Annotated[
        str | None, typer.Option(help="A bag's NavSatFix topic. Default: the only one.")
    ] = None,
    range_topic: Annotated[
        str | None, typer.Option(help="A bag's Range topic, for the ground's height.")
    ] = None,
    force: Force = False,
) -> None:
    """Follow a target through a recording, and write one result for each frame."""
    first_box = options.typed_box(box, select=select)
    first_point = _typed_point(point, marked=bool(first_box or select))
    acquires = not (first_box or first_point or select)
    _check_options(video, acquires=acquires, detections=detections, classes=classes)

    from untrack_ros.core import InputError
    from untrack_ros.locating.parameter_file import read_settings
    from untrack_ros.recordings.bags.poses import LocatingOptions, open_locator
    from untrack_ros.recordings.results import PATH_SUFFIXES, ResultWriter
    from untrack_ros.recordings.sources import Reading, open_source

    parameters = options.CommandParameters.of(
        config,
        wavelengths,
        camera=camera,
        model=model,
        topics=topic,
        device=device,
        backend=backend,
        precision=precision,
        threads=threads,
        acquire_classes=classes,
    )
    span = options.span_of(start, end)
    reading = Reading(fps, parameters.config).suited_to(source)
    recording = open_source(source, reading)
    inputs = [source, *recording.files(), Path(reading.config.model), *parameters.files]
    suffix = out.suffix.lower() if out else ''
    locating = LocatingOptions(
        read_settings(config, locator or ()),
        fix_topic,
        range_topic,
        needs_fix=suffix in PATH_SUFFIXES,
        required=bool(suffix in PATH_SUFFIXES or locator or fix_topic or range_topic),
    )
    if locating.required and suffix == '.mcap':
        msg = 'positions go into a CSV, .geojson or .kml, but not into .mcap'
        raise typer.BadParameter(msg, param_hint='--out')
    if locating.settings.uses_terrain:
        inputs.append(Path(locating.settings.terrain).expanduser())
    check_outputs([out, video], inputs=inputs, force=force)
    frames = span.cut(recording.frames())
    first = next(frames)  # a recording that does not open is refused before torch loads

    from untrack_ros.cameras.picker import pick_box
    from untrack_ros.config.loading import choose_model, load_tracker, wanted_detections
    from untrack_ros.evaluation.runs import track_frames
    from untrack_ros.recordings.bags.detector import RecordedDetector
    from untrack_ros.recordings.frames import decoded_ahead

    detector = None if detections is None else RecordedDetector(source, detections)
    tracker = load_tracker(reading.config, parameters.settings, reading.profile, warm=False)
    model = choose_model(reading.config, reading.profile.wavelengths if reading.profile else None)
    frames = chain([first], frames)
    if detector and acquires:
        size = tracker.frame(first.load(), first.stamp).size
        chosen, frames = detector.acquire(frames, size, wanted_detections(reading.config))
        first_box = list(chosen.box)
    if first_point:
        first_box = list(tracker.init_at(first.load(), first_point, first.stamp).box or ())
    first_box = first_box or pick_box(tracker.frame(first.load(), first.stamp))
    frames = decoded_ahead(frames)
    answers = track_frames(
        tracker, detector.feed(tracker, frames) if detector else frames, first_box
    )
    answers = chain([next(answers)], answers)  # a bad first box is refused before outputs open
    say(f'Tracking with {model} on {tracker.device} ({tracker.backend}, {tracker.precision})')
    rows_show_progress = out is None and sys.stdout.isatty()
    total = recording.count() if span.whole and not acquires else None
    states: Counter[str] = Counter()
    with ExitStack() as stack:
        positions = None if suffix == '.mcap' else open_locator(stack, recording, locating)
        writer = ResultWriter(stack, tracker, model, out, video, positions)
        for answer in answers if rows_show_progress else progress(answers, 'Tracking', total):
            writer.add(answer)
            states['not decoded' if answer.image is None else answer.result.state] += 1
        for fault in positions.faults() if positions else ():
            say(fault)
        if positions and locating.needs_fix and not positions.found_on_earth:
            msg = 'no frame gave a latitude and a longitude'
            raise InputError(msg)
    say(f'{states.total()} frames: ' + ', '.join(f'{n} {state}' for state, n in states.items()))


def _typed_point(text: str | None, *, marked: bool) -> list[float] | None:
    if text is None:
        return None
    values = numbers(text, '--point')
    if marked or len(values) != 2:
        msg = 'give it, --box or --select, not two of them' if marked else 'it is two numbers: x,y'
        raise typer.BadParameter(msg, param_hint='--point')
    return values


def _check_options(
    video: Path | None, *, acquires: bool, detections: str | None, classes: list[str] | None
) -> None:
    if acquires and detections is None:
        msg = 'say where the target first is, or use --point, --select or --detections'
        raise typer.BadParameter(msg, param_hint='--box')
    if classes and not acquires:
        msg = 'it chooses among --detections, in place of --box or --select'
        raise typer.BadParameter(msg, param_hint='--class')
    if video is not None and video.suffix.lower() not in _VIDEO_SUFFIXES:
        msg = f'the name must end in one of {", ".join(_VIDEO_SUFFIXES)}'
        raise typer.BadParameter(msg, param_hint='--video')
