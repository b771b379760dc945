"""The tracking loop of the UNTrack reference code, quirks included, for published experiments.

It has none of our additions, and does what `Tracker` deliberately does not: it cuts the older
search again, learns templates without checking them, and keeps boxes at 10 px or more.
"""

import math
from collections import deque

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from untrack_ros.cameras.crop import Window
from untrack_ros.config.frames import FrameFactory
from untrack_ros.core import Box, Image, Result, State
from untrack_ros.networks.protocol import Network, Tensors
from untrack_ros.tracking.detection.cropper import Cropper
from untrack_ros.tracking.marks import checked_box

_LEAST_SIDE = 10


class ReferenceLoop:
    """Follows a target with an UNTrack that embeds patches.

    Attributes:
        box: The last box. What is reported is cut to whole pixels, as the reference stores it.
    """

    def __init__(self, network: Network, frames: FrameFactory) -> None:
        """Take a network that is in evaluation mode, on its device."""
        self._network = network
        self._kind = network.kind()
        self._config = network.config
        self._frames = frames
        self._device = next(network.parameters()).device
        self.box = Box(0, 0, 0, 0)
        self._views: deque[Cropper] = deque()
        self._templates: dict[int, Tensor] = {}
        self._chosen: list[int] = []
        self._memory: Tensors = {}

    def init(self, image: Image, box: ArrayLike, stamp: float) -> Result:
        """Start on a target, with an empty prompt."""
        first = checked_box(box, self._frames.frame(image, stamp).size)
        view = self._view(image, stamp, first)
        count = self._config.search_frames
        self.box = Box(*np.asarray(box, float).tolist())
        self._views = deque([view] * count, count)
        self._templates = {0: self._template(view)}
        self._chosen = []
        self._memory = {}
        return Result(State.TRACKING, stamp, 1.0, self.box)

    @torch.inference_mode()
    def update(self, image: Image, stamp: float, *, focal_px: float | None = None) -> Result:  # noqa: ARG002
        """Find the best box in the next image; there always is one."""
        config = self._config
        network = self._network
        now = max(self._templates) + 1
        self._views.append(view := self._view(image, stamp))
        if (chosen := _spread_templates(now, config.templates)) != self._chosen:
            crops = torch.stack([self._templates[number] for number in chosen])
            self._memory |= network.start(crops[None].to(self._device), torch.empty(0))
            self._chosen = chosen
            for number in range(1, min(chosen[1:], default=now) // 2):
                self._templates.pop(number, None)  # the choice never goes back that far

        side = math.ceil(config.search_factor * self.box.extent)
        searches = torch.stack([self._crop(v, side, config.search_size) for v in self._views])
        tokens = network.embed(self._memory, searches.to(self._device))['tokens']
        self._memory['history'] = tokens[:-1].flatten(0, 1)[None]
        features = {'tokens': tokens[-1:]}
        maps = network.locate(self._memory, features)[0].cpu().numpy()
        self._memory |= network.commit(self._memory, features, torch.empty(0))

        hann = np.hanning(maps.shape[-1] + 2)[1:-1]
        score, *found = maps.reshape(5, -1)[:, (maps[0] * np.outer(hann, hann)).argmax()].tolist()
        box = Window(*self.box.centre, side).to_image(Box.around(*found))
        self.box = _clipped(box, *view.frame.size)
        self._templates[now] = self._template(view)
        return Result(State.TRACKING, stamp, score, Box(*map(float, map(int, self.box))))

    def _view(self, image: Image, stamp: float, first: Box | None = None) -> Cropper:
        frame = self._frames.frame(image, stamp, first)
        return Cropper(frame, self._kind, np.zeros(len(frame.wavelengths), np.float32))

    def _template(self, view: Cropper) -> Tensor:
        side = math.ceil(self._config.template_factor * self.box.extent)
        return self._crop(view, side, self._config.template_size)

    def _crop(self, view: Cropper, side: int, size: int) -> Tensor:
        """Cut whole pixels around the box, black outside the image, and only then resize."""
        left, top = (round(middle - side / 2) for middle in self.box.centre)
        width, height = view.frame.size
        visible = Box(0, 0, width - 1, height - 1)  # the last column and row count as outside
        x, y, w, h = map(int, Box(left, top, side, side).intersection(visible))
        cover = max(w, h, 1)
        pixels = view.cut([Window(x + cover / 2, y + cover / 2, cover)], cover)[0, :h, :w]
        bytewise = all(plane.dtype == np.uint8 for plane in view.frame.planes)
        window = np.zeros((side, side, pixels.shape[2]), np.uint8 if bytewise else np.float32)
        window[y - top :, x - left :][:h, :w] = (255 * pixels).round() if bytewise else pixels
        resized = torch.from_numpy(np.atleast_3d(cv2.resize(window, (size, size))))
        return resized / 255 if bytewise else resized


def _spread_templates(now: int, count: int) -> list[int]:
    """Return the first frame, and the middle of each equal stretch of the time before `now`."""
    if now < count:
        return [*range(now)]
    stretch = now // max(count - 1, 1)
    return sorted({0, *(index * stretch + stretch // 2 for index in range(count - 1))})


def _clipped(box: Box, width: int, height: int) -> Box:
    low = np.clip(box[:2], 0, (width - _LEAST_SIDE, height - _LEAST_SIDE))
    high = np.clip(np.add(box[:2], box[2:]), _LEAST_SIDE, (width, height))
    return Box(*low.tolist(), *np.maximum(high - low, _LEAST_SIDE).tolist())
