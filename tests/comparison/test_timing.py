from neural_enlarge.comparison.timing import race


def test_methods_take_turns_and_neither_warm_up_nor_outlier_moves_the_median():
    now, calls = [0], []
    costs = {"a": iter([100, 1, 2, 3, 4, 90]), "b": iter([7, 5, 5, 5, 5, 5])}

    def call(name):
        calls.append(name)
        now[0] += next(costs[name])

    def inspect(name, result):
        now[0] += 1000

    methods = {"a": lambda: call("a"), "b": lambda: call("b")}
    timings = race(methods, 5, seconds=0, inspect=inspect, clock=lambda: now[0])
    assert "".join(calls) == "ab" + "abbaabbaab"
    a, b = timings.values()
    assert (a.first_call_s, a.median_s, a.spread_s, a.runs) == (100, 3, 2, 5)
    assert (b.first_call_s, b.median_s, b.spread_s) == (7, 5, 0)
