"""`review check`: put models through the checks that every predictor must pass."""

from typing import Annotated

from cyclopts import Parameter

from mudserver.common.errors import UserError, printable


def check(models: Annotated[list[str], Parameter(negative=())], /) -> None:
    """Check that predictors are sound: valid, repeatable and blind to the future.

    Args:
        models: Your own `module:name`, or one of ours, such as `ppm:order=3`.
    """
    from review.evaluation.checks import verdicts
    from review.predictors.specs import parse_specs

    failures = 0
    for spec in parse_specs(models):
        found = list(verdicts(spec))
        print(printable(spec.text))
        for name, status, reason in found:
            print(printable(f"  {status:8}{name}{reason and ': '}{reason}"))
            failures += status == "FAILED"
    if failures:
        raise UserError(f"{failures} of the checks failed")
