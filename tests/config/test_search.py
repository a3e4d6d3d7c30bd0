"""The grid of a search: labels, gaps, the coarse grid and variants."""

import pytest

from lhcreach.errors import UserError
from lhcreach.pipeline.catalogue import load_study

STUDY = """\
luminosity_fb: 300
search:
  scan: {heavy: [1, 2, 3], light: [0.5, 1], decay: {bb: 5 -5, gg: 21 21}}
  sets: {heavy: MH}
  without: [{heavy: 1, light: 1}]
  quick: {heavy: [1, 3], decay: [gg]}
  variants: {ratio: {values: [1, 0.5], power: 2}, width: {values: [3]}}
samples:
  new: {signal: true, files: "{heavy}.lhe", cross_section_pb: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
  old: {files: old.lhe}
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "study.yaml").write_text(STUDY)
    return tmp_path / "study.yaml"


def test_the_quick_grid_keeps_each_point_with_its_cross_section(path):
    study = load_study(path)[0]
    assert study.at_scale("standard") == study
    quick = study.at_scale("quick")
    assert [tuple(p.values()) for p in quick.search.points()] == [
        (1, 0.5, "gg"),
        (3, 0.5, "gg"),
        (3, 1, "gg"),
    ]
    assert quick.samples["new"].cross_section_pb == (1, 7, 9)


def test_a_point_sets_only_the_named_parameters_and_variants_multiply(path):
    search = load_study(path)[0].search
    assert search.parameters(search.points()[-1]) == {"MH": 3}
    assert search.strengths == [({"ratio": 1, "width": 3}, 3), ({"ratio": 0.5, "width": 3}, 0.75)]
    plain = load_study(path, ["search={scan: {m: [1, 2, 3, 4, 5], decay: [bb, gg]}}"])[0].search
    assert plain.strengths == [({}, 1)]
    assert plain.filled("{m}_{decay}.root", plain.points()[1]) == "1_gg.root"
    assert plain.parameters(plain.points()[1]) == {"m": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("search.quick={heavy: [4]}", "4 is not among the values of 'heavy'"),
        ("search.without=[{havy: 1}]", "Did you mean 'heavy'"),
        ("search.without=[{decay: gg}]", "leaves no point"),
        ("search.sets={decay: MH}", "need numbers"),
        ("search.scan.light=[2, 1]", "larger than the one before"),
        ('search.scan.decay={gg: "21\\nMain:x = 1"}', "a plain value for a card"),
        ("search.variants={light: {values: [1]}}", "scanned already"),
    ],
)
def test_a_mistake_in_the_grid_is_named(path, change, message):
    with pytest.raises(UserError, match=message):
        load_study(path, [change])
