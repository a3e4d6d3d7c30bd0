import pytest

from lhcreach import UserError
from lhcreach.simulation.diagnosis import diagnose
from lhcreach.simulation.install import UNFINISHED
from lhcreach.simulation.toolchain import locate_toolchain, ready_toolchain


def test_a_folder_with_other_files_is_never_installed_over(tmp_path, monkeypatch):
    (tmp_path / "thesis.tex").write_text("mine")
    monkeypatch.setenv("LHCREACH_TOOLCHAIN", str(tmp_path))
    with pytest.raises(UserError, match="holds other files"):
        ready_toolchain()
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


@pytest.mark.toolchain
def test_an_interrupted_install_is_reported_and_then_completed(tmp_path, monkeypatch):
    prefix = tmp_path / "prefix"
    (prefix / "conda-meta").mkdir(parents=True)
    (prefix / "conda-meta" / "half-written.json").write_text("{")
    (prefix / UNFINISHED).touch()
    monkeypatch.setenv("LHCREACH_TOOLCHAIN", str(prefix))
    assert "interrupted" in diagnose(locate_toolchain())[0].text
    findings = diagnose(ready_toolchain())
    assert len(findings) == 4 and not any(finding.broken for finding in findings)


@pytest.mark.toolchain
def test_own_installations_replace_the_private_prefix(tmp_path, monkeypatch, workshop):
    monkeypatch.setenv("LHCREACH_TOOLCHAIN", str(tmp_path / "unused"))
    monkeypatch.setenv("LHCREACH_MADGRAPH", str(workshop.toolchain.madgraph))
    monkeypatch.setenv("LHCREACH_DELPHES", str(workshop.toolchain.delphes.parent))
    assert ready_toolchain().versions() == workshop.toolchain.versions()
    assert not (tmp_path / "unused").exists()
    monkeypatch.setenv("LHCREACH_DELPHES", str(tmp_path))
    assert all(
        finding.broken and "LHCREACH_DELPHES" in finding.text for finding in diagnose(locate_toolchain())
    )
