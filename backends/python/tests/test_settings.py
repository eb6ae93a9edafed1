import pytest
from hallmark.fastapi import Hallmark
from support import APPS, SETTINGS


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"url": "attest.example.com"}, "url must be like"),
        ({"url": "https://user:secret@attest.example.com"}, "url must be like"),
        ({"private_url": "http://127.0.0.1:port"}, "private_url must be like"),
        ({"private_url": ""}, "private_url must be like"),
        ({"apps": []}, "at least one"),
        ({"apps": APPS[0]}, "must be a list"),
        ({"apps": [f"test:{APPS[0]}"]}, "set test_root"),
        ({"key": None}, "both private_url and key"),
        ({"key": "a secret\r\nHeader: 1"}, "key must be"),
        ({"private_url": None, "key": None, "max_staleness": 60}, "max_staleness needs"),
        ({"max_staleness": -1}, "max_staleness must"),
        ({"observe_by_default": ["a/b"]}, "not a guard's name"),
        ({"timeout": 0}, "timeout must"),
        ({"test_root": "false"}, "test_root must"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(change, cause):
    with pytest.raises(ValueError, match=cause) as error:
        Hallmark(**SETTINGS | change)
    assert "secret" not in str(error.value)


def test_white_space_around_a_setting_is_ignored():
    spaced = {"url": f" {SETTINGS['url']}\n", "apps": [f" {app}" for app in APPS], "key": "unused\r\n"}
    assert Hallmark(**SETTINGS | spaced)._settings == Hallmark(**SETTINGS)._settings


def test_a_named_guard_never_falls_back_to_checking_only_the_token():
    with pytest.raises(ValueError, match="needs private_url and key"):
        Hallmark(SETTINGS["url"], apps=APPS).guard("pay")
