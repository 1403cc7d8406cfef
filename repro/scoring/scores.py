"""The scores and their parameters.

Each is a natural logarithm and decomposes over families. Higher is better.
"""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from repro._support.errors import InputError, build_unknown_name_error
from repro._support.parameters import format_parameter
from repro._support.validation import check_range

# Scores closer than this are equal: it defines "positive gain", "tie" and "better" everywhere.
SCORE_TOLERANCE = 1e-6


@dataclass(frozen=True)
class BaseScore:
    """What all scores share: a structure prior, under which each arc costs `arc_penalty`."""

    label: ClassVar[str]

    arc_penalty: float | Literal["auto"] = field(default=0.0, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.arc_penalty, str):
            check_range("arc_penalty", self.arc_penalty, 0, 1e6)
        elif self.arc_penalty != "auto":
            raise InputError(
                f"{format_parameter('arc_penalty')} must be a number or 'auto', "
                f"not {self.arc_penalty!r}"
            )


@dataclass(frozen=True)
class Hierarchical(BaseScore):
    """The default score: the log marginal likelihood under a hierarchical Dirichlet prior.

    Each row of a family's table has a Dirichlet prior whose mean leans toward the child's
    frequencies. Its concentration is unknown, so the likelihood is averaged over eight values from
    1/16, for nearly deterministic tables, to 256, for weak effects. ``score="hierarchical"`` is
    the same as ``score=Hierarchical()``.

    It is not score-equivalent: Markov-equivalent DAGs may have different scores. It assumes that
    the rows are independent, and finds false arcs sooner than `BIC` if they have been duplicated.

    Parameters
    ----------
    arc_penalty : float or "auto", default "auto"
        The structure prior: what each arc subtracts from the score, from 0 to 1e6. "auto" is
        ln n + 1 on n variables. Keyword only.
    parameter_penalty : float, default 0.25
        What each free parameter subtracts, from 0 to 1e6. It keeps tables from growing until they
        identify single rows. Keyword only.

    Raises
    ------
    InputError
        If a parameter is out of range.

    Examples
    --------
    >>> import repro
    >>> cases = repro.load_network("child").sample(1000)
    >>> sparse = repro.learn(cases, score=repro.Hierarchical(arc_penalty=50))
    >>> len(sparse.dag.arcs) < len(repro.learn(cases).dag.arcs)
    True
    """

    label = "hierarchical score"

    arc_penalty: float | Literal["auto"] = field(default="auto", kw_only=True)
    parameter_penalty: float = field(default=0.25, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("parameter_penalty", self.parameter_penalty, 0, 1e6)


@dataclass(frozen=True)
class K2(BaseScore):
    """The K2 score: the log marginal likelihood with a pseudocount of 1 in every cell.

    It is not score-equivalent: Markov-equivalent DAGs may have different scores.
    ``score="k2"`` is the same as ``score=K2()``.

    Parameters
    ----------
    arc_penalty : float or "auto", default 0
        The structure prior: what each arc subtracts from the score, from 0 to 1e6. "auto" is
        ln n + 1 on n variables. Keyword only.

    References
    ----------
    G. F. Cooper and E. Herskovits (1992). A Bayesian method for the induction of probabilistic
    networks from data. Machine Learning 9, 309-347.
    """

    label = "K2"


@dataclass(frozen=True)
class BDeu(BaseScore):
    """The BDeu score: the log marginal likelihood with a uniform Dirichlet prior.

    Markov-equivalent DAGs have equal scores. ``score="bdeu"`` is the same as ``score=BDeu()``.

    Parameters
    ----------
    ess : float, default 1.0
        The equivalent sample size, from 1e-6 to 1e6: the total pseudocount of each family's
        table, divided evenly among its cells. Larger values tend to give more arcs.
    arc_penalty : float or "auto", default 0
        The structure prior: what each arc subtracts from the score, from 0 to 1e6. "auto" is
        ln n + 1 on n variables. Keyword only.

    Raises
    ------
    InputError
        If a parameter is out of range.

    References
    ----------
    D. Heckerman, D. Geiger and D. M. Chickering (1995). Learning Bayesian networks: the
    combination of knowledge and statistical data. Machine Learning 20, 197-243.

    Examples
    --------
    >>> import repro
    >>> asia = repro.load_network("asia")
    >>> cases = asia.sample(1000)
    >>> score = repro.BDeu(ess=10)
    >>> repro.score(cases, asia.dag, score) > repro.score(cases, [], score)
    True
    """

    label = "BDeu"

    ess: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("ess", self.ess, 1e-6, 1e6)


@dataclass(frozen=True)
class BIC(BaseScore):
    """The Bayesian information criterion: the log-likelihood minus ln(N) / 2 per free parameter.

    N is the number of cases. Markov-equivalent DAGs have equal scores. ``score="bic"`` is the same
    as ``score=BIC()``.

    Parameters
    ----------
    arc_penalty : float or "auto", default 0
        The structure prior: what each arc subtracts from the score, from 0 to 1e6. "auto" is
        ln n + 1 on n variables. Keyword only.

    References
    ----------
    G. Schwarz (1978). Estimating the dimension of a model. Annals of Statistics 6, 461-464.
    """

    label = "BIC"


@dataclass(frozen=True)
class QNML(BaseScore):
    """The quotient normalized maximum likelihood: the log-likelihood minus a difference of regrets.

    A family's penalty is the minimax regret of a multinomial over its cells, minus that over its
    parent configurations. It is milder than BIC's on large tables. Markov-equivalent DAGs have
    equal scores. ``score="qnml"`` is the same as ``score=QNML()``.

    Parameters
    ----------
    arc_penalty : float or "auto", default 0
        The structure prior: what each arc subtracts from the score, from 0 to 1e6. "auto" is
        ln n + 1 on n variables. Keyword only.

    References
    ----------
    T. Silander, J. Leppä-aho, E. Jääsaari and T. Roos (2018). Quotient normalized maximum
    likelihood criterion for learning Bayesian network structures. Proceedings of AISTATS 21,
    948-957.
    """

    label = "qNML"


@dataclass(frozen=True)
class LogLikelihood(BaseScore):
    """The maximized log-likelihood, for the G² test and the KL measure.

    It is not a `Score`: it has no penalty, so a learner would add every arc.
    """


Score = Hierarchical | BIC | QNML | BDeu | K2
SCORES: dict[str, Score] = {
    "hierarchical": Hierarchical(),
    "bic": BIC(),
    "qnml": QNML(),
    "bdeu": BDeu(),
    "k2": K2(),
}


def resolve_score(score: str | Score) -> Score:
    """Return `score` itself, or the score with that name in any letter case."""
    if isinstance(score, Score):
        return score
    name = str(score).lower()
    if name not in SCORES:
        raise build_unknown_name_error("score", score, SCORES)
    return SCORES[name]
