"""`original`'s operators under four algorithms, with 10,000 children each, on six data sets."""

from study_tools import STUDY_SETS, parse_arguments, study

from fuzzy_gbml.choices import ALGORITHMS

if __name__ == "__main__":
    methods = {name: {"method": "original", "algorithm": name} for name in ALGORITHMS}
    budget = {"folds": 5, "population_size": 100, "generations": 100}
    study(
        parse_arguments(__doc__),
        "algorithms",
        STUDY_SETS,
        methods=methods,
        control="nsga2",
        **budget,
    )
