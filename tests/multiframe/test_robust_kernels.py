"""The solver's operators against `Sensor` and dense algebra, and each kernel against its twin."""

import numpy as np
import pytest

from srlab.multiframe import Sensor
from srlab.multiframe.blur import optics_kernel
from srlab.multiframe.motion import Motion
from srlab.multiframe.robust.grid import Grid
from srlab.multiframe.robust.system import System
from srlab.opencl import open_device

FIELD = (13, 19)


def placed_system(device, scale, psf=None, warp=0.0):
    rng = np.random.default_rng(scale)
    shift, twist, shear = rng.uniform(-1.5, 1.5, (3, 5)) + 1j * rng.uniform(-1.5, 1.5, (3, 5))
    motion, grid = (
        Motion(shift, warp * twist, warp * shear),
        Grid.covering(FIELD, scale, optics_kernel(psf, scale)),
    )
    image = rng.normal(size=grid.field).cumsum(axis=0).cumsum(axis=1) / 20
    system = System(grid, image, FIELD, device)
    system.place(motion)
    return system, image, motion


@pytest.mark.parametrize("scale", [2, 3, 8])
@pytest.mark.parametrize("psf", [None, 0.3, np.eye(4, 3) + 0.1], ids=["box", "gaussian", "array"])
def test_the_solvers_sensor_is_the_public_one(backend, scale, psf):
    system, image, motion = placed_system(open_device(backend), scale, psf)
    inner = np.s_[:, 5:-5, 5:-5]
    expected = Sensor(FIELD, scale, motion.shifts, psf).forward(image)
    np.testing.assert_allclose(system.expose(system.plane)[inner], expected[inner], atol=2e-3)


@pytest.mark.parametrize(("scale", "psf", "warp"), [(2, None, 0), (3, "airy:0.5", 0.03), (5, None, 0.1)])
def test_each_stage_matches_its_twin(device, scale, psf, warp):
    stages = []
    for each in (None, device):
        system, _, _ = placed_system(each, scale, psf, warp)
        rng, seen = np.random.default_rng(0), system.grid.sees(system.placement, FIELD)
        exposed = system.expose(system.plane)
        frames = (seen * rng.normal(0, 0.1, seen.shape)).astype(np.float32) + exposed
        weights = (seen * rng.uniform(20, 100, seen.shape)).astype(np.float32)
        system.use_self_similar_prior(0.05, 1.0)
        links = system.kernels.download(system._links)
        assert system.solve(frames, weights, 1.0, 1e-7, lambda: None)
        stages.append((exposed * seen, links, system.coverage, system.plane))
    for twin, kernel in zip(*stages, strict=True):
        np.testing.assert_allclose(kernel, twin, atol=1e-3 * abs(twin).max())


def test_conjugate_gradients_reach_the_dense_solution(backend):
    grid, rng = Grid.covering((3, 4), 2, np.ones((1, 1))), np.random.default_rng(0)
    system = System(grid, rng.normal(size=grid.field), (3, 4), open_device(backend))
    system.place(Motion.from_shifts(rng.uniform(-0.5, 0.5, (3, 2))))
    system.use_edge_prior(0.5, 1.0)
    size = system.plane.size
    basis = np.eye(size, dtype=np.float32)[grid.active]
    sensor = np.array([system.expose(e.reshape(grid.shape)).ravel() for e in basis], float).T
    precision = 0.1 * np.eye(len(basis))
    for step, link in zip(*(system.kernels.download(x) for x in (system._steps, system._links)), strict=True):
        differences = np.eye(len(basis)) - np.eye(len(basis), k=step)
        precision += differences.T * link.ravel()[grid.active] @ differences
    frames, weights = (
        rng.normal(size=(3, 3, 4)).astype(np.float32),
        rng.uniform(1, 9, (3, 3, 4)).astype(np.float32),
    )
    expected = np.linalg.solve(
        precision + sensor.T * weights.ravel() @ sensor, sensor.T @ (weights * frames).ravel()
    )
    system.solve(frames, weights, 0.1, 1e-12, lambda: None)
    np.testing.assert_allclose(system.plane.ravel()[grid.active], expected, atol=1e-3)


@pytest.mark.parametrize("as_gpu", [False, True])
def test_kernels_have_no_races_or_stray_accesses(oclgrind, as_gpu):
    reports = oclgrind(f"""
        import numpy as np
        from srlab.multiframe.motion import Motion
        from srlab.multiframe.robust import grid, system
        from srlab.opencl import open_device

        device = open_device("opencl")
        device.is_cpu = not {as_gpu}
        system._MOST_STEPS = 1
        planes = []
        for each in (device, None):
            rng, plane = np.random.default_rng(0), grid.Grid.covering((3, 5), 2, np.ones((1, 1)))
            solver = system.System(plane, rng.random(plane.field), (3, 5), each)
            solver.place(Motion.similar(np.array([0.3 - 0.2j, 4 + 5j, -40]), np.array([0, 0.05j, 0])))
            weights = plane.sees(solver.placement, (3, 5)).astype(np.float32)
            solver.use_self_similar_prior(0.1, 1.0)
            solver.solve(solver.expose(solver.plane) + 1, weights, 0.0, 0.0, lambda: None)
            planes.append(solver.plane)
        np.testing.assert_allclose(*planes, atol=1e-4)
    """)
    assert reports == ""
