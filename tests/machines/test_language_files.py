from turnchart.machines.core.languages import read_languages


def test_a_files_extension_may_be_in_capitals(tmp_path):
    (tmp_path / "rules.es.TOML").write_text('S1 = "Primero."')
    assert read_languages(tmp_path, "rules.") == {"es": {"S1": "Primero."}}
