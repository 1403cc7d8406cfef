"""The preset learners by name, and the conversions between names, parameters and learners."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from functools import cache
from pkgutil import resolve_name
from typing import Any

from repro._support.errors import InputError, build_unknown_name_error
from repro.learners.base import BaseLearner, Learner

# Each preset's module within `repro.learners`, its class and its parameters.
_DEFINITIONS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "b": ("population.algorithm_b", "AlgorithmB", {}),
    "k2": ("local.k2", "K2Search", {}),
    "k2sn": ("local.k2sn", "K2SN", {}),
    "hc": ("local.hill_climbing", "HillClimbing", {}),
    "tabu": ("local.tabu", "Tabu", {}),
    "ils": ("local.iterated_local_search", "Ils", {}),
    "umda": ("population.eda", "Eda", {}),
    "pbil": ("population.eda", "Eda", {"rate": 0.5}),
    "aco-b1": ("population.ant_colony", "AcoB", {"climb_every": None}),
    "aco-b2": ("population.ant_colony", "AcoB", {}),
    "aco-order": ("population.ant_orderings", "AcoOrder", {}),
    "mmhc": ("local.tabu", "Tabu", {"skeleton": True}),
    "mmaco": ("population.ant_colony", "AcoB", {"ants": 20, "skeleton": True}),
    "mmabc": ("population.bee_colony", "Mmabc", {}),
    "mmabc-greedy": ("population.bee_colony", "Mmabc", {"greedy": True}),
    "ges": ("local.ges", "GES", {}),
    "pc": ("constraint_based.pc", "PC", {}),
    "order": ("ordering.order_search", "Order", {}),
    "exact": ("exact.exact_search", "Exact", {}),
}


class _Presets(Mapping[str, BaseLearner]):
    """The presets by name. Each is imported on first use, so a command loads only its own."""

    def __getitem__(self, name: str) -> BaseLearner:
        return _create_preset(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_DEFINITIONS)

    def __len__(self) -> int:
        return len(_DEFINITIONS)


PRESETS = _Presets()


@cache
def _create_preset(name: str) -> BaseLearner:
    module, class_name, parameters = _DEFINITIONS[name]
    return resolve_name(f"repro.learners.{module}:{class_name}")(**parameters)


@cache
def _index_preset_names(class_name: str) -> dict[BaseLearner, str]:
    """Return the name of each preset whose class has the name `class_name`."""
    return {
        PRESETS[name]: name
        for name, (_, preset_class_name, _) in _DEFINITIONS.items()
        if preset_class_name == class_name
    }


def resolve_learner(learner: str | Learner) -> Learner:
    """Return the preset that `learner` names, in any letter case, or else the callable itself."""
    if isinstance(learner, type):
        class_name = learner.__name__
        raise InputError(f"learner is the class {class_name}; pass {class_name}() instead")
    if callable(learner):
        return learner
    name = str(learner).lower()
    if name not in PRESETS:
        raise build_unknown_name_error("learner", learner, PRESETS)
    return PRESETS[name]


def describe_learner(learner: Learner) -> dict[str, Any]:
    """Return the entries "learner" and "parameters" of a result's settings.

    The name is that of the preset that equals `learner`, or else that of its class or function.
    """
    class_name = type(learner).__name__
    if isinstance(learner, BaseLearner):
        name = _index_preset_names(class_name).get(learner, class_name)
        return {"learner": name, "parameters": dict(vars(learner))}
    return {"learner": getattr(learner, "__name__", class_name), "parameters": {}}


def configure_learner(learner: BaseLearner, settings: Mapping[str, Any]) -> BaseLearner:
    """Return a copy of a built-in `learner` with the fields in `settings` replaced.

    Names may have any letter case, and hyphens for underscores. The learner validates the values.
    """
    field_names = [field.name for field in fields(learner)]
    changes = {name.lower().replace("-", "_"): value for name, value in settings.items()}
    learner_name = describe_learner(learner)["learner"]
    for name in changes:
        if not field_names:
            raise InputError(f"{learner_name} has no parameters, but {name!r} was given")
        if name not in field_names:
            raise build_unknown_name_error(f"{learner_name} parameter", name, field_names)
    return replace(learner, **changes)
