import re
from functools import partial

import pytest
from click.testing import CliRunner

import srlab
from srlab import experiments
from srlab.cli import main
from srlab.plots.style import Figure


@pytest.fixture(autouse=True)
def quick(tmp_path, monkeypatch):
    """Drawing is most of the time. The lessons draw these figures, and `srlab compare` saves some."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Figure, "savefig", lambda self, path, dpi: path.write_text("a figure"))


def run(line):
    return CliRunner().invoke(main, ["reproduce", *line.split()], catch_exceptions=False)


def figures_of(folder):
    linked = re.findall(r"!\[.*\]\((.*)\)", (folder / "report.md").read_text())
    assert all((folder / name).with_suffix(".pdf").exists() for name in linked)
    return sorted(name for name in linked if name.startswith("figure"))


def test_multiframe_writes_every_table_and_figure(tmp_path, monkeypatch):
    fewer = partial(experiments.multiframe_experiment, counts=[1, 16], phis=[0.25])
    monkeypatch.setattr(experiments, "multiframe_experiment", fewer)
    result = run("multiframe --size 32 --subsets 1 -o out")
    assert result.exit_code == 0
    assert "published estimate" in result.stdout
    assert figures_of(tmp_path / "out") == [f"figure-{number}.png" for number in (2, 3, 4, 5)]
    assert len(experiments.read_table("out/tables-1-and-2.csv")) == 1 + 4 + 8 + 16
    assert "29.85" in (tmp_path / "out" / "tables-3-and-4.tex").read_text()
    assert "--force" in run("multiframe -o out").stderr


def test_upscaler_says_when_it_uses_the_samples_and_keeps_an_earlier_report(tmp_path):
    (tmp_path / "reproduction-upscaler").mkdir()
    result = run("upscaler --crop 24")
    assert result.exit_code == 0
    assert "bundled samples" in result.stdout
    assert "Table 2 (Berkeley) was not measured" in result.stdout
    assert figures_of(tmp_path / "reproduction-upscaler-2") == [
        f"figure-{number}.png" for number in (1, 2, 3, 4)
    ]


def test_upscaler_takes_two_folders_and_survives_a_broken_file(tmp_path):
    for name in ("camera", "chelsea"):
        (tmp_path / name).mkdir()
        srlab.write_image(tmp_path / name / "good.png", srlab.samples.load(name, size=32))
    (tmp_path / "camera" / "broken.png").write_text("not a picture")
    result = run("upscaler camera --berkeley chelsea -o out")
    assert result.exit_code == 1
    assert "broken.png" in result.stderr
    assert "30.50" in (tmp_path / "out" / "table-2.tex").read_text()


@pytest.mark.parametrize("line", ["upscaler nowhere", "multiframe --photograph nowhere.png"])
def test_a_missing_input_is_named_and_nothing_is_written(line, tmp_path):
    result = run(line)
    assert result.exit_code == 1
    assert "nowhere" in result.stderr
    assert not list(tmp_path.iterdir())
