"""Cross-fitting. Network k gives the result on fold k, is tuned on the next fold, and trains on the rest."""

import numpy as np

from lhcreach.events.ids import uniform
from lhcreach.records.arrays import Ids, Ints

FOLDS = 5


def result_fold(ids: Ids) -> Ints:
    """The network and the bins that give an event's result. It depends on the event's id alone."""
    return (uniform(ids, "fold") * FOLDS).astype(np.int64)


def tuning_fold(ids: Ids) -> Ints:
    """The network and the bins that an event helps to tune."""
    return (result_fold(ids) - 1) % FOLDS
