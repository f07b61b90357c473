"""Tells the user what was unusual about the frames, and what was done about it."""

import numpy as np

from ...imaging.arrays import Array
from ..arguments import Request
from .mosaic import POOR, Whole
from .preparation import Plan

_MOST_NAMED = 12


def notes(plan: Plan, whole: Whole, request: Request) -> tuple[str, ...]:
    index, reference = np.arange(len(whole.weights)), plan.alignment.reference
    judged = np.isin(index, plan.used) & (not whole.anchored)
    poor = judged & (whole.weights < POOR * np.median(whole.weights[plan.used]))
    findings = {
        "Left out, having no usable pixel": plan.empty,
        "Left out, showing something else": ~plan.alignment.related & ~plan.empty,
        "Left out, repeating another frame": plan.originals != index,
        "Given little weight, being blurred, noisy or unlike the rest": poor,
        "Partly left out, where something passes or changes": judged & ~poor & (whole.trusted < 0.97),
    }
    said = [f"{finding}: {_named(frames)}." for finding, frames in findings.items() if frames.any()]
    if request.shifts is None and reference != request.reference:
        said.append(
            f"The result covers the field of frame {reference}, in place of frame {request.reference}."
        )
    if whole.anchored:
        where = "these frames" if whole.anchored == 1 else f"{whole.anchored:.0%} of the field"
        said.append(
            f"No global motion fits {where}: the result falls back on frame {reference} "
            "wherever the others differ from it."
        )
    elif whole.motion.twist[plan.used].any():
        turn, zoom = (abs(x[plan.used]).max() for x in (whole.motion.degrees, whole.motion.zooms - 1))
        said.append(f"Rotation of up to {turn:.2f}° and zoom of up to {zoom:.2%} were modelled.")
    unseen = np.mean(whole.precision[..., 0] == 0)
    if unseen > 0.001:
        said.append(f"No frame saw {unseen:.1%} of the field, which is filled in from its surroundings.")
    if request.shifts is not None and (plan.alignment.loose or np.mean(plan.alignment.related) < 0.8):
        said.insert(0, "The given shifts fit the frames badly: check their sign, and that rows come first.")
    if plan.likelier_blur is not None:
        said.append(
            "The given psf does not fit the frames, so expect ringing: their blur is more like "
            f"gaussian:{plan.likelier_blur:.2f}."
        )
    elif plan.blurs[0] > 0.3:
        said.append("The frames are blurred beyond their pixels' size; a psf of 'estimate' would undo that.")
    return tuple(said)


def _named(chosen: Array) -> str:
    frames = np.flatnonzero(chosen)
    more = f" and {len(frames) - _MOST_NAMED} more" if len(frames) > _MOST_NAMED else ""
    return f"frame{'s' * (len(frames) > 1)} {', '.join(map(str, frames[:_MOST_NAMED]))}{more}"
