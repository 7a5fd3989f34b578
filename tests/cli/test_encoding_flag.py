import json
import shlex

from uplift_core.cli.main import main
from uplift_core.data.demo import demo_test


def test_the_flag_that_a_question_names_answers_it_for_that_file_alone(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("uplift_core.reading.encodings.SAMPLE_BYTES", 8)
    test, features = tmp_path / "test.csv", tmp_path / "my features.csv"
    rows = demo_test(900).replace({"offer": {"5 off": "£5 off"}})
    rows.to_csv(test, index=False, encoding="cp1252")
    sizes = rows[["customer_id"]].assign(größe=rows.index % 5)
    sizes.to_csv(features, index=False, encoding="cp850")
    command = ["inspect", str(test), "--features-file", str(features), "--json"]

    assert main([*command, "--encoding", "windows-1252"]) == 2
    assert "--encoding 'my features.csv=cp1252'" in capsys.readouterr().err
    answers = shlex.split("--encoding windows-1252 --encoding 'my features.csv=cp850'")
    assert main([*command, *answers]) == 0
    found = json.loads(capsys.readouterr().out)
    assert "£5 off" in found["arms"] and "größe" in found["features"]

    assert main([*command, "--encoding", "typo.csv=cp850"]) == 2
    assert "no such file" in capsys.readouterr().err
