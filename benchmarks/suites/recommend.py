"""The top 20 of all users, fit included, beside the exact and the approximate peers."""

import bipartite_rec as br
from benchmarks import peers
from benchmarks.harness import LISTED, Row, compare, dataset, peer_matrix, seconds

N = 20


def everyone(model, G):
    return lambda: model.fit(G).recommend_all(N)


def run():
    for name in LISTED:
        yield from run_on(name)


def run_on(name):
    B = dataset(name)
    A, parts = peer_matrix(B), br.split(B)
    br.evaluate(br.NBI(), *parts), everyone(br.NBI(), B)()  # loads the kernels
    exact = compare("NBI, exact peers", name, everyone(br.NBI(), B), peers.exact_nbi(A, N))
    yield exact
    approximate = {peer: seconds(call) for peer, call in peers.approximate_nbi(A, N).items()}
    yield Row("NBI, approximate peers", name, exact.ours, approximate)
    others = {model.name: everyone(model, B) for model in (br.CF(), br.HeatS(), br.RP3Beta(beta=0.6))}
    for job, call in (others | {"evaluate NBI": lambda: br.evaluate(br.NBI(), *parts)}).items():
        time = seconds(call, budget=1)
        yield Row(job, name, time, {}, f"{time / exact.ours:.2f} of NBI's time")
    model, users = br.NBI().fit(B), B.users[:: len(B.users) // 200]
    times = sorted(seconds(lambda user=user: model.recommend(user), most=3) for user in users)
    yield Row(
        "one user's list", name, times[len(times) // 2], {}, f"median; the slowest took {times[-1]:.2g}"
    )
