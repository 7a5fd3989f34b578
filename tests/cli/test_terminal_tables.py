from uplift_core.cli.output import as_table


def test_cells_stay_as_they_are_written():
    rows = [["007", "1e3"], ["1.50", ""], ["a\nb\x1b[31m", "True"], ["  in", "nan"]]
    assert as_table(["Arm", "Rows"], rows).splitlines() == [
        "Arm       Rows",
        "007       1e3",
        "1.50",
        "a b [31m  True",
        "  in      nan",
    ]


def test_a_table_without_rows_is_its_header():
    assert as_table(["Arm", "Rows"], []) == "Arm  Rows"
