import pytest

from uplift_core.report.outcome_words import arm_words, in_a_sentence


@pytest.mark.parametrize(
    ("arms", "words"),
    [
        (("No", "Yes"), ["the control", "the offer"]),
        (("1", "0"), ["the control", "the offer"]),
        (("0", "1", "2"), ["“0”", "“1”", "“2”"]),
        (("No", "Coupon"), ["“No”", "“Coupon”"]),
    ],
)
def test_arms_that_only_say_yes_or_no_are_called_what_they_are(arms, words):
    assert [arm_words(arms, arm) for arm in arms] == words


def test_a_list_in_a_sentence_has_one_and():
    assert [in_a_sentence(list("abc"[:n])) for n in (1, 2, 3)] == ["a", "a and b", "a, b and c"]
