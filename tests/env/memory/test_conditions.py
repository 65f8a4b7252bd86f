import numpy as np
import pytest
from pydantic import ValidationError

from pokegym_env.memory.conditions import Condition
from pokegym_env.memory.evaluator import Evaluator

A, B, C = ({"flag": name} for name in "abc")


def met_after_each(condition, moments):
    """Each moment lists the flags that are set."""
    on, *later = moments.split("|")
    evaluator = Evaluator(lambda name: name in on, Condition(**condition))
    met = [evaluator.success]
    for on in later:  # noqa: B007
        evaluator.observe()
        met.append(evaluator.success)
    return "".join("-+"[each] for each in met)


@pytest.mark.parametrize(
    ("condition", "moments", "expected"),
    [
        (A, "|a|b", "-+-"),
        ({"all": [A, B]}, "a|b|ab", "--+"),
        ({"any": [A, B]}, "|b|c", "-+-"),
        ({"order": [A, B]}, "|a|ab|", "--++"),
        ({"order": [A, B]}, "|a||b", "---+"),
        ({"order": [A, B]}, "|b|ab|ab", "----"),
        ({"order": [A, B]}, "b||a||b", "----+"),
        ({"order": [A, B, C]}, "|a|ac|abc", "----"),
        ({"order": [A, B, A]}, "a|b|a", "--+"),
        ({"any": [{"order": [A, B]}, {"all": [B, C]}]}, "b|bc|a|b", "-+-+"),
    ],
)
def test_flags_over_time(condition, moments, expected):
    assert met_after_each(condition, moments) == expected


@pytest.mark.parametrize(("place", "x", "met"), [(2, 1, True), (2, 3, True), (2, 3.01, False), (1, 2, False)])
def test_a_region_of_one_map(place, x, met):
    condition = Condition(all=[{"equals": {"place": 2}}, {"within": {"x": (1, 3)}}])
    assert Evaluator({"place": place, "x": x, "z": 0}.get, condition).success is met


@pytest.mark.parametrize("fields", [{}, {"all": []}, {"flag": "a", "any": [B]}, {"within": {"x": (3, 1)}}])
def test_a_senseless_condition_is_refused(fields):
    with pytest.raises(ValidationError, match=r"exactly one|lower end first"):
        Condition(**fields)


def test_a_large_32_bit_float_equals_its_decimal_and_a_large_integer_only_itself():
    def holds(bound, value):
        return Evaluator(lambda name: value, Condition(equals={"x": bound})).success

    assert holds(5000.3, float(np.float32(5000.3)))
    assert not holds(5000.3, 5000.31)
    assert not holds(20_000_000, 20_000_001)
