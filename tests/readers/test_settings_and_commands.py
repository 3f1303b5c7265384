import re
from pathlib import Path

import pytest

from opihouse.cli import main
from opihouse.errors import BadFileError
from opihouse.readers.settings_file import read_settings
from opihouse.readers.settings_template import settings_template
from opihouse.settings import Settings
from tests.readers.helpers import as_csv, motion, write


def read(root, text):
    return read_settings(write(root, {"study.yml": text}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("synthetic: true\nkinematic: {}", "line 2: There is no setting kinematic. Did you mean kinematics?"),
        ("kinematics:\n  time:\n    unti: ms", "line 3: .*Did you mean unit?"),
        ("kinematics:\n  tracks:\n    left:\n      postion: [1, 2, 3]", "line 4: .*Did you mean position?"),
        ("kinematics:\nlength_unit: m", "line 2: .*there is kinematics.length_unit"),
        ("kinematics:\n  length_unit: inch", "line 2: kinematics.length_unit is 'inch'.*'mm'"),
        ("kinematics:\n  tracks:\n    left: {position: [1, 2, 3]}", "need a length_unit"),
        ("kinematics:\n  tracks:\n    left: {position: [1, 2]}", "line 3: .*too short"),
        ("kinematics:\n  tracks:\n    left: {position: [0, 1, 2]}", "line 3: .*greater than or equal to 1"),
        ("kinematics:\n  tracks:\n    lft: {position: [1, 2, 3]}", "line 3: .*a track is called"),
        ("tables: {encoding: klingon}", "should name an encoding"),
        ("tables: {}\ntables: {}", "line 2: tables is set twice"),
        ("tables:\n\tdecimal: comma", "line 2: It is not valid YAML"),
        ("tables: {encoding: é}".encode("cp1252"), "Save it as UTF-8"),
        ("tables: &self [*self]", "not valid YAML"),
        ("tables:\n  decimal:\xa0comma\n  encoding: cp932", "line 3: .*plain spaces"),
        ("- tables", "not a list of settings"),
    ],
)
def test_a_wrong_setting_names_its_line_and_cause(tmp_path, text, message):
    with pytest.raises(BadFileError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("name", ["study.yaml", "Study.YAML", "study.YML"])
def test_settings_under_another_name_are_not_ignored(tmp_path, name):
    study = write(tmp_path, {name: "synthetic: true"})
    if study.settings_file.exists():
        pytest.skip("this file system ignores the case of names")
    with pytest.raises(BadFileError, match="Rename it"):
        read_settings(study)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_windows_saves_them(tmp_path, encoding):
    assert read(tmp_path, "tables:\r\nsynthetic: yes\r\n".encode(encoding)) == Settings(synthetic=True)


def test_the_template_shows_the_true_default_of_every_section(tmp_path):
    template = settings_template()
    assert all(f"\n# {name}:" in template for name in Settings.model_fields)
    uncommented = re.sub(r"(?m)^(##.*\n|# )", "", template)
    without_examples = re.sub(r"(?m)^( +)(<name>:|-)\n(\1 .*\n)*", "", uncommented)
    assert read(tmp_path, template) == read(tmp_path, without_examples) == Settings()


@pytest.mark.parametrize("page", ["your-data.md", "robot-logs.md"])
def test_every_documented_example_is_valid(tmp_path, page):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    examples = re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)
    assert examples
    assert all(read(tmp_path, example) != Settings() for example in examples)


@pytest.mark.slow
def test_init_gives_a_valid_study_and_overwrites_nothing(tmp_path, capsys):
    own = "case_id\tsurgeon_id\nc1\ts1\n"
    write(tmp_path, {"cases.tsv": own, "study.yml": "synthetic: true"})
    assert main(["init", str(tmp_path)]) == main(["init", str(tmp_path / "new")]) == 0
    assert ((tmp_path / "cases.tsv").read_text(), (tmp_path / "study.yml").read_text()) == (
        own,
        "synthetic: true",
    )
    assert not (tmp_path / "cases.csv").exists()
    assert main(["check", str(tmp_path / "new")]) == 0
    assert "0 error(s) and 0 warning(s)" in capsys.readouterr().out


def test_check_lists_every_problem_and_writes_nothing(tmp_path, capsys):
    files = {
        "cases.csv": "case_id,surgeon_id\na,s\nb,s\nc,s\n",
        "ratings.csv": "case_id,rater_id,scale,domain,score\na,r,unheard_of,flow,3\n",
        "events.csv": "case_id,time_s,event\na,500,energy_use\n",
        "annotations.csv": "case_id,step,start_s,stop_s\na,knot,1,2\na,knot,1000,2000\n",
        "kinematics/a.csv": as_csv(motion()),
        "kinematics/b.csv": "",
    }
    write(tmp_path, files)
    before = sorted(tmp_path.rglob("*"))
    assert main(["check", str(tmp_path)]) == 1
    printed = capsys.readouterr().out
    assert "kinematics/a.csv: 0.0 to 10.0 s at 50 Hz, left spans 60 mm" in printed
    assert "error: annotations.csv, line 3" in printed
    assert "error: kinematics/b.csv: The file is empty." in printed
    assert "cases.csv, line 4: The case c has no log" in printed
    assert "is not a known scale" in printed
    assert "events lie outside its recording" in printed
    assert sorted(tmp_path.rglob("*")) == before
