"""Checks the schemas that are given out for these tools. python -m benchmarks.schemas FILE..."""

import argparse
from collections import Counter
from pathlib import Path

from hotroute.model.schema.tool_arguments import ToolArguments
from hotroute.model.schema.tools import input_schema
from hotroute.service.formats import read_files
from tests.schema_rules import broken_rules


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="Each file of a folder is read alone.")
    print("| source | tools | break a rule as imported | as given out | rules broken |")
    print("|---|---|---|---|---|")
    failed = 0
    for path in parser.parse_args().paths:
        files = sorted(path.glob("*.json")) if path.is_dir() else [path]
        tools = [domain.metadata for file in files for domain in read_files([file]).domains]
        before = [broken_rules(input_schema(tool)) for tool in tools]
        after = sum(bool(broken_rules(ToolArguments(tool).schema)) for tool in tools)
        rules = Counter(rule for broken in before for rule in broken).most_common()
        named = ", ".join(f"{rule} {count}" for rule, count in rules)
        print(f"| {path} | {len(tools):,} | {sum(map(bool, before))} | {after} | {named} |")
        failed += after
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()
