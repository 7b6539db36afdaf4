"""Short ways to look into a JSON report."""

import json

US = 1000
MS = 1000_000


def by_name(rows, *fields):
    return {
        row["name"]: tuple(row[f] for f in fields) if len(fields) > 1 else row[fields[0]]
        for row in rows
    }


def pick(row, *fields):
    return tuple(row[field] for field in fields)


def idle(report):
    return {row["cause"]: row["ns"] for row in report["idle_causes"]}


def issues(report):
    return {issue["code"]: issue["count"] for issue in report["capture_quality"]["issues"]}


def advice(report, category):
    """The first recommendation of a category, or None."""
    return next((r for r in report["recommendations"] if r["category"] == category), None)


def words(value):
    return json.dumps(value, ensure_ascii=False)
