"""The adapter for pyAgrum. It loads a DataFrame through a temporary file, which is timed too."""

from typing import Any

import pyagrum

from repro.benchmarks.adapters import Arcs, Job, Trial, create_trial, list_cpdag_arcs


def prepare_trial(job: Job) -> Trial | None:
    """Return the trial for `job`, or None if pyAgrum does not support its task."""
    pyagrum.setNumberOfThreads(1)
    nodes = list(job.cases)
    true_dag = _build_dag(nodes, job.true_arcs)
    match job.task:
        case "hc" | "tabu" | "miic":
            return create_trial(lambda: _learn_dag(job), lambda dag: _list_arcs(nodes, dag))
        case "pc":
            return create_trial(lambda: _run_pc(job), lambda graph: _list_links(nodes, graph))
        case "sample":
            network = pyagrum.loadBN(str(job.bif_path))
            return create_trial(lambda: pyagrum.generateSample(network, len(job.cases)))
        case "predict" | "predict-missing":
            network = pyagrum.loadBN(str(job.bif_path))
            return create_trial(lambda: _predict_codes(job, network))
        case "fit":
            return create_trial(lambda: _fit_parameters(job, true_dag))
        case "score":
            parent_sets = {
                node: [nodes[parent] for parent in true_dag.parents(index)]
                for index, node in enumerate(nodes)
            }
            return create_trial(lambda: _score_families(job, parent_sets))
        case "compare":
            comparison_dag = _build_dag(nodes, job.comparison_arcs)
            networks = [_build_network(nodes, dag) for dag in (true_dag, comparison_dag)]
            return create_trial(lambda: pyagrum.StructuralMetrics().compare(*networks))
        case "read":
            return create_trial(lambda: pyagrum.loadBN(str(job.bif_path)))
    return None


def _create_learner(job: Job) -> Any:
    """Return a `BNLearner`. Keep it in a variable: chained calls would free it too early."""
    learner = pyagrum.BNLearner(job.cases)
    learner.setNumberOfThreads(1)
    setters = {"bic": learner.useScoreBIC, "bdeu": learner.useScoreBDeu, "k2": learner.useScoreK2}
    setters[job.score]()
    return learner


def _learn_dag(job: Job) -> Any:
    learner = _create_learner(job)
    if job.task == "hc":
        learner.useGreedyHillClimbing()
    elif job.task == "miic":
        learner.useMIIC()
    else:
        learner.useLocalSearchWithTabuList(100, 15)  # The defaults of `repro.Tabu`.
    return learner.learnDAG()


def _run_pc(job: Job) -> Any:
    learner = _create_learner(job)
    learner.usePC()
    learner.useG2Test()
    learner.setPCAlpha(0.05)
    learner.setPCStable(True)
    return learner.learnPDAG()


def _fit_parameters(job: Job, dag: Any) -> Any:
    learner = _create_learner(job)
    learner.useSmoothingPrior()
    return learner.learnParameters(dag, False)


def _predict_codes(job: Job, network: Any) -> list[int]:
    """Return the first column's most probable state in each row, by one reused junction tree."""
    target, *predictors = job.cases
    engine = pyagrum.LazyPropagation(network)
    engine.addTarget(target)
    modes = []
    for row in zip(*(job.cases[node].cat.codes.tolist() for node in predictors), strict=True):
        cells = zip(predictors, row, strict=True)
        engine.setEvidence({node: code for node, code in cells if code >= 0})
        modes.append(engine.posterior(target).toarray().argmax())
    return modes


def _score_families(job: Job, parent_sets: dict[str, list[str]]) -> float:
    learner = _create_learner(job)
    return sum(learner.score(node, parents) for node, parents in parent_sets.items())


def _list_arcs(nodes: list[str], dag: Any) -> Arcs:
    return [(nodes[parent], nodes[child]) for parent, child in dag.arcs()]


def _list_links(nodes: list[str], graph: Any) -> Arcs:
    edges = [(nodes[first], nodes[second]) for first, second in graph.edges()]
    return list_cpdag_arcs(_list_arcs(nodes, graph), edges)


def _build_dag(nodes: list[str], arcs: Arcs) -> Any:
    indexes = {node: index for index, node in enumerate(nodes)}
    dag = pyagrum.DAG()
    dag.addNodes(len(nodes))
    for parent, child in arcs:
        dag.addArc(indexes[parent], indexes[child])
    return dag


def _build_network(nodes: list[str], dag: Any) -> Any:
    """Return a network of binary variables with the structure `dag`."""
    network = pyagrum.BayesNet()
    for node in nodes:
        network.add(node, 2)
    network.addArcs(list(dag.arcs()))
    return network
