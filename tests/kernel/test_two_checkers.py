"""The kernel against the second checker and the schema, on good files and damaged ones."""

import json
import random
import re
from importlib.resources import files
from itertools import islice

import check_certificate
import jsonschema
import pytest
from frozen_samples import FOLDER, GALLERY, NAMES, sample
from mutate_certificates import campaign, is_false, kernel_verdict, mutants

SCHEMA = jsonschema.Draft202012Validator(
    json.loads(files("sosproof").joinpath("certificate.schema.json").read_text())
)
EXAMPLES = sorted(GALLERY.glob("*.cert.json"))


@pytest.mark.parametrize("name", NAMES)
def test_frozen_samples(name):
    SCHEMA.validate(json.loads(sample(name)))
    assert check_certificate.exit_status(sample(name)) == (3 if name == "enclosure" else 0)


def test_every_rule_and_kind_has_a_frozen_sample():
    stored = b"".join(map(sample, NAMES)).decode()
    words = re.findall(r'"(?:rule|kind)": \{"const": ("\w+")', json.dumps(SCHEMA.schema))
    assert len(words) > 20
    assert [word for word in words if word not in stored] == []


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_gallery(path):
    data = path.read_bytes()
    assert (kernel_verdict(data), check_certificate.exit_status(data)) == ("proved", 0)
    SCHEMA.validate(json.loads(data))


def test_the_gallery_is_listed_and_matches_its_inputs(cli):
    page = (GALLERY / "README.md").read_text("utf-8")
    assert len(EXAMPLES) >= 12
    assert all(f"-o {path.name}" in page for path in EXAMPLES)
    for problem in GALLERY.glob("*.sos"):
        assert cli("verify", problem.with_suffix(".cert.json"), "--problem", problem).code == 0
    assert cli("verify", GALLERY / "iris.cert.json", "--data", GALLERY / "iris.csv").code == 0


def test_a_slice_of_the_mutation_campaign():
    tally = campaign(sorted(FOLDER.iterdir()), 3_000, seed=1)
    assert tally.faults == []
    assert min(tally.outcomes[outcome] for outcome in ("proved", "invalid", "error")) > 50


def test_the_campaign_would_notice_a_false_statement():
    for name, changes in (("identity", {"$goals.0.numerator.1": "-9"}), ("cells", {"$at_most": 0})):
        assert is_false(json.loads(sample(name, changes)), random.Random(0))


def test_the_schema_admits_what_the_kernel_does_and_refuses_wrong_keys_and_types():
    seeds = [json.loads(sample(name)) for name in NAMES]
    for document in islice(mutants(seeds, random.Random(2)), 600):
        data = json.dumps(document).encode()
        verdict = kernel_verdict(data)
        if verdict in ("proved", "disproved", "undecided"):
            SCHEMA.validate(document)
        elif b'"extra"' in data or b"0.5" in data:
            assert not SCHEMA.is_valid(document)
