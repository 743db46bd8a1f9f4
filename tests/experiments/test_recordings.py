"""The reader returns the same numbers however a file was saved, or refuses it in one helpful line."""

import argparse
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from experiments import recordings
from experiments.recordings import table

SHARED = Path(__file__).parents[3] / "shared" / "data"
EPOCH = 1_700_000_000_123_456_789  # ns
TIMES = np.arange(60) / 100
AXIS = np.array([2, -3, 6]) / 7
PLAIN = "t_s,gyr_x,gyr_y,gyr_z", "t_s,qw,qx,qy,qz"
EUROC = (
    "#timestamp [ns],w_RS_S_x [rad s^-1],w_RS_S_y [rad s^-1],w_RS_S_z [rad s^-1]",
    "#timestamp [ns], q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z []",
)


def turning(angles):
    return np.column_stack([np.cos(angles / 2), np.outer(np.sin(angles / 2), AXIS)])


GYRO, ATTITUDES = np.outer(1 + 2 * TIMES, AXIS), turning(TIMES + TIMES**2)


def csv(header, stamps, values):
    return "\n".join([header, *(",".join(map(str, [t, *v])) for t, v in zip(stamps, values, strict=True)), ""])


def imu_csv(header=PLAIN[0], stamps=TIMES, values=GYRO):
    return csv(header, stamps, values)


def reference_csv(header=PLAIN[1], stamps=TIMES, values=ATTITUDES):
    return csv(header, stamps, values)


def each_row(edit, separator=","):
    return lambda text: "\n".join(separator.join(edit(row.split(","))) for row in text.splitlines())


def european(text, separator=";"):
    return text.replace(",", separator).replace(".", ",")


def with_row(text, number, row):
    rows = text.splitlines()
    rows[number - 1] = row
    return "\n".join(rows)


def parse(*flags, **options):
    parser = argparse.ArgumentParser()
    recordings.add_arguments(parser, **options)
    return parser.parse_args(map(str, flags))


def refusal(read, *args, **kwargs):
    with pytest.raises(SystemExit) as stop:
        read(*args, **kwargs)
    (line,) = stop.value.code.splitlines()
    return line


def assert_is_the_motion(recording):
    for got, expected in zip(recording, (TIMES, GYRO, TIMES, ATTITUDES), strict=True):
        assert got.dtype == np.float64
        assert_allclose(got, expected, rtol=1e-15)


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(table, "BLOCK_ROWS", 25)  # so that every file has several blocks

    def load(*flags, imu=None, reference=None):
        for name, text in ("imu", imu or imu_csv()), ("ref", reference or reference_csv()):
            Path(f"{name}.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return recordings.load(parse("--imu", "imu.csv", "--reference", "ref.csv", *flags))

    return load


SAVED = {
    "as it is": lambda text: text,
    "semicolons": each_row(list, ";"),
    "tabs": each_row(list, "\t"),
    "semicolons and decimal commas": lambda text: european(text, ";"),
    "tabs and decimal commas": lambda text: european(text, "\t"),
    "quoted decimal commas": lambda text: each_row(lambda row: [f'"{cell}"' for cell in row])(text).replace(".", ","),
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "upper case": str.upper,
    "padded": each_row(lambda row: [f"  {cell} " for cell in row]),
    "padded with tabs": each_row(lambda row: [f" {cell} " for cell in row], "\t"),
    "quoted": each_row(lambda row: [f'"{cell}"' for cell in row]),
    "reversed columns": each_row(reversed),
    "scalar last": each_row(lambda row: [row[0], *row[2:], row[1]]),
    "other columns": each_row(lambda row: ["#", *row, "note"]),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,,\n \t\n"),
    "a row of placeholders for units": lambda text: text.replace("\n", "\n-,-,-,-\n", 1),
    "title": lambda text: 'Run 3; time "trial\nrate,100\n\n' + text,
    "title in Latin-1": lambda text: ("Gerät 1\n" + text).encode("latin-1"),
    "separator after each sample": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(
    ("headers", "stamps"), [(PLAIN, TIMES), (EUROC, EPOCH + 10**7 * np.arange(60))], ids=["plain", "EuRoC"]
)
def test_any_way_of_saving_gives_the_same_numbers(load, save, headers, stamps):
    imu, reference = imu_csv(headers[0], stamps), reference_csv(headers[1], stamps)
    assert_is_the_motion(load(imu=save(imu), reference=save(reference)))


@pytest.mark.parametrize(
    ("imu", "reference"),
    [
        ("time,gx,gy,gz", "t,w,x,y,z"),
        (
            "Time (s),Gyroscope X (rad/s),Gyroscope Y (rad/s),Gyroscope Z (rad/s)",
            "ts,QuatW,QuatX,QuatY,QuatZ",
        ),
        ("%time," + ",".join(f"field.angular_velocity.{axis}" for axis in "xyz"), "stamp,q.w,q.x,q.y,q.z"),
        ("t,xgyro,ygyro,zgyro", "Timestamp (s),W Element,X Element,Y Element,Z Element"),
        ("t,Gyro X-axis,Gyro Y-axis,Gyro Z-axis", "t,w_quat,x_quat,y_quat,z_quat"),
    ],
)
def test_common_spellings(load, imu, reference):
    assert_is_the_motion(load(imu=imu_csv(imu), reference=reference_csv(reference)))


def test_a_trajectory_between_spaces_with_positions_named_xyz(load):
    text = reference_csv("# timestamp,x,y,z,qx,qy,qz,qw", values=np.c_[GYRO, np.roll(ATTITUDES, -1, axis=1)])
    assert_is_the_motion(load(reference=text.replace(",", " ")))


@pytest.mark.parametrize("separator", ["\t", ";", "|"])
@pytest.mark.parametrize("note", ["note, free", "a, b, c, d, e, f, g", "time, local"])
def test_a_comma_inside_a_label(load, separator, note):
    def save(text):
        return each_row(lambda row: [row[0], "n", *row[1:]], separator)(text).replace("n", note, 1)

    assert_is_the_motion(load(imu=save(imu_csv()), reference=save(reference_csv())))


@pytest.mark.parametrize("stamps", [EPOCH + 10**7 * np.arange(60), TIMES], ids=["as published", "in seconds"])
@pytest.mark.parametrize("flags", ["", "--reference-columns 1 5 6 7 8"])
def test_the_ground_truth_of_euroc_states_no_unit(load, stamps, flags):
    def vector(name, unit):
        return [f"{name}_{axis} [{unit}]" for axis in "xyz"]

    labels = ["#timestamp", *vector("p_RS_R", "m"), "q_RS_w []", *vector("q_RS", ""), *vector("v_RS_R", "m s^-1")]
    labels += vector("b_w_RS_S", "rad s^-1") + vector("b_a_RS_S", "m s^-2")
    reference = reference_csv(", ".join(labels), stamps, np.c_[GYRO, ATTITUDES, np.zeros((60, 9))])
    imu = imu_csv(EUROC[0].replace(" [ns]", ""), stamps)
    assert_is_the_motion(load(*flags.split(), imu=imu, reference=reference))


BY_NUMBER = ["--imu-columns", "1", "2", "3", "4", "--reference-columns", "1", "2", "3", "4", "5"]


@pytest.mark.parametrize("above", ["", "# ground truth trajectory\n# timestamp tx ty tz qx qy qz qw\n"])
def test_a_tum_trajectory_by_column_numbers(load, above):
    text = reference_csv("", values=np.c_[GYRO, np.roll(ATTITUDES, -1, axis=1)]).lstrip().replace(",", " ")
    assert "--reference-columns TIME W X Y Z, all as names or all as numbers from 1" in refusal(load, reference=text)
    assert_is_the_motion(load("--reference-columns", 1, 8, 5, 6, 7, reference=above + text))


@pytest.mark.parametrize("way", [way for way in SAVED if not re.search("columns|scalar last|units", way)])
@pytest.mark.parametrize("header", [False, True])
def test_any_way_of_saving_by_column_numbers(load, way, header):
    imu, reference = (text if header else text.split("\n", 1)[1] for text in (imu_csv(), reference_csv()))
    assert_is_the_motion(load(*BY_NUMBER, imu=SAVED[way](imu), reference=SAVED[way](reference)))


@pytest.mark.parametrize(
    ("header", "flags"),
    [
        ("time,gx,gy,gz\nms,deg/s,deg/s,deg/s", []),
        ("time,gx,gy,gz\n[ms],[°/s],[°/s],[°/s]", BY_NUMBER),
        ("Clock,Sensor,,\nms,X (deg/s),Y (deg/s),Z (deg/s)", BY_NUMBER),
        ("Clock,Sensor,,\n,X,Y,Z", [*BY_NUMBER, "--imu-time-unit", "ms", "--gyro-unit", "deg/s"]),
    ],
)
def test_a_header_of_two_rows(load, header, flags):
    assert_is_the_motion(load(*flags, imu=imu_csv(header, 10 * np.arange(60), np.degrees(GYRO))))


def test_a_file_with_no_header_may_start_with_lost_tracking(load):
    reference = with_row(reference_csv().split("\n", 1)[1], 1, "0.0,,,,")
    assert_array_equal(load(*BY_NUMBER, reference=reference).attitudes, [[np.nan] * 4, *ATTITUDES[1:]])


@pytest.mark.parametrize(
    ("columns", "first", "expected"),
    [
        ("1 2 3 4", "oops,1,2,3", "row 1, column '1': 'oops' is not a number"),
        ("1 2 3 4", "0,1_0,2,3", "row 1, column '2': '1_0' is not a number"),
        ("0 1 2 3", "0,1,2,3", "numbers from 1"),
        ("1 2 3 3", "0,1,2,3", "given twice"),
        ("1 2 3 5", "0,1,2,3", "no row has numbers in columns [1, 2, 3, 5]"),
    ],
)
def test_bad_column_numbers_and_a_bad_first_row(load, columns, first, expected):
    text = with_row(imu_csv().split("\n", 1)[1], 1, first)
    assert expected in refusal(load, "--imu-columns", *columns.split(), imu=text)


@pytest.mark.parametrize("times", [1 + (np.arange(60) == row) for row in (0, 24, 59)] + [3])
def test_repeated_rows_are_read_once(load, times):
    rows = np.arange(60).repeat(times)
    imu, reference = csv(PLAIN[0], TIMES[rows], GYRO[rows]), csv(PLAIN[1], TIMES[rows], ATTITUDES[rows])
    assert_is_the_motion(load(imu=imu, reference=reference))


def test_a_repeated_stamp_keeps_its_first_whole_sample(load):
    imu = imu_csv().replace("\n0.31,", "\n0.3,9,9,9\n0.31,")
    reference = reference_csv().replace("\n0.3,", "\n0.3,,,,\n0.3,").replace("\n0.41,", "\n0.4,0,1,0,0\n0.41,")
    assert_is_the_motion(load(imu=imu, reference=reference))


COUNTS = np.arange(60)
RATE = "--sample-rate", 100


def counted(label, counts, rows=slice(None)):
    """Return both files with another time column, or with none if `label` is None."""
    files = {
        "imu": csv(PLAIN[0].replace("t_s", label or ""), counts[rows], GYRO[rows]),
        "reference": csv(PLAIN[1].replace("t_s", label or ""), counts[rows], ATTITUDES[rows]),
    }
    return files if label else {name: each_row(lambda row: row[1:])(text) for name, text in files.items()}


@pytest.mark.parametrize(
    ("label", "counts"),
    [
        ("Counter", 2552 + COUNTS),
        ("PacketCounter", (65500 + COUNTS) % 2**16),
        ("Frame", (250 + COUNTS) % 2**8),
        ("Sample number", 7 + 4 * COUNTS),
        ("Time (samples)", COUNTS),
        ("time", 1 + COUNTS),
        (None, COUNTS),
    ],
)
def test_a_counter_or_no_time_is_read_with_the_sample_rate(load, label, counts):
    files = counted(label, counts)
    assert "--sample-rate HZ" in refusal(load, **files)
    assert_is_the_motion(load(*RATE, **files))
    for name in files:  # Beside a file with stamps, it starts when that one does.
        assert_is_the_motion(load(*RATE, **{name: files[name]}))


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("label", ["Counter", None])
def test_any_way_of_saving_without_stamps(load, way, label):
    files = {name: SAVED[way](text) for name, text in counted(label, 2552 + COUNTS).items()}
    assert_is_the_motion(load(*RATE, **files))


def test_a_counter_shows_lost_samples_and_a_late_start(load):
    rows = np.r_[5:20, 30:60]
    files = counted("Counter", COUNTS) | {"reference": counted("Counter", COUNTS, rows)["reference"]}
    assert_allclose(load(*RATE, **files).reference_times, TIMES[rows], rtol=1e-15)


def test_stamps_come_before_a_counter(load):
    assert_is_the_motion(load(imu=imu_csv("t,gx,gy,gz,counter", values=np.c_[GYRO, COUNTS])))
    assert_is_the_motion(load("--imu-time-unit", "ms", imu=imu_csv("counter,gx,gy,gz", 10 * COUNTS)))


def test_a_dash_stands_for_no_time_column(load):
    bare = counted(None, COUNTS)["imu"].split("\n", 1)[1]
    assert_is_the_motion(load(*RATE, "--imu-columns", "-", 1, 2, 3, imu=bare))
    rounded = imu_csv(stamps=TIMES.round(1))
    assert_is_the_motion(load(*RATE, "--imu-columns", "-", "gyr_x", "gyr_y", "gyr_z", imu=rounded))


def test_without_a_time_column_a_lost_row_keeps_its_place(load):
    files = counted(None, COUNTS)
    recording = load(*RATE, reference=with_row(files["reference"], 2, "nan,nan,nan,nan"))
    assert_array_equal(recording.attitudes, [[np.nan] * 4, *ATTITUDES[1:]])
    assert "row 40 is empty" in refusal(load, *RATE, reference=with_row(files["reference"], 40, ",,,"))


def test_a_doubtful_counter_or_sample_rate_is_refused(load, capsys):
    assert "row 42: the stamp is out of order" in refusal(load, *RATE, **counted("Counter", COUNTS % 40))
    assert "--sample-rate, and" in refusal(load, "--sample-rate", 10, **counted("Counter", COUNTS))
    assert "the stamps give 100 and 100 Hz, not 50" in refusal(load, "--sample-rate", 50)
    for rate in 0, -50, "nan", "inf", "50Hz":
        with pytest.raises(SystemExit):
            parse("--sample-rate", rate)
        assert "is not a positive number" in capsys.readouterr().err


def test_a_recording_at_rest_is_read(load):
    gyro = np.full((60, 3), 0.08)
    recording = load(imu=imu_csv(values=gyro), reference=reference_csv(values=turning(0 * TIMES)))
    assert_array_equal(recording.gyro, gyro)


def test_flags_name_columns_and_units(load):
    files = {
        "imu": imu_csv("tick,a,b,c", 10 * np.arange(60), np.degrees(GYRO)),
        "reference": reference_csv("tick,q0,q1,q2,q3", 10_000 * np.arange(60), np.roll(ATTITUDES, -1, axis=1)),
    }
    imu = "--imu-columns tick a b c --imu-time-unit ms --gyro-unit deg/s"
    reference = "--reference-columns tick q3 q0 q1 q2 --reference-time-unit us"
    assert_is_the_motion(load(*imu.split(), *reference.split(), **files))


@pytest.mark.parametrize("header", ["t [µs],wx [°/s],wy [°/s],wz [°/s]", "time_us,gx_dps,gy_deg_s,gz (deg/sec)"])
def test_units_in_the_header_are_honoured(load, header):
    assert_is_the_motion(load(imu=imu_csv(header, 10_000 * np.arange(60), np.degrees(GYRO))))


@pytest.mark.parametrize(
    ("label", "name", "size"),
    [
        ("gyro_rad[{}]", "gyro_rad[{}]", 1),
        ("Gyro ({})", "gyro({})", 1),
        ("gyro[{}] [deg/s]", "gyro[{}]", np.pi / 180),
        ("gyro (deg/s) [{}]", "gyro[{}]", np.pi / 180),
        ("gyro_dps[{}]", "gyro_dps[{}]", np.pi / 180),
    ],
)
def test_a_number_in_brackets_is_no_unit(load, label, name, size):
    imu = imu_csv(",".join(["timestamp", *map(label.format, range(3))]), values=GYRO / size)
    assert_is_the_motion(load("--imu-columns", "timestamp", *map(name.format, range(3)), imu=imu))
    assert_is_the_motion(load(*BY_NUMBER, imu=imu))


def test_a_quaternion_may_have_an_index_or_the_unit_one(load):
    assert_is_the_motion(load(reference=reference_csv("t,qw [1],qx [1],qy [1],qz [1]")))
    indexed = reference_csv("t,q[0],q[1],q[2],q[3]")
    assert_is_the_motion(load("--reference-columns", "t", "q[0]", "q[1]", "q[2]", "q[3]", reference=indexed))
    assert "give --reference-columns" in refusal(load, reference=indexed)


def test_one_sure_decimal_comma_settles_those_that_could_be_thousands(load):
    assert_array_equal(
        load(imu=european(imu_csv(stamps=[f"{t:.3f}" for t in TIMES], values=[["1.125", "0", "0"]] * 60))).gyro,
        [[1.125, 0, 0]] * 60,
    )


def test_world_to_body_quaternions_are_inverted(load):
    inverses = Rotation.from_quat(ATTITUDES, scalar_first=True).inv().as_quat(scalar_first=True)
    together = load("--world-to-body", reference=reference_csv(values=inverses)).attitudes
    _, alone = recordings.load_reference(parse("--reference", "ref.csv", "--world-to-body", imu=False))
    for attitudes in together, alone:
        assert_allclose(np.abs(np.vecdot(attitudes, ATTITUDES)), 1, rtol=1e-14)


def test_no_digit_of_a_stamp_is_lost(load):
    ns = np.arange(60) * 10_000_001
    seconds = [f"{stamp // 10**9}.{stamp % 10**9:09}" for stamp in EPOCH + ns - 3]
    recording = load(imu=imu_csv(EUROC[0], EPOCH + ns), reference=reference_csv(stamps=seconds))
    assert_array_equal(recording.imu_times, ns / 1e9)
    assert_array_equal(recording.reference_times, (ns - 3) / 1e9)


@pytest.mark.parametrize("missing", ["nan", "NaN", "", "NA"])
def test_sign_flips_and_lost_attitudes_are_kept(load, missing):
    attitudes = ATTITUDES * np.where(np.arange(60) % 3, 1, -1)[:, None]
    attitudes[20:30] = np.nan
    recording = load(reference=reference_csv(values=attitudes).replace("nan", missing))
    assert_array_equal(recording.attitudes, attitudes)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("0.38,1,2", "row 40 is cut short of 4 cells; complete"),
        ("0.38,1,2,3,4", "row 40 has more cells than the header; remove"),
        ("0,38,0,5,0,7,1,5", "row 40 has more cells than the header; remove"),
        ('0.38,"0,5",2,3', "row 40, column 'gyr_x': '0,5' has a comma that is not the file's decimal mark"),
        ("0.38,1,oops,3", "row 40, column 'gyr_y': 'oops' is not a number; correct"),
        ("0.38,1,2,inf", "row 40, column 'gyr_z': 'inf' is not finite; correct"),
        ("0.38,1,nan,3", "row 40: column 'gyr_y' has no rate; fill"),
        (",1,2,3", "row 40, column 't_s': '' is not a stamp; fill"),
        ("0.1,1,2,3", "row 40: the stamp is out of order; sort"),
        ("0.38,1_0,2,3", "row 40, column 'gyr_x': '1_0' is not a number; correct"),
        ("0.3_8,1,2,3", "row 40, column 't_s': '0.3_8' is not a number; correct"),
        ('0.38,"1,2,3', "row 40 has an unmatched quote; close"),
        (PLAIN[0], "row 40, column 't_s': 't_s' is not a number; correct"),
    ],
)
def test_a_bad_row_is_named(load, row, expected):
    text = with_row(imu_csv(), 40, row)
    assert refusal(load, imu=text).startswith(f"error: imu.csv: {expected}")
    titled = "A title\n\n" + text.replace("\n", "\n\n", 1)
    assert expected.replace("40", "43") in refusal(load, imu=titled)


@pytest.mark.parametrize("row", ["0.38,0,0,0,0", "0.38,1,1,1,1", "0.38,1,0,,"])
def test_a_row_that_is_no_attitude_is_named(load, row):
    message = refusal(load, reference=with_row(reference_csv(), 40, row))
    assert "ref.csv: row 40: ['qw', 'qx', 'qy', 'qz'] is not a unit quaternion; correct" in message


BAD_IMU = {
    "row 2, column 't_s': '1,000' has a decimal comma or a thousands separator": european(
        imu_csv(stamps=[f"{1 + t:.3f}" for t in TIMES], values=np.ones((60, 3), int))
    ),
    "row 2, column 't_s': '1,000' has a comma that is not the file's decimal mark": csv(
        PLAIN[0], [f'"{1000 + 10 * i:,}"' for i in range(60)], GYRO
    ),
    "row 3, column 'gyr_x': '1.234' has a point among": with_row(european(imu_csv()), 3, "0,01;1.234;0,5;0,5"),
    "row 40, column 'gyr_x': '1.234' has a point among": with_row(european(imu_csv()), 40, "0,38;1.234;1.5;1.5"),
    "row 40, column 'gyr_y': '1,2,3' has a comma": with_row(european(imu_csv()), 40, "0,38;0,5;1,2,3;0,5"),
    "row 2 has more cells than the header; remove them, or if the numbers have decimal commas": imu_csv().replace(
        ".", ","
    ),
    "no row names the columns": imu_csv(""),
    "save it as UTF-8": imu_csv().encode("utf-16"),
    "row 1 holds samples above the header": with_row(imu_csv("-1,0,0,0"), 9, PLAIN[0]),
    "fewer than two rows": PLAIN[0],
    "with different stamps": imu_csv(stamps=[0, 0], values=GYRO[[0, 0]]),
    "row 3: this and 29 more rows repeat a stamp with other values": imu_csv(stamps=TIMES[::2].repeat(2)),
    "no column for 'gyro z'": imu_csv("t,gx,gy,other"),
    "several columns for 'gyro x'": imu_csv("t,gyr_x,gyr_y,gyr_z,gyr_x", values=np.c_[GYRO, TIMES]),
    "unknown unit; give --gyro-unit": imu_csv("t,gx [rpm],gy [rpm],gz [rpm]"),
    "unknown unit; give --imu-time-unit": imu_csv("t [µs],gx,gy,gz").encode("latin-1"),
    "differ in their unit": imu_csv("t,gx [deg/s],gy,gz"),
    "unlikely 10 s between rows; give its unit with --imu-time-unit": imu_csv(stamps=1000 * TIMES),
    "unlikely 1e-05 s between rows": imu_csv(EUROC[0], 1e6 * TIMES),
    "don't overlap in time": imu_csv(stamps=TIMES + 100),
    "look like degrees per second, so give --gyro-unit deg/s": imu_csv(values=np.degrees(GYRO)),
    "check --gyro-unit": imu_csv("t,gx_dps,gy_dps,gz_dps"),
}


@pytest.mark.parametrize("expected", BAD_IMU)
def test_a_doubtful_file_is_refused(load, expected):
    message = refusal(load, imu=BAD_IMU[expected])
    assert message.startswith("error: imu.csv")
    assert expected in message


BAD_REFERENCE = {
    "give --reference-columns TIME W X Y Z": reference_csv("t,q0,q1,q2,q3"),
    "fewer than two rows have an attitude": reference_csv(values=ATTITUDES * np.nan),
    "give its unit with --reference-time-unit": reference_csv("t,qw,qx,qy,qz", 1000 * TIMES),
    "check --gyro-unit, --imu-time-unit and --reference-time-unit": reference_csv(stamps=10 * TIMES),
}


@pytest.mark.parametrize("expected", BAD_REFERENCE)
def test_a_doubtful_reference_is_refused(load, expected):
    message = refusal(load, reference=BAD_REFERENCE[expected])
    assert "ref.csv: " in message
    assert expected in message


def test_bias_noise_and_long_rests_are_not_mistaken_for_a_unit(load, monkeypatch):
    monkeypatch.setattr(table, "BLOCK_ROWS", 2000)
    times = np.arange(2000) / 50
    speed = np.where(abs(times - 20) < 1, 0.4, 0)
    gyro = np.outer(speed, AXIS) + 0.08
    angles = np.cumsum(speed) / 50 + np.random.default_rng(0).normal(0, 5e-4, 2000)
    reference = reference_csv(stamps=times + 0.3, values=turning(angles))
    assert_array_equal(load(imu=imu_csv(stamps=times, values=gyro), reference=reference).gyro, gyro)
    in_degrees = imu_csv(stamps=times, values=np.degrees(gyro))
    assert "--gyro-unit deg/s" in refusal(load, imu=in_degrees, reference=reference)


def test_the_files_come_as_a_pair():
    assert recordings.load(parse()) is None
    for flag in "--imu", "--reference":
        assert "give both files" in refusal(recordings.load, parse(flag, "log.csv"))


def test_a_reference_alone_starts_at_zero(tmp_path):
    path = tmp_path / "ref.csv"
    path.write_text(reference_csv(EUROC[1], EPOCH + 10**9 * np.arange(60)))
    times, attitudes = recordings.load_reference(parse("--reference", path, imu=False))
    assert_array_equal(times, np.arange(60))
    assert_array_equal(attitudes, ATTITUDES)
    assert "give --reference" in refusal(recordings.load_reference, parse())


def test_paths_that_are_no_recording(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(table.MAX_BYTES + 1)
    for name, expected in (
        ("huge.csv", "over the limit"),
        ("absent.csv", "No such file"),
        ("", "not a regular"),
    ):
        assert expected in refusal(recordings.load_reference, parse("--reference", tmp_path / name))


@pytest.mark.skipif(not SHARED.is_dir(), reason="the real recordings are not part of the project")
@pytest.mark.parametrize(
    ("name", "rows", "seconds", "peak"),
    [("broad_07_fast_rotation", (12857, 12857), 45, 24.5), ("tumvi_room4", (11963, 7125), 60, 4.5)],
)
def test_real_recordings(name, rows, seconds, peak):
    args = parse("--imu", SHARED / name / "imu.csv", "--reference", SHARED / name / "reference.csv")
    recording = recordings.load(args)
    assert (len(recording.gyro), len(recording.attitudes)) == rows
    assert recording.imu_times[-1] == pytest.approx(seconds, abs=0.01)
    assert np.linalg.norm(recording.gyro, axis=1).max() == pytest.approx(peak, abs=0.05)
