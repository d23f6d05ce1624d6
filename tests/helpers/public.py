"""Every documented thing that a user can reach from `import spvnb`."""

import inspect
from functools import cached_property

import spvnb
from spvnb.api.compare import ComparisonPlots
from spvnb.api.results.plots import Plots
from spvnb.api.results.run_statistics import RunPlots, RunStatistics
from spvnb.api.results.statistics import Statistics

# Users get these from `.stats` and `.plot`, and never name them.
ACCESSORS = [Statistics, Plots, RunStatistics, RunPlots, ComparisonPlots]


def members_of(owner):
    """Its methods and properties, without those of a base from another library."""
    for base in owner.__mro__:
        if base.__module__.startswith("spvnb."):
            for name, member in vars(base).items():
                if not name.startswith("_") and inspect.getattr_static(owner, name) is member:
                    if isinstance(member, property | cached_property):
                        yield name, member
                    elif inspect.isroutine(member):
                        yield name, getattr(member, "__func__", member)


def front_page():
    """The functions and classes by name."""
    named = {name: getattr(spvnb, name) for name in spvnb.__all__}
    return named | {each.__name__: each for each in ACCESSORS}


def public_things():
    """Functions, classes, methods and properties by name. One that is shared comes once."""
    named = front_page()
    for owner in [each for each in named.values() if inspect.isclass(each)]:
        named |= {f"{owner.__name__}.{name}": member for name, member in members_of(owner)}
    first_names = {id(thing): name for name, thing in reversed(named.items())}
    return {name: named[name] for name in sorted(first_names.values())}
