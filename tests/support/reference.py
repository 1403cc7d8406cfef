"""Slow, obvious versions of the scores, the G² test and a network's joint distribution."""

import itertools
import math
from collections import Counter, defaultdict
from decimal import Decimal, localcontext

from scipy.special import logsumexp
from scipy.stats import chi2

from repro import BIC, K2, QNML, Hierarchical


def compute_joint_distribution(network):
    """Return the probability of every possible case, keyed by its codes in node order."""
    dag = network.dag
    joint = {}
    for case in itertools.product(*(range(len(network.states[node])) for node in dag.nodes)):
        codes = dict(zip(dag.nodes, case, strict=True))
        joint[case] = math.prod(
            network.tables[node][tuple(codes[member] for member in (*dag.parents[node], node))]
            for node in dag.nodes
        )
    return joint


def compute_mutual_information(frame, child, parents):
    """Return the mutual information between the columns `child` and `parents`, in nats."""
    pairs = [(row[0], row[1:]) for row in frame[[child, *parents]].itertuples(index=False)]
    state_counts = Counter(state for state, _ in pairs)
    configuration_counts = Counter(configuration for _, configuration in pairs)
    information = 0.0
    for (state, configuration), count in Counter(pairs).items():
        expected_count = state_counts[state] * configuration_counts[configuration] / len(pairs)
        information += count / len(pairs) * math.log(count / expected_count)
    return information


def compute_family_score(cases, score, child, parents):
    """Return a family's score from its formula, summed over the observed configurations."""
    rows = cases.codes.T.tolist()
    configurations = [tuple(row[parent] for parent in parents) for row in rows]
    configuration_counts = Counter(configurations)
    cell_counts = Counter(zip(configurations, cases.codes[child].tolist(), strict=True))
    arities = cases.arities.tolist()
    arity = arities[child]
    configuration_count = math.prod(arities[parent] for parent in parents)
    parameter_count = configuration_count * (arity - 1)
    arc_penalty = math.log(len(arities)) + 1 if score.arc_penalty == "auto" else score.arc_penalty
    log_prior = -arc_penalty * len(parents)
    log_likelihood = sum(
        count * math.log(count / configuration_counts[configuration])
        for (configuration, _), count in cell_counts.items()
    )
    if isinstance(score, BIC):
        return log_prior + log_likelihood - math.log(len(rows)) / 2 * parameter_count
    if isinstance(score, QNML):
        regret = compute_regret(len(rows), configuration_count * arity)
        return log_prior + log_likelihood - regret + compute_regret(len(rows), configuration_count)
    if isinstance(score, Hierarchical):
        mixture = _compute_log_mixture(cell_counts, configuration_counts, arity)
        return log_prior + mixture - score.parameter_penalty * parameter_count
    prior = 1 if isinstance(score, K2) else score.ess / (configuration_count * arity)
    cell_sum = _sum_log_gamma_terms(cell_counts, prior)
    return log_prior + cell_sum - _sum_log_gamma_terms(configuration_counts, prior * arity)


def compute_regret(case_count, state_count):
    """Return Szpankowski and Weinberger's approximation as printed, in decimal arithmetic."""
    if state_count == 1:
        return 0.0
    with localcontext(prec=40 + len(str(state_count))):
        ratio = Decimal(state_count) / case_count
        constant = (1 + (1 + 4 / ratio).sqrt()) / 2
        leading_term = ratio.ln() + (ratio + 2) * constant.ln() - 1 / constant
        return float(case_count * leading_term - (constant + 2 / ratio).ln() / 2)


def _compute_log_mixture(cell_counts, configuration_counts, arity):
    state_counts = Counter()
    for (_, state), count in cell_counts.items():
        state_counts[state] += count
    weights = [math.sqrt(state_counts[state] + 1) for state in range(arity)]
    shares = [weight / sum(weights) for weight in weights]
    log_likelihoods = []
    for index in range(8):
        concentration = 2 ** (-4 + 12 * index / 7)
        log_likelihood = -_sum_log_gamma_terms(configuration_counts, concentration)
        for (_, state), count in cell_counts.items():
            prior = concentration * shares[state]
            log_likelihood += math.lgamma(prior + count) - math.lgamma(prior)
        log_likelihoods.append(log_likelihood)
    return float(logsumexp(log_likelihoods)) - math.log(8)


def _sum_log_gamma_terms(counts, prior):
    return sum(math.lgamma(prior + count) - math.lgamma(prior) for count in counts.values())


def run_g_test(cases, first, second, given):
    """Return G², its degrees of freedom and the logarithm of its p-value."""
    strata = defaultdict(list)
    for row in cases.codes.T.tolist():
        strata[tuple(row[variable] for variable in given)].append((row[first], row[second]))
    statistic = 0
    degrees_of_freedom = 0
    for pairs in strata.values():
        first_counts, second_counts = (Counter(codes) for codes in zip(*pairs, strict=True))
        degrees_of_freedom += (len(first_counts) - 1) * (len(second_counts) - 1)
        for (first_code, second_code), count in Counter(pairs).items():
            expected_count = first_counts[first_code] * second_counts[second_code] / len(pairs)
            statistic += 2 * count * math.log(count / expected_count)
    log_p_value = chi2.logsf(statistic, degrees_of_freedom) if degrees_of_freedom else 0.0
    return statistic, degrees_of_freedom, log_p_value
