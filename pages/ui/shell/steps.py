"""The pages, in the order of the job."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    name: str
    symbol: str
    question: str
    stage: str = ""

    @property
    def title(self) -> str:
        return self.name.capitalize()

    @property
    def icon(self) -> str:
        return f":material/{self.symbol}:"

    @property
    def script(self) -> str:
        return f"pages/{self.name}.py"


TEST, MODELS, CAMPAIGN = "The test", "The models", "The campaign"
JOURNEY = (
    Step("data", "table_view", "Load your test, and check that it was read right.", TEST),
    Step("experiment", "science", "Can I trust this test? What did it show?", TEST),
    Step("train", "model_training", "Learn who responds to which offer.", MODELS),
    Step("compare", "ssid_chart", "Which model ranks best, and is it more than luck?", MODELS),
    Step("segments", "groups", "Who responds, and who is put off?", MODELS),
    Step("policy", "payments", "What should I do, and what will it earn?", CAMPAIGN),
    Step("send", "send", "Get the list of customers to contact.", CAMPAIGN),
    Step("results", "verified", "Did it work?", CAMPAIGN),
)
PROJECTS = Step("projects", "folder_open", "Pick up earlier work, or pass it to a colleague.")
STEPS = {step.name: step for step in (*JOURNEY, PROJECTS)}
