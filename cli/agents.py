"""`ponder agents`: lists the agents, or draws one."""

import sys
from argparse import Namespace

from ponder.agents.config.load import load_as_chosen
from ponder.agents.errors import BadInput
from ponder.agents.patterns.pattern import pattern_of
from ponder.cli.output import drawn, write


def run(options: Namespace) -> int:
    team = load_as_chosen(options.config, options.model).team
    if options.name is None:
        if options.format != "text":
            raise BadInput("Name the agent to draw: ponder agents NAME --format …")
        width = max(map(len, team.agent_names))
        for name in team.agent_names:
            default = " (default)" if name == team.default_agent else ""
            write(f"{name:<{width}}  {team.agents[name].description}{default}".rstrip() + "\n")
        return 0

    agent = pattern_of(team, options.name)
    diagram = agent.diagram(options.name)
    if options.format in ("text", "mermaid"):
        write(drawn(diagram.as_text()) if options.format == "text" else diagram.as_mermaid())
    else:
        from ponder.agents.formats.graphviz import draw_diagram, render

        sys.stdout.buffer.write(render(draw_diagram(diagram), options.format))
    return 0
