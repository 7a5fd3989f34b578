"""One test and its costs, as keywords and as flags."""

import contextlib
import io
import json

from uplift_core.cli.main import main
from uplift_core.data import demo

TEST, AUDIENCE = demo.demo_test(9000), demo.demo_audience(1500)
MODEL = "t:base_learner=linear"
KEYWORDS = {
    "treatment": "offer",
    "control": "No coupon",
    "outcome": "purchased",
    "value": 80,
    "margin": "40%",
    "contact_cost": {"5 off": 0.1, "10% off": 0.1},
    "conversion_cost": {"5 off": 5, "10% off": "10%"},
    "currency": "$",
    "models": [MODEL],
}
FLAGS = [
    *("--value", "80", "--margin", "40%", "--currency", "$", "--models", MODEL),
    *("--contact-cost", "5 off=0.1", "--contact-cost", "10% off=0.1"),
    *("--conversion-cost", "5 off=5", "--conversion-cost", "10% off=10%"),
]


def liftboard(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(printed.getvalue())
