import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from uplift_core.data.audience import read_chunks
from uplift_core.errors import InputError
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Source

TEST = "id,joined,member,city,spend\n1,2024-03-04,1,Köln,1234\n2,2024-03-25,0,Bonn,2.5\n"
FEATURES = ["joined", "member", "city", "spend"]


@pytest.fixture
def chunks(read, save):
    readings = read(TEST).readings

    def chunks(content, columns=FEATURES, id_column="id", rows=1000):
        return list(read_chunks(Source(save(content)), readings, id_column, columns, rows))

    return chunks


def test_an_audience_in_another_form_means_the_same(read, chunks):
    audience = "Spend; CITY ;Member;Joined;ID\n1.234;KÖLN;Ja;04.03.2024;001\n"
    found = chunks(audience + "2,5 €;bonn;Nein;25.03.2024;+49\n", rows=1)
    features = pd.concat([chunk.features for chunk in found], ignore_index=True)
    assert features.equals(read(TEST).frame(FEATURES))
    assert [chunk.ids[0] for chunk in found] == ["001", "+49"]


def test_an_audience_that_never_settles_a_form_is_asked(chunks):
    with pytest.raises(Unanswered, match="--date-order joined=day-first"):
        chunks("id,joined\n1,04/03/2024\n", ["joined"])


def test_a_missing_or_different_feature_is_named(chunks):
    with pytest.raises(InputError, match='no column "city"'):
        chunks("id,spend\n1,2\n", ["spend", "city"])
    with pytest.raises(InputError, match='"spend" held'):
        chunks("id,spend\n1,low\n2,high\n", ["spend"])


def test_chunks_number_every_row_and_give_each_note_once(chunks, small_blocks):
    found = chunks("city,x\nUlm,1\n" + "Bonn,1\n" * 8999 + "Ulm,1\nbroken\n", ["city"], None, 2000)
    assert [len(chunk.ids) for chunk in found] == [2000, 2000, 2000, 2000, 1001]
    assert list(np.concatenate([chunk.ids for chunk in found])) == list(range(1, 9002))
    assert [chunk.start for chunk in found] == [0, 2000, 4000, 6000, 8000]
    lines = [note.lines for chunk in found for note in chunk.notes]
    assert sorted(lines) == [(2,), (9002,), (9003,)]


def test_one_large_row_group_is_not_read_whole(read, tmp_path):
    spend = np.random.default_rng(0).random(2_000_000)
    path, readings = tmp_path / "audience.parquet", read(TEST).readings
    pd.DataFrame({"spend": spend}).to_parquet(path, row_group_size=len(spend), use_dictionary=False)
    before = pa.total_allocated_bytes()
    for _ in read_chunks(Source(str(path)), readings, None, ["spend"], 50_000):
        assert pa.total_allocated_bytes() - before < spend.nbytes / 2
