"""One choice of the paper methods changed at a time, at a tenth of the study's generations."""

from study_tools import ELEVEN_SETS, parse_arguments, study

from fuzzy_gbml.choices import CRITERIA

RATIOS = {
    f"r = {r}": {"method": "proposal1", "elitism_ratio": r} for r in (0.3, 0.5, 0.65, 0.8, 0.9)
}
FACTORS = {f"Factor {n}": {"method": "proposal2", "factor": n} for n in (1, 2, 5, 20)}
RANKERS = {name: {"method": "proposal2", "criteria": [name]} for name in CRITERIA}

if __name__ == "__main__":
    methods = {name: name for name in ("original", "proposal2")} | RATIOS | FACTORS | RANKERS
    study(parse_arguments(__doc__), "ablations", ELEVEN_SETS, methods=methods, generations=500)
