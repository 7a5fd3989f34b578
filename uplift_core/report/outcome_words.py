"""Words that fit a test's outcome and its reference arm. They may hold users' text."""

from dataclasses import dataclass

from uplift_core.experiment import Experiment


@dataclass(frozen=True)
class OutcomeWords:
    """event      what a conversion cost is paid on
    unit       what a value is the value of
    extra      more of the good outcome, or less of the bad, as a heading
    uplift     the same for one customer
    reference  what profit is measured against
    """

    event: str
    unit: str
    extra: str
    uplift: str
    reference: str

    @classmethod
    def of(cls, test: Experiment) -> "OutcomeWords":
        name = f"“{test.outcome_name}”"
        reference = "sending nothing" if test.control_is_untreated else f"“{test.arm_names[0]}”"
        if test.lower_is_better:
            event = "customer kept" if test.is_yes_no else "case"
            unit = "case avoided" if test.is_yes_no else "unit avoided"
            return cls(event, unit, f"Reduction in {name}", "Reduction", reference)
        if test.is_yes_no:
            return cls("conversion", "conversion", "Extra conversions", "Uplift", reference)
        return cls("purchase", "unit", f"Extra {name}", "Uplift", reference)
