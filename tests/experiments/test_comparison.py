import importlib.util
import sys
from functools import partial

import numpy as np
import pytest
from scipy.sparse.linalg import lsqr

import srlab
from srlab.experiments import compare, comparison, method, protocol, summarise, variants, write_inputs

IMAGES = {name: srlab.samples.load(name, size=60) for name in ("camera", "astronaut")}
BURSTS = protocol("burst-matched", 2, count=6, snr_db=35)


def repeat(image, scale):
    return image.repeat(scale, axis=0).repeat(scale, axis=1)


def mean_psnr(*args, **kwargs):
    table = compare(IMAGES, *args, **kwargs)
    assert not table["error"].any()
    return table.groupby("method")["psnr"].mean()


@pytest.mark.parametrize("name", ["paper", "benchmark"])
def test_the_built_ins_rank_as_they_should(name):
    order = ["bilinear", "bicubic", "lanczos", "back-projection", "paper"]
    scores = mean_psnr(["nearest", *order, repeat], name)
    assert scores[order].is_monotonic_increasing
    assert scores["nearest"] == scores["repeat"] < scores["bicubic"]


@pytest.mark.parametrize("setting", [BURSTS, protocol("burst-mismatched", 2, count=6, snr_db=35)], ids=str)
def test_the_peers_are_aligned_and_converge(setting, needs):
    needs(importlib.util.find_spec("drizzle") and importlib.util.find_spec("pyproximal"), "the peers")
    scores = mean_psnr(["bicubic", "shift-and-add", "drizzle", "total-variation"], setting)
    assert scores["bicubic"] + 0.3 < scores["drizzle"] < scores["total-variation"] - 3
    assert scores["bicubic"] < scores["shift-and-add"] + 0.2


def test_the_robust_method_runs_blind_unless_it_is_named_otherwise():
    table = compare({"camera": IMAGES["camera"]}, ["shift-and-add", "robust", "robust-known-shifts"], BURSTS)
    assert table["told"].tolist() == ["shifts", "", "shifts"]
    assert table["psnr"][1:].min() > table["psnr"][0] + 3


def test_a_method_gets_what_it_asks_for_and_the_table_says_so():
    def least_squares(frames, scale, sensor):
        flat = lsqr(sensor.as_linear_operator(), frames.ravel(), iter_lim=15)[0]
        return flat.reshape(sensor.image_shape)

    def blind(frames, scale, shifts=None):
        assert shifts is None
        return repeat(frames[0], scale)

    table = compare(IMAGES, [least_squares, blind, repeat, "paper"], BURSTS)
    summary = summarise(table, "repeat").set_index("method")
    assert summary["told"].tolist() == ["sensor", "", "", "shifts"]
    assert summary["psnr_gain"]["blind"] == 0
    assert summary["psnr_gain"]["least_squares"] > 4


def test_seeds_reach_a_random_method():
    def noisy(image, scale, rng=None):
        return rng.normal(repeat(image, scale), 0.05)

    first, second = (compare(IMAGES, noisy, seeds=[3, 4])["psnr"] for _ in range(2))
    assert first.equals(second)
    assert first.nunique() == 4


def test_a_method_that_writes_to_its_input_spoils_nothing():
    def wiping(image, scale):
        result = repeat(image, scale)
        image[:] = 0
        return result

    assert mean_psnr([wiping, repeat]).nunique() == 1


def test_the_time_leaves_out_the_first_call_on_each_size(monkeypatch):
    clock, compiled = [0], set()

    def compiling(image, scale):
        clock[0] += 1 if image.shape in compiled else 100
        compiled.add(image.shape)
        return repeat(image, scale)

    monkeypatch.setattr(comparison.time, "perf_counter", lambda: clock[0])
    images = [np.eye(20), np.eye(20), np.eye(30)]
    assert compare(images, compiling, progress=False)["seconds"].tolist() == [1, 1, 1]
    assert clock == [203]


def test_the_row_names_the_device(device):
    table = compare(IMAGES, variants("fast", backend=["opencl", "numpy"]))
    assert table["settings"].tolist()[:2] == ["backend=opencl", "backend=numpy"]
    assert table["device"][0] == f"OpenCL on {device.name}" != table["device"][1]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda image, scale: image, "pixels"),
        (lambda image, scale: 255 * repeat(image, scale), "0..1"),
        (lambda image, scale: np.nan * repeat(image, scale), "finite"),
        (lambda image, scale: None, "None"),
        (lambda image, scale: sys.exit(3), "SystemExit"),
    ],
)
def test_a_wrong_result_fails_its_own_rows(wrong, message):
    with pytest.warns(UserWarning, match="2 of 4"):
        table = compare(IMAGES, {"wrong": wrong, "bicubic": "bicubic"})
    assert table["error"].str.contains(message).tolist() == [True, False] * 2


def test_a_store_follows_options_and_pixels(tmp_path):
    def run(image, iterations):
        chosen = method("back-projection", "same name", iterations=iterations)
        return compare({"same name": image}, chosen, store=tmp_path / "s").iloc[0]

    first = run(IMAGES["camera"], 1)
    assert run(IMAGES["camera"], 4)["psnr"] > first["psnr"] != run(IMAGES["astronaut"], 1)["psnr"]
    assert run(IMAGES["camera"], 1).equals(first)


@pytest.mark.parametrize("name", ["paper", "benchmark"])
def test_a_folder_of_outputs_scores_as_the_function_does(name, tmp_path):
    images = dict(zip(["a.png", "a_b.png"], IMAGES.values(), strict=True))
    (tmp_path / "out").mkdir()
    for path in write_inputs(tmp_path / "in", images, name):
        srlab.write_image(tmp_path / "out" / f"{path.stem}_x2.tif", repeat(srlab.read_image(path), 2))
    table = compare(images, [tmp_path / "out", repeat], name).set_index("method")
    assert table["psnr"]["out"].tolist() == table["psnr"]["repeat"].tolist()
    assert table["seconds"]["out"].isna().all()

    (tmp_path / "out" / "a_x2.tif").unlink()
    with pytest.warns(UserWarning, match="after a.png, but holds none"):
        compare(images, tmp_path / "out", name)


def test_a_saved_burst_is_the_one_that_is_scored(tmp_path):
    with np.load(write_inputs(tmp_path, IMAGES, BURSTS)[0]) as saved:
        assert np.array_equal(saved["frames"], BURSTS.degrade(IMAGES["camera"]).data)


def test_a_partial_shows_its_keywords():
    assert method(partial(srlab.upscale, window=5)).name == "upscale(window=5)"


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        (["bicubik"], "'bicubik'"),
        (["drizzle"], "needs a burst"),
        ([lambda frames, scale: 0], "needs a burst"),
        ([lambda image: 0], r"f\(data, scale\)"),
        ([method("back-projection", iteration=2)], "iteration"),
        (["no_such_module:f"], "no_such_module"),
        (["math:nothing"], "no function 'nothing'"),
        ([repeat, repeat], "Two methods"),
        ([], "empty"),
    ],
)
def test_a_bad_method_is_refused_before_any_work(methods, message, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    with pytest.raises(srlab.InputError, match=message):
        compare(IMAGES, methods)
