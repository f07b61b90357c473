"""Checks for the lesson on cross-scale self-similarity."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...imaging.arrays import Array
from ...imaging.resampling import resize
from ..feedback import compare, self_check

_NEIGHBOURS = np.indices((3, 3)).reshape(2, -1).T - 1


@self_check
def best_match(answer: Callable) -> str:
    """``answer(patch, low_band, centre, window)`` is the centre of the nearest patch in L1."""
    rng = np.random.default_rng(0)
    centre = np.array([11, 14])
    # Planted matches first, since they tell a slip of position from a wrong distance.
    for window, planted in [(7, (1, -2)), (7, (3, 3)), (7, (-3, -3)), *[(5, None), (9, None)] * 8]:
        low_band, patch, reach = rng.random((24, 30)), rng.random((3, 3)), window // 2
        patches = sliding_window_view(low_band, (3, 3))
        if planted:
            patch = patches[tuple(centre + planted - 1)].copy()
        top, left = corner = centre - reach
        difference = patches[top - 1 : top - 1 + window, left - 1 : left - 1 + window] - patch

        def least(cost: Array, corner: Array = corner) -> Array:
            total = cost.sum(axis=(2, 3))
            return corner + np.unravel_index(total.argmin(), total.shape)

        right = least(abs(difference))
        mistakes = {
            "Rows and columns are swapped.": right[::-1],
            "That is the patch's top left corner; give its centre.": right - 1,
            "The candidates are centred one pixel too far down and right.": right + 1,
            "That is measured from the window's centre; give a position in the image.": right - centre,
            "That is measured from the window's corner; give a position in the image.": right - corner,
            "The window's last row and column are not searched.": least(abs(difference[:-1, :-1])),
            "The paper sums absolute differences, not squared ones.": least(difference**2),
            "Differences of opposite sign cancel: sum their absolute values.": least(difference),
            "Differences of opposite sign cancel: take absolute values first.": least(-difference),
            "Take the absolute values before the sum, not after it.": least(
                abs(difference.sum(axis=(2, 3), keepdims=True))
            ),
            "That is the worst match.": least(-abs(difference)),
        }
        call = f"best_match(patch, low_band, (11, 14), {window})"
        compare(answer(patch, low_band, (11, 14), window), right, call, mistakes)
    return "The method does this for every pixel, filter and step, which is why lesson 8 is about speed."


@self_check
def high_band_at(answer: Callable) -> str:
    """``answer(high_band, matches, row, col)`` averages the nine examples that overlap at a pixel."""
    rng = np.random.default_rng(0)
    high_band, matches = rng.normal(size=(10, 12)), rng.integers(1, 9, (15, 18, 2))
    for pixel in ((4, 9), (11, 2)):
        theirs, own = matches[*(pixel + _NEIGHBOURS).T], matches[pixel]
        right = high_band[*(theirs - _NEIGHBOURS).T].mean()
        mistakes = {
            "The offset has the wrong sign: you lie above the neighbour who is below you.": high_band[
                *(theirs + _NEIGHBOURS).T
            ].mean(),
            "Those are the examples' centres. Take from each the pixel that lands here.": high_band[
                *theirs.T
            ].mean(),
            "The offset's rows and columns are swapped.": high_band[
                *(theirs - _NEIGHBOURS[:, ::-1]).T
            ].mean(),
            "That is one example. The eight neighbours' patches cover this pixel too.": high_band[*own],
            "That blurs this pixel's own example. Use each neighbour's match.": high_band[
                *(own + _NEIGHBOURS).T
            ].mean(),
            "The examples are summed; they should be averaged.": 9 * right,
        }
        call = f"high_band_at(high_band, matches, {pixel[0]}, {pixel[1]})"
        compare(answer(high_band, matches, *pixel), right, call, mistakes)
    return "Each pixel gathers its own nine values, so all pixels can be done at once."


@self_check
def back_project(answer: Callable) -> str:
    """``answer(estimate, observed, iterations)`` repeats Eq. 3 of the upscaler's paper."""
    rng = np.random.default_rng(0)
    estimate, observed = rng.random((12, 16)), rng.random((6, 8))

    def correction(image: Array) -> Array:
        return resize(observed - resize(image, observed.shape), image.shape)

    images, first = [estimate], correction(estimate)
    for iterations in (1, 2, 3):
        images.append(images[-1] + correction(images[-1]))
        mistakes = {
            "The correction has the wrong sign: add what is observed and not yet explained.": estimate
            - first,
            "That is the correction alone: add it to the estimate.": first,
            "It takes one iteration too few.": images[-2],
            "The residual must be computed again in each iteration.": estimate + iterations * first,
        }
        call = f"back_project(estimate, observed, {iterations})"
        compare(answer(estimate.copy(), observed, iterations), images[-1], call, mistakes)
    return "It will improve almost any enlargement of a clean image."
