"""An aircraft that circles a moving target, for tests and benchmarks of the locator.

The geometry is plain trigonometry and the WGS 84 formulas. It shares no code with the product, and
uses neither SciPy nor pymap3d.
"""

import math
from dataclasses import dataclass, field

import numpy as np
import rasterio
from rasterio.warp import transform
from support import bags

from untrack_ros.core import Box, Frame, Result, State
from untrack_ros.locating.location import TargetBearing
from untrack_ros.locating.locator import Locator
from untrack_ros.locating.settings import LocatorSettings
from untrack_ros.recordings.bags.types import own_types

START_NS = 1_800_000_000 * 10**9
ZURICH = (47.4, 8.5, 500.0)
SIZE = (160, 120)
FOCAL = 400.0
_AXIS = 6378137.0
_ECCENTRICITY_SQUARED = 6.69437999014e-3
_GIMBAL_IN_BODY = np.array([0.3, 0.0, -0.2])
_ANTENNA_IN_BODY = np.array([-0.6, 0.0, 0.7])
_OPTICAL_ANGLES = (-math.pi / 2, 0.0, -math.pi / 2)


def matrix(roll, pitch, yaw):
    cos, sin = math.cos, math.sin
    about_x = np.array([[1, 0, 0], [0, cos(roll), -sin(roll)], [0, sin(roll), cos(roll)]])
    about_y = np.array([[cos(pitch), 0, sin(pitch)], [0, 1, 0], [-sin(pitch), 0, cos(pitch)]])
    about_z = np.array([[cos(yaw), -sin(yaw), 0], [sin(yaw), cos(yaw), 0], [0, 0, 1]])
    return about_z @ about_y @ about_x


def angles_of(axes):
    roll = math.atan2(axes[2, 1], axes[2, 2])
    return roll, -math.asin(axes[2, 0]), math.atan2(axes[1, 0], axes[0, 0])


def quaternion(*angles):
    cr, cp, cy = np.cos(np.divide(angles, 2))
    sr, sp, sy = np.sin(np.divide(angles, 2))
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )


def _normal_radius(latitude):
    return _AXIS / math.sqrt(1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2)


def earth_centred(place):
    latitude, longitude = np.radians(place[:2])
    radius = _normal_radius(latitude)
    from_axis = (radius + place[2]) * math.cos(latitude)
    z = (radius * (1 - _ECCENTRICITY_SQUARED) + place[2]) * math.sin(latitude)
    return np.array([from_axis * math.cos(longitude), from_axis * math.sin(longitude), z])


def on_earth(origin, point):
    """Return the latitude, longitude and height of a point east, north and up of an origin."""
    up, east, north = matrix(0, -math.radians(origin[0]), math.radians(origin[1])).T
    x, y, z = earth_centred(origin) + point[0] * east + point[1] * north + point[2] * up
    latitude = math.radians(origin[0])
    for _ in range(5):
        radius = _normal_radius(latitude)
        lift = _ECCENTRICITY_SQUARED * radius * math.sin(latitude)
        latitude = math.atan2(z + lift, math.hypot(x, y))
    height = math.hypot(x, y) / math.cos(latitude) - _normal_radius(latitude)
    return math.degrees(latitude), math.degrees(math.atan2(y, x)), height


def metres_between(first, second):
    return math.dist(earth_centred(first), earth_centred(second))


def stamp_of(time):
    return START_NS + round(time * 1e9)


def message(name, *fields):
    return own_types().types[name.replace('/', '/msg/')](*fields)


def header(time, frame):
    stamp = message('builtin_interfaces/Time', *divmod(stamp_of(time), 10**9))
    return message('std_msgs/Header', stamp, frame)


def transforms(time, *links):
    """Return a `TFMessage` of links, each a parent, a child, a position and three angles."""
    stamped = []
    for parent, child, position, angles in links:
        shift = message('geometry_msgs/Vector3', *map(float, position))
        turn = message('geometry_msgs/Quaternion', *map(float, quaternion(*angles)))
        motion = message('geometry_msgs/Transform', shift, turn)
        stamped.append(
            message('geometry_msgs/TransformStamped', header(time, parent), child, motion)
        )
    return message('tf2_msgs/TFMessage', stamped)


def fix(time, place, frame='antenna', status=0):
    receiver = message('sensor_msgs/NavSatStatus', status, 1)
    return message('sensor_msgs/NavSatFix', header(time, frame), receiver, *place, np.zeros(9), 0)


def range_reading(time, metres, frame='laser'):
    return message('sensor_msgs/Range', header(time, frame), 1, 0.01, 0.5, 200.0, metres)


def camera_info(time):
    k = np.array([FOCAL, 0, SIZE[0] / 2 - 0.5, 0, FOCAL, SIZE[1] / 2 - 0.5, 0, 0, 1])
    whole = message('sensor_msgs/RegionOfInterest', 0, 0, 0, 0, False)
    calibration = (SIZE[1], SIZE[0], 'plumb_bob', np.zeros(5), k, np.zeros(9), np.zeros(12))
    return message('sensor_msgs/CameraInfo', header(time, 'camera'), *calibration, 0, 0, whole)


@dataclass
class Flight:
    """It banks round the target at 100 m of slant range, rocking, while the gimbal wanders.

    With `errors`, its reports are as wrong as those settings say: each lasting error is drawn once.
    """

    origin: tuple = ZURICH
    slope: tuple = (0.0, 0.0)
    hills: float = 0.0
    velocity: tuple = (4.0, 3.0)
    target_height: float = 0.0
    turn_rate: float = 15 / 71
    errors: LocatorSettings | None = None
    seed: int = 0
    hidden: tuple = (0.0, 0.0)
    _random: np.random.Generator = field(init=False)

    def __post_init__(self):
        self._random = np.random.default_rng(self.seed)
        self._mount_bias = np.radians(self._draw('attitude_error', 3))
        self._heading_bias = math.radians(self._draw('heading_error', 1)[0])
        self._position_bias = self._draw('position_error', 3)
        self._ground_bias = self._draw('height_error', 1)[0]

    def _draw(self, name, count):
        return self._random.normal(size=count) * getattr(self.errors, name, 0.0)

    def ground(self, east, north):
        waves = self.hills * np.sin(east / 25) * np.cos(north / 35)
        return self.slope[0] * east + self.slope[1] * north + waves + self._ground_bias

    def target(self, time):
        east, north = np.multiply(self.velocity, time) - 20
        return np.array([east, north, self.ground(east, north) + self.target_height])

    def body(self, time):
        phase = self.turn_rate * time
        position = self.target(time) + 71 * np.array([math.cos(phase), math.sin(phase), 1])
        roll = math.radians(-20 + 8 * math.sin(1.9 * time))
        return position, (roll, math.radians(4 * math.sin(1.1 * time)), phase + math.pi / 2)

    def gimbal(self, time):
        position, angles = self.body(time)
        x, y, z = (self.target(time) - position) @ matrix(*angles) - _GIMBAL_IN_BODY
        tilt = math.atan2(-z, math.hypot(x, y)) + 0.08 * math.sin(1.7 * time)
        return 0.0, tilt, math.atan2(y, x) + 0.1 * math.sin(2.3 * time)

    def ray(self, time):
        position, angles = self.body(time)
        in_body = (self.target(time) - position) @ matrix(*angles) - _GIMBAL_IN_BODY
        ray = in_body @ matrix(*self.gimbal(time)) @ matrix(*_OPTICAL_ANGLES)
        return ray / np.linalg.norm(ray) @ matrix(*np.radians(self._draw('box_error', 3)))

    def static_transforms(self):
        optical = angles_of(matrix(*_OPTICAL_ANGLES) @ matrix(*self._mount_bias))
        antenna = ('base_link', 'antenna', _ANTENNA_IN_BODY, (0, 0, 0))
        return transforms(-1, ('gimbal', 'camera', (0, 0, 0), optical), antenna)

    def navigation(self, duration):
        """Yield the time, topic and message of poses and gimbal angles at 10 Hz, and fixes at 5."""
        yield -1.0, '/tf_static', self.static_transforms()
        for tenth in range(-3, round(duration * 10) + 3):
            time = tenth / 10 + 0.013
            position, angles = self.body(time)
            position = position + self._position_bias + self._draw('position_noise', 3)
            jitter = matrix(*np.radians(self._draw('attitude_noise', 3)))
            axes = matrix(0, 0, self._heading_bias) @ matrix(*angles) @ jitter
            yield time, '/tf', transforms(time, ('map', 'base_link', position, angles_of(axes)))
            if tenth % 2:
                antenna = position + axes @ _ANTENNA_IN_BODY
                yield time, '/fix', fix(time, on_earth(self.origin, antenna))
            time += 0.04
            link = ('base_link', 'gimbal', _GIMBAL_IN_BODY, self.gimbal(time))
            yield time, '/tf', transforms(time, link)

    def locate(self, duration, rate=30, **settings):
        """Yield each frame's time, and the locator's answer to its true ray."""
        locator = Locator(LocatorSettings(**settings))
        navigation = self.navigation(duration)
        fed_until = -math.inf
        for time in np.arange(0, duration, 1 / rate):
            while fed_until < time + 0.15:
                fed_until, topic, each = next(navigation)
                if topic == '/fix':
                    locator.add_fix(each)
                else:
                    locator.transforms.add(each, static=topic == '/tf_static')
            ray = tuple(self.ray(time))
            bearing = TargetBearing(stamp_of(time), 'camera', 1, State.TRACKING, ray)
            yield time, locator.locate(bearing)
        locator.close()

    def worst_error(self, duration, **settings):
        """Return the most metres by which any frame's place on the Earth is off."""
        return max(
            metres_between(location.target.geodetic, on_earth(self.origin, self.target(time)))
            for time, location in self.locate(duration, **settings)
        )

    def box(self, time):
        x, y, z = self.ray(time)
        left = round(SIZE[0] / 2 + FOCAL * x / z - 6)
        return Box(left, round(SIZE[1] / 2 + FOCAL * y / z - 6), 12, 12)

    def recording(self, duration, late=0.0):
        """Return each arrival's time, topic and message. Navigation comes `late` seconds late."""
        arrivals = [(time + late, *rest) for time, *rest in self.navigation(duration)]
        for time in np.arange(0, duration, 1 / 30):
            pixels = np.full(SIZE[::-1], 60, np.uint8)
            if not self.hidden[0] <= time < self.hidden[1]:
                x, y, w, h = map(int, self.box(time))
                pixels[y : y + h, x : x + w] = 255
            arrivals.append((time, '/camera_info', camera_info(time)))
            arrivals.append((time, '/image', bags.image(pixels, stamp_of(time))))
        return sorted(arrivals, key=lambda arrival: arrival[0])

    def write_terrain(self, path, crs='EPSG:4326', geoid_height=0.0, hole=False):
        """Write the ground for 200 m around as a GeoTIFF, with cells of about 5 m."""
        cells = 80
        (x,), (y,) = transform('EPSG:4326', crs, [self.origin[1]], [self.origin[0]])
        size = 6e-5 if crs == 'EPSG:4326' else 5.0
        offsets = (np.arange(cells) + 0.5 - cells / 2) * size
        xs, ys = np.meshgrid(x + offsets, y - offsets)
        longitudes, latitudes = transform(crs, 'EPSG:4326', xs.ravel(), ys.ravel())
        axes = matrix(0, -math.radians(self.origin[0]), math.radians(self.origin[1]))
        places = [(*each, self.origin[2]) for each in zip(latitudes, longitudes, strict=True)]
        _, east, north = (
            (np.array([*map(earth_centred, places)]) - earth_centred(self.origin)) @ axes
        ).T
        heights = (self.origin[2] + self.ground(east, north) - geoid_height).astype('float32')
        if hole:
            heights[np.hypot(east + 20, north + 20) < 12] = -9999
        corner = rasterio.Affine(size, 0, x - size * cells / 2, 0, -size, y + size * cells / 2)
        layout = {'width': cells, 'height': cells, 'count': 1, 'dtype': 'float32', 'nodata': -9999}
        with rasterio.open(path, 'w', driver='GTiff', crs=crs, transform=corner, **layout) as file:
            file.write(heights.reshape(cells, cells), 1)
        return str(path)


def write_bag(path, arrivals):
    """Record each message at its time of arrival."""
    types = own_types()
    topics = {}
    with bags.Writer(path, version=8, storage_plugin=bags.StoragePlugin.MCAP) as writer:
        for time, topic, each in arrivals:
            if topic not in topics:
                topics[topic] = writer.add_connection(topic, each.__msgtype__, typestore=types)
            writer.write(topics[topic], stamp_of(time), types.serialize_cdr(each, each.__msgtype__))
    return path


def in_ellipse(target, truth):
    """Tell whether the truth lies in the horizontal 95% ellipse."""
    miss = (truth - target.position)[:2]
    return miss @ np.linalg.solve(target.covariance[:2, :2], miss) < -2 * math.log(0.05)


class WhiteSquareTracker:
    """Has the API of `Tracker`, so that tests of positions do not depend on the networks."""

    device, precision, backend = 'cpu', 'exact', 'numpy'

    def frame(self, image, stamp):
        return Frame.of(image, stamp, None)

    def init(self, image, _box, stamp):
        return self.update(image, stamp)

    def update(self, image, stamp, **_):
        ys, xs = np.nonzero(self.frame(image, stamp).planes[0][..., 0] == 255)
        if not xs.size:
            return Result(State.LOST, stamp)
        box = Box(xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1)
        return Result(State.TRACKING, stamp, 1.0, box)
