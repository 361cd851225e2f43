"""Prints the totals of a JUnit report, and fails if a test did: count_tests.py REPORT"""

import sys
from collections import Counter
from xml.etree import ElementTree


def main() -> int:
    outcomes = Counter(
        case.get("status") for case in ElementTree.parse(sys.argv[1]).iter("testcase")
    )
    passed = outcomes["run"]
    failed = sum(outcomes.values()) - passed
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
