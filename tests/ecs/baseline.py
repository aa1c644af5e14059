"""The assessment with the paper's evidence, computed once for all the tests that only read it."""

from functools import cache

from climrepro import ecs


@cache
def assessment():
    return ecs.assess()


def table(name):
    found = assessment().tables[name]
    return found.set_index(found.columns[0])


def data(name):
    return assessment().data[name]
