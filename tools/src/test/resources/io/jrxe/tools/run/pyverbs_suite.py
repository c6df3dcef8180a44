"""Runs rdma-core's Python tests from the folder that holds tests/, and prints "case OUTCOME NAME" for each."""
import sys
import unittest

sys.path[:0] = ['.', 'tests']
from args_parser import parser

parser.parse_args()
import tests


class Outcomes(unittest.TestResult):
    def tell(self, outcome, test, detail=''):
        print('case', outcome, test.id().removeprefix('tests.'), detail, flush=True)

    def addSuccess(self, test):
        self.tell('passed', test)

    def addSkip(self, test, reason):
        self.tell('skipped', test, reason)

    def addError(self, test, error):
        self.tell('failed', test, repr(error[1]))

    addFailure = addError


unittest.defaultTestLoader.loadTestsFromModule(tests).run(Outcomes())
