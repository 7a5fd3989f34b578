import pytest

from tests.store.uploading import add_file, confirmed, summary_of, uploaded
from uplift_core.data.demo import demo_test
from uplift_core.errors import InputError
from uplift_core.server.data_files import data_file
from uplift_core.store.drafts import UPLOADS, change_setup, file_stem, read_draft
from uplift_core.workflow.load import take_file


def test_another_file_keeps_the_outcome_and_the_columns_that_were_left_out():
    test = demo_test(900).assign(
        mood=lambda rows: rows.index % 7, hunch=lambda rows: rows.index % 5
    )
    project = uploaded(test)
    change_setup(project, lambda setup: setup.with_role("outcome", "order_value"))
    change_setup(project, lambda setup: setup.with_role("exclude", ("mood", "hunch")))
    confirmed(project)
    take_file(project, add_file(project, test.drop(columns="hunch"), "new.csv"), data_file)
    roles = summary_of(confirmed(project)).roles
    assert (roles.outcome, roles.exclude) == ("order_value", ("mood",))


def test_a_file_that_cannot_be_read_is_named_as_uploaded_and_changes_nothing():
    project = uploaded()
    before = read_draft(project)
    with pytest.raises(InputError, match=r'"Übersicht \(1\)\.xls" cannot be read'):
        take_file(project, add_file(project, b"PK\x03\x04 cut", "Übersicht (1).xls"), data_file)
    assert read_draft(project) == before and len(project.named(UPLOADS)) == 1


@pytest.mark.parametrize(
    ("name", "stem"),
    [("2025.03 spring.CSV.gz", "2025.03 spring"), ("exports/v1.2/", "v1.2"), (".csv", ".csv")],
)
def test_a_name_loses_only_its_endings(name, stem):
    assert file_stem(name) == stem
