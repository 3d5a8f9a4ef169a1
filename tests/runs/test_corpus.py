import csv
from collections import Counter

import trigtune
from benchmarks.offline import read_pairs


def test_optimize_runs_offline_on_every_plain_pair(corpus):
    pairs = [pair for pair in read_pairs(reported=True) if not pair.skill.unlisted_because]
    assert len(pairs) > 35
    for pair in pairs:
        result = trigtune.optimize(pair.skill.path, router="offline")
        assert result.verdict == "draft"
        assert result.best.test.score >= result.original.test.score


def test_audit_runs_offline_on_every_repository_with_several_skills(corpus):
    with (corpus / "pairs" / "index.tsv").open(encoding="utf-8") as index:
        sizes = Counter(row["repo"].replace("/", "__") for row in csv.DictReader(index, delimiter="\t"))
    libraries = {name: size for name, size in sizes.items() if size > 1}
    assert len(libraries) > 5
    for name, size in libraries.items():
        result = trigtune.audit(corpus / "pairs" / name, router="offline")
        assert len(result.skills) + len(result.left_out) == size
