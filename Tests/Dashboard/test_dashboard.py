import itertools
import json
import math
import re

import pytest
from harness import ROOT
from monitored import Prometheus

DASHBOARD = json.loads((ROOT / "deploy/grafana-dashboard.json").read_text())
VARIABLES = {variable["name"]: variable for variable in DASHBOARD["templating"]["list"]}
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]
QUERIES = [
    pytest.param(target["expr"], target["legendFormat"], id=f"{panel['title']} {target['refId']}")
    for panel in PANELS
    for target in panel["targets"]
]
SCOPE = 'job="$job", namespace=~"$namespace", instance=~"$instance"'

# These need an outage, a restore, a wrong clock or an overload to rise. Every other query must be above zero.
ZERO_WHILE_HEALTHY = (
    "database_silence_seconds|clock_offset_seconds|outage_grace_checks|uncounted_requests|lost_log_lines|last_restore"
)


def fill(text: str, **chosen: str) -> str:
    """Replaces the variables, as Grafana would."""
    values = {name: variable["allValue"] for name, variable in VARIABLES.items() if "allValue" in variable}
    values |= {"job": "hallmark", "__rate_interval": "5m"} | chosen
    return re.sub(r"\$(\w+)", lambda match: values[match[1]], text)


def check(prometheus: Prometheus, expression: str, legend: str) -> None:
    # Prometheus takes an unknown name for an empty one, and `!=`, `|` and `by` then hide the mistake.
    selectors = re.findall(r"(\w+)\{(.*?)\}", expression)
    assert [name for name, _ in selectors] == re.findall(r"\b(?:hallmark_\w+|up)\b", expression), "unscoped metric"
    for metric, matchers in selectors:
        assert matchers.startswith(SCOPE), "unscoped metric"
        assert prometheus.query(metric), f"no metric {metric}"
        for label, operator, text in re.findall(r'(\w+)\s*(=~|!~|!=|=)\s*"(.*?)"', matchers.removeprefix(SCOPE)):
            values = prometheus.label_values(metric, label)
            assert values, f"no label {label}"
            for pattern in text.split("|") if "~" in operator else [re.escape(text)]:
                assert not pattern or any(re.fullmatch(pattern, value) for value in values), f"no value {pattern}"

    results = prometheus.query(fill(expression))
    assert results, "no result"
    numbers = [float(result["value"][1]) for result in results]
    assert any(math.isfinite(n) and (n > 0 or re.search(ZERO_WHILE_HEALTHY, expression)) for n in numbers), "no traffic"

    grouped = set(re.findall(r"\w+", " ".join(re.findall(r"\bby \((.*?)\)", expression)))) - {"le"}
    returned = {label for result in results for label in result["metric"]}
    assert grouped == returned, "no label to group by"
    assert set(re.findall(r"\{\{(\w+)\}\}", legend)) == returned, "wrong legend"


@pytest.mark.parametrize(("expression", "legend"), QUERIES)
def test_a_query_shows_the_traffic(prometheus: Prometheus, expression: str, legend: str) -> None:
    check(prometheus, expression, legend)


@pytest.mark.parametrize(("expression", "legend"), QUERIES)
def test_a_query_follows_the_variables(prometheus: Prometheus, expression: str, legend: str) -> None:
    assert prometheus.query(fill(expression, namespace="production", instance=prometheus.target))
    assert prometheus.query(fill(expression, job="plain"))
    for name in ("job", "namespace", "instance"):
        assert prometheus.query(fill(expression, **{name: "other"})) == []


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("decisions_total", "decision_total", "no metric"),
        ("outcome!=", "result!=", "no label result"),
        ('"valid"', '"vaild"', "no value vaild"),
        ("by (guard)", "by (guard, code)", "no label to group by"),
        ("{{guard}}", "{{name}}", "wrong legend"),
        ('mode="enforce"', 'mode="enforce", event="renew"', "no result"),
        ("sum by", "0 * sum by", "no traffic"),
        ('job="$job", ', "", "unscoped metric"),
    ],
)
def test_the_check_finds_a_mistake(prometheus: Prometheus, right: str, wrong: str, complaint: str) -> None:
    expression = f'sum by (guard) (rate(hallmark_decisions_total{{{SCOPE}, mode="enforce", outcome!="valid"}}[5m]))'
    check(prometheus, expression, "{{guard}}")
    with pytest.raises(AssertionError, match=f"^{complaint}"):
        check(prometheus, expression.replace(right, wrong), "{{guard}}".replace(right, wrong))


def test_each_variable_offers_what_is_scraped(prometheus: Prometheus) -> None:
    offered = {
        name: prometheus.label_values(*re.fullmatch(r"label_values\((.*), (\w+)\)", fill(variable["query"])).groups())
        for name, variable in VARIABLES.items()
        if variable["type"] == "query"
    }
    assert offered == {"job": {"hallmark", "plain"}, "namespace": {"production"}, "instance": {prometheus.target}}


def test_each_panel_queries_the_chosen_data_source() -> None:
    assert VARIABLES["datasource"]["query"] == "prometheus"
    for panel in PANELS:
        assert panel["targets"] and panel["datasource"] == {"type": "prometheus", "uid": "${datasource}"}


def test_no_two_panels_share_an_id_or_a_place() -> None:
    def cells(x: int, y: int, w: int, h: int) -> set[tuple[int, int]]:
        assert x + w <= 24
        return set(itertools.product(range(x, x + w), range(y, y + h)))

    for one, other in itertools.combinations(DASHBOARD["panels"], 2):
        assert one["id"] != other["id"] and not cells(**one["gridPos"]) & cells(**other["gridPos"])
