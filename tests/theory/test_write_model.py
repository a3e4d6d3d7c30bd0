import pytest

import lhcreach


def test_a_model_is_written_again_but_an_edit_is_kept(tmp_path):
    for _ in range(2):
        folder = lhcreach.write_model("four-heavy", tmp_path / "models" / "mine")
    assert "cQb1" in (folder / "parameters.py").read_text()
    (folder / "vertices.py").write_text("edited")
    with pytest.raises(lhcreach.UserError, match="exists already"):
        lhcreach.write_model("four-heavy", folder)
    assert (folder / "vertices.py").read_text() == "edited"


def test_a_misspelt_model_writes_nothing(tmp_path):
    with pytest.raises(lhcreach.UserError, match="Did you mean 'top'"):
        lhcreach.write_model("tops", tmp_path / "mine")
    assert not list(tmp_path.iterdir())
