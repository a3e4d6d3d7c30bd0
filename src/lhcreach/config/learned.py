"""The methods and networks that a study has without stating them."""

from collections.abc import Collection, Mapping

from lhcreach.config.learning import Network, Training
from lhcreach.config.statistics import Method

AT_POINT = "_at_point"
"""Ends the name of a search's score that differs between grid points."""
NUISANCE_LABELS = ("_weight", "_scale")
"""Beside the terms, ratios learn the logarithm of the simulated weights and the renormalisation scale's shift."""
BUILT_IN_NETWORKS: Mapping[str, Network] = {
    "bdt": Network(kind="trees"),
    "optimal": Network(
        kind="ratios",
        objects="all",
        hidden=(96, 96, 96),
        ensemble=2,
        training=Training(
            learning_rate=0.003,
            weight_decay=0.3,
            annealing=True,
            epochs=20,
            fewest_steps=25,
            most_steps=200,
            plateau=None,
            patience=20,
        ),
    ),
}
DEFAULT_METHODS: Mapping[str, Method] = {
    "rate": Method(),
    **{n: Method(learned=n) for n in BUILT_IN_NETWORKS},
}


def ratio_label(term: str) -> str:
    """
    >>> ratio_label("a"), ratio_label("a*b")
    ('a', 'a_x_b')
    """
    return term.replace("*", "_x_")


def _changed(network: Network, stated: Network) -> Network:
    changes = {key: getattr(stated, key) for key in stated.model_fields_set}
    training = network.training.model_copy(update=stated.training.model_dump(exclude_unset=True))
    return network.model_copy(update={**changes, "training": training})


def with_built_in(networks: Mapping[str, Network], used: Collection[str | None]) -> dict[str, Network]:
    """With the built-in networks that methods use, each changed by what the study states for it."""
    built_in = (name for name in BUILT_IN_NETWORKS if name in used)
    return {
        **networks,
        **{name: _changed(BUILT_IN_NETWORKS[name], networks.get(name, Network())) for name in built_in},
    }
