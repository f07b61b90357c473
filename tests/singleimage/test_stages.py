"""The NumPy stages against the paper's formulas and against plain loops."""

import math

import numpy as np
import pytest

import srlab
from srlab.singleimage import (
    average_examples,
    back_project,
    default_steps,
    match_patches,
    raised_cosine,
    reference,
    split_bands,
)


def around(image, row, col, side=3):
    rows, cols = (np.arange(centre - side // 2, centre + side // 2 + 1) for centre in (row, col))
    return image[np.ix_(rows.clip(0, image.shape[0] - 1), cols.clip(0, image.shape[1] - 1))]


@pytest.fixture
def bands():
    return split_bands(np.random.default_rng(0).random((6, 10)), 1.5, 0.25)


def test_the_filter_is_eq_1_and_has_no_holes():
    t, scale, rolloff = np.linspace(0.1, 9, 50), 1.5, 0.4
    u = t / scale
    printed = np.sinc(u) * np.cos(np.pi * rolloff * u) / (1 - 4 * rolloff**2 * u**2)
    assert np.allclose(raised_cosine(t, scale, rolloff), printed)
    assert raised_cosine(scale / 0.8, scale, rolloff) == pytest.approx(np.pi / 4 * np.sinc(1 / 0.8))


@pytest.mark.parametrize(("cycles_per_pixel", "kept"), [(0.15, 1), (1 / 3, 0.5), (0.48, 0)])
def test_the_low_band_ends_at_one_over_the_scale(cycles_per_pixel, kept):
    wave = np.tile(np.cos(2 * np.pi * cycles_per_pixel * np.arange(100)), (4, 1))
    assert np.allclose(split_bands(wave, 1.5, 0.4).low[:, 20:80], kept * wave[:, 20:80], atol=0.01)


@pytest.mark.parametrize(("patch", "window"), [(1, 3), (3, 5), (5, 3)])
def test_the_search_finds_the_least_distance_in_the_window(bands, patch, window):
    matches = match_patches(bands.enlarged, bands.low, patch=patch, window=window)
    for row, col in np.ndindex(bands.enlarged.shape):
        target = around(bands.enlarged, row, col, patch)
        top, left = (int((index + 0.5) / 1.5) - window // 2 for index in (row, col))
        costs = [
            abs(target - around(bands.low, top + i, left + j, patch)).sum()
            for i, j in np.ndindex(window, window)
        ]
        found = around(bands.low, matches.rows[row, col], matches.cols[row, col], patch)
        assert matches.cost[row, col] == pytest.approx(min(costs))
        assert abs(target - found).sum() == pytest.approx(min(costs))


def test_examples_are_averaged_and_judged_by_eq_2(bands):
    matches = match_patches(bands.enlarged, bands.low, window=3)
    examples = {at: around(bands.high, matches.rows[at], matches.cols[at]) for at in np.ndindex(9, 15)}
    pasted = np.zeros((11, 17))
    for (row, col), example in examples.items():
        pasted[row : row + 3, col : col + 3] += example / 9
    averaged = average_examples(bands.high, matches)
    assert np.allclose(averaged[1:-1, 1:-1], pasted[2:-2, 2:-2])

    cost = reference.filter_cost(bands.high, matches, averaged, 0.7, 3)
    for at, example in examples.items():
        assert cost[at] == pytest.approx(
            0.7 * matches.cost[at] + 0.3 * abs(around(averaged, *at) - example).sum()
        )


def test_back_projection_is_eq_3_and_one_pass_gives_its_limit():
    rng = np.random.default_rng(1)
    observed, start = rng.random((9, 11)), rng.random((18, 25))
    estimate = start
    for iterations in range(1, 61):
        estimate = estimate + srlab.resize(observed - srlab.resize(estimate, (9, 11)), (18, 25))
        if iterations == 5:
            assert np.allclose(back_project(start, observed), estimate, atol=1e-5)
    assert np.allclose(back_project(start, observed, iterations=math.inf), estimate, atol=1e-3)


def test_the_refinement_is_non_local_means():
    plane = np.random.default_rng(2).random((5, 7))
    refined = reference.refine(plane, 0.2, 5)
    for row, col in np.ndindex(plane.shape):
        distances = [
            abs(around(plane, row, col) - around(plane, row + i - 2, col + j - 2)).mean()
            for i, j in np.ndindex(5, 5)
        ]
        weights = (1 + (np.array(distances) / 0.2) ** 2) ** -3
        assert refined[row, col] == pytest.approx(
            np.average(around(plane, row, col, 5).ravel(), weights=weights)
        )


@pytest.mark.parametrize("scale", [1.01, 1.5, 1.7, 2, 3, 4, 8])
def test_default_steps_are_small_and_reach_the_scale(scale):
    steps = default_steps(scale)
    assert math.prod(steps) == pytest.approx(scale)
    assert 1 < min(steps) <= max(steps) < 1.7
