"""The additions that additions.toml names."""

from datetime import date

from ponder.agents import Pattern, Reply, Turn, register_pattern, register_tool


@register_tool
def today() -> str:
    """The day of the week and the date."""
    return f"{date.today():%A %Y-%m-%d}"


@register_pattern("second_opinion")
class SecondOpinion(Pattern):
    agents: list[str]

    def slots(self) -> dict[str, str]:
        return {f"agents[{index}]": name for index, name in enumerate(self.agents)}

    async def reply(self, turn: Turn) -> Reply:
        said = [f"**{name}**: {(await turn.delegate(name)).text}" for name in self.agents]
        return Reply(text="\n\n".join(said))
