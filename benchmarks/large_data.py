"""Time and memory against rows, threads, features and generations. Writes the plot in docs/."""

from pathlib import Path

from matplotlib.figure import Figure
from measuring import in_new_process, made_up_table, peak_megabytes, seconds_of
from yardstick import yardstick

from fuzzy_gbml import FuzzyGBMLClassifier
from fuzzy_gbml.plots.style import GREY, finish, series_style

ROWS = (10_000, 100_000, 1_000_000)


def fit(method, n_rows, n_features, generations, n_jobs=1, repeats=1):
    """Return the seconds, the process's peak megabytes and the printed front."""
    # Every size takes its rows from one table, so that it poses the same problem.
    X, y = made_up_table(max(ROWS) if n_rows in ROWS else n_rows, n_features)
    FuzzyGBMLClassifier(method, generations=1).fit(X[:100, :20], y[:100])  # load the kernels
    model = FuzzyGBMLClassifier(method, generations=generations, n_jobs=n_jobs, random_state=0)
    seconds = seconds_of(model.fit, X[:n_rows], y[:n_rows], repeats=repeats)
    return seconds, peak_megabytes(), [str(member) for member in model.front_]


def plot(seconds):
    ax = Figure(figsize=(5.5, 3.4), layout="constrained").subplots()
    linear = [seconds[0] * n_rows / ROWS[0] for n_rows in ROWS]
    ax.loglog(ROWS, linear, color=GREY, linestyle=":", label="in proportion to the rows")
    ax.loglog(ROWS, seconds, **series_style(0), label="measured")
    ax.set(xlabel="rows (20 features)", ylabel="seconds for 50 generations")
    ax.set_xticks(ROWS, [f"{n_rows:,}" for n_rows in ROWS])
    ax.yaxis.set_major_formatter("{x:g}")
    ax.legend(frameon=False)
    finish(ax)
    ax.figure.savefig(Path(__file__).parents[1] / "docs" / "time_against_rows.png", dpi=130)


def main():
    unit = yardstick()
    print(f"yardstick {unit:.3f} s")
    runs = [in_new_process(fit, "original", n, 20, 50, 1, 2 if n < 10**6 else 1) for n in ROWS]
    for n_rows, (seconds, _, _) in zip(ROWS, runs, strict=True):
        print(f"{n_rows:>9,} x 20, 50 generations: {seconds:.2f} s")
    print(f"peak at {ROWS[-1]:,} rows, the table included: {runs[-1][1]:.0f} MB")
    plot([seconds for seconds, _, _ in runs])

    seconds, _, front = in_new_process(fit, "original", ROWS[1], 20, 50, 2, 2)
    print(f"n_jobs=2: {runs[1][0] / seconds:.2f} x as fast; same front: {front == runs[1][2]}")

    for n_rows, n_jobs in (ROWS[0], 1), (ROWS[1], 1), (ROWS[1], 2), (ROWS[2], 1):
        seconds, peak, _ = in_new_process(fit, "refined", n_rows, 20, None, n_jobs)
        print(f"refined, {n_rows:,} x 20, {n_jobs=}: {seconds:.2f} s, {peak:.0f} MB")

    seconds, peak, _ = in_new_process(fit, "proposal2", 100, 5000, 1000)
    print(
        f"100 x 5,000, proposal2: {seconds:.2f} s, {seconds / unit:.1f} yardsticks, {peak:.0f} MB"
    )

    for generations in (5_000, 50_000):
        _, peak, _ = in_new_process(fit, "original", 200, 20, generations)
        print(f"200 x 20, {generations:,} generations: {peak:.0f} MB")


if __name__ == "__main__":
    main()
