"""The pages, in the order of the job."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    name: str
    symbol: str
    question: str

    @property
    def title(self) -> str:
        return self.name.capitalize()

    @property
    def icon(self) -> str:
        return f":material/{self.symbol}:"

    @property
    def script(self) -> str:
        return f"pages/{self.name}.py"


JOURNEY = (
    Step("data", "table_view", "Load your test, and check that it was read right."),
    Step("experiment", "science", "Can I trust this test? What did it show?"),
    Step("train", "model_training", "Learn who responds to which offer."),
    Step("compare", "ssid_chart", "Which model ranks best, and is it more than luck?"),
    Step("segments", "groups", "Who responds, and who is put off?"),
    Step("policy", "payments", "What should I do, and what will it earn?"),
    Step("send", "send", "Get the list of customers to contact."),
    Step("results", "verified", "Did it work?"),
)
PROJECTS = Step("projects", "folder_open", "Pick up earlier work, or pass it to a colleague.")
STEPS = {step.name: step for step in (*JOURNEY, PROJECTS)}
