import math

import numpy as np
import pytest
from PIL import Image

import srlab
from srlab.experiments import compare, protocol


def keys(t):
    t = abs(t)
    return 1.5 * t**3 - 2.5 * t**2 + 1 if t < 1 else -0.5 * t**3 + 2.5 * t**2 - 4 * t + 2 if t < 2 else 0


def reduce_rows_by_definition(levels, scale):
    rows = []
    for row in range(len(levels) // scale):
        centre = (row + 0.5) * scale - 0.5
        near = range(math.floor(centre - 2 * scale), math.ceil(centre + 2 * scale) + 1)
        total = sum(
            keys((k - centre) / scale) / scale * levels[min(max(k, 0), len(levels) - 1)] for k in near
        )
        rows.append(np.floor(np.clip(total, 0, 255) + 0.5))
    return np.array(rows)


@pytest.mark.parametrize("scale", [2, 4])
def test_benchmark_reduces_rows_first_and_rounds_after_each_pass(scale):
    image = np.random.default_rng(0).integers(0, 256, (41, 51, 3), np.uint8)
    cropped = image[: 41 - 41 % scale, : 51 - 51 % scale].astype(float)
    expected = reduce_rows_by_definition(reduce_rows_by_definition(cropped, scale).swapaxes(0, 1), scale)
    found = protocol("benchmark", scale).degrade(image).data
    assert np.array_equal(np.rint(found * 255), expected.swapaxes(0, 1))


def test_benchmark_scores_studio_luma_without_the_border():
    setting = protocol("benchmark", 3)
    trial = setting.degrade(np.zeros((30, 33, 3)))
    estimate = np.ones((30, 33, 3))
    assert setting.score(estimate, trial)["psnr"] == pytest.approx(20 * np.log10(255 / 219))
    estimate[3:-3, 3:-3] = 0
    assert setting.score(estimate, trial)["psnr"] == np.inf
    estimate[3, 3] = 1
    assert np.isfinite(setting.score(estimate, trial)["psnr"])


def test_benchmark_takes_grey_files_as_they_are_and_refuses_grey_answers_to_colour():
    setting = protocol("benchmark")
    assert setting.score(np.ones((20, 20)), setting.degrade(np.zeros((20, 20))))["psnr"] == 0
    with pytest.raises(srlab.InputError, match="--grey"):
        setting.score(np.ones((20, 20)), setting.degrade(np.zeros((20, 20, 3))))
    assert np.allclose(protocol("benchmark", colour=False).degrade(np.zeros((20, 20, 3))).data, 16 / 255)


def test_paper_agrees_with_pillow():
    colour = srlab.samples.load("astronaut", size=101)
    truth = np.rint(255 * colour.astype(float) @ [0.299, 0.587, 0.114])[:100, :100]

    def resized(levels, side):
        picture = Image.fromarray(levels.astype(np.float32)).resize((side, side), Image.Resampling.BICUBIC)
        return np.rint(np.clip(picture, 0, 255))

    expected = 10 * np.log10(255**2 / np.mean((resized(resized(truth, 50), 100) - truth) ** 2))
    assert compare([colour], "bicubic")["psnr"].item() == pytest.approx(expected, abs=0.005)


def test_a_fractional_scale_keeps_the_field():
    trial = protocol("paper", 1.5).degrade(np.ones((32, 40)))
    assert (trial.truth.shape, trial.data.shape) == ((30, 39), (20, 26))


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("burst-periodic", 0, 1e-5), ("burst-matched", 0, 1e-5), ("burst-mismatched", 1e-3, 1e-2)],
)
def test_only_the_mismatched_burst_departs_from_the_sensor(name, low, high):
    trial = protocol(name, 2, count=4, snr_db=120).degrade(srlab.samples.load("camera", size=128))
    residual = (trial.sensor.forward(trial.truth) - trial.data)[:, 2:-2, 2:-2]
    assert low <= residual.std() < high  # a wrong sign or half a pixel would be far above


@pytest.mark.parametrize("setting", [{"blur": 0.5}, {"degrees": 3}])
def test_blur_and_rotation_change_the_frames_and_not_the_truth(setting):
    image = srlab.samples.load("camera", size=128)
    plain, harder = (protocol("burst-mismatched", snr_db=120, **x).degrade(image) for x in ({}, setting))
    assert np.array_equal(plain.truth, harder.truth)
    assert np.std(plain.data[1:] - harder.data[1:]) > 0.005


@pytest.mark.parametrize("name", ["burst-periodic", "burst-matched", "burst-mismatched"])
def test_a_burst_has_the_stated_noise_and_follows_its_seed(name):
    image = srlab.samples.load("camera", size=128)
    noisy, clean = (protocol(name, snr_db=snr).degrade(image, 5) for snr in (20, 200))
    assert np.var(noisy.data - clean.data) == pytest.approx(clean.data.var() / 100, rel=0.05)
    assert noisy.noise_variance == pytest.approx(clean.data.var() / 100)
    assert not np.allclose(noisy.data, protocol(name, snr_db=20).degrade(image, 6).data)


def test_the_label_has_every_setting():
    assert str(protocol("benchmark", 3.0, colour=False)) == "benchmark x3, colour=False"
    assert str(protocol("burst-mismatched", blur=0.4)) == "burst-mismatched x2, 8 frames, 30 dB, blur=0.4"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: protocol("set5"), "'set5'"),
        (lambda: protocol("paper", 1), "scale"),
        (lambda: protocol("paper", 2, count=4), "no setting 'count'"),
        (lambda: protocol("burst-matched", 2.5), "2.5"),
        (lambda: protocol().degrade(np.full((20, 20), 200.0)), "0..1"),
        (lambda: protocol().degrade(np.ones((8, 20))), "20 x 8"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(srlab.InputError, match=message):
        call()
