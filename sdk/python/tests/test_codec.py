"""The one part of the SDK that runs without a host. The command line's tests run the rest as a component."""

import sys
import unittest
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Literal

sys.path.append(str(Path(__file__).parents[1] / "src" / "wasched"))
import _codec as codec


class Mode(Enum):
    PACK = "pack"


@dataclass
class Rule:
    max_price: float
    modes: list[Mode] = field(default_factory=list)
    limit: int | None = None


class Decoding(unittest.TestCase):
    def test_what_is_written_is_read_back(self):
        for kind, value in [
            (Rule, Rule(1.5, [Mode.PACK], 2**70)),
            (dict[int, tuple[str, bool]], {3: ("zoë", False)}),
            (frozenset[int], frozenset({1, 2})),
            (tuple[Rule | None, ...], (None, Rule(0.0))),
            (list[int | str], [1, "1"]),
        ]:
            with self.subTest(kind):
                self.assertEqual(codec.loads(codec.dumps(value), kind, ""), value)

    def test_fields_are_camel_case_and_others_are_passed_over(self):
        self.assertEqual(codec.loads('{"maxPrice": 2, "other": 1}', Rule, ""), Rule(2.0))

    def test_a_mismatch_is_named(self):
        for kind, given, message in [
            (Rule, {}, 'missing field "maxPrice"'),
            (Rule, {"max_price": 1}, 'unknown argument "max_price" (known: maxPrice, modes, limit)'),
            (Rule, {"maxPrice": "1"}, 'maxPrice: expected a number, found "1"'),
            (Rule, {"maxPrice": 1, "limit": True}, "limit: expected a whole number, found true"),
            (list[Rule], [{"maxPrice": 1, "modes": ["x"]}], '[0].modes[0]: expected one of ["pack"], found "x"'),
            (dict[str, Literal["a"]], {"k": "b"}, """['k']: expected one of ["a"], found "b\""""),
            (list[str], "abc", 'expected a list, found "abc"'),
            (tuple[int, int], [1], "expected a list of 2, found [1]"),
        ]:
            with self.subTest(message), self.assertRaises(codec.Mismatch) as caught:
                codec.convert(given, kind, "", strict=True)
            self.assertEqual(str(caught.exception), message)


if __name__ == "__main__":
    unittest.main()
