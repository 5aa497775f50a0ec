"""How often ordinary rows are marked as negated, doubted for their direction, or borrow a verb.

python -m benchmarks.wordings DATA_DIR [--only text answers] [--show]

`text` needs no encoder. `answers` asks a router that has not learnt the rows that it is asked.
"""

from benchmarks.data import parser_of, read_rows
from benchmarks.experts_data import print_table
from benchmarks.split import KeepingEncoders
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes.apply import apply
from hotroute.model.changes.kinds import Fit, Policy
from hotroute.model.state.state import State
from hotroute.model.text.borrowed_verbs import borrowed_verbs
from hotroute.model.text.directions import direction
from hotroute.model.text.prohibitions import prohibition
from tests.model.building import a_domain, a_query, an_example

FILES = dict.fromkeys(("clinc150", "banking77", "hwu64"), "train")
FILES |= dict.fromkeys(("curekart", "sofmattress"), "traffic")
EXAMPLES = 15


def rows_of(data, name):
    return read_rows(data / name / f"{FILES[name]}.jsonl")


def text(data, show):
    table = []
    for name in FILES:
        rows, cells = rows_of(data, name), []
        for rule in (prohibition, direction, borrowed_verbs):
            found = [row for row in rows if rule(row["utterance"])]
            cells.append(len(found))
            for row in found if show and rule is borrowed_verbs else ():
                print(rule.__name__, row["domain"], row["utterance"], sep=" | ")
        table.append([name, len(rows), *cells])
    print_table("Rows with the wording", ["", "rows", "negative", "two ends", "verb"], table)


def answers(data, show):
    """The router learns evenly spread examples of each domain, and is asked the other rows."""
    table = []
    for name in FILES:
        examples = {}
        for row in read_rows(data / name / "train.jsonl"):
            examples.setdefault(row["domain"], []).append(row["utterance"])
        examples = {n: own[:: -(-len(own) // EXAMPLES)] for n, own in examples.items()}
        taught = {each for own in examples.values() for each in own}
        domains = [a_domain(n, tuple(map(an_example, own))) for n, own in examples.items()]
        encoders = KeepingEncoders()
        apply(State(), Fit(Policy(), domains[:2]), encoders)
        encoders.keeping.learn(taught)
        state = apply(State(), Fit(Policy(), domains), encoders)[0]
        rows = [row for row in rows_of(data, name) if row["utterance"] not in taught]
        asked = [r for r in rows if prohibition(r["utterance"]) or direction(r["utterance"])]
        results = answer_all(state, [a_query(row["utterance"]) for row in asked])
        negated, doubted, wrong = 0, 0, 0
        for row, answer in zip(asked, (result.answer for result in results), strict=True):
            best = [each.confidence for each in answer.candidates]
            is_doubted = answer.status == "ambiguous" and best[1] < best[0] / 2
            is_doubted = is_doubted and not answer.negated
            negated, doubted = negated + answer.negated, doubted + is_doubted
            wrong += is_doubted and answer.domain != row["domain"]
            if show and (answer.negated or is_doubted):
                print(answer.negated, row["domain"], answer.domain, row["utterance"], sep=" | ")
        table.append([name, len(rows), negated, doubted, wrong])
    print_table("Answers", ["", "rows", "negated", "direction doubted", "of those, wrong"], table)


def main():
    parser = parser_of(__doc__, ["text", "answers"])
    parser.add_argument("--show", action="store_true", help="Print the rows too.")
    options = parser.parse_args()
    for study in options.only:
        globals()[study](options.data, options.show)


if __name__ == "__main__":
    main()
