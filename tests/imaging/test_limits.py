import pytest

from srlab import InputError
from srlab.imaging import limits

MB = 10**6


@pytest.fixture
def container(tmp_path, monkeypatch):
    def make(membership, files):
        for name, content in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.delenv("MEM_LIMIT", raising=False)
    return make


def test_a_containers_limit_counts_and_its_file_cache_is_free(container):
    stat = f"anon 1\nactive_file {5 * MB}\ninactive_file {15 * MB}"
    container("0::/", {"memory.max": 100 * MB, "memory.current": 70 * MB, "memory.stat": stat})
    assert limits.available_memory() == 50 * MB
    limits.require_memory(49 * MB, "This", "do less")
    with pytest.raises(
        InputError, match=r"^This needs about 2\.5 GB of memory and 50 MB is available; do less\.$"
    ):
        limits.require_memory(2.5e9, "This", "do less")


def test_the_limit_of_an_enclosing_group_counts(container):
    step = {"job/step/memory.max": "max", "job/step/memory.current": MB}
    container("0::/job/step", {**step, "job/memory.max": 40 * MB, "job/memory.current": 10 * MB})
    assert limits.available_memory() == 30 * MB


def test_the_first_version_of_control_groups_counts(container):
    files = {"memory/memory.limit_in_bytes": 60 * MB, "memory/memory.usage_in_bytes": 20 * MB}
    container("3:cpu,cpuacct:/docker/a1\n2:memory:/docker/a1", files)
    assert limits.available_memory() == 40 * MB


def test_jupyterhubs_announced_limit_counts(container, monkeypatch):
    assert limits.available_memory() > 100 * MB
    monkeypatch.setenv("MEM_LIMIT", str(MB))
    assert limits.available_memory() == 0


def test_a_200_megapixel_photograph_is_within_the_limits_at_every_scale():
    limits.require_input_size((12240, 16320), "a.jpg")
    limits.require_result_size((12240, 16320), 8, "a.jpg")
    with pytest.raises(InputError, match=r"Scale 8 takes a\.jpg to 240000 x 160000 pixels.*smaller scale"):
        limits.require_result_size((20000, 30000), 8, "a.jpg")
