from tests.support.provider import Say, calling, shape_of, told
from tests.support.research import QUESTION, diligent, part_on, worker_of, write_files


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
