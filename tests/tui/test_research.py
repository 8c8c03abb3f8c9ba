from tests.support.provider import Say, calling, shape_of, told
from tests.support.research import FACTS, QUESTION, diligent, part_on, worker_of, write_files


async def test_research_is_offered_after_the_last_round_and_steered_by_keys(
    app, configure, provider, tmp_path
):
    def rule(request):
        if "[sure N]" in told(request):
            is_stopped = "tools" not in request
            return "[sure 9]\nThe mill is old." if is_stopped else calling("list_files")
        is_held = worker_of(request) in ("school", "tower") and not shape_of(request)
        return Say("Hm", hold_at="Hm") if is_held else diligent(request)

    configure("[agents.escalate]\nmax_tool_rounds = 2")
    provider.rule = rule
    async with app((150, 50)) as user:
        user.app.session.set_folder(write_files(tmp_path / "village"))
        await user.ask(QUESTION)
        await user.see("The mill is old.", "stopped after 2 rounds", "shift+f5 Research it")

        await user.press("shift+f5")
        await user.see(part_on("tower"), "2 of 4 parts looked up")
        await user.press("f4", "end", "p")
        await user.see(f"⊘ {part_on('tower')}")
        await user.press("ctrl+l")
        await user.idle()
        await user.press("f4")
        await user.see("Still open", "the sources support 2 of 3 parts", "You pruned")
        assert "Research it" not in user.screen


async def test_research_is_not_offered_once_a_later_tier_has_answered(
    app, configure, provider, tmp_path
):
    configure("[agents.escalate]\nmax_tool_rounds = 1")
    provider.script(small=[calling("list_files"), "[sure 3]\nOld."], middle="[sure 9, long]\n1821.")
    provider.otherwise = lambda request: "SAME"
    async with app() as user:
        user.app.session.set_folder(write_files(tmp_path / "village"))
        await user.ask(QUESTION)
        await user.see("stopped after 1 round", "1821.")
        assert "Research it" not in user.screen


async def test_the_whole_plan_is_in_view_and_a_part_opens_at_its_steps(app, provider, tmp_path):
    provider.rule = diligent
    async with app((140, 40)) as user:
        user.app.session.set_folder(write_files(tmp_path / "village"))
        await user.ask(f"@research {QUESTION}")
        await user.see(*(f"✓ {part_on(name)}" for name in FACTS))
        assert "read mill.md" not in user.screen and "tune" not in user.screen
        await user.press("f4", "home", "down", "down", "right")
        await user.see("read mill.md")
        await user.press("left")
        assert "read mill.md" not in user.screen
