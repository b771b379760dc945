"""Decoding ahead of the tracker."""

import threading

import pytest

from untrack_ros.core import ImageError, InputError
from untrack_ros.recordings.frames import RecordedFrame, decoded_ahead


def test_the_next_frame_is_decoded_while_this_one_is_held_and_no_more():
    decoded = [threading.Event() for _ in range(4)]
    frames = decoded_ahead(RecordedFrame(n, n / 10, done.set) for n, done in enumerate(decoded))
    assert next(frames).number == 0
    assert decoded[1].wait(10)
    assert not decoded[2].is_set()
    assert [frame.number for frame in frames] == [1, 2, 3]


def test_errors_come_in_their_place():
    def damaged():
        msg = 'damaged'
        raise ImageError(msg)

    def recording():
        yield RecordedFrame(0, 0.0, damaged)
        yield RecordedFrame(1, 0.1, lambda: 'pixels')
        msg = 'cut short'
        raise InputError(msg)

    frames = decoded_ahead(recording())
    with pytest.raises(ImageError, match='damaged'):
        next(frames).load()
    assert next(frames).load() == 'pixels'
    with pytest.raises(InputError, match='cut short'):
        next(frames)
