"""Original, Proposal1, Proposal2 and the mask GA: 1,320 runs of 5,000 generations."""

from study_tools import ELEVEN_SETS, STUDY_SETS, parse_arguments, study

KEEL_SETS = (
    *("australian", "bands", "contraceptive", "german", "heart", "housevotes", "mammographic"),
    *("saheart", "tae", "vowel"),
)
PARTS = (ELEVEN_SETS + KEEL_SETS, ["rules"]), (STUDY_SETS, ["conditions", "both"])

if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    for datasets, objectives in PARTS:
        study(
            arguments,
            "thesis",
            datasets,
            methods=["original", "proposal1", "proposal2", "mask_ga"],
            objectives=objectives,
            control="original",
            generations=5000,
        )
