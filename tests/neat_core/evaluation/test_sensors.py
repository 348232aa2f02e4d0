import pytest

from neat_core.evaluation.sensors import sensors_of, shared_words


@pytest.mark.parametrize(
    ("channels", "sensors"),
    [
        ("acc_x acc_y gyro_x gyro_y", ["acc", "gyro"]),
        ("ax ay az wx wy wz", ["ax, ay, az", "wx, wy, wz"]),
        ("AccX(g) AccY(g) GyrX(dps) GyrZ(dps) humidity", ["Acc(g)", "Gyr(dps)", "humidity"]),
        ("x_left y_left acc_x_right acc_y_right", ["left", "acc_right"]),
        ("x1 y1 x2 y2", ["x1, y1", "x2, y2"]),
        ("emg1 emg2", ["emg1", "emg2"]),
    ],
)
def test_channels_that_differ_in_their_axis_are_one_sensor(channels, sensors):
    assert list(sensors_of(channels.split())) == sensors


def test_joined_files_name_their_sensors():
    assert sensors_of(["arm_a", "arm_b", "arm_low_a"], ["arm", "arm_low"]) == {
        "arm": ["arm_a", "arm_b"],
        "arm_low": ["arm_low_a"],
    }


def test_places_and_kinds_group_the_sensors():
    channels = [f"imu_{place}_{kind}_{axis}" for place in ("arm", "leg") for kind in ("acc", "gyro") for axis in "xy"]
    groups = shared_words(channels, sensors_of(channels))
    assert set(groups) == {"arm", "leg", "acc", "gyro"}
    assert groups["leg"] == channels[4:]
    assert not shared_words(["ax", "a_norm", "w_norm"], {})
