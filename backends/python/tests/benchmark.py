"""Divides the cost of a token check by the cost of its signature check, and fails past the limits."""

import gc
import statistics
import sys
import time

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from hallmark import Hallmark, Request
from hallmark.testing import Service
from support import APPS, GUARDS, SETTINGS

LIMITS = {"new": 1.3, "seen": 0.3}


def seconds(run, items):
    began = time.perf_counter()
    for item in items:
        run(item)
    return time.perf_counter() - began


def one_round(settings, tokens):
    private_key, algorithm = ec.generate_private_key(ec.SECP256R1()), ec.ECDSA(hashes.SHA256())
    texts = [token.rpartition(".")[0].encode() for token in tokens]
    key, signed = private_key.public_key(), [(private_key.sign(text, algorithm), text) for text in texts]
    hallmark = Hallmark(**settings)
    hallmark.refresh()
    # The previous round's client is garbage, which a server would not have.
    gc.collect()

    def check(token):
        assert hallmark.check("api", Request("GET", "a", "/", {"hallmark-token": token}.get), bytes).valid

    bare = seconds(lambda pair: key.verify(*pair, algorithm), signed)
    ratios = {"new": seconds(check, tokens) / bare, "seen": seconds(check, tokens) / bare}
    hallmark.close()
    return ratios


with Service(Hallmark(**SETTINGS), GUARDS) as service:
    key = service.run("keys", "create", "benchmark")
    settings = {"url": service.url, "apps": APPS, "private_url": service.private_url, "key": key, "test_root": True}
    tokens = [service.iphone().token for _ in range(100)]
    rounds = [one_round(settings, tokens) for _ in range(201)]
medians = {name: statistics.median(ratios[name] for ratios in rounds) for name in LIMITS}
for name, median in medians.items():
    print(f"Python, {name} token: {median:.2f} signatures (limit {LIMITS[name]})")
sys.exit(any(median > LIMITS[name] for name, median in medians.items()))
