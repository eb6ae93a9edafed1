import random

import pytest
from hallmark import Refusal
from hallmark._enforcement import Rule, bucket_of
from hallmark._tokens import CACHED_TOKENS, KeySet
from support import vectors

TOKENS = vectors("tokens")


def outcome(case, token):
    keys = KeySet(TOKENS["key_sets"][case["key_set"]], case["test_root"])
    try:
        verdict = keys.authenticate(token).accepted(case["apps"], case["kinds"], case["now"])
    except Refusal as refusal:
        return {"code": refusal.code}
    return {
        "instance_id": verdict.instance_id,
        "app_id": verdict.app_id,
        "kind": verdict.kind,
        "flags": [*verdict.flags],
    }


@pytest.mark.parametrize("case", TOKENS["tokens"], ids=lambda case: case["name"])
def test_token(case):
    assert outcome(case, case["token"]) == case["expect"]


@pytest.mark.parametrize("document", TOKENS["unusable_key_sets"])
def test_unusable_key_set(document):
    with pytest.raises(ValueError, match="no P-256 key"):
        KeySet(document, False)


def test_buckets():
    buckets = vectors("buckets")
    assert {name: bucket_of(name, "203.0.113.1") for name in buckets["instances"]} == buckets["instances"]
    assert {name: bucket_of(None, name) for name in buckets["addresses"]} == buckets["addresses"]
    assert {bucket_of(None, text) for text in buckets["not_addresses"]} == {None}


@pytest.mark.parametrize("case", vectors("enforcement"))
def test_enforcement(case):
    assert Rule.from_json(case["rule"]).enforces(case["code"], case["bucket"]) == case["enforced"]


def test_any_damage_to_the_signed_text_is_token_invalid():
    case, chance = TOKENS["tokens"][0], random.Random(1)
    good = case["token"]
    for _ in range(2000):
        start = chance.randrange(good.rindex("."))
        junk = "".join(chance.choices('Aa0.=-_+/ \n\0"é\ud800', k=chance.randrange(3)))
        damaged = good[:start] + junk + good[start + chance.randrange(3) :]
        assert damaged == good or outcome(case, damaged) == {"code": "token_invalid"}, damaged


def test_the_cache_is_bounded_and_holds_no_refusal():
    keys = KeySet(TOKENS["key_sets"]["two keys"], False)
    keys.authenticate(TOKENS["tokens"][0]["token"])
    with pytest.raises(Refusal, match="token_invalid"):
        keys.authenticate("junk")
    assert keys.authenticate.cache_info()[2:] == (CACHED_TOKENS, 1)
