import pytest

from tests.support.provider import Say, calling, shape_of, told

TABLE = "region,amount\n" + "North,1000.255\nSouth,20\n" * 600
SUMS = """import csv
sums = {}
for row in csv.DictReader(open("sales.csv")):
    sums[row["region"]] = sums.get(row["region"], 0) + float(row["amount"])
for region, total in sums.items():
    print(region, total)"""
SECOND = SUMS.replace("sums", "totals")
RIGHT = "North sold 600,153.00 and South 12,000."


@pytest.fixture
def ask(provider, team, tmp_path):
    async def ask(answer, second=SECOND, table=TABLE):
        (tmp_path / "sales.csv").write_text(table)
        replies = [
            calling("run_python", code=SUMS),
            f"[sure 9]\n{answer}",
            f"```python\n{second}\n```",
        ]
        provider.script(small=replies)
        provider.otherwise = lambda request: f"[sure 9]\n{answer}"
        session = team("escalation", 'tiers = ["basic"]')
        return (await session.send("Sums by region for 2024?", attach=["sales.csv"])).reply

    return ask


@pytest.mark.parametrize(
    "answer",
    [
        RIGHT,
        "600.153,00 € for North, 12 000 € for South",
        "In 2024, over 1,200 rows, the 2 regions:\n1. North: $0.6 million\n2. South: $12k",
        "| North | South |\n| --- | --- |\n| 600153 | 12000 |",
    ],
)
async def test_an_answer_is_checked_if_a_blind_program_agrees(ask, provider, answer):
    reply = await ask(answer)
    [check] = reply.checks
    assert (reply.standing, check.check) == ("checked", "computed") and "computed" in check.detail
    assert SUMS in check.evidence and SECOND in check.evidence
    assert "sums" not in provider.told(2) and "12000" not in provider.told(2)


async def test_later_turns_see_the_writers_program_and_not_the_checks(provider, team, tmp_path):
    (tmp_path / "sales.csv").write_text(TABLE)
    second = f"```python\n{SECOND}\n```"
    provider.script(
        small=[calling("run_python", code=SUMS), f"[sure 9]\n{RIGHT}", second, "[open]Bye"]
    )
    session = team("escalation", 'tiers = ["basic"]')
    await session.send("Sums by region?", attach=["sales.csv"])
    await session.send("Thanks")
    sent = str(provider.requests[-1]["messages"])
    assert "sums.items" in sent and "totals.items" not in sent


@pytest.mark.parametrize(
    ("answer", "second", "fault"),
    [
        ("North 600,153 and South 12,100", SECOND, "did not print 12,100"),
        (f"{RIGHT} That is 612,153 in all.", SECOND, "did not print 612,153"),
        ("North 600,153 and South -12,000", SECOND, "did not print -12,000"),
        ("North: 12,000\nSouth: 600,153", SECOND, "for other names"),
        (RIGHT, SECOND.replace("total)", "total + (region == 'South'))"), "South 12001"),
    ],
)
async def test_a_figure_that_the_programs_do_not_bear_out_is_disputed(ask, answer, second, fault):
    reply = await ask(answer, second)
    assert reply.standing == "disputed" and fault in reply.checks[-1].detail


@pytest.mark.parametrize(
    ("code", "answer", "standing"),
    [
        ("print(3 / 10**7)", "3e-07", "checked"),
        ("print(3 / 10**7)", "9e-07", "disputed"),
        ("print(1234560 + 7)", "1.2e+06", "checked"),
        ("levels = 'EIE'\nprint('Error:', levels.count('E'))", "2 errors", "checked"),
    ],
)
async def test_what_a_program_prints_is_read_as_it_is_meant(
    provider, team, tmp_path, code, answer, standing
):
    (tmp_path / "sales.csv").write_text(TABLE)
    call = Say("", calls=[("run_python", f'{{"code": "{code}"}}')])  # Its newlines are bare.
    provider.script(small=[call, f"[sure 9]\n{answer}", f"```python\n{code}\n```"])
    turn = await team("escalation", 'tiers = ["basic"]').send("How much?", attach=["sales.csv"])
    assert turn.reply.standing == standing


@pytest.mark.parametrize("second", ["import pandas", "print('North 600153 South 12000')"])
async def test_a_second_program_that_computes_nothing_checks_nothing(ask, second):
    assert (await ask(RIGHT, second)).standing == "unchecked"


async def test_a_sum_of_numbers_that_can_be_read_in_two_ways_is_not_checked(ask):
    reply = await ask("North sold 1.2", table="region,amount\nNorth,1.200\n")
    assert reply.standing == "unchecked" and "1.2 or 1200" in reply.checks[-1].detail


async def test_a_small_model_is_asked_for_a_program_before_its_answer(provider, team, tmp_path):
    (tmp_path / "sales.csv").write_text(TABLE)
    provider.script(small=[f"```python\n{SUMS}\n```", f"{RIGHT}", f"```python\n{SECOND}\n```"])
    session = team("escalation", 'tiers = ["basic"]', basic='profile = "small"')
    turn = await session.send("Sums by region?", attach=["sales.csv"])
    assert (turn.answer, turn.reply.standing) == (RIGHT, "checked")
    first, answer, second = provider.requests
    assert "South 12000" in told(answer) and "South 12000" not in told(second)
    assert second["temperature"] > first.get("temperature", 0)


@pytest.mark.parametrize(("south", "verdict"), [("12,000", "passed"), ("13,000", "failed")])
async def test_a_check_on_request_computes_a_tables_figures_again(
    provider, session, tmp_path, south, verdict
):
    (tmp_path / "sales.csv").write_text(TABLE)
    provider.script(middle=f"North 600,153 and South {south}")
    await session.send("Sums by region?", "chat", attach=["sales.csv"])
    provider.rule = lambda request: '{"claims": []}' if shape_of(request) else f"```py\n{SUMS}\n```"
    turn = await session.check()
    assert [each.verdict for each in turn.reply.checks if each.check == "computed"] == [verdict]
    assert "1,200 rows" in provider.told(1) and "600,153" not in provider.told(1)


@pytest.mark.parametrize(
    ("table", "shown"),
    [
        (
            ',Year,\n,2023,2024\nRent,"$1,800",(920)\nOther:,,\nTax,5%,n/a',
            "Year\nRent | 2023: 1800 | 2024: -920\nOther:\nTax | 2023: 5% | 2024: n/a",
        ),
        ("Item;May;June\nRent;1.200,50;1.300", "Item\nRent | May: 1200.50 | June: 1300"),
        ("Item;May;June\nRent;1.25;1.300", "Item\nRent | May: 1.25 | June: 1.300"),
        ("Rent,1,2\nTax,3,4", "Rent,1,2\nTax,3,4"),
    ],
)
async def test_a_small_model_copies_from_cells_that_have_their_names(
    provider, team, tmp_path, table, shown
):
    (tmp_path / "costs.csv").write_text(table)
    program = "```python\na = 10\nprint(a - 4)\n```"
    provider.script(small=[program, "6", program])
    session = team("escalation", 'tiers = ["basic"]', basic='profile = "small"')
    await session.send("By how much did the rent change?", attach=["costs.csv"])
    assert f'"costs.csv">\n{shown}\n</file>' in provider.told(0)


async def test_a_small_models_calculation_is_its_program_on_the_closest_rows(
    provider, team, tmp_path
):
    (tmp_path / "costs.csv").write_text(",2023,2024\nTax,1,2\nRent,4,10\n,5,12")
    provider.sort, program = "calculation", "```python\na = 10\nprint(a - 4)\n```"
    provider.script(small=[program, program])
    session = team("escalation", 'tiers = ["basic"]', basic='profile = "small"')
    turn = await session.send("How much more was the rent in 2024?", attach=["costs.csv"])
    assert turn.answer == f"{program}\n\nAnswer: 6" and turn.reply.standing == "unchecked"
    assert "The closest rows:\nRent | 2023: 4 | 2024: 10\n\n" in provider.told(0)


@pytest.mark.parametrize(
    ("others", "standing"),
    [
        (["round(a / 3, 2)"], "unchecked"),
        (["round(a / 3)", "a / 3"], "unchecked"),
        (["round(a / 3)", "a / 4"], "disputed"),
    ],
)
async def test_a_small_model_does_not_think_again_about_a_table(
    provider, team, tmp_path, others, standing
):
    (tmp_path / "sales.csv").write_text("region,amount\nNorth,10\nSouth,4\n")
    provider.sort = "calculation"
    codes = ["a / 3", *others]
    provider.script(small=[f"```python\na = 10\nprint({each})\n```" for each in codes])
    tiers = 'tiers = ["basic", { name = "basic", reasoning_effort = "high" }]'
    session = team("escalation", tiers, basic='profile = "small"')
    turn = await session.send("A third of North?", attach=["sales.csv"])
    assert (turn.reply.standing, len(provider.requests)) == (standing, len(codes))


async def test_another_small_model_thinks_about_its_program_if_two_disagreed(
    provider, team, tmp_path
):
    (tmp_path / "sales.csv").write_text("region,amount\nNorth,10\nSouth,4\n")
    wrong, right = (f"```python\na = 10\nprint(a {sign} 4)\n```" for sign in "+-")
    provider.script(small=[wrong, "14", right, right], middle=[right, "6", right])
    thinking = 'profile = "small"\nreasoning_effort = "medium"'
    tiers = 'tiers = ["basic", "intermediate"]'
    session = team("escalation", tiers, basic='profile = "small"', intermediate=thinking)
    turn = await session.send("How much more did North sell?", attach=["sales.csv"])
    assert (turn.answer, turn.reply.standing, turn.is_unsure) == ("6", "unchecked", False)
    assert "numbers that a small model copied" in turn.reply.checks[-1].detail
    assert "14" not in provider.told(4) + provider.told(5)
    assert "max_tokens" in provider.requests[0] and "max_tokens" not in provider.requests[4]
