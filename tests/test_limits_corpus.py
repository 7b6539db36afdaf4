"""Real counters, against the vendors' own derived figures."""

import pytest
from corpus import CORPUS, each_file, expected_rows, needs_corpus
from reports import pick, words

pytestmark = needs_corpus
WORKLOADS = [
    f"amd/pmc_*{end}" for end in ("vcopy", "conflict", "gemm", "uncoalesced", "long", "times")
]


def figures(report):
    return {kernel["name"]: kernel["figures"] for kernel in report["hardware_counters"]["kernels"]}


@each_file(*WORKLOADS)
def test_flops_and_bytes(gpuscope, path):
    found = figures(gpuscope.report(path))

    for row in expected_rows(path, "derived.tsv"):
        own = found[row["kernel"]]
        assert pick(own, "vector_flops", "matrix_flops", "write_bytes") == tuple(
            int(row[key]) for key in ("valu_flops", "mfma_flops", "hbm_write_bytes")
        )
        if "mi350" in path.name:  # the vendor's old formula halves the 3 x 8 MiB that it reads
            assert (own["read_bytes"], own["read_bytes_estimated"]) == (
                pytest.approx(3 * 2**23, rel=0.01),
                True,
            )
        else:
            assert own["read_bytes"] == int(row["hbm_read_bytes"])


@each_file("amd/pmc_*conflict", "amd/pmc_*uncoalesced")
def test_shares_equal_the_vendors_table(gpuscope, path):
    (own,) = figures(gpuscope.report(path)).values()
    table = {row["Metric"]: row for row in expected_rows(path, "vendor_2.1_Speed-of-Light.csv")}

    for key, metric in [
        ("vector_pct", "VALU Utilization"),
        ("l1_hit_pct", "vL1D Cache Hit Rate"),
        ("l2_hit_pct", "L2 Cache Hit Rate"),
        ("achieved_occupancy_pct", "Wavefront Occupancy"),
    ]:
        assert own[key] == pytest.approx(float(table[metric]["Pct of Peak"]), rel=0.01, abs=0.02)


@each_file(*WORKLOADS)
def test_each_is_told_of_its_own_fault(gpuscope, path):
    said = words(gpuscope.report(path)["recommendations"]).lower()

    assert ("coalesc" in said) == ("uncoalesced" in path.name)
    assert ("bank" in said) == (path.name.endswith(("conflict", "gemm")))


def test_a_false_zero_gives_no_point(gpuscope):
    report = gpuscope.report(CORPUS / "amd/csv_gfx1201_zero_fetch")

    assert "roofline" not in report
    assert {own["bytes"] for own in figures(report).values()} == {None}


def test_ncus_roofline(gpuscope):
    roofline = gpuscope.report(CORPUS / "nvidia/ncu/h100_rmsnorm_raw_base_units.csv")["roofline"]
    first = roofline["kernels"][0]["first_launches"][0]

    assert (round(first["achieved_flops_per_s"] / 1e12, 3), round(first["ai"], 3)) == (1.662, 1.215)
    assert round(roofline["ridge_point"]["flops_per_s"] / 1e12, 2) == 32.19
    assert round(roofline["hbm_bandwidth_bytes_per_s"] / 1e12, 3) == 2.039


@pytest.mark.parametrize(
    ("name", "roof", "fastest"), [("h100", 989.4e12, 690e12), ("mi300x", 1307.4e12, 550e12)]
)
def test_matmuls_lie_under_their_roof(gpuscope, name, roof, fastest):
    roofline = gpuscope.report(CORPUS / f"pytorch/{name}-qwen05b.json.gz", "--top-kernels", 0)[
        "roofline"
    ]
    points = [point for point in roofline["kernels"] if point["fp_type"] == "bf16"]

    assert all(point["estimate"] and point["peak_flops_per_s"] == roof for point in points)
    assert max(point["best_flops_per_s"] for point in points) == pytest.approx(fastest, rel=0.01)
