import json
from pathlib import Path

APPS = ["ABCDE12345.com.example.app", "android:com.example.app"]
GUARDS = {"api": "token", "proof": "proof", "pay": "assertion"}
# The test helper replaces these URLs and this key.
SETTINGS = {"url": "http://127.0.0.1:1", "apps": APPS, "private_url": "http://127.0.0.1:1", "key": "unused"}


def vectors(name):
    return json.loads((Path(__file__).parents[3] / "vectors" / f"{name}.json").read_text())
