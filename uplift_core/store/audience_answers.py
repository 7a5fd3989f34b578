"""The answers about audiences that a project remembers for as long as it has the same test."""

from dataclasses import dataclass, replace

from uplift_core.campaign.request import AudienceAnswers, Ruling
from uplift_core.data.send_day import SendDay, date_columns, read_day
from uplift_core.errors import InputError
from uplift_core.reading.questions import Question
from uplift_core.store.dataset import DATA, read_dataset
from uplift_core.store.project import Project
from uplift_core.store.runs import Run

REMEMBERED = "audience-answers"


@dataclass(frozen=True)
class Remembered:
    """`fingerprint` is that of the test's data."""

    fingerprint: str
    test_sent: str | None = None
    rulings: tuple[Ruling, ...] = ()


def send_day_of_test(project: Project, run: Run) -> SendDay | None:
    """As the user last gave it, which takes no new training; or else as it was worked out.

    None if no feature is a date.
    """
    if not date_columns(run.study.readings, run.study.eval_rows.features):
        return None
    if known := _known_with_data(project, run):
        return known
    told = _remembered(project, run).test_sent
    return SendDay(read_day(told), "given") if told else run.study.send_day


def told_test_day(project: Project, run: Run) -> str | None:
    """The day that was given in answer to a question, and not with the data."""
    return None if _known_with_data(project, run) else _remembered(project, run).test_sent


def is_answered(project: Project, run: Run, question: Question) -> bool:
    rulings = _remembered(project, run).rulings
    return any(Ruling.chosen(question, choice) in rulings for choice in question.choices)


def with_remembered(project: Project, run: Run, given: AudienceAnswers) -> AudienceAnswers:
    known, earlier = _known_with_data(project, run), _remembered(project, run)
    test_sent = read_day(given.test_sent).isoformat() if given.test_sent else None
    if known and test_sent not in (None, known.day.isoformat()):
        raise InputError(
            f"The test's data says that it was sent on {known.day}. To change that, give the day "
            "with the data."
        )
    test_sent = known.day.isoformat() if known else test_sent or earlier.test_sent
    return replace(given, test_sent=test_sent, rulings=earlier.rulings)


def remember(
    project: Project, run: Run, test_sent: str | None = None, rulings: tuple[Ruling, ...] = ()
) -> None:
    with project.locked():
        earlier = _remembered(project, run)
        latest = {(each.column, each.fault): each for each in (*earlier.rulings, *rulings)}
        now = Remembered(earlier.fingerprint, test_sent or earlier.test_sent, (*latest.values(),))
        if now != earlier:
            project.write(REMEMBERED, now)


def forget_rulings(project: Project, run: Run) -> None:
    with project.locked():
        project.write(REMEMBERED, replace(_remembered(project, run), rulings=()))


def _remembered(project: Project, run: Run) -> Remembered:
    found, fingerprint = project.find(REMEMBERED, Remembered), run.dataset.fingerprint
    return found if found and found.fingerprint == fingerprint else Remembered(fingerprint)


def _known_with_data(project: Project, run: Run) -> SendDay | None:
    data = project.current(DATA)
    dataset = read_dataset(data) if data and not run.is_outdated(project) else run.dataset
    sent = dataset.summary.sent
    return sent if sent and sent.is_known else None
