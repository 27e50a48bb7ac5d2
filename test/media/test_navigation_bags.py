import math
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from navigation_files import (
    at,
    blueos,
    camera,
    distance,
    fix,
    mavlink,
    mavros,
    number,
    pose,
    truth,
    write_mcap,
)
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.navigation.columns import Column
from uw_enhance_ros.media.navigation.lookup import Lookup
from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.recording import Topic

TIMES = [n / 5 for n in range(11)]


@pytest.fixture
def read(tmp_path):
    """The values at each frame of a bag of these messages."""

    def run(*messages, frames=(0.5,), columns=(), cameras=("/cam/image",)):
        path = write_mcap(tmp_path / "a.mcap", *(camera(frames, c) for c in cameras), *messages)
        with closing(open_recording(path)) as bag:
            lookup = Lookup(bag, [Column.parse(column) for column in columns])
            return [lookup.at(frame) for frame in list(bag.frames(bag.cameras))]

    return run


def near(expected):
    return pytest.approx(expected, abs=2e-7)


def elsewhere(t):
    return {name: value + 1 for name, value in truth(t).items()}


@pytest.mark.parametrize(
    "messages", [blueos(TIMES), blueos(TIMES, "7/1"), mavros(TIMES), mavros(TIMES, "/uas1/rov")]
)
def test_every_frame_is_interpolated_through_north(read, messages):
    frames = [0, 0.33, 0.9, 1.1, 2]
    assert read(messages, frames=frames) == [near(truth(t)) for t in frames]


@pytest.mark.parametrize("name", ["dive", "dive.bag"])
def test_sqlite_and_ros_1_bags_give_the_same(tmp_path, name):
    source = write_mcap(tmp_path / "a.mcap", camera([0.5]), mavros(TIMES))
    options = ["--src", source, "--dst", tmp_path / name, "--dst-storage", "sqlite3"]
    subprocess.run([sys.executable, "-m", "rosbags.convert", *options], check=True)
    with closing(open_recording(tmp_path / name)) as bag:
        assert [Lookup(bag).at(frame) for frame in bag.frames(bag.cameras)] == [near(truth(0.5))]


def test_other_mavlink_senders_never_stand_in_for_the_vehicle(read):
    others = [blueos(TIMES, sender, elsewhere) for sender in ("2/1", "1/191", "255/190")]
    echo = [(t, Topic("mavlink/out", "out", "json"), data) for t, _, data in others[0]]
    [values] = read(blueos(TIMES, lat=0, lon=0), *others, echo)
    assert values == near({k: v for k, v in truth(0.5).items() if "itude" not in k or "alt" in k})


def test_an_unknown_heading_comes_from_the_hud_and_a_lost_lock_is_empty(read):
    messages = [m for m in blueos(TIMES, hdg=65535) if "GLOBAL" in m[1].name]
    messages += [mavlink(t, "RANGEFINDER", distance=0) for t in TIMES]
    assert read(messages)[0].keys() == {"latitude", "longitude", "depth_m"}
    hud = [mavlink(t, "VFR_HUD", heading=77) for t in TIMES]
    assert read(messages, hud)[0]["heading_deg"] == 77


@pytest.mark.parametrize(
    "lost", [(56, 3, -1), (0, 0, 0), (math.nan, math.nan, 0), (56, math.inf, 0), (91, 3, 0)]
)
def test_a_lost_fix_is_not_bridged(read, lost):
    fixes = [fix(t, "/gps", *(lost if t == 1 else (56, 3))) for t in TIMES]
    found = read(fixes, frames=[0.7, 0.8, 0.9, 1, 1.1, 1.2, 2.1])
    assert [bool(values) for values in found] == [True, True, False, False, False, True, False]


def test_a_message_that_cannot_be_read_is_no_sample(read):
    whole = blueos(TIMES) + [fix(t, "/gps", 1, 1) for t in TIMES]
    cut = [(t, topic, data[:9] if t == 0.4 else data) for t, topic, data in whole]
    assert [bool(values) for values in read(cut, frames=[0.5, 0.7])] == [False, True]


def test_the_antimeridian_is_crossed_the_short_way(read):
    fixes = [fix(0, "/gps", -17, 179.9999), fix(1, "/gps", -17, -179.9999)]
    found = [values["longitude"] for values in read(fixes, frames=[0.25, 0.75])]
    assert found == near([179.99995, -179.99995])


@pytest.mark.parametrize(
    "make",
    [
        lambda t: pose(t, "/mavros/local_position/pose", (t, 5, -8), 60),
        lambda t: pose(t, "/odom", (t, 5, -8), 60, "odom", odometry=True),
        lambda t: pose(t, "/odom", (5, t, 8), 30, "odom_ned", odometry=True),
    ],
)
def test_a_local_pose_gives_no_latitude(read, make):
    goals = [pose(t, "/goal_pose", (9, 9, -9), 9) for t in TIMES]
    expected = {"local_x_m": 0.5, "local_y_m": 5, "depth_m": 8, "heading_deg": 30}
    assert read(map(make, TIMES), goals) == [near(expected)]


def test_mavlink_local_position_is_north_east_down(read):
    messages = [mavlink(t, "LOCAL_POSITION_NED", x=5, y=t, z=8) for t in TIMES]
    assert read(messages) == [near({"local_x_m": 0.5, "local_y_m": 5, "depth_m": 8})]


def test_what_a_pose_leaves_unset_is_unknown(read):
    assert read([pose(t, "/pose", (1, 2, 0), None) for t in TIMES]) == [
        {"local_x_m": 1, "local_y_m": 2}
    ]


def test_the_topic_that_has_a_fix_is_taken_but_never_the_boats(read):
    dead = [fix(t, "/mavros/global_position/global", 0, 0, -1) for t in TIMES]
    boat = [fix(t, "/topside/gps", 10, 10) for t in TIMES]
    assert read(dead, boat) == [{}]
    assert read(dead, boat, [fix(t, "/fix", 56, 3) for t in TIMES[::2]])[0]["latitude"] == 56


def test_each_camera_has_its_own_vehicle(read):
    both = mavros(TIMES, "/a/mavros"), mavros(TIMES, "/b/mavros", elsewhere)
    assert read(*both, cameras=("/a/image", "/b/image")) == [near(truth(0.5)), near(elsewhere(0.5))]


@pytest.mark.parametrize("metres", [0, 50, math.inf, math.nan, 0.05])
def test_a_range_with_no_echo_is_empty_and_a_forward_one_is_no_altitude(read, metres):
    ahead = [distance(t, "/sonar/forward", 4) for t in TIMES]
    assert read([distance(t, "/ping", metres) for t in TIMES], ahead) == [{}]


def test_humbles_range_is_read_without_its_definition(read):
    kind, humble = "sensor_msgs/msg/Range", get_typestore(Stores.ROS2_HUMBLE)
    message = humble.types[kind](types.header(0, "ping"), 0, 0.1, 0.1, 50, 2.5)
    data = bytes(humble.serialize_cdr(message, kind))
    assert read([(t, Topic("/ping", kind), data) for t in TIMES]) == [{"altitude_m": 2.5}]


def test_a_late_fix_is_placed_by_its_stamp_unless_that_is_on_another_clock(read):
    late = [fix(t + 3, "/usbl", 56 + t, 3, stamp=at(t)) for t in TIMES]
    since_boot = [fix(t, "/usbl", 56 + t, 3, stamp=round(t * 1e9)) for t in TIMES]
    assert read(late) == read(since_boot) == [near({"latitude": 56.5, "longitude": 3})]


def test_frames_far_apart_and_in_any_order_are_looked_up(tmp_path):
    times = [0.5, 30.5, 31.5, 140.5, 199.5]
    path = write_mcap(tmp_path / "a.mcap", camera(times), blueos(range(201)))
    with closing(open_recording(path)) as bag:
        frames, lookup = list(bag.frames(bag.cameras)), Lookup(bag)
        found = [lookup.at(frame) for frame in frames + frames[::-1]]
    assert found == [near(truth(t)) for t in times + times[::-1]]


def test_any_topic_and_field_becomes_a_column(read):
    kind, schema = "acme/msg/Pipe", "float32[] gaps\nstring joint\nbool buried"
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(schema, kind))
    message = store.types[kind](np.float32([1, 2.5]), "J7", True)
    topic = Topic("/pipe", kind, schema=schema.encode())
    found = read(
        [(t, topic, bytes(store.serialize_cdr(message, kind))) for t in TIMES],
        [number(t, "/kp", 12 + t) for t in TIMES],
        [mavlink(t, "SCALED_PRESSURE2", temperature=850) for t in TIMES],
        blueos(TIMES),
        columns=[
            *("kp=kp:data", "gap=/pipe:gaps[1]", "joint=/pipe:joint", "buried=/pipe:buried"),
            *("water=mavlink/1/1/SCALED_PRESSURE2:temperature*0.01", "depth_m=/kp:data*-2"),
        ],
    )
    own = {"kp": 12.5, "gap": 2.5, "joint": "J7", "buried": "true", "water": 8.5, "depth_m": -25}
    assert found == [near(truth(0.5) | own)]


@pytest.mark.parametrize(
    ("column", "told"),
    [("kp=/pk:data", "no message on /pk.* /kp "), ("kp=/kp:dat", "its fields are data$")],
)
def test_a_wrong_column_is_refused_with_what_there_is(read, column, told):
    with pytest.raises(MediaError, match=told):
        read([number(t, "/kp", t) for t in TIMES], columns=[column])
