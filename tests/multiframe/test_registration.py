import numpy as np
import pytest

import srlab
from srlab.multiframe.motion import Motion


@pytest.mark.parametrize(
    ("shape", "scale", "drift"), [((41, 47), 3, 1), ((53, 59), 2, 13), ((101, 97), 2, 24), ((37, 31), 4, 7)]
)
def test_planted_shifts_are_recovered_with_their_sign(camera_burst, shape, scale, drift):
    burst = camera_burst(scale=scale, shape=shape, drift=drift, snr_db=30)
    assert np.sqrt(np.mean((srlab.register(burst.frames) - burst.shifts) ** 2)) < 0.015


def test_exposure_hot_pixels_and_nan_do_not_move_the_shifts(burst):
    rng = np.random.default_rng(0)
    frames = burst.frames * rng.uniform(0.5, 2, (10, 1, 1)) + rng.uniform(-0.2, 0.2, (10, 1, 1))
    frames[rng.random(frames.shape) < 0.002] = 500
    frames[rng.random(frames.shape) < 0.02] = np.nan
    assert abs(srlab.register(frames) - burst.shifts).max() < 0.06


def test_featureless_frames_get_no_shift():
    assert not srlab.register(np.random.default_rng(0).normal(size=(4, 60, 60))).any()
    assert not srlab.register(np.ones((3, 20, 20))).any()


def test_inverse_and_change_of_reference_agree_with_moving_points():
    rng = np.random.default_rng(0)
    shift, twist, shear, points = rng.normal(size=(4, 3)) + 1j * rng.normal(size=(4, 3))
    motion = Motion(shift, twist / 10, shear / 10)
    for frame, moved in enumerate(motion.to_reference(points)):
        np.testing.assert_allclose(motion.inverse().to_reference(moved)[frame], points)
        np.testing.assert_allclose(
            motion.relative_to(1).to_reference(points)[frame], motion.inverse().to_reference(moved)[1]
        )
